from dataclasses import replace

import numpy as np
import pytest

from photolore.graph.graph import Graph
from photolore.graph.learning import Training, choose_sparse_links, gradient, learn
from photolore.graph.rules import Learnable
from tests.graph.enumeration import probabilities, random_graph, random_rows, worlds

SHAPES = {
    "forest": {"cycles": False},
    "normalised forest": {"cycles": False, "normalised": True},
    "dense": {},
    "two categoricals": {"sizes": (3, 2), "booleans": 3},
}


def log_likelihood(graph, features, known):
    every = worlds(graph)
    agree = [((every == row) | (row < 0)).all(axis=1) for row in known]
    return sum(np.log(probabilities(graph, x) @ a) for x, a in zip(features, agree, strict=True))


def blank(graph):
    zeros = (np.zeros_like(w) for w in (graph.bias, graph.feature_weights, graph.links))
    return Graph(graph.categoricals, *zeros, graph.normalised)


def everything(graph):
    return Learnable(np.ones(len(graph), bool), np.ones(len(graph), bool), graph.links != 0)


@pytest.mark.parametrize("shape", SHAPES)
def test_gradients_agree_with_finite_differences_of_the_enumerated_likelihood(shape):
    graph, copies, step = random_graph(3, **SHAPES[shape]), 10_000, 1e-3
    features, known = random_rows(random_graph(4, **SHAPES[shape]), 0, 3, known_share=0.6)
    found = gradient(graph, np.tile(features, (copies, 1)), np.tile(known, (copies, 1)), 30, 0)
    for name in ("bias", "feature_weights", "links"):
        weights = getattr(graph, name).astype(float)
        for index in zip(*np.nonzero(weights), strict=True):
            change = np.zeros_like(weights)
            change[index] = step
            change = change + change.T if name == "links" else change
            above, below = (
                log_likelihood(replace(graph, **{name: weights + sign * change}), features, known)
                for sign in (1, -1)
            )
            exact = (above - below) / (2 * step)
            assert getattr(found, name)[index] / copies == pytest.approx(exact, abs=0.04)


@pytest.mark.parametrize("known_share", [1.0, 0.7])
@pytest.mark.parametrize("shape", SHAPES)
def test_learning_recovers_planted_weights(shape, known_share):
    planted = random_graph(5, strength=0.8, **SHAPES[shape])
    planted = replace(planted, bias=planted.bias / 3, feature_weights=planted.feature_weights / 2)
    random = np.random.default_rng(0)
    points, every = random.normal(size=(50, 2)).astype(np.float32), worlds(planted)
    drawn = np.concatenate([random.choice(every, 600, p=probabilities(planted, x)) for x in points])
    known = np.where(random.random(drawn.shape) < known_share, drawn, -1).astype(np.int8)
    training = Training(epochs=24, batch_rows=1000, sweeps=6)
    learned = learn(blank(planted), everything(planted), points.repeat(600, 0), known, training)

    def identifiable(graph):
        """A categorical variable's weights count only as differences between its states."""
        links, weights = graph.links.copy(), graph.feature_weights.copy()
        for variable in graph.categoricals:
            links[variable] -= links[variable].mean(axis=0)
            links[:, variable] -= links[:, variable].mean(axis=1, keepdims=True)
            weights[variable] -= weights[variable].mean(axis=0)
        return np.hstack([links, weights])

    np.testing.assert_allclose(identifiable(learned), identifiable(planted), atol=0.2)
    for x in points[:5]:
        np.testing.assert_allclose(
            probabilities(learned, x) @ every, probabilities(planted, x) @ every, atol=0.03
        )


def test_masks_and_penalties_hold_weights_at_their_start():
    start = random_graph(6, cycles=False)
    features, known = random_rows(random_graph(7), 0, 200, 1.0)
    learnable = everything(start)
    learnable.features[0] = learnable.links[1] = learnable.links[:, 1] = False
    learned = learn(start, learnable, features, known, Training(bias_penalty=1e5))
    assert (learned.feature_weights[0] == start.feature_weights[0]).all()
    assert (learned.links[1] == start.links[1]).all()
    np.testing.assert_allclose(learned.bias, start.bias, atol=0.01)
    assert log_likelihood(learned, features, known) > log_likelihood(start, features, known) + 50


def test_sparse_links_follow_the_planted_ones_and_close_no_cycle():
    planted = blank(random_graph(0, sizes=(), booleans=6))
    for first, second, weight in [(0, 1, 3), (1, 2, 3), (0, 2, 1), (4, 5, -3)]:
        planted.links[first, second] = planted.links[second, first] = weight
    planted.bias[:] = [-2, -3, -2, 0, 1.5, 1.5]
    features, known = random_rows(planted, 0, 1500, 0.9)
    chosen = choose_sparse_links(blank(planted), np.ones((6, 6), bool), features, known)
    assert np.argwhere(np.triu(chosen)).tolist() == [[0, 1], [1, 2], [4, 5]]
