"""Dates that a free text mentions, told apart from counters, sizes and the dates of copies."""

import re
from dataclasses import dataclass

from photolore.world.dates import MONTHS, SEASONS, parse_period
from photolore.world.names import without_accents
from photolore.world.period import Period, PeriodError

_MAX_LENGTH = 8000
_YEAR = r"(?:18[3-9]|19\d|20\d)\d"
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?"
_MONTH = "(?:" + "|".join(sorted(MONTHS, key=len, reverse=True)) + r")\.?"
_CIRCA = r"(?:\b(?:circa|ca\.?|c\.?|about|around) ?)?"
_START, _END = r"(?<![a-z\d])", r"(?![a-z\d])"
_DATE = re.compile(
    rf"(?<!\d)(?P<stamp>{_YEAR}(?P<mark>[-.: /]?)[01]\d(?P=mark)[0-3]\d)"
    r"(?:\d{6}(?:\d{3})?)?(?!\d)"
    rf"|{_START}(?P<numeric>\d\d?(?P<sign>[-./])\d\d?(?P=sign){_YEAR}){_END}"
    rf"|{_START}(?P<worded>{_CIRCA}(?:(?:{_DAY}\.?[- ]?(?:of )?)?{_MONTH}|{_MONTH} {_DAY},?"
    rf"|{'|'.join(SEASONS)})[-, ]{{0,2}}(?:of )?{_YEAR}|{_YEAR}[- /]{_MONTH}(?: [0-3]?\d)?){_END}"
    rf"|{_START}(?P<span>(?:(?:early|mid|late)[- ])?{_YEAR}(?:'?s|er)|{_YEAR} ?(?:-|–|to) ?{_YEAR}"
    rf"|{_YEAR}-\d\d|{_YEAR}/[01]\d){_END}"
    rf"|(?:{_START}|(?<=[a-z]{{4}}))(?P<circa>{_CIRCA})(?P<year>{_YEAR})(?!\d)"
)
_HAS_YEAR = re.compile(_YEAR)
_IDENTIFIER = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=\d*[a-f])[\da-f]{16,}")
_WORD_BEFORE = re.compile(r"([a-z]+|\d+|[#©$€£])[-. ]{0,3}$")
_COUNTED = re.compile(
    r"[a-z]| ?(?:[x×] ?\d|px|dpi|pixels?|m\b|km|ft|feet|met(?:er|re)s|miles|photos|people)|[.,]\d"
)
# After these words, four digits count or name something, or date something other than the photo.
_COUNTER = re.compile(
    "img|image|dsc[nf]?|dcp|cimg|imgp|pict?|picture|photo|foto|p|dji|gopr|mvi|vid|file|scan|box"
    "|folder|roll|reel|film|frame|neg|negative|slide|plate|page|item|no|nr|num|number|id|ref|lot"
    "|batch|envelope|sleeve|card|dis[kc]|tape|room|route|flight|model|untitled|x|version|v"
    "|copyright|born|built|founded|died|since|est|established|[#©$€£]"
)
_COPYING = re.compile(
    r"(?<![a-z])(?:scan(?:s|ned|ner|ning)?|back ?ups?|(?:ex|im)port(?:s|ed)?|cop(?:y|ied)"
    r"|digiti[sz](?:ed|ation)|(?:up|down)load(?:s|ed)?|edit(?:s|ed)|restored|recovered|takeout"
    r"|lightroom|photoshop)(?![a-z])"
)
_FIRST_DIGITAL_YEAR = 1996  # an earlier date cannot be that of a scan or a backup


@dataclass(frozen=True)
class DateMention:
    """`trust` is a rough probability that the words are meant as a date."""

    period: Period
    text: str
    trust: float


def speaks_of_copying(text: str) -> bool:
    """Whether a recent date in or below this name may be that of a scan, backup or export."""
    return bool(_COPYING.search(text.lower()))


def date_mentions(text: str, copied: bool = False) -> list[DateMention]:
    """The dates in a text, in its order. With `copied`, recent ones are left out."""
    if not _HAS_YEAR.search(text := text[:_MAX_LENGTH]):
        return []
    text = _IDENTIFIER.sub(" ", without_accents(text).lower().replace("_", " "))
    copied = copied or speaks_of_copying(text)
    mentions = []
    for match in _DATE.finditer(text):
        trust = _trust(match, text)
        said = match["stamp"] or match[0]
        period = _reading(said) if trust else None
        if period and not (copied and period.first_year >= _FIRST_DIGITAL_YEAR):
            mentions.append(DateMention(period, said, trust))
    return mentions


def _trust(match: re.Match[str], text: str) -> float:
    word = _WORD_BEFORE.search(text, max(match.start() - 20, 0), match.start())
    before = word[1] if word else ""
    if match["stamp"]:
        return 0.95
    if match["numeric"] or match["worded"]:
        return 0 if before in ("born", "died", "built", "founded", "since") else 0.9
    if _COUNTER.fullmatch(before) and not match[0].endswith("s"):
        return 0
    if match["span"] or match["circa"]:
        return 0.85
    # "100_1962" is a camera's counter, but "07 1962 Lisbon" and "3 - 1962" are numbered folders.
    if (before.isdigit() and len(before) > 2) or _COUNTED.match(text, match.end()):
        return 0
    return 0.8


def _reading(said: str) -> Period | None:
    """The period, or just its year if the rest is unclear: 01-02-1971, or a counter in 1962-001."""
    years = _HAS_YEAR.findall(said)
    separated = len(years) == 1 and not said.isdigit()
    for text in (said, *(years if separated else ())):
        try:
            period = parse_period(text)
        except PeriodError:
            continue
        # "1962-87" is more often the 87th photo than a quarter of a century.
        if not (re.fullmatch(r"\d{4}-\d\d", text) and period.last_year - period.first_year > 10):
            return period
    return None
