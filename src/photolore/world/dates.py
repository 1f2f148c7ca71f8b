"""Dates as people, cameras, catalogues and spreadsheets write them."""

import datetime as dt
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from photolore.world.names import without_accents
from photolore.world.period import FIRST_YEAR, OutsidePhotography, Period, PeriodError, end_of_month

MAX_DATE_LENGTH = 100

# English, then German, French, Spanish, Italian, Dutch and Portuguese.
_MONTH_NAMES = (
    "january jan januar janvier janv enero ene gennaio januari janeiro",
    "february feb februar fevrier fevr febrero febbraio februari fevereiro",
    "march mar marz mrz mars marzo maart marco",
    "april apr avril avr abril abr aprile",
    "may mai mayo maggio mei maio",
    "june jun juni juin junio giugno junho",
    "july jul juli juillet juil julio luglio julho",
    "august aug aout agosto augustus",
    "september sep sept septembre septiembre settembre setembro",
    "october oct oktober okt octobre octubre ottobre outubro",
    "november nov novembre noviembre novembro",
    "december dec dezember dez decembre diciembre dic dicembre dezembro",
)
MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
# A winter may be at either end of its year.
SEASONS = {
    "spring": (3, 5),
    "summer": (6, 8),
    "autumn": (9, 11),
    "fall": (9, 11),
    "winter": (1, 12),
    "easter": (3, 4),
    "christmas": (12, 12),
    "xmas": (12, 12),
}
_EDTF_SEASONS = {21: "spring", 22: "summer", 23: "autumn", 24: "winter"}
_THIRDS = {"early": 0, "mid": 1, "middle": 1, "late": 2}
_CENTURY_MARGIN_YEARS = 20

_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—−", "-") | {"’": "'"})
_CIRCA = re.compile(
    r"\b(?:circa|ca|c|about|around|approx(?:imately)?|probably|um|vers)(?![a-z])\.?|[~?%]"
)
_WEEKDAY = re.compile(r"^(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b\.?,? ")
_TIME = re.compile(
    r"(?:t|,? |, at | at )(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?"
    r"(?: ?(?P<half>[ap])\.?m\.?)?(?: ?(?P<utc>z|utc|gmt))?(?: ?(?P<offset>[-+]\d\d(?::?\d\d)?))?$"
)
_COMPACT_TIME = re.compile(r"^(\d{8})[t_ -]?(\d\d)(\d\d)(\d\d)(?!\d)")
_NUMERIC_DAY = re.compile(r"(\d\d?) ?([-/.]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)\.?")
_RANGE_MARK = re.compile(r" (?:to|and|or|until|till|through) |\.\.|--|[-/]")


@dataclass(frozen=True)
class DateStyle:
    """What a column of dates shows about those of them that are ambiguous alone."""

    day_first: bool | None = None
    mixed: bool = False  # it holds both 23/05/1971 and 05/23/1971
    years: tuple[int, int] | None = None  # the least and greatest written in four digits

    @classmethod
    def of(cls, texts: Iterable[str]) -> "DateStyle":
        orders: set[bool] = set()
        years: set[int] = set()
        for text in texts:
            text = text[:MAX_DATE_LENGTH]
            years.update(map(int, re.findall(r"(?<![\d+])(?:1[89]|20)\d\d(?!\d)", text)))
            for one, two in re.findall(r"(?<!\d)(\d\d?)[-/.] ?(\d\d?)[-/.] ?\d\d", text):
                if min(int(one), int(two)) <= 12 < max(int(one), int(two)) <= 31:
                    orders.add(int(one) > 12)
        return cls(
            next(iter(orders)) if len(orders) == 1 else None,
            len(orders) > 1,
            (min(years), max(years)) if years else None,
        )


def parse_period(text: str, style: DateStyle | None = None) -> Period:
    """The period that a text names. Raises `PeriodError` rather than guess."""
    try:
        if len(text) > MAX_DATE_LENGTH:
            raise PeriodError(f"it is over {MAX_DATE_LENGTH} characters long")
        return _possible(_parse(text, style or DateStyle()))
    except (ValueError, OverflowError) as error:
        raise PeriodError(f"cannot read the date {text!r}: no calendar or clock has it") from error
    except PeriodError as error:
        raise type(error)(f"cannot read the date {text[:MAX_DATE_LENGTH]!r}: {error}") from None


