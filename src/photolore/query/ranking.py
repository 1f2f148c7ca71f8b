"""The likeliest photos for a formula, found without weighing the others."""

import numpy as np

from photolore.query.formula import Formula

EXACT = 1e-12
# In a long list, bounds this close together stand in for the joint model.
TOLERANCE = 1e-3
_LONG_LIST = 10_000

_FLOORS = (0.9, 0.6, 0.3, 0.1, 0.01, 1e-4, 0.0)
_FIRST_BOUNDED = 512
_SMALLEST_BATCH = 32  # each call of the joint model costs as much as a dozen photos


def best_photos(formula: Formula, top: int | None, min_p: float) -> tuple[np.ndarray, np.ndarray]:
    """The ids and probabilities of the `top` photos that reach `min_p`, best first."""
    search = _Search(formula, min(top or formula.library.size, formula.library.size), min_p)
    found = search.found
    # Lower the floor until enough photos stand above it: then no other can be among them.
    for step in _FLOORS if top and top <= _LONG_LIST else [min_p]:
        floor = max(step, found.cutoff, search.sure.cutoff)
        search.bound(floor)
        search.weigh(floor, last=floor <= search.sure.cutoff)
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


class _Search:
    """No photo is bounded twice, or weighed twice."""

    def __init__(self, formula: Formula, top: int, min_p: float) -> None:
        self._formula, self._top = formula, top
        self.found = _Leaders(top, min_p)
        self.sure = _Leaders(top, min_p)  # by their lower bounds
        self._bounded: list[np.ndarray] = []
        # Bounded but not yet weighed: photos, and their lower and upper bounds.
        self._waiting = [(np.empty(0, np.intp), np.empty(0), np.empty(0))]

    def bound(self, floor: float) -> None:
        """Bound the photos that may reach the floor and the leaders, the most hopeful first."""
        mask = self._formula.screen(floor)
        for photos in self._bounded:
            mask[photos] = False
        photos = np.flatnonzero(mask)
        ceiling, count = self._formula.ceiling(photos), max(_FIRST_BOUNDED, self._top)
        while (hopeful := self.sure.admits(ceiling) & (ceiling >= floor)).any():
            photos, ceiling = photos[hopeful], ceiling[hopeful]
            batch = _highest(ceiling, count)
            low, high = self._formula.bounds(photos[batch])
            self.sure.add(photos[batch], low)
            self._bounded.append(photos[batch])
            self._waiting.append((photos[batch], low, high))
            photos, ceiling, count = photos[~batch], ceiling[~batch], count * 2

    def weigh(self, floor: float, last: bool) -> None:
        """Weigh the bounded photos that may reach the floor, until no other can be a leader."""
        photos, low, high = map(np.concatenate, zip(*self._waiting, strict=True))
        rows = np.flatnonzero(high >= max(floor, self.sure.cutoff))
        if not last and len(rows) + len(self.found.p) < self._top:
            return  # the floor must sink anyway
        rows = rows[np.argsort(-high[rows], kind="stable")]
        tolerance = EXACT if min(self._top, len(rows)) <= _LONG_LIST else TOLERANCE
        waiting, done, count = np.ones(len(photos), bool), 0, self._top
        while done < len(rows) and self.found.admits(high[rows[done]]):
            batch = rows[done : done + count]
            batch = batch[self.found.admits(high[batch])]
            p = self._formula.p(photos[batch], (low[batch], high[batch]), tolerance)
            self.found.add(photos[batch], p)
            waiting[batch] = False
            done += count
            count = max(done // 2, _SMALLEST_BATCH)
        self._waiting = [(photos[waiting], low[waiting], high[waiting])]


def _highest(values: np.ndarray, count: int) -> np.ndarray:
    """A mask of the highest values; of equal ones, the first."""
    if len(values) <= count:
        return np.ones(len(values), bool)
    least = np.partition(values, -count)[-count]
    mask = values > least
    mask[np.flatnonzero(values == least)[: count - np.count_nonzero(mask)]] = True
    return mask
