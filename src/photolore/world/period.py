"""A span of days, from one moment to a century."""

import calendar
import datetime as dt
from dataclasses import dataclass

from photolore.errors import PhotoloreError

FIRST_YEAR = 1820  # a little before the oldest photograph

# How far an approximate period may be off, by the precision it is stated in.
_SLACK_DAYS = {"day": 7, "month": 61}
_SLACK_YEARS = 3


class PeriodError(PhotoloreError):
    """A text that does not give one period in which a photo can have been taken."""


class OutsidePhotography(PeriodError):
    """A sound date, but in the future or before the first photograph."""


def end_of_month(year: int, month: int) -> dt.date:
    return dt.date(year, month, calendar.monthrange(year, month)[1])


@dataclass(frozen=True)
class Period:
    """The days from `first` to `last`, both included.

    `time` is the time of day, where one exact day is known. `approximate` stands for "circa":
    the truth may lie a little outside, as far as `widened` reaches.
    """

    first: dt.date
    last: dt.date
    time: dt.time | None = None
    approximate: bool = False

    def __post_init__(self) -> None:
        if self.last < self.first:
            raise PeriodError(
                f"a period cannot end on {self.last}, before it starts on {self.first}"
            )
        if self.time is not None and (self.first != self.last or self.approximate):
            raise PeriodError("only one exact day can have a time")

    @classmethod
    def years(cls, first: int, last: int | None = None) -> "Period":
        """Whole years, or one year."""
        return cls(dt.date(first, 1, 1), dt.date(first if last is None else last, 12, 31))

    @classmethod
    def at(cls, moment: dt.datetime) -> "Period":
        return cls(moment.date(), moment.date(), moment.timetz())

    @property
    def first_year(self) -> int:
        return self.first.year

    @property
    def last_year(self) -> int:
        return self.last.year

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def middle(self) -> dt.date:
        return self.first + (self.last - self.first) / 2

    @property
    def iso(self) -> str:
        """The day, month or year that holds the period; its middle year if it spans several."""
        if self.first == self.last:
            return self.first.isoformat()
        if (self.first.year, self.first.month) == (self.last.year, self.last.month):
            return self.first.isoformat()[:7]
        return str(self.middle.year)

    @property
    def edtf(self) -> str:
        """The period in full, in the Extended Date/Time Format; `parse_period` reads it back."""
        if self.time is not None:
            return f"{self.first.isoformat()}T{self.time.isoformat()}"
        length = {"day": 10, "month": 7, "year": 4}[self._precision]
        first, last = self.first.isoformat()[:length], self.last.isoformat()[:length]
        if self.approximate:
            first, last = f"{first}~", f"{last}~"
        elif length == 4 and first[:3] == last[:3] and (first[3], last[3]) == ("0", "9"):
            return f"{first[:3]}X"
        return first if first == last else f"{first}/{last}"

    @property
    def widened(self) -> "Period":
        """The days in which the truth lies: for "c. 1962", 1959 to 1965."""
        if not self.approximate:
            return self
        if self._precision == "year":
            return Period.years(self.first_year - _SLACK_YEARS, self.last_year + _SLACK_YEARS)
        days = dt.timedelta(_SLACK_DAYS[self._precision])
        return Period(self.first - days, self.last + days)

    def agrees(self, other: "Period") -> bool:
        """Whether both can be true of one photo. Times of day are not compared."""
        mine, theirs = self.widened, other.widened
        return mine.first <= theirs.last and theirs.first <= mine.last

    def within(self, other: "Period") -> bool:
        """Whether this period, as stated, lies wholly in what the other allows."""
        theirs = other.widened
        return theirs.first <= self.first and self.last <= theirs.last

    @property
    def _precision(self) -> str:
        if self.first.day != 1 or self.last != end_of_month(self.last.year, self.last.month):
            return "day"
        return "year" if (self.first.month, self.last.month) == (1, 12) else "month"
