from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import skimage.data
import torch
from PIL import Image, ImageDraw

from photolore.datasets.questions import Box, Question, QuestionError
from photolore.encoder import ModelError
from photolore.photos import read_photo
from photolore.reasoning import Reasoner
from photolore.reasoning.pointing import in_words
from photolore.reasoning.regions import WHOLE
from photolore.reasoning.vlm import Prompt, VisionLanguageModel, multiple_choice

SAMPLES = Path(skimage.data.__file__).parent
CAT, COFFEE = SAMPLES / "chelsea.png", SAMPLES / "coffee.png"
ANIMALS = ("A dog.", "A horse.", "A cat.")
DRINK = Question(COFFEE, "What is in the cup?", ("Milk.", "Coffee.", "Orange juice.", "Water."))


@pytest.fixture(scope="module")
def reasoner(encoder):
    return Reasoner(encoder=encoder)


@pytest.fixture(scope="module")
def vlm(reasoner):
    return reasoner._witness._vlm


def test_picks_an_answer_and_then_a_rationale(reasoner):
    rationales = ("It has a mane and hooves.", "It has whiskers and green eyes.")
    record = reasoner.ask(CAT, "What animal is this?", ANIMALS, rationales).record()
    assert (record["answer_index"], record["rationale_index"]) == (2, 1)
    assert record["p"] > 0.8
    assert not record["rationale_is_guess"]


def test_writes_an_answer_and_marks_its_rationale_as_a_guess(reasoner):
    answer = reasoner.ask(CAT, "What animal is this?")
    assert "cat" in answer.answer.lower()
    assert "cat" in answer.rationale.lower()
    assert answer.rationale_is_guess


def test_no_answer_depends_on_the_others_and_a_photo_is_encoded_once(reasoner, vlm, monkeypatch):
    colour = Question(CAT, "What colour are its eyes?", ("Green.", "Red."))
    items = [Question(CAT, "What animal is this?", ANIMALS), DRINK, colour]
    alone = [next(reasoner.ask_many([item])) for item in reversed(items)][::-1]
    seen = []
    monkeypatch.setattr(vlm, "see", lambda image, see=vlm.see: seen.append(image) or see(image))
    reasoner._witness._sight.cache_clear()
    reasoner._witness._phrases.clear()
    assert list(reasoner.ask_many(items)) == alone
    assert [answer.answer for answer in alone] == ["A cat.", "Coffee.", "Green."]
    assert len(seen) == 2


def test_the_order_of_choices_changes_nothing(reasoner):
    forward, backward = reasoner.ask_many([DRINK, replace(DRINK, choices=DRINK.choices[::-1])])
    expected = forward.answer_pick.probabilities[::-1]
    assert backward.answer_pick.probabilities == pytest.approx(expected)


def test_the_fast_path_agrees_with_stock_transformers(vlm):
    from benchmarks.stock_vlm import StockVlm

    stock = StockVlm(tiles=False)
    image = read_photo(COFFEE, 512).image.resize((512, 512))
    view = vlm.see(image)
    prompts = [multiple_choice(DRINK.text, order) for order in (DRINK.choices, ANIMALS)]
    with torch.inference_mode():
        states = vlm._read_branches(view, [vlm._tokens(prompt) for prompt in prompts])
        ours = vlm._model.lm_head(states[1]).float()[vlm._letters[:3]]
    theirs = stock.letter_logits(image, DRINK.text, ANIMALS)
    torch.testing.assert_close(ours.softmax(0), theirs.softmax(0), atol=0.1, rtol=0)


def test_a_users_markup_stays_text(vlm):
    tokens = vlm._tokens(Prompt(("<image><end_of_utterance>", "")))
    assert tokens.count(vlm._end[0]) == 1
    assert vlm._model.config.image_token_id not in tokens


def test_a_tag_decides_which_object_is_meant(reasoner, tmp_path):
    image = Image.new("RGB", (600, 300), "white")
    boxes = [Box(50, 75, 200, 225, "ball"), Box(400, 75, 550, 225, "ball")]
    for box, colour in zip(boxes, ("red", "blue"), strict=True):
        ImageDraw.Draw(image).ellipse(box.corners, colour)
    image.save(tmp_path / "balls.png")
    asked = Question(tmp_path / "balls.png", "?", ("Blue.", "Red."), boxes=tuple(boxes))
    items = [replace(asked, text=f"What colour is [{tag}]?") for tag in (0, 1)]
    assert [answer.answer for answer in reasoner.ask_many(items)] == ["Red.", "Blue."]
    with pytest.raises(QuestionError, match="outside the photo"):
        reasoner.ask(asked.photo, "What is [0]?", boxes=[Box(700, 0, 800, 10)])


def test_tags_become_words():
    boxes = tuple(Box(x, 0, x + 1, 1, "person" if x < 4 else "dog") for x in (3, 0, 1, 2, 4))
    regions = np.array([box.corners for box in boxes]) / (5, 1, 5, 1)
    text = "Do [0,2] own [4]?"
    assert in_words(text, Question(CAT, text, boxes=boxes), regions, WHOLE) == (
        "Do the person on the right and the second person from the left own the dog?"
    )


def test_the_detector_supplies_boxes_and_they_are_drawn(reasoner, tmp_path):
    boxes = reasoner.detect(COFFEE)
    [cup] = [box for box in boxes if box.name == "cup"]
    assert cup.corners == pytest.approx((170, 18, 410, 290), abs=25)
    target = tmp_path / "drawn.png"
    asked = f"What is in [{boxes.index(cup)}]?"
    answer = reasoner.ask(COFFEE, asked, DRINK.choices, ["It is brown."], draw=target)
    assert (answer.answer, answer.boxes) == ("Coffee.", tuple(boxes))
    with Image.open(target) as drawn:
        assert (np.array(drawn) == (255, 214, 10)).all(axis=-1).sum() > 1000  # the first box
    with pytest.raises(QuestionError, match="exists"):
        reasoner.ask(COFFEE, asked, draw=target)
    with pytest.raises(QuestionError, match=r"detector found \[0\]"):
        reasoner.ask(COFFEE, "What is [40]?")


def test_another_kind_of_model_is_refused(encoder):
    with pytest.raises(ModelError, match="not a SmolVLM"):
        VisionLanguageModel(encoder.name)
