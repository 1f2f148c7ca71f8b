"""Dates in a sentence."""

import datetime as dt
import re

from photolore.query.english.tokens import Reading, Tokens, atom
from photolore.query.syntax import Atom
from photolore.world import Period, PeriodError, parse_period
from photolore.world.period import end_of_month

_LONGEST = 9  # words
_LEADS = ("in", "from", "during", "on", "of", "dated", "dating from", "the year", "the", "at")
_BOUNDS = {
    "before": "before", "prior to": "before", "earlier than": "before", "older than": "before",
    "after": "after", "later than": "after", "newer than": "after",
    "since": "since", "until": "until", "till": "until", "up to": "until",
}  # fmt: skip
_DECADES = (
    "twenties",
    "thirties",
    "forties",
    "fifties",
    "sixties",
    "seventies",
    "eighties",
    "nineties",
)
_YEAR = re.compile(r"(?<![\d.])(?:1[89]|20)\d\d|century")
_SHORT_DECADE = re.compile(rf"(?<![\w'’])['’]?(\d)0['’]?s\b|\b({'|'.join(_DECADES)})\b")
_COUNTED = {"km", "m", "miles", "metres", "meters", "feet", "people", "pieces", "pixels", "px"}


def read_time(tokens: Tokens, start: int) -> Reading | None:
    """Such as "in the 1960s", "before May 1950", "last year" or a bare year."""
    bound_end = tokens.after(start, _BOUNDS)
    bound = _BOUNDS[" ".join(tokens.keys[start:bound_end])] if bound_end else None
    at = tokens.skip(bound_end or start, _LEADS)
    if tokens[at] in (",", ";", "."):
        return None
    problem = None
    for end in range(min(at + _LONGEST, len(tokens)), at, -1):
        text = " ".join(tokens.keys[at:end])
        if tokens[end - 1] in (",", ";", ".") or tokens[end] in _COUNTED:
            continue
        if tokens[at - 1] not in ("his", "her", "their", "my", "our", "your"):  # "in her 20s"
            text = _SHORT_DECADE.sub(_full_decade, text)
        if " or " in text and not text.endswith(("earlier", "later")):
            continue  # "1950 or 1970" is two years, and not those between
        try:
            period = _relative(text) or (parse_period(text) if _YEAR.search(text) else None)
        except PeriodError as error:
            problem = problem or (error if end == at + 1 and at > start else None)
            continue
        if period:
            return Reading((_atom(period.widened, bound),), end)
    return Reading((), start, (f"{str(problem).capitalize()}.",)) if problem else None


def _full_decade(match: re.Match[str]) -> str:
    """The last such decade that is over."""
    start = 2000 + 10 * (int(match[1]) if match[1] else _DECADES.index(match[2]) + 2)
    return f"{start - 100 * (start + 9 >= dt.date.today().year)}s"


def _relative(text: str) -> Period | None:
    today = dt.date.today()
    if text in ("today", "yesterday"):
        return Period(day := today - dt.timedelta(text == "yesterday"), day)
    if text in ("this year", "last year"):
        return Period.years(today.year - (text == "last year"))
    if text in ("this month", "last month"):
        day = today - dt.timedelta(today.day * (text == "last month"))
        return Period(day.replace(day=1), end_of_month(day.year, day.month))
    if match := re.fullmatch(r"(\d\d?) years? ago", text):
        return Period.years(today.year - int(match[1]))
    if match := re.fullmatch(r"(?:last|past) (?:(\d\d?) )?(day|week|month|year)s?", text):
        days = int(match[1] or 1) * {"day": 1, "week": 7, "month": 30.44, "year": 365.25}[match[2]]
        return Period(today - dt.timedelta(round(days)), today)
    return None


def _atom(period: Period, bound: str | None) -> Atom:
    whole_years = period == Period.years(period.first_year, period.last_year)
    first = period.first_year if whole_years else period.first.isoformat()
    last = period.last_year if whole_years else period.last.isoformat()
    if bound in ("before", "since"):
        return atom("before", first, negated=bound == "since")
    if bound in ("after", "until"):
        return atom("after", last, negated=bound == "until")
    return atom("taken", first, last) if whole_years or first != last else atom("taken", first)
