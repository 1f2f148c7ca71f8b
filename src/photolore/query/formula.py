"""A union of conjunctions about one photo, weighed for many photos with ever more care."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cache

import numpy as np

from photolore.query.conditions.condition import Bounds, Conjunction, Literal
from photolore.query.conditions.labels import Labelled, check_size
from photolore.query.lineage import factors, p_any
from photolore.query.snapshot import Snapshot

_BOUNDS_BATCH = 8192
_EXACT_BATCH = 512


class Formula:
    def __init__(self, conjunctions: Iterable[Conjunction], library: Snapshot) -> None:
        self.library = library
        self.conjunctions = [x for x in dict.fromkeys(conjunctions) if not _contradicts(x)]
        conditions = {literal.condition for x in self.conjunctions for literal in x}
        check_size([condition for condition in conditions if isinstance(condition, Labelled)])

    def screen(self, floor: float) -> np.ndarray:
        """A mask that holds every photo whose probability can reach the floor."""
        if floor <= 0:
            return self.library.listed.copy()
        passed = np.zeros(self.library.size, bool)
        for conjunction in self.conjunctions:
            mask = self.library.listed.copy()
            # A conjunction is at most its least likely part, and a union the sum of its own.
            needed = floor / len(self.conjunctions)
            for literal in conjunction:
                sieve = literal.condition.sieve(self.library)
                if literal.holds:
                    mask &= sieve.codes >= int(np.searchsorted(sieve.high, needed))
                else:
                    mask &= sieve.codes < int(np.count_nonzero(1 - sieve.low >= needed))
            passed |= mask
        return passed

    def ceiling(self, photos: np.ndarray) -> np.ndarray:
        """An upper bound from the sieves alone."""
        total = np.zeros(len(photos))
        for conjunction in self.conjunctions:
            product = np.ones(len(photos))
            for group in _groups(conjunction):
                product *= np.min([self._sifted(literal, photos) for literal in group], axis=0)
            total += product
        return np.minimum(total, 1)

    def bounds(self, photos: np.ndarray) -> Bounds:
        """Fréchet's bounds from each part's own probability. They meet if no parts are linked."""
        low, high = np.zeros((2, len(photos)))
        for start in range(0, len(photos), _BOUNDS_BATCH):
            rows = slice(start, start + _BOUNDS_BATCH)
            low[rows], high[rows] = self._bounds(photos[rows])
        return low, high

    def p(self, photos: np.ndarray, bounds: Bounds, tolerance: float) -> np.ndarray:
        """The joint model's probability; the lower bound where it is within the tolerance.

        The result is kept inside the bounds, so that it never contradicts the rounded marginals
        that `show` reports.
        """
        low, high = bounds
        p, unsettled = low.copy(), np.flatnonzero(high - low > tolerance)
        for start in range(0, len(unsettled), _EXACT_BATCH):
            rows = unsettled[start : start + _EXACT_BATCH]
            independent = factors(enumerate(self.conjunctions), self.library, photos[rows])
            p[rows] = p_any(independent, len(self.conjunctions), len(rows))
        return p.clip(low, high)

    def _sifted(self, literal: Literal, photos: np.ndarray) -> np.ndarray:
        sieve = literal.condition.sieve(self.library)
        return (sieve.high if literal.holds else 1 - sieve.low).take(sieve.codes.take(photos))

    def _bounds(self, photos: np.ndarray) -> Bounds:
        of = cache(lambda literal: literal.bounds(self.library, photos))
        low, high = np.zeros((2, len(photos)))
        for conjunction in self.conjunctions:
            least, most = np.ones((2, len(photos)))
            for group in _groups(conjunction):
                lows, highs = zip(*map(of, group), strict=True)
                least *= np.maximum(sum(lows) - (len(group) - 1), 0)
                most *= np.min(highs, axis=0)
            low, high = np.maximum(low, least), high + most
        high = np.minimum(high, 1)
        return np.minimum(low, high), high


def _groups(conjunction: Conjunction) -> Iterable[list[Literal]]:
    groups: dict[Hashable, list[Literal]] = defaultdict(list)
    for literal in dict.fromkeys(conjunction):
        groups[literal.condition.group].append(literal)
    return groups.values()


def _contradicts(conjunction: Conjunction) -> bool:
    """Whether it asks for two scenes, or for a condition and its negation."""
    scenes = [
        set(x.condition.columns)
        for x in conjunction
        if x.holds and isinstance(x.condition, Labelled) and x.condition.is_scene
    ]
    both = any(Literal(x.condition, not x.holds) in conjunction for x in conjunction)
    return both or bool(scenes and not set.intersection(*scenes))
