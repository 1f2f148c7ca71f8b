import numpy as np
import pytest

from photolore.metrics.whereabouts import group_weights, place_scores, summarise, year_scores


def test_a_guess_of_paris_for_london_is_in_the_right_part_of_the_world():
    scores = place_scores([48.857] * 2, [2.352] * 2, [300, 400], [51.507] * 2, [-0.128] * 2)
    assert [values[0] for values in scores.values()] == [0, 0, 0, 100, 100, 0]
    assert scores["coverage"][1] == 100


def test_any_year_of_a_true_span_is_right():
    scores = year_scores([1938, 1950], [1930, 1945], [1941, 1960], [1935] * 2, [1944] * 2)
    assert scores["error_years"].tolist() == [0, 6]
    assert scores["coverage"].tolist() == [100, 0]


def test_a_large_group_counts_for_no_more_than_the_cap():
    weights = group_weights(["big"] * 100 + ["small"] * 5, cap=10)
    assert weights[:100].sum() == pytest.approx(10 / 15)
    assert weights.sum() == pytest.approx(1)


def test_photos_that_succeed_together_widen_the_interval():
    scores = {"hit": np.repeat([0.0, 100.0] * 5, 40)}
    apart = summarise(scores, range(400))["hit"]
    together = summarise(scores, np.repeat(range(10), 40).tolist())["hit"]
    assert apart.value == together.value == 50
    assert apart.high - apart.low == pytest.approx(2 * 1.96 * 2.5, rel=0.15)
    assert together.high - together.low > 4 * (apart.high - apart.low)
