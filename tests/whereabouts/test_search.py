import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from photolore.whereabouts.search import VectorSearch, top_columns


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 5000), st.integers(1, 40))
def test_top_columns_are_those_of_a_full_sort(columns, count):
    scores = np.random.default_rng(columns).normal(size=(3, columns)).astype(np.float32)
    found = np.sort(top_columns(scores, count))
    assert np.array_equal(found, np.sort(np.argsort(-scores)[:, :count]))


@pytest.mark.parametrize("count", [1, 300, 40_000])
def test_search_finds_what_exact_search_finds(count):
    generator = np.random.default_rng(0)
    spectrum = 1 / np.arange(1, 289) ** 0.5
    vectors, queries = (generator.normal(size=(n, 288)) * spectrum for n in (count, 200))
    vectors, queries = vectors.astype(np.float16), queries.astype(np.float32)
    exact = queries @ vectors.astype(np.float32).T
    rows, scores = VectorSearch(vectors).search(queries, 4)
    assert np.mean(rows == np.argsort(-exact)[:, :4]) > 0.99
    assert scores == pytest.approx(np.take_along_axis(exact, rows, 1), abs=1e-4)
