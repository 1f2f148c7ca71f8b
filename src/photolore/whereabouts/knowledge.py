"""Passages that a user has added, as clues to place and year."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from photolore.errors import PhotoloreError
from photolore.whereabouts.chart import Chart
from photolore.whereabouts.clues import CLUE, Clues, ClueWeights
from photolore.whereabouts.dating import YEAR_PRIOR, year_kernel
from photolore.whereabouts.points import make_points
from photolore.whereabouts.search import VectorSearch
from photolore.whereabouts.terms import Matrix
from photolore.world import Passage, gazetteer

HITS = 12
_USUAL_COUNT = 10_000  # a larger collection shares out this many passages' weight
# Even odds at a score of 24, which a close description of a photo reaches. The best of 12,000
# general passages scores 14 for the median photo, and 22 for one in 200.
_WEIGHTS = ClueWeights(score=0.8, offset=-0.8 * 24, agreement=0.4)
_SPREAD_KM = 5.0
# A passage about the thing in a photo gives its place, but seldom the year of the photo.
_YEAR_DISCOUNT = 0.25


def passage_text(passage: Passage) -> str:
    """The text whose vector `Whereabouts.with_knowledge` takes."""
    return f"{passage.title}. {passage.text}"


@dataclass(frozen=True)
class Hits:
    """(n, hits) rows of passages and their scores."""

    rows: NDArray[np.intp]
    scores: Matrix


@dataclass(frozen=True, eq=False)
class Knowledge:
    passages: Sequence[Passage]
    vectors: NDArray[np.floating]

    def __post_init__(self) -> None:
        if len(self.passages) != len(self.vectors):
            raise PhotoloreError(
                f"{len(self.passages)} passages came with {len(self.vectors)} vectors; "
                "give one vector a passage"
            )

    @cached_property
    def _search(self) -> VectorSearch:
        return VectorSearch(self.vectors)

    def find(self, queries: Matrix, usual_text: Matrix) -> Hits:
        """The best passages for each of (n, d) queries, scored against a usual text's vector."""
        rows, scores = self._search.search(queries, HITS)
        return Hits(rows, scores - (queries @ usual_text)[:, None])

    def pointers(self, hits: Hits, chart: Chart) -> Clues:
        """Where each hit points, with odds of one, or of zero if it has no place."""
        rows, inverse = np.unique(hits.rows, return_inverse=True)
        extents = [_extent(self.passages[row]) for row in rows.tolist()]
        placed = np.array([extent is not None for extent in extents])
        clues = np.zeros(len(rows), CLUE)
        if placed.any():
            lat, lon, spread_km = np.array([extent for extent in extents if extent]).T
            located = gazetteer().locate(lat, lon)
            regions = np.where(spread_km < 100, located.region, "").tolist()
            points = make_points(lat, lon, spread_km, located.country.tolist(), regions)
            clues[placed] = chart.clues_at(points)
        clues["odds"] = placed
        return clues[inverse.reshape(hits.rows.shape)]

    def place_clues(self, hits: Hits, chart: Chart, cells: Matrix) -> Clues:
        clues = self.pointers(hits, chart)
        clues["odds"] *= self._share * _WEIGHTS.odds(hits.scores, chart.lifts(cells, clues["cell"]))
        return clues

    def year_clues(self, hits: Hits, curves: Matrix) -> Matrix:
        """(n, hits, years): each hit's years, weighed against a photo's curve of total one."""
        rows, inverse = np.unique(hits.rows, return_inverse=True)
        kernels = np.zeros((len(rows), curves.shape[1]), np.float32)
        for kernel, passage in zip(kernels, (self.passages[row] for row in rows), strict=True):
            if years := [year for year in (passage.first_year, passage.last_year) if year]:
                kernel[:] = year_kernel(min(years), max(years))
        # A passage only shifts weight among the years that the photo's looks allow.
        lifted = kernels[inverse.reshape(hits.rows.shape)] * (curves / YEAR_PRIOR)[:, None]
        odds = _YEAR_DISCOUNT * self._share * _WEIGHTS.odds(hits.scores, np.ones(1))
        return lifted * odds[:, :, None]

    @property
    def _share(self) -> float:
        return min(1, _USUAL_COUNT / len(self.passages))


def _extent(passage: Passage) -> tuple[float, float, float] | None:
    if passage.lat is not None and passage.lon is not None:
        return passage.lat, passage.lon, passage.radius_km or _SPREAD_KM
    country = gazetteer().area(passage.country or "")
    return (country.lat, country.lon, country.radius_km) if country else None
