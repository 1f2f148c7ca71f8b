"""A distribution over the year in which a photo was taken."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from photolore.world import Period

FIRST_YEAR, LAST_YEAR = 1826, 2049
YEARS = np.arange(FIRST_YEAR, LAST_YEAR + 1)
COVERAGE = 0.8

# A byte holds a year's log probability below the peak's, in steps of 5%. The last value is zero.
_STEPS_PER_NAT = 20
_DECODED = np.append(np.exp(-np.arange(255) / _STEPS_PER_NAT), 0).astype(np.float32)
_BATCH = 16_384


@dataclass(frozen=True)
class YearBelief:
    """One probability for each of `YEARS`, in a byte each."""

    packed: bytes

    @classmethod
    def from_curves(cls, curves: NDArray[np.floating]) -> list[Self]:
        """A belief for each row of (n, years) weights, which need not sum to one."""
        with np.errstate(divide="ignore"):
            steps = -np.log(curves / curves.max(axis=1, keepdims=True)) * _STEPS_PER_NAT
        # An unlikely year stays possible, so that a later fact can still narrow to it.
        codes = np.where(curves > 0, np.minimum(np.rint(steps), 254), 255).astype(np.uint8)
        return [cls(row.tobytes()) for row in codes]

    @classmethod
    def from_period(cls, period: Period) -> Self:
        """Every year of the period alike."""
        return cls.from_curves(years_of(period)[None].astype(float))[0]

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        return cls(bytes(packed))

    def to_bytes(self) -> bytes:
        return self.packed

    @cached_property
    def curve(self) -> NDArray[np.float32]:
        """The probability of each of `YEARS`."""
        return curves_of([self.packed])[0]

    @property
    def year(self) -> int:
        """The median, which is the guess with the least expected error."""
        return self._quantiles[1]

    @property
    def earliest(self) -> int:
        return self._quantiles[0]

    @property
    def latest(self) -> int:
        """With `earliest`, an interval that holds the truth 80% of the time."""
        return self._quantiles[2]

    @cached_property
    def _quantiles(self) -> list[int]:
        tail = (1 - COVERAGE) / 2
        rows = np.searchsorted(self.curve.cumsum(), [tail - 1e-5, 0.5, 1 - tail + 1e-5])
        return [FIRST_YEAR + int(row) for row in rows]

    def p_between(self, first_year: int, last_year: int) -> float:
        return float(p_between([self.packed], first_year, last_year)[0])

    def within(self, period: Period) -> Self:
        """The belief once the period is known to hold."""
        narrowed = self.curve * years_of(period)
        return self.from_curves(narrowed[None])[0] if narrowed.any() else self.from_period(period)


def years_of(period: Period) -> NDArray[np.bool_]:
    """Which of `YEARS` a period touches, less the future; the nearest one if that leaves none."""
    first, last = np.clip([period.first_year, period.last_year], FIRST_YEAR, this_year())
    return (first <= YEARS) & (last >= YEARS)


def this_year() -> int:
    return min(date.today().year, LAST_YEAR)


def curves_of(packed: Sequence[bytes]) -> NDArray[np.float32]:
    """(n, years) probabilities of packed beliefs."""
    weights = _DECODED.take(np.frombuffer(b"".join(packed), np.uint8)).reshape(-1, len(YEARS))
    return weights / weights.sum(axis=1, keepdims=True)


def p_between(packed: Sequence[bytes], first_year: int, last_year: int) -> NDArray[np.float32]:
    """For each packed belief, the probability of a year in the range, both ends included."""
    wanted = ((first_year <= YEARS) & (last_year >= YEARS)).astype(np.float32)
    p = np.empty(len(packed), np.float32)
    for start in range(0, len(packed), _BATCH):
        p[start : start + _BATCH] = curves_of(packed[start : start + _BATCH]) @ wanted
    return np.minimum(p, 1)
