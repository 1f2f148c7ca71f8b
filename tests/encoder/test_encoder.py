import random
import shutil

import numpy as np
import pytest
import torch
from transformers import AutoTokenizer, CLIPImageProcessorPil, SiglipImageProcessorPil

from photolore.encoder import Encoder, ModelError, built_once, model_folder, ship_prompts, unit
from photolore.encoder import convert as conversion
from photolore.encoder.cpu import converted_folder
from photolore.encoder.towers import load_model
from tests.pictures import picture

NAMES = ["cat", "coffee", "rocket", "astronaut", "motorcycle"]
TEXTS = ["A Cat", "a cup of coffee", "a rocket launch", "an astronaut", "a motorcycle"]


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PHOTOLORE_CACHE", str(tmp_path / "cache"))


def stock_vectors(model, processor, images):
    with torch.inference_mode():
        return unit(
            model.get_image_features(**processor(images, return_tensors="pt")).pooler_output
        )


def test_each_photo_matches_its_own_words(encoder):
    scores = encoder.embed_images(map(picture, NAMES)) @ encoder.embed_texts(TEXTS).T
    assert scores.argmax(axis=1).tolist() == list(range(len(NAMES)))
    assert encoder.is_default


def test_the_converted_model_agrees_with_stock_transformers(encoder):
    model, images = load_model(encoder.folder), [picture(name, crop=40) for name in NAMES]
    expected = stock_vectors(model, SiglipImageProcessorPil.from_pretrained(encoder.folder), images)
    assert (encoder.embed_images(images) * expected).sum(axis=1).mean() > 0.99
    ids = AutoTokenizer.from_pretrained(encoder.folder)(
        [text.lower() for text in TEXTS], padding="max_length", max_length=64, return_tensors="pt"
    )["input_ids"]
    with torch.inference_mode():
        words = unit(model.get_text_features(input_ids=ids).pooler_output)
    assert (encoder.embed_texts(TEXTS) * words).sum(axis=1).min() > 0.999


def test_token_ids_equal_those_of_transformers(encoder):
    chance = random.Random(0)
    parts = [*"ab Z  \n\t.,'-09éß東京🙂", "<b>", "zürich", " the ", "1962", "word " * 30]
    texts = ["".join(chance.choices(parts, k=chance.randrange(12))) for _ in range(500)]
    expected = AutoTokenizer.from_pretrained(encoder.folder)(
        [text.lower() for text in texts], padding="max_length", max_length=64, truncation=True
    )
    assert encoder.token_ids(texts).tolist() == expected["input_ids"]


def test_a_vector_does_not_depend_on_its_batch(encoder):
    images = [picture(name) for name in NAMES]
    alone = np.concatenate([encoder.embed_images([image]) for image in images])
    np.testing.assert_allclose(encoder.embed_images(images), alone, atol=1e-6)


def test_nothing_and_too_much_text_are_fine(encoder):
    assert encoder.embed_texts([]).shape == encoder.embed_images([]).shape == (0, 768)
    assert np.isfinite(encoder.embed_texts(["", "word " * 5000, "caf\udce9"])).all()


def test_clip_is_cropped_and_run_as_transformers_does(tiny_clip, own_cache):
    images, encoder = [picture(name) for name in NAMES], Encoder(tiny_clip)
    processor = CLIPImageProcessorPil.from_pretrained(tiny_clip, crop_size=32)
    expected = stock_vectors(load_model(tiny_clip), processor, images)
    assert (encoder.embed_images(images) * expected).sum(axis=1).min() > 0.99
    assert not encoder.is_default


def test_float_is_used_where_int8_is_not_faithful(tiny_clip, own_cache, monkeypatch):
    measure = conversion.measure_ranges
    monkeypatch.setattr(  # ranges far too wide round every activation to nothing
        conversion,
        "measure_ranges",
        lambda *given: {k: v * 1e4 for k, v in measure(*given).items()},
    )
    encoder = Encoder(tiny_clip)
    encoder.embed_images([picture("cat")])
    check = np.load(converted_folder(encoder.checkpoint, "image") / "check.npz")
    assert not check["int8"] and check["cosine"] > 0.999


@pytest.mark.parametrize("damage", ["truncate", "scramble", "delete"])
def test_a_damaged_conversion_is_made_again(tiny_clip, own_cache, damage):
    encoder = Encoder(tiny_clip)
    before = encoder.embed_images([picture("cat")])
    weights = converted_folder(encoder.checkpoint, "image") / "model.bin"
    content = weights.read_bytes()
    weights.unlink()
    if damage != "delete":
        half = len(content) // 2
        weights.write_bytes(
            content[:half] + (content[half:][::-1] if damage == "scramble" else b"")
        )
    np.testing.assert_allclose(Encoder(tiny_clip).embed_images([picture("cat")]), before, atol=1e-6)


def test_an_interrupted_build_leaves_nothing_in_use(tmp_path):
    def interrupted(target):
        (target / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        built_once(tmp_path / "model", interrupted)
    folder = built_once(tmp_path / "model", lambda target: (target / "whole").touch())
    assert [path.name for path in folder.iterdir()] == ["whole"]


def test_shipped_prompts_equal_fresh_ones_and_need_no_model(encoder, tmp_path, own_cache):
    ship_prompts(encoder, TEXTS, tmp_path / "shipped.npz")
    shutil.rmtree(tmp_path / "cache" / "prompts")
    kept = encoder.embed_prompts(TEXTS[::-1], tmp_path / "shipped.npz")
    assert not (tmp_path / "cache" / "prompts").exists()
    assert (kept * encoder.embed_texts(TEXTS[::-1])).sum(axis=1).min() > 0.9999


def test_the_same_weights_have_one_fingerprint_anywhere(tiny_clip, tmp_path, own_cache):
    copy = shutil.copytree(tiny_clip, tmp_path / "copy")
    assert Encoder(copy).fingerprint == Encoder(tiny_clip).fingerprint
    weights = bytearray((copy / "model.safetensors").read_bytes())
    weights[-4] ^= 1
    (copy / "model.safetensors").write_bytes(weights)
    assert Encoder(copy).fingerprint != Encoder(tiny_clip).fingerprint


def test_what_is_no_model_is_named(tiny_clip, tmp_path, own_cache):
    with pytest.raises(ModelError, match="not a model folder"):
        model_folder(tmp_path)
    with pytest.raises(ModelError, match="Cannot get the model"):
        model_folder("/no/such/folder")
    broken = shutil.copytree(tiny_clip, tmp_path / "broken")
    (broken / "model.safetensors").write_bytes(b"half a download")
    with pytest.raises(ModelError, match="damaged"):
        Encoder(broken).embed_texts(["a cat"])