def _parse(text: str, style: DateStyle) -> Period:
    text = without_accents(text).lower().translate(_DASHES)
    text = re.sub(r"[\[\]()\"]", "", text)  # a cataloguer's brackets: the date is not on the print
    text = re.sub(r"^\s*(\d{3})[-?_]\s*(\??)\s*$", r"\1x\2", text)  # "193-", "193-?"
    text, marks = _CIRCA.subn(" ", text)
    text = _WEEKDAY.sub("", " ".join(text.split()).strip("', "))
    text = _COMPACT_TIME.sub(r"\1t\2:\3:\4", text)
    time = None
    if match := _TIME.search(text):
        text, time = text[: match.start()], _time(match)
    period = _single(text, style) or _open_range(text, style) or _range(text, style)
    if period is None:
        if re.fullmatch(r"\d{5}([.,]\d+)?", text):
            raise PeriodError("it may be a spreadsheet's day number; format the cell as a date")
        raise PeriodError("write it like 1971-05-23, May 1971, c. 1962, 1930s or 1935-1944")
    return replace(period, time=None if marks else time, approximate=bool(marks))


def _possible(period: Period) -> Period:
    tomorrow = dt.date.today() + dt.timedelta(1)  # it is already, somewhere
    if period.first > tomorrow:
        raise OutsidePhotography("it lies in the future")
    if period.last_year < FIRST_YEAR:
        raise OutsidePhotography(f"there are no photographs from before {FIRST_YEAR}")
    known = Period.years(FIRST_YEAR, tomorrow.year)
    return replace(period, first=max(period.first, known.first), last=min(period.last, known.last))


def _time(match: re.Match[str]) -> dt.time:
    hour, zone = int(match["hour"]), dt.UTC if match["utc"] else None
    if match["half"] and hour <= 12:
        hour = hour % 12 + (12 if match["half"] == "p" else 0)
    if offset := match["offset"]:
        shift = dt.timedelta(hours=int(offset[1:3]), minutes=int(offset[3:].lstrip(":") or 0))
        zone = dt.timezone(-shift if offset[0] == "-" else shift)
    microsecond = int((match["part"] or "").ljust(6, "0")[:6])
    return dt.time(hour, int(match["minute"]), int(match["second"] or 0), microsecond, zone)


def _months(year: int, first: int, last: int) -> Period:
    return Period(dt.date(year, first, 1), end_of_month(year, last))


def _calendar(year: int, month: int = 0, day: int = 0) -> Period:
    """A year, month or day; catalogues write 0 for a part that they do not know."""
    if day:
        return Period(dt.date(year, month, day), dt.date(year, month, day))
    return _months(year, month, month) if month else Period.years(year)


def _single(text: str, style: DateStyle) -> Period | None:
    text = text.strip(" ,").removeprefix("the ")
    return _in_numbers(text, style) or _in_years(text, style) or _in_words(text, style)


def _in_numbers(text: str, style: DateStyle) -> Period | None:
    if match := re.fullmatch(r"([12])[,.' ]?(\d{3})(?:[.,]0+|\.)?", text):
        return _calendar(int(match[1] + match[2]))
    if match := re.fullmatch(r"([12])[.,](\d{3})0*e\+?0?3", text):
        return _calendar(int(match[1] + match[2]))
    if match := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text):
        return _calendar(*map(int, match.groups()))
    if match := re.fullmatch(r"(\d{4})([-/.:_ ]) ?(\d\d?|xx|uu)\2 ?(\d\d?|xx|uu)\.?", text):
        return _calendar(*(int(part) if part.isdigit() else 0 for part in match.group(1, 3, 4)))
    if match := re.fullmatch(r"(\d{4})([-/:])(\d\d?|xx|uu)", text):
        return _year_and_number(int(match[1]), match[2], int(match[3].strip("xu") or 0))
    if match := re.fullmatch(r"(\d{4})\.(0[1-9]|1[0-2])", text):
        return _calendar(int(match[1]), int(match[2]))
    if match := re.fullmatch(r"(0?[1-9]|1[0-2])[-/.](\d{4})", text):
        return _calendar(int(match[2]), int(match[1]))
    if match := _NUMERIC_DAY.fullmatch(text):
        return _day_and_month(int(match[1]), int(match[3]), _year(match[4], style), match[2], style)
    if re.fullmatch(r"'?\d\d", text):
        raise _no_century(text[-2:])
    return None


