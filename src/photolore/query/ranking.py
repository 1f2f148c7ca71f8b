"""The likeliest photos for a formula, found without weighing the others."""

import numpy as np

from photolore.query.conditions.condition import Bounds
from photolore.query.formula import Formula

EXACT = 1e-12
# In a long list, bounds this close together stand in for the joint model.
TOLERANCE = 1e-3
_LONG_LIST = 10_000

_FLOORS = (0.9, 0.5, 0.1, 0.01, 1e-4, 0.0)
_FIRST_BOUNDED = 512
_LARGEST_BATCH = 32_768


def best_photos(formula: Formula, top: int | None, min_p: float) -> tuple[np.ndarray, np.ndarray]:
    """The ids and probabilities of the `top` photos that reach `min_p`, best first."""
    size = formula.library.size
    top = min(top or size, size)
    found = _Leaders(top, min_p)
    weighed: list[np.ndarray] = []
    # Lower the floor until enough photos stand above it: then no other can be among them.
    for floor in _FLOORS if top <= _LONG_LIST else [min_p]:
        floor = max(floor, found.cutoff)
        mask = formula.screen(floor)
        for photos in weighed:
            mask[photos] = False
        photos, (low, high) = _bounded(formula, np.flatnonzero(mask), floor, found)
        tolerance = EXACT if min(top, len(photos)) <= _LONG_LIST else TOLERANCE
        start, count = 0, top
        while len(rows := start + np.flatnonzero(found.admits(high[start : start + count]))):
            found.add(photos[rows], formula.p(photos[rows], (low[rows], high[rows]), tolerance))
            weighed.append(photos[rows])
            start += count
            count = min(max(start // 2, 16), _LARGEST_BATCH)
        if found.cutoff >= floor:
            break
    order = np.lexsort((found.photos, -found.p))
    return found.photos[order], found.p[order]


class _Leaders:
    """The best photos so far."""

    def __init__(self, top: int, min_p: float) -> None:
        self.top, self.cutoff = top, min_p
        self.photos, self.p = np.empty(0, np.intp), np.empty(0)

    def admits(self, p: np.ndarray) -> np.ndarray:
        return p > self.cutoff if len(self.p) == self.top else p >= self.cutoff

    def add(self, photos: np.ndarray, p: np.ndarray) -> None:
        admitted = self.admits(p)
        self.photos = np.append(self.photos, photos[admitted])
        self.p = np.append(self.p, p[admitted])
        if len(self.p) >= self.top:
            kept = np.argsort(-self.p, kind="stable")[: self.top]
            self.photos, self.p = self.photos[kept], self.p[kept]
            self.cutoff = float(self.p[-1])


def _bounded(
    formula: Formula, photos: np.ndarray, floor: float, found: _Leaders
) -> tuple[np.ndarray, Bounds]:
    """Those photos that can still reach the floor and the leaders, by falling upper bound."""
    ceiling = formula.ceiling(photos)
    sure = _Leaders(found.top, found.cutoff)  # by their lower bounds
    sure.add(found.photos, found.p)
    kept = [(photos[:0], ceiling[:0], ceiling[:0])]
    count = max(_FIRST_BOUNDED, found.top)
    while (hopeful := sure.admits(ceiling) & (ceiling >= floor)).any():
        photos, ceiling = photos[hopeful], ceiling[hopeful]
        batch = _highest(ceiling, count)
        low, high = formula.bounds(photos[batch])
        sure.add(photos[batch], low)
        kept.append((photos[batch], low, high))
        photos, ceiling, count = photos[~batch], ceiling[~batch], count * 3
    photos, low, high = map(np.concatenate, zip(*kept, strict=True))
    rows = np.flatnonzero(high >= max(floor, sure.cutoff))
    rows = rows[np.argsort(-high[rows], kind="stable")]
    return photos[rows], (low[rows], high[rows])


def _highest(values: np.ndarray, count: int) -> np.ndarray:
    """A mask of the highest values; of equal ones, the first."""
    if len(values) <= count:
        return np.ones(len(values), bool)
    least = np.partition(values, -count)[-count]
    mask = values > least
    mask[np.flatnonzero(values == least)[: count - np.count_nonzero(mask)]] = True
    return mask
