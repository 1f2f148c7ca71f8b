"""Find what a person typed into a row of photolore's own CSV export.

The row's `exported` cell repeats its facts as JSON, which spreadsheets leave alone, and holds under
`entered` what people had said of the photo. A cell that now means something else is a correction.
"""

import contextlib
import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from photolore.datasets.delimited import BLANKS, FileError
from photolore.world import Period, PeriodError, gazetteer
from photolore.world.coordinates import parse_degrees
from photolore.world.dates import DateStyle, parse_period

SOURCES = {
    "place_source": ("lat", "lon", "place"),
    "date_source": ("date", "year", "year_min", "year_max"),
    "scene_source": ("scene",),
}
_PERSON = ("", "person")
_SAME_DEGREES = 2e-5  # what writing whole tenths of a second of arc can change

Cells = dict[str, str]
Notice = Callable[[str], None]


def keep_own_words(
    cells: Cells, present: Collection[str], style: DateStyle, notice: Notice
) -> None:
    """Change a row's cells so that no guess or recorded fact is left to become a person's word."""
    if not cells["exported"]:
        for source, columns in SOURCES.items():
            if cells[source].lower() not in _PERSON and any(cells[x] for x in columns):
                notice("Skipped values whose source is not 'person' (clear it to keep them)")
                cells.update(dict.fromkeys(columns, ""))
        return
    shown, entered = _exported(cells["exported"])
    for source, columns in SOURCES.items():
        was = shown[source]
        now = cells[source].lower() if source in present else was
        filled = [x for x in columns if cells[x].lower() not in BLANKS]
        typed = [x for x in filled if not _same(x, cells[x], shown.get(x, ""), style, notice)]
        kept: Mapping[str, str] = entered if filled else {}
        if typed:
            notice("Took what was changed since the export as your word")
            typed += ["lat", "lon"] if "lat" in typed or "lon" in typed else []
            kept = {column: cells[column] for column in typed}
        elif filled and now in _PERSON and was != "person":
            notice("Accepted values whose source was cleared or set to 'person'")
            kept = _accepted(shown, was)
        elif filled and was == "person":
            notice("Entered again what people had said at the time of the export")
        elif filled:
            notice("Skipped unchanged values whose source is not 'person' (clear it to accept one)")
        cells.update({column: kept.get(column, "") for column in columns})


def _exported(cell: str) -> tuple[Cells, Cells]:
    with contextlib.suppress(ValueError, RecursionError):
        shown = json.loads(cell)
        if isinstance(shown, dict) and isinstance(entered := shown.pop("entered", {}), dict):
            texts = [*shown.values(), *entered.values()]
            if shown.keys() >= SOURCES.keys() and all(isinstance(text, str) for text in texts):
                return shown, entered
    raise FileError(
        "the exported cell is not as photolore wrote it; clear it, and clear the source of each "
        "value that you corrected in this row"
    )


def _accepted(shown: Cells, source: str) -> Cells:
    """Who accepts a guess accepts its town, not a position to the metre."""
    name = shown.get("place", "")
    if source in ("album", "model") and len(gazetteer().candidates(name)) == 1:
        return shown | {"lat": "", "lon": ""}
    return shown


def _same(column: str, now: str, was: str, style: DateStyle, notice: Notice) -> bool:
    """Whether a cell is unchanged, or only spelled again by a spreadsheet."""
    if now == was or now.casefold().split() == was.casefold().split():
        return True
    if was and column in ("lat", "lon"):
        hemispheres = "NS" if column == "lat" else "EW"
        return _rounds_to(parse_degrees(was, hemispheres), parse_degrees(now, hemispheres))
    return bool(was) and column == "date" and _respelled(parse_period(was), now, style, notice)


def _rounds_to(exact: float, shown: float) -> bool:
    decimals = next((count for count in range(2, 5) if round(shown, count) == shown), 5)
    return abs(exact - shown) <= max(0.501 * 10**-decimals, _SAME_DEGREES)


def _respelled(was: Period, text: str, style: DateStyle, notice: Notice) -> bool:
    if text.casefold() == f"{was.first:%b-%y}".casefold():  # how Excel shows 1934-05
        return was.edtf == was.first.isoformat()[:7]
    for day_first in (True, False) if style.day_first is None else (style.day_first,):
        try:
            now = parse_period(text, DateStyle(day_first, years=(was.first_year, was.last_year)))
        except PeriodError:
            continue
        if replace(now, time=None) == replace(was, time=None) and _minute(now) in (0, _minute(was)):
            return True
        if was.edtf == was.first.isoformat()[:7] and now.first == now.last == was.first:
            notice(
                "Took a month's first day for that month, as spreadsheets write it (to mean the "
                "day, clear the row's exported and date_source cells)"
            )
            return True
    return False


def _minute(period: Period) -> int:
    """Spreadsheets drop a time or its seconds, and add midnight to a bare day."""
    return period.time.hour * 60 + period.time.minute if period.time else 0