def _year_and_number(year: int, mark: str, number: int) -> Period:
    """A month ("1971-05"), a short range ("1935-44") or an EDTF season ("1969-22")."""
    end = year - year % 100 + number + (100 if number < year % 100 else 0)
    if mark == "/" and end == year + 1 and 1 <= number <= 12:
        raise PeriodError(
            f"it may be a month or two years; write {year}-{number:02} or {year}/{end}"
        )
    if number <= 12 and not (number == 0 and end == year + 1):
        return _calendar(year, number)
    if number > year % 100 or end == year + 1:
        return _joined(Period.years(year), Period.years(end))
    if number in _EDTF_SEASONS:
        return _months(year, *SEASONS[_EDTF_SEASONS[number]])
    raise PeriodError(f"{number} is neither a month nor a later year")


def _day_and_month(one: int, two: int, year: int, mark: str, style: DateStyle) -> Period:
    if one == two or max(one, two) > 12 or min(one, two) == 0:
        day_first = one > 12 or one == 0
    elif style.day_first is not None:
        day_first = style.day_first
    elif mark == "." and not style.mixed:  # with dots, the day comes first by wide convention
        day_first = True
    else:
        raise PeriodError(
            f"day and month could be either way round; write {year}-{two:02}-{one:02} "
            f"or {year}-{one:02}-{two:02}"
        )
    return _calendar(year, two, one) if day_first else _calendar(year, one, two)


def _year(digits: str, style: DateStyle) -> int:
    if len(digits) == 4:
        return int(digits)
    if style.years:
        low, high = style.years[0] - _CENTURY_MARGIN_YEARS, style.years[1] + _CENTURY_MARGIN_YEARS
        years = [century + int(digits) for century in (1800, 1900, 2000)]
        if len(fitting := [year for year in years if low <= year <= high]) == 1:
            return fitting[0]
    raise _no_century(digits)


def _no_century(digits: str) -> PeriodError:
    return PeriodError(f"the two-digit year {digits} has no century; write all four digits")


def _in_years(text: str, style: DateStyle) -> Period | None:
    """Decades and centuries, and the thirds of these and of a year."""
    if match := re.fullmatch(r"(early|middle|mid|late)(?:[- ]| of | in )(?:the )?(\d.*)", text):
        whole = _single(match[2], style)
        return _third(whole, _THIRDS[match[1]]) if whole and whole.days >= 365 else None
    if match := re.fullmatch(r"(\d\d)(?:xx|uu|--)|(18)00'?s", text):
        return Period.years(start := int(match[1] or match[2]) * 100, start + 99)
    if match := re.fullmatch(r"(\d{3})(?:[xu]|0 ?'?s|0er)", text):
        return Period.years(start := int(match[1]) * 10, start + 9)
    if match := re.fullmatch(r"(\d\d)(?:st|nd|rd|th)?[- ]cent(?:ury|\.)?", text):
        return Period.years(int(match[1]) * 100 - 99, int(match[1]) * 100)
    if match := re.fullmatch(r"'?(\d0)'?s", text):
        return Period.years(start := _year(match[1], style), start + 9)
    return None


