"""Conditions that hold or not, with no doubt."""

from dataclasses import dataclass

import numpy as np

from photolore.query.columns import FIRST_GUESS, Sources, Words
from photolore.query.conditions.condition import Condition, Sieve
from photolore.query.snapshot import Snapshot

_SURE = 0.999


def _sieve_of(photos: np.ndarray, library: Snapshot) -> Sieve:
    mask = np.zeros(library.size, bool)
    mask[photos[(photos >= 0) & (photos < library.size)]] = True
    return Sieve.of_mask(mask)


@dataclass(frozen=True)
class Anything(Condition):
    def sift(self, library: Snapshot) -> Sieve:
        return Sieve.of_mask(library.listed)


@dataclass(frozen=True)
class Among(Condition):
    photos: frozenset[int]

    def sift(self, library: Snapshot) -> Sieve:
        return _sieve_of(np.fromiter(self.photos, np.intp), library)


@dataclass(frozen=True)
class Says(Condition):
    """A caption or keyword holds the words."""

    text: str
    whole_keyword: bool = False

    def sift(self, library: Snapshot) -> Sieve:
        return _sieve_of(library.column(Words).matching(self.text, self.whole_keyword), library)


@dataclass(frozen=True)
class Guessed(Condition):
    """No person or file gives the photo's "place", or its "date"."""

    about: str

    def sift(self, library: Snapshot) -> Sieve:
        return Sieve.of_mask(getattr(library.column(Sources), self.about) >= FIRST_GUESS)


@dataclass(frozen=True)
class Stated(Condition):
    """What a person or file says of place or date settles a condition, one way or the other."""

    condition: Condition
    holds: bool
    about: str

    def sift(self, library: Snapshot) -> Sieve:
        possible = Guessed(self.about).sieve(library).codes == 0
        if self.holds:
            inner = self.condition.sieve(library)
            possible &= inner.codes >= int(np.searchsorted(inner.high, _SURE))
        return Sieve.of_mask(possible)._replace(low=np.zeros(256))

    def p(self, library: Snapshot, photos: np.ndarray) -> np.ndarray:
        p = self.condition.p(library, photos)
        settled = (p if self.holds else 1 - p) >= _SURE
        return settled * (1 - Guessed(self.about).p(library, photos))
