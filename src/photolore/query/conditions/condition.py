"""What all conditions share."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from photolore.query.snapshot import Snapshot
from photolore.query.syntax import Atom

Bounds = tuple[np.ndarray, np.ndarray]
# The possible truth values of k conditions (w, k), and each photo's probability of them (n, w).
Joint = tuple[np.ndarray, np.ndarray]


class Sieve(NamedTuple):
    """A byte for every photo, and the least and the most that each byte's probability can be."""

    codes: np.ndarray
    low: np.ndarray  # (256,) rising
    high: np.ndarray

    @classmethod
    def of_mask(cls, mask: np.ndarray) -> "Sieve":
        levels = (np.arange(256) > 0).astype(float)
        return cls(mask.view(np.uint8), levels, levels)

    @classmethod
    def of_ceilings(cls, total: np.ndarray, slack: float) -> "Sieve":
        """From upper bounds in 255ths, which may be over 255."""
        high = np.minimum(np.arange(256) / 255 + slack, 1)
        codes = total.astype(np.uint8) | (total > 255) * np.uint8(255)
        return cls(codes, np.zeros(256), high)


class Condition(ABC):
    """Subclasses are frozen dataclasses: equal conditions are one random variable."""

    @property
    def group(self) -> Hashable:
        """Given the photo, conditions of different groups are independent."""
        return self

    @abstractmethod
    def sift(self, library: Snapshot) -> Sieve: ...

    def sieve(self, library: Snapshot) -> Sieve:
        return library.remembered(self, lambda: self.sift(library))

    def p(self, library: Snapshot, photos: np.ndarray) -> np.ndarray:
        sieve = self.sieve(library)
        return sieve.high[sieve.codes[photos]]

    def bounds(self, library: Snapshot, photos: np.ndarray) -> Bounds:
        """The tightest that memory alone gives."""
        p = self.p(library, photos)
        return p, p

    @classmethod
    def joint(cls, group: Sequence[Self], library: Snapshot, photos: np.ndarray) -> Joint:
        """For conditions of one group."""
        (condition,) = group
        p = condition.p(library, photos)
        return np.array([[False], [True]]), np.stack([1 - p, p], axis=1)


@dataclass(frozen=True)
class Literal:
    """A condition or its negation. `atom` is how the query put it, if the query did."""

    condition: Condition
    holds: bool = True
    atom: Atom | None = field(default=None, compare=False)

    def p(self, library: Snapshot, photos: np.ndarray) -> np.ndarray:
        p = self.condition.p(library, photos)
        return p if self.holds else 1 - p

    def bounds(self, library: Snapshot, photos: np.ndarray) -> Bounds:
        low, high = self.condition.bounds(library, photos)
        return (low, high) if self.holds else (1 - high, 1 - low)


Conjunction = tuple[Literal, ...]
