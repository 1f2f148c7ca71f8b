import numpy as np
import pytest
import torch
from torch.nn.functional import cosine_similarity
from transformers import GPT2LMHeadModel

from photolore.encoder import ModelError, model_folder
from photolore.whereabouts.qrclip import Decoding, Settings
from photolore.whereabouts.qrclip.language import LanguageModel
from tests.pictures import picture


@pytest.fixture(scope="module")
def language():
    return LanguageModel(Settings().language_model)


@pytest.fixture(scope="module")
def published():
    return GPT2LMHeadModel.from_pretrained(model_folder(Settings().language_model)).eval()


def unguided(texts):
    return np.zeros((len(texts), 2), np.float32)


@torch.no_grad()
def test_the_token_loss_is_the_published_models_and_ignores_padding(language, published):
    ids, real = language.batch(["Lisbon is the capital of Portugal.", "A lake."])
    likelihood, contrastive = language(ids, real)
    expected = published(ids, attention_mask=real, labels=ids.masked_fill(~real, -100)).loss
    assert likelihood.item() == pytest.approx(expected.item(), rel=1e-4)
    assert 0.1 < contrastive.item() <= 0.5  # GPT-2's states are known to lie close together


@torch.no_grad()
def test_cached_contrastive_search_equals_a_plain_one(language, published):
    ids = [published.config.eos_token_id]
    for _ in range(3):
        p, tokens = published(torch.tensor([ids])).logits[0, -1].softmax(dim=0).topk(3)
        states = published.transformer(torch.tensor([[*ids, x] for x in tokens]))[0]
        repetition = cosine_similarity(states[:, -1:], states[:, :-1], dim=-1).amax(dim=1)
        ids.append(tokens[(0.4 * p - 0.6 * repetition).argmax()].item())
    decoding = Decoding(candidates=3, tokens=3, repetition_weight=0.6)
    found = language.write(np.ones((1, 1, 2), np.float32), unguided, 1, decoding)
    assert found.texts == [[language._text(ids)]] and found.texts[0][0]


def test_each_view_steers_the_text_towards_itself(language, encoder):
    views = encoder.embed_images([picture("cat"), picture("rocket")])[None]

    def written(image_weight):
        decoding = Decoding(candidates=8, tokens=3, image_weight=image_weight)
        return language.write(views, encoder.embed_texts, encoder.logit_scale, decoding)

    guided, free = written(2), written(0)
    assert guided.duplication == 0 and free.duplication == 100
    assert ((guided.vectors * views).sum(axis=-1) > (free.vectors * views).sum(axis=-1)).all()


def test_another_kind_of_model_is_refused(tiny_clip):
    with pytest.raises(ModelError, match="must be a GPT-2"):
        LanguageModel(tiny_clip)
