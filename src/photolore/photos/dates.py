"""Dates as cameras and cataloguers write them, kept as wall-clock ISO 8601 text."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

_FIRST_PHOTOGRAPH_YEAR = 1826
# Nobody copied prints with a digital camera before this, so an earlier date is the original's.
_FIRST_COPYING_YEAR = "2000"
_LARGEST_ZONE_SPREAD = timedelta(hours=26)

_WRITTEN = re.compile(
    r"(\d{4})(?![-/]\d{4})(?:[-:/.](\d\d?)(?:[-:/.](\d\d?))?|(\d\d)(\d\d))?"
    r"(?:[T :]+(\d\d?)[:.]?(\d\d)(?:[:.]?(\d\d))?)?(?![\da-y])",
    re.ASCII,
)
# What unset clocks and empty fields show: the epochs of Unix (in any zone), DOS, Macintosh, Excel
# and GPS, a factory default, and a constant of Android's camera.
_PLACEHOLDER = re.compile(
    r"1970-01-01|1969-12-31T(1[2-9]|2\d):[03]0:00|1969-12-31T23:59:59|1980-01-0[16]T00"
    r"|1904-01-01T00|1899-12-3[01]T00|(1900|2000|2001)-01-01T00:00:00|2002-12-08T12:00:00"
)


def parse_date(text: str) -> str | None:
    """The date cut to the precision written; None for a placeholder, a future date or no date."""
    match = _WRITTEN.match(text.strip())
    if not match:
        return None
    year, month, day = int(match[1]), int(match[2] or match[4] or 0), int(match[3] or match[5] or 0)
    try:
        start = datetime(year, month or 1, day or 1)
    except ValueError:
        return None
    length = 4 if not month else 7 if not day else 10
    if length == 10 and match[6]:
        hour, minute, second = int(match[6]), int(match[7]), int(match[8] or 0)
        hour %= 24 if hour == 24 else 100  # some phones write the hour after midnight as 24
        if hour < 24 and minute < 60 and second < 60:
            start, length = start.replace(hour=hour, minute=minute, second=second), 19
    date = start.isoformat()[:length]
    latest = datetime.now(UTC).replace(tzinfo=None) + _LARGEST_ZONE_SPREAD
    if year < _FIRST_PHOTOGRAPH_YEAR or start > latest or _PLACEHOLDER.match(date):
        return None
    return date


def repeats(date: str, clocks: Iterable[str]) -> bool:
    """Whether `date` is one of a machine's `clocks` again, cut short or in another zone."""
    return date >= _FIRST_COPYING_YEAR and any(
        clock.startswith(date) or _within_zones(date, clock) for clock in clocks
    )


def _within_zones(date: str, other: str) -> bool:
    if min(len(date), len(other)) < 10:
        return False
    return abs(datetime.fromisoformat(date) - datetime.fromisoformat(other)) <= _LARGEST_ZONE_SPREAD


def entered(dates: Iterable[str], clocks: list[str]) -> str | None:
    """The first of `dates` that a person must have entered for the original of a copy."""
    copied = max(clocks, default="")
    for date in dates:
        if date < _FIRST_COPYING_YEAR:
            return date
        # A time of day could be a clock's, unless it is well before the copy was made.
        if not repeats(date, [copied]) and (date < copied or (len(date) <= 10 and not clocks)):
            return date
    return None


def same_moment(wall_clock: str, utc: datetime) -> bool:
    """Whether some time zone makes the two equal. Zones are whole quarters of an hour."""
    if len(wall_clock) < 19:
        return wall_clock == utc.isoformat()[: len(wall_clock)]
    seconds = abs((datetime.fromisoformat(wall_clock) - utc).total_seconds())
    return seconds <= 14 * 3600 + 2 and (seconds + 2) % 900 <= 4
