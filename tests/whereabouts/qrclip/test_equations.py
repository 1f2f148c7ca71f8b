from itertools import combinations

import numpy as np
import pytest
import torch

from photolore.encoder import unit
from photolore.whereabouts.qrclip import QrClipError, Settings
from photolore.whereabouts.qrclip.corpus import Corpus
from photolore.whereabouts.qrclip.guide import Guide
from photolore.whereabouts.qrclip.losses import total_loss, view_cosine
from photolore.whereabouts.qrclip.relevance import first_scorer, fuse, relevance


def vectors(*shape, seed=0):
    return unit(np.random.default_rng(seed).normal(size=(*shape, 8)))


def trained_scorer(scoring="both"):
    generator = np.random.default_rng(1)
    weights = first_scorer(8, scoring, 0).items()
    return {name: x + np.float32(generator.uniform(0, 1, x.shape)) for name, x in weights}


@pytest.mark.parametrize("losses", ["local", "global", "both"])
def test_the_loss_is_the_papers_written_out(losses):
    views, keys, truth = vectors(9, 4), 5 * vectors(3, seed=1), np.arange(9) % 3
    photos = list(zip(views, truth, strict=True))

    def contrast(scores, right):
        return -np.log(np.exp(scores[right]) / np.exp(scores).sum())

    mvc = [np.mean([contrast(keys @ q[i], y) for q, y in photos]) for i in range(4)]
    mvr = np.mean([a @ b for q in views for a, b in combinations(q, 2)])
    missed = np.array([np.mean([(keys @ q[i]).argmax() != y for q, y in photos]) for i in range(4)])
    assert len(set(missed)) > 1
    local = np.exp(missed) / np.exp(missed).sum() @ mvc + 0.7 * mvr
    whole = np.mean([contrast(np.mean([keys @ x for x in q], axis=0), y) for q, y in photos])

    settings = Settings(losses=losses, regulariser=0.7)
    loss = total_loss(*map(torch.tensor, (views, keys, truth)), settings).item()
    expected = {"local": local, "global": whole, "both": local + whole}[losses]
    assert loss == pytest.approx(expected, rel=1e-5)


def test_the_regulariser_ignores_length_and_a_single_view():
    views = torch.tensor(vectors(5, 3))
    assert view_cosine(7 * views).item() == pytest.approx(view_cosine(views).item(), abs=1e-6)
    assert view_cosine(views[:, :1]).item() == pytest.approx(0, abs=1e-6)


def test_untrained_relevance_leaves_the_views_as_they_are():
    views = vectors(2, 3)
    assert (fuse(first_scorer(8, "both", 0), views, vectors(2, 3, seed=1)) == views).all()


@pytest.mark.parametrize("scoring", ["both", "image", "knowledge"])
def test_fusion_weighs_only_the_scored_sides_and_alike_in_torch(scoring):
    scorer, views, knowledge = trained_scorer(scoring), vectors(2, 3), vectors(2, 3, seed=1)
    of_views, of_knowledge = relevance(scorer, views, knowledge)
    assert (np.ptp(of_views) > 0) == (scoring != "knowledge")
    assert (np.ptp(of_knowledge) > 0) == (scoring != "image")
    tensors = {name: torch.tensor(x) for name, x in scorer.items()}
    fused = fuse(tensors, torch.tensor(views), torch.tensor(knowledge)).numpy()
    np.testing.assert_allclose(fused, of_views * views + of_knowledge * knowledge, atol=1e-5)


@pytest.mark.parametrize(
    ("search", "texts", "duplication"),
    [("own", "aab", 50), ("uniform", "aaa", 100), ("distinct", "cab", 0)],
)
def test_the_three_searches(search, texts, duplication):
    knowledge = Corpus(list("abcd"), np.eye(4, dtype=np.float16))
    views = np.float32([[[0.8, 0.4, 0.3, 0], [0.9, 0.1, 0, 0], [0.1, 0.7, 0, 0.2]]])
    found = knowledge.find(views, search)
    assert found.texts == [list(texts)] and found.duplication.tolist() == [duplication]
    assert found.vectors[0].argmax(axis=1).tolist() == ["abcd".index(text) for text in texts]


def test_distinct_search_needs_a_passage_for_each_view():
    with pytest.raises(QrClipError, match="3 passages"):
        Corpus(["a", "b"], vectors(2)).find(vectors(1, 3), "distinct")


def test_a_guide_moves_only_the_queries_that_it_has_strength_for():
    plain, views = vectors(5, seed=2), vectors(5, 3)
    knowledge = Corpus([f"passage {number}" for number in range(20)], vectors(20, seed=3))
    scorer = trained_scorer()
    guide = Guide({"place": scorer, "time": scorer}, knowledge, "own", {"place": 1, "time": 0})
    for_place, for_year = guide.queries(plain, views)
    nearest = (views @ knowledge.vectors.T).argmax(axis=-1)
    fused = unit(fuse(scorer, views, knowledge.vectors[nearest]).sum(axis=1))
    np.testing.assert_allclose(for_place, fused, atol=1e-5)
    assert (for_year == plain).all()

    lines = guide.explain(plain[0], views[0])
    assert {line.about for line in lines} == {"where"}
    assert any(f'"passage {row}"' in lines[1].text for row in nearest[0])
    assert all(0 < line.weight <= 1 for line in lines)
