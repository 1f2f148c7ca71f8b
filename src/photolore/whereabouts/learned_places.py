"""A library's own placed photos: where its owner goes, and what those places look like."""

from dataclasses import dataclass, field

import numpy as np

from photolore.whereabouts.chart import Chart
from photolore.whereabouts.clues import KEPT_CLUES, Clues, ClueWeights
from photolore.whereabouts.levels import CELL, SPOT
from photolore.whereabouts.points import Points
from photolore.whereabouts.search import top_columns
from photolore.whereabouts.terms import Matrix

_SHARPNESS = 25  # log odds for each unit of likeness
_AGREEMENT = 0.5


@dataclass(frozen=True, eq=False)
class LearnedPlaces:
    """`shares` weigh the photos, so that a long day's shooting counts as one visit.

    `habit` is the probability that a new photo is from near those places. At a likeness of
    `match_from`, a learned photo's place is as likely as all others together.
    """

    photos: Matrix
    points: Points
    shares: Matrix
    habit: float
    match_from: float
    _located: dict[Chart, Clues] = field(default_factory=dict, repr=False)

    def cell_favour(self, chart: Chart) -> Matrix:
        """The factor by which the owner's habits raise each cell."""
        cells = np.bincount(self._on(chart)["cell"], self.shares, len(chart.cell_prior))
        cells = (cells / cells.sum()).astype(np.float32)
        around = chart.region_lifts(chart.levels.summed(cells, CELL))[chart.levels.parents[CELL]]
        return 1 - self.habit + self.habit * (cells / chart.cell_prior + around) / 2

    def favour(self, chart: Chart) -> Matrix:
        """`cell_favour` for each spot."""
        return self.cell_favour(chart)[chart.levels.parents[SPOT]]

    def clues(self, vectors: np.ndarray, chart: Chart, cells: Matrix) -> Clues:
        """The places of the learned photos that are most like each photo."""
        likeness = vectors @ self.photos.T
        rows = top_columns(likeness, KEPT_CLUES)
        clues = self._on(chart)[rows]
        weights = ClueWeights(_SHARPNESS, -_SHARPNESS * self.match_from, _AGREEMENT)
        lifts = chart.lifts(cells, clues["cell"])
        clues["odds"] = weights.odds(np.take_along_axis(likeness, rows, 1), lifts) / rows.shape[1]
        return clues

    def _on(self, chart: Chart) -> Clues:
        if chart not in self._located:
            self._located[chart] = chart.clues_at(self.points)
        return self._located[chart]
