"""When a photo was taken."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from photolore.query.columns import Dates, day_number
from photolore.query.conditions.condition import Condition, Joint, Sieve
from photolore.query.snapshot import Snapshot
from photolore.whereabouts.year_belief import YEARS, curves_of

_NEW_YEARS = np.array([day_number(year) for year in (*YEARS, YEARS[-1] + 1)])
BEGINNING, END = day_number("0001"), day_number("9999")


@dataclass(frozen=True)
class Taken(Condition):
    """On a day from `start` up to but not including `end`, counted from 1970."""

    start: int
    end: int

    @property
    def group(self) -> Hashable:
        return Taken

    def sift(self, library: Snapshot) -> Sieve:
        dates, total = library.column(Dates), np.zeros(library.size, np.uint16)
        first, last = np.searchsorted(
            Dates.DECADES, _year_index([self.start, self.end - 1]), "right"
        )
        for decade in dates.decades[first - 1 : last]:
            total += decade
        total *= (dates.start < self.end) & (dates.end > self.start)
        return Sieve.of_ceilings(total, 0)

    def p(self, library: Snapshot, photos: np.ndarray) -> np.ndarray:
        shares = _shares_before(library.column(Dates), photos, np.array([self.start, self.end]))
        return shares[:, 1] - shares[:, 0]

    @classmethod
    def joint(cls, group: Sequence[Self], library: Snapshot, photos: np.ndarray) -> Joint:
        days = np.unique([BEGINNING, END, *(day for x in group for day in (x.start, x.end))])
        worlds = np.column_stack([(x.start <= days[:-1]) & (days[:-1] < x.end) for x in group])
        return worlds, np.diff(_shares_before(library.column(Dates), photos, days))


def _year_index(days: Sequence[int] | np.ndarray) -> np.ndarray:
    return (np.searchsorted(_NEW_YEARS, days, "right") - 1).clip(0, len(YEARS) - 1)


def _shares_before(dates: Dates, photos: np.ndarray, days: np.ndarray) -> np.ndarray:
    """(photos, days): the probability of being taken before each day.

    A year's probability is spread evenly over those of its days that the known period allows.
    """
    start, end = dates.start[photos, None], dates.end[photos, None]
    shares = (days >= end).astype(float)
    undecided = (start < days) & (days < end)
    if len(rows := np.flatnonzero(undecided.any(axis=1))):
        curves, year = curves_of([dates.packed[photos[rows]].tobytes()]), _year_index(days)
        first = np.maximum(start[rows], _NEW_YEARS[year])
        length = np.maximum(np.minimum(end[rows], _NEW_YEARS[year + 1]) - first, 1)
        earlier = curves.astype(float) @ (np.arange(len(YEARS))[:, None] < [*year, len(YEARS)])
        before = earlier[:, :-1] + curves[:, year] * ((days - first) / length).clip(0, 1)
        shares[rows] = np.where(
            undecided[rows], (before / earlier[:, -1:]).clip(0, 1), shares[rows]
        )
    return shares
