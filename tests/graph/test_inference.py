import logging
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from photolore.errors import PhotoloreError
from photolore.graph.gibbs import Schedule
from photolore.graph.graph import EvidenceError, Graph
from photolore.graph.inference import Inference
from tests.graph.enumeration import probabilities, random_graph, random_rows, worlds

seeded = settings(derandomize=True, deadline=None, max_examples=40)
seeds = st.integers(0, 10_000)
NO_FEATURES = np.zeros((1, 0), np.float32)


def assert_agrees(graph, seed, tolerance):
    features, known = random_rows(graph, seed, 3, known_share=0.2)
    every = worlds(graph)
    exact = np.array([probabilities(graph, *row) for row in zip(features, known, strict=True)])
    inference = Inference(graph)
    marginals = inference.marginals(features, known)
    np.testing.assert_allclose(marginals, exact @ every, atol=tolerance)
    assert (marginals[known >= 0] == known[known >= 0]).all()

    labels = np.random.default_rng(seed).integers(len(graph), size=4).tolist()
    assignments, p = inference.joint(features, known, labels)
    matches = (every[:, None, labels] == assignments).all(axis=2)
    assert (matches.sum(axis=1) == 1).all()
    np.testing.assert_allclose(p, exact @ matches, atol=tolerance)
    np.testing.assert_allclose(p @ assignments, marginals[:, labels], atol=1e-6)


@seeded
@given(seeds, st.sampled_from([(), (1,), (4,)]), st.sampled_from([1, 8]), st.booleans())
def test_a_hub_and_a_forest_are_summed_exactly(seed, sizes, strength, normalised):
    graph = random_graph(seed, sizes, 7, strength, False, normalised and bool(sizes))
    assert Inference(graph).exact
    assert_agrees(graph, seed, 1e-5)


@settings(seeded, max_examples=15)
@given(seeds, st.sampled_from([(), (4,), (3, 2)]), st.sampled_from([1, 3]))
def test_sampled_probabilities_agree_with_enumeration(seed, sizes, strength):
    graph = random_graph(seed, sizes, 6, strength)
    assert not Inference(graph).exact
    assert_agrees(graph, seed, 0.03)


@pytest.mark.parametrize("temperatures", [1, 4])
@pytest.mark.parametrize("block_moves", [False, True])
def test_each_kind_of_move_keeps_the_distribution(temperatures, block_moves):
    graph = random_graph(1)
    schedule = Schedule(draws=20_000, temperatures=temperatures, block_moves=block_moves)
    features = np.array([[0.3, -0.2]], np.float32)
    exact = probabilities(graph, features[0]) @ worlds(graph)
    np.testing.assert_allclose(
        Inference(graph, [schedule]).marginals(features)[0], exact, atol=0.01
    )


def scenes_with_actions(actions):
    """Two scenes, the first three times as likely, each nearly deciding its half of the actions."""
    size = 2 + actions
    links = np.zeros((size, size), np.float32)
    links[0, 2::2] = links[1, 3::2] = 10
    links[2, 3] = links[3, 4] = links[2, 4] = 0.01  # a cycle, so that it must be sampled
    bias = np.array([np.log(3), 0, *[-5] * actions], np.float32)
    return Graph((slice(0, 2),), bias, np.zeros((size, 0), np.float32), links + links.T)


def test_single_site_sampling_sticks_to_a_scene_and_says_so(caplog):
    inference = Inference(scenes_with_actions(20), [Schedule(chains=8, block_moves=False)])
    assert not next(inference.sample(NO_FEATURES)).mixed
    with caplog.at_level(logging.WARNING):
        inference.marginals(NO_FEATURES)
    assert "did not mix for 1 of 1" in caplog.text


@pytest.mark.parametrize(
    ("actions", "schedules"),
    [(300, []), (20, [Schedule(draws=20_000, temperatures=12, block_moves=False)])],
    ids=["blocked", "tempered"],
)
def test_a_scene_and_its_actions_mix(actions, schedules):
    sample = next(Inference(scenes_with_actions(actions), schedules).sample(NO_FEATURES))
    assert sample.mixed
    assert sample.worlds[:, 0].mean() == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize("cycles", [False, True])
def test_a_row_does_not_depend_on_its_batch(cycles):
    graph = random_graph(2, cycles=cycles)
    features, known = random_rows(graph, 2, 5, 0.2)
    together = Inference(graph).marginals(features, known)
    np.testing.assert_array_equal(
        together[3:4], Inference(graph).marginals(features[3:4], known[3:4])
    )


def test_extreme_weights_do_not_overflow():
    size = 400
    links = np.zeros((size, size), np.float32)
    links[0, 2:] = 30
    links[np.arange(2, size - 1), np.arange(3, size)] = -30
    bias = np.full(size, 500, np.float32)
    graph = Graph((slice(0, 2),), bias, np.zeros((size, 0), np.float32), links + links.T, True)
    np.testing.assert_allclose(
        Inference(graph).marginals(NO_FEATURES)[0, :3], [0.5, 0.5, 1], atol=0.01
    )
    star = np.zeros_like(links)
    star[2, 3:] = 30
    graph = replace(graph, links=star + star.T, bias=np.zeros_like(bias), normalised=False)
    assert (Inference(graph).marginals(NO_FEATURES)[0, 2:] > 0.99).all()


def test_no_rows_and_no_labels():
    inference = Inference(random_graph(0, cycles=False))
    assert inference.marginals(np.zeros((0, 2))).shape == (0, 8)
    assignments, p = inference.joint(np.zeros((2, 2)), None, [])
    assert assignments.shape == (1, 0)
    np.testing.assert_allclose(p, 1)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([-1, -1, 1, 1, -1, -1, -1, -1], "two states"),
        ([-1, -1, 0, 0, 0, -1, -1, -1], "rules out"),
        ([2, -1, -1, -1, -1, -1, -1, -1], "only 1, 0 and -1"),
        ([1, 0], "shape"),
    ],
)
def test_impossible_evidence_is_refused(row, message):
    with pytest.raises(EvidenceError, match=message):
        Inference(random_graph(0)).marginals(np.zeros((1, 2)), np.array([row]))


def test_too_large_a_joint_table_is_refused():
    with pytest.raises(PhotoloreError, match="at most 12"):
        Inference(scenes_with_actions(20)).joint(NO_FEATURES, None, range(2, 15))