def _third(whole: Period, third: int) -> Period:
    """Thirds overlap a little: the early, mid and late 1950s start in 1950, 1953 and 1956."""
    years = whole.last_year - whole.first_year + 1
    if years == 1:
        return _months(whole.first_year, 4 * third + 1, 4 * third + 4)
    start = whole.first_year + years * 3 * third // 10
    return Period.years(start, min(start + max(years * 4 // 10, 1) - 1, whole.last_year))


def _in_words(text: str, style: DateStyle) -> Period | None:
    text = re.sub(r"(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:of|de|the)\b", " ", text)
    text = " ".join(re.findall(r"[a-z]+|\d+|[^\w\s,./'-]", text))
    if match := re.fullmatch(r"winter (\d{4}) (\d\d|\d{4})", text):
        year = int(match[1])
        follows = match[2] in (str(year + 1), str(year + 1)[2:])
        return Period(dt.date(year, 12, 1), end_of_month(year + 1, 2)) if follows else None
    for pattern in (
        r"(?:(?P<day>\d\d?) )?(?P<name>[a-z]+) (?P<year>\d{4}|\d\d)",
        r"(?P<name>[a-z]+) (?P<day>\d\d?) (?P<year>\d{4}|\d\d)",
        r"(?P<year>\d{4}) (?P<name>[a-z]+)(?: (?P<day>\d\d?))?",
    ):
        if not (match := re.fullmatch(pattern, text)):
            continue
        if match["name"] in SEASONS and not match["day"]:
            return _months(_year(match["year"], style), *SEASONS[match["name"]])
        if match["name"] in MONTHS:
            if not match["day"] and int(match["year"]) <= 31:
                raise PeriodError("it has no four-digit year; write it like 1971-05-23 or May 1971")
            year = _year(match["year"], style)
            return _calendar(year, MONTHS[match["name"]], int(match["day"] or 0))
    return None


def _open_range(text: str, style: DateStyle) -> Period | None:
    day, start, end = dt.timedelta(1), dt.date(1, 1, 1), dt.date(9999, 12, 31)
    for pattern, span in (
        (r"(?:before|pre|prior to|<)[- ]?([^=].*)", lambda p: (start, p.first - day)),
        (r"(?:after|post|>)[- ]?([^=].*)", lambda p: (p.last + day, end)),
        (r"(?:until|by|up to|not after|<=|\.\./?|/) ?(.+)", lambda p: (start, p.last)),
        (r"(?:since|not before|>=) ?(.+)", lambda p: (p.first, end)),
        (r"(.+) or earlier", lambda p: (start, p.last)),
        (r"(.+?)(?: or later| onwards?|/?\.\.|/)", lambda p: (p.first, end)),
    ):
        if (match := re.fullmatch(pattern, text)) and (bound := _single(match[1], style)):
            return Period(*span(bound))
    return None


def _range(text: str, style: DateStyle) -> Period | None:
    text = re.sub(r"^(?:between|from) ", "", text)
    if match := re.fullmatch(r"([a-z]+\.? )(\d\d?) ?- ?(\d\d?)(,? \d{4})", text):
        text = f"{match[1]}{match[2]}{match[4]} to {match[1]}{match[3]}{match[4]}"
    elif match := re.fullmatch(r"(\d\d?)\.? ?- ?(\d\d?)(\.? [a-z]+\.?,? \d{4})", text):
        text = f"{match[1]}{match[3]} to {match[2]}{match[3]}"
    elif match := re.fullmatch(r"((\d\d)\d\ds?) ?(?:-|to) ?(\d\ds?)", text):
        text = f"{match[1]} to {match[2]}{match[3]}"
    elif match := re.fullmatch(r"(\D*\d?\d?\D*)(?:-| to )(\D*\d?\d?\D+(\d{4}))", text):
        text = f"{match[1]} {match[3]} to {match[2]}"  # "May-June 1971" shares its year
    first_error = None
    for mark in _RANGE_MARK.finditer(text):
        with suppress(ValueError):
            try:
                start, end = (
                    _single(text[: mark.start()], style),
                    _single(text[mark.end() :], style),
                )
            except PeriodError as error:
                first_error = first_error or (error if " " in mark[0] else None)
                continue
            if start and end:
                return _joined(start, end)
    if first_error:
        raise first_error
    return None


def _joined(start: Period, end: Period) -> Period:
    if end.last < start.first:
        raise PeriodError("it ends before it starts")
    if end.first_year > (dt.date.today() + dt.timedelta(1)).year:
        raise PeriodError("it ends in the future")
    return Period(start.first, end.last)
