"""Open-world knowledge: one passage for each view of a photo (equation 2)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from photolore.whereabouts.qrclip.settings import QrClipError, Search
from photolore.whereabouts.search import VectorSearch


@dataclass(frozen=True, eq=False)
class Found:
    """What each view of each photo came up with."""

    texts: list[list[str]]
    vectors: np.ndarray  # (n, views, dimension)

    @property
    def duplication(self) -> np.ndarray:
        """For each photo, 100 if all its views share one passage and 0 if no two do."""
        views = self.vectors.shape[1]
        return np.array([100 * (views - len(set(row))) / max(views - 1, 1) for row in self.texts])


@dataclass(frozen=True, eq=False)
class Corpus:
    texts: Sequence[str]
    vectors: np.ndarray

    def first(self, count: int | None) -> "Corpus":
        return Corpus(self.texts[:count], self.vectors[:count])

    def find(self, views: np.ndarray, search: Search = "own") -> Found:
        """Each view's best passage; or the best of all for each; or the best that are distinct."""
        photos, count, dimension = views.shape
        wanted = count if search == "distinct" else 1
        if len(self.texts) < wanted:
            raise QrClipError(f"This search needs {wanted} passages, not {len(self.texts)}.")
        found = self._search.search(views.reshape(-1, dimension), wanted)
        rows, scores = (part.reshape(photos, count, wanted) for part in found)
        if search == "distinct":
            chosen = np.array([_distinct(rows[photo], scores[photo]) for photo in range(photos)])
        elif search == "uniform":
            chosen = rows[np.arange(photos), scores[..., 0].argmax(axis=1)].repeat(count, axis=1)
        else:
            chosen = rows[..., 0]
        texts = [[self.texts[row] for row in photo] for photo in chosen.tolist()]
        return Found(texts, self.vectors[chosen].astype(np.float32))

    @cached_property
    def _search(self) -> VectorSearch:
        return VectorSearch(self.vectors)


def _distinct(rows: np.ndarray, scores: np.ndarray) -> list[int]:
    """The best pairs of view and passage first, so that a passage goes to the view it fits best."""
    chosen: dict[int, int] = {}
    for at in np.argsort(-scores, axis=None, kind="stable").tolist():
        view, row = at // rows.shape[1], int(rows.flat[at])
        if view not in chosen and row not in chosen.values():
            chosen[view] = row
    return [chosen[view] for view in range(len(rows))]
