"""Sheets: what a person knows about photos, one row a photo."""

import datetime as dt
import re
import sys
import unicodedata
from collections import ChainMap, Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from photolore.datasets.corrections import SOURCES, keep_own_words
from photolore.datasets.delimited import BLANKS, FileError, Row, photo_path, read_delimited
from photolore.errors import PhotoloreError
from photolore.world import Period, PeriodError, Place, distance_km, gazetteer
from photolore.world.coordinates import parse_lat_lon
from photolore.world.dates import DateStyle, parse_period

_PLACE_COLUMNS, _DATE_COLUMNS = SOURCES["place_source"], SOURCES["date_source"]
_LABEL_COLUMNS = ("scene", "attributes", "affordances")
_FACT_COLUMNS = (*_PLACE_COLUMNS, *_DATE_COLUMNS, *_LABEL_COLUMNS)
_COLUMNS = ("path", *_FACT_COLUMNS, "note", *SOURCES, "exported")
_OTHER_NAMES = {
    **dict.fromkeys(["file", "filename", "file_name", "filepath", "file_path"], "path"),
    **dict.fromkeys(["lng", "long", "longitude"], "lon"),
    "latitude": "lat",
    "yearmin": "year_min",
    "yearmax": "year_max",
    "attribute": "attributes",
    "affordance": "affordances",
    "notes": "note",
}
_NO_VALUE = BLANKS | {"unknown", "undated", "n.d.", "n.d", "no date"}
_MAX_ERRORS = 10
_MAX_LABEL_LENGTH = 200
_CENTRE_KM = 1  # a position this close to the centre of a named place only repeats the name


@dataclass(frozen=True)
class SheetRow:
    """One photo. `other` holds the columns that photolore gives no meaning."""

    path: Path
    place: Place | None = None
    period: Period | None = None
    date_unknown: bool = False  # the date cell says "unknown": set a recorded date aside
    scene: str | None = None
    attributes: Mapping[str, bool] = field(default_factory=dict)
    affordances: Mapping[str, bool] = field(default_factory=dict)
    note: str | None = None
    line: int = 0
    other: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Sheet:
    path: Path
    rows: tuple[SheetRow, ...]
    notices: tuple[str, ...]


def read_sheet(path: Path | str, complete: bool = False) -> Sheet:
    """Read a whole sheet, or raise `FileError` with the lines that need mending.

    With `complete`, a cell that lists labels also denies those that only other rows list.
    Whether the photos exist is not checked.
    """
    path = Path(path)
    file = read_delimited(path, {*_COLUMNS, *_OTHER_NAMES})
    meanings = _meanings(file.columns, path)
    records = list(file.rows)
    reader = _RowReader(path, meanings, records)
    rows, errors = [], []
    for record in records:
        try:
            rows.append(reader.read(record))
        except PhotoloreError as error:
            errors.append(f"{path}, line {record.line}: {error}")
            if len(errors) == _MAX_ERRORS:
                errors.append("Later lines were not checked.")
                break
    if errors:
        raise FileError("\n".join(errors))
    rows = _with_named_points(rows)
    notices = [*file.notices, *reader.notices()]
    if ignored := [column for column in file.columns if column not in meanings]:
        notices.insert(0, f"Ignored columns: {', '.join(ignored)}")
    if repeated := [photo for photo, count in Counter(x.path for x in rows).items() if count > 1]:
        notices.append(f"Photos with more than one row: {len(repeated)}, such as {repeated[0]}")
    return Sheet(path, tuple(_completed(rows) if complete else rows), tuple(notices))


def _meanings(columns: tuple[str, ...], path: Path) -> dict[str, str]:
    """The sheet's name for each column that has one."""
    meanings = {column: column for column in columns if column in _COLUMNS}
    for column in columns:
        if column in _OTHER_NAMES and _OTHER_NAMES[column] not in meanings.values():
            meanings[column] = _OTHER_NAMES[column]
    present, has = set(meanings.values()), f"its header has {', '.join(columns)[:300]}"
    if "path" not in present:
        raise FileError(f"{path} needs a column called path, for the photos' files; {has}")
    if present.isdisjoint(_FACT_COLUMNS):
        raise FileError(f"{path} needs one of the columns {', '.join(_FACT_COLUMNS)}; {has}")
    if ("lat" in present) != ("lon" in present):
        raise FileError(f"{path} needs both a lat and a lon column, or neither; {has}")
    return meanings


class _RowReader:
    """Reads each distinct cell once, and gathers the lines that deserve a notice."""

    def __init__(self, path: Path, meanings: dict[str, str], records: list[Row]) -> None:
        self._folder, self._meanings = path.absolute().parent, meanings
        dated = [column for column, meaning in meanings.items() if meaning in _DATE_COLUMNS]
        style = DateStyle.of({record.cells[column] for record in records for column in dated})
        self._style = style
        self._period: Callable[[str], Period] = lru_cache(10_000)(lambda x: parse_period(x, style))
        self._find: Callable[[str], Place] = lru_cache(None)(lambda x: gazetteer().find(x))
        self._candidates = lru_cache(None)(lambda text: gazetteer().candidates(text))
        self._lines_by_notice: dict[str, list[int]] = {}
        self._line = 0

    def notices(self) -> list[str]:
        return [
            f"{notice}: line {lines[0]}" + (f" and {len(lines) - 1} more" if lines[1:] else "")
            for notice, lines in self._lines_by_notice.items()
        ]

    def _notice(self, text: str) -> None:
        lines = self._lines_by_notice.setdefault(text, [])
        if self._line not in lines[-1:]:
            lines.append(self._line)

    def read(self, record: Row) -> SheetRow:
        self._line = record.line
        cells = dict.fromkeys(_COLUMNS, "")
        cells.update((meaning, record.cells[column]) for column, meaning in self._meanings.items())
        if not cells["path"]:
            raise FileError("the path is empty; name the photo, or remove the row")
        keep_own_words(cells, self._meanings.values(), self._style, self._notice)
        said_unknown = "unknown" in (cells["date"].lower(), cells["year"].lower())
        cells.update((x, "") for x in _FACT_COLUMNS if cells[x].lower() in _NO_VALUE)
        period = self._when(cells)
        if ";" in cells["scene"]:
            raise FileError(f"the scene {cells['scene'][:100]!r} is a list; a photo has one scene")
        return SheetRow(
            photo_path(cells["path"], self._folder),
            self._where(cells),
            period,
            said_unknown and (period is None or bool(cells["exported"])),
            parse_label(cells["scene"]) or None,
            parse_labels(cells["attributes"]),
            parse_labels(cells["affordances"]),
            cells["note"] or None,
            record.line,
            {column: cell for column, cell in record.cells.items() if column not in self._meanings},
        )

    def _where(self, cells: dict[str, str]) -> Place | None:
        """A named place, or a point that has no name yet."""
        name, position = cells["place"], parse_lat_lon(cells["lat"], cells["lon"])
        if position == (0, 0):
            self._notice("Took the position 0, 0 as unknown")
            position = None
        if position is None:
            return self._find(name) if name else None
        places = self._candidates(name)[:8] if name else []
        distances = [float(distance_km(*position, place.lat, place.lon)) for place in places]
        for place, away_km in zip(places, distances, strict=True):
            if away_km <= _CENTRE_KM and place.kind in ("region", "country", "continent"):
                return place
            if position == (place.lat, place.lon):
                return place
        if places and all(
            d > 3 * x.radius_km + 100 for x, d in zip(places, distances, strict=True)
        ):
            self._notice("Kept lat and lon where they lie far from the named place")
        return Place("", "", "point", *position, 0.0)

    def _when(self, cells: dict[str, str]) -> Period | None:
        texts = [cells[column] for column in ("date", "year") if cells[column]]
        periods = [self._period(text) for text in texts]
        low, high = (self._period(cells[x]) if cells[x] else None for x in ("year_min", "year_max"))
        if low or high:
            texts.append(f"{low.first if low else '..'}/{high.last if high else '..'}")
            approximate = any(bound.approximate for bound in (low, high) if bound)
            periods.append(replace(self._period(texts[-1]), approximate=approximate))
        if not periods:
            return None
        finest = min(periods, key=lambda period: period.days)
        if not all(finest.agrees(period) for period in periods):
            stated = ", ".join(f"{x} {cells[x]!r}" for x in _DATE_COLUMNS if cells[x])
            raise PeriodError(f"the dates disagree ({stated}); mend or clear one")
        # Spreadsheets add midnight to a bare day.
        return replace(finest, time=None) if finest.time == dt.time() else finest


def parse_label(text: str) -> str:
    """A label name in lower case, with single spaces."""
    if len(text) > _MAX_LABEL_LENGTH:
        raise FileError(
            f"the label {text[:40]!r}... is over {_MAX_LABEL_LENGTH} characters; split it by ';'"
        )
    return " ".join(unicodedata.normalize("NFKC", text).lower().split()).rstrip(".")


def parse_labels(cell: str) -> dict[str, bool]:
    """Whether each label in a list such as "sunny; not cold" holds."""
    labels: dict[str, bool] = {}
    for label in filter(None, map(parse_label, re.split(r"[;\r\n]", cell))):
        name, holds = label.removeprefix("not "), not label.startswith("not ")
        if labels.setdefault(sys.intern(name), holds) != holds:
            raise FileError(f"both {name!r} and 'not {name}' are listed; remove one")
    return labels


def _with_named_points(rows: list[SheetRow]) -> list[SheetRow]:
    """Naming positions is far quicker for all at once than row by row."""
    points = {at: row.place for at, row in enumerate(rows) if row.place and not row.place.label}
    if points:
        lat, lon = zip(*((point.lat, point.lon) for point in points.values()), strict=True)
        for at, place in zip(points, gazetteer().describe_all(lat, lon), strict=True):
            rows[at] = replace(rows[at], place=place)
    return rows


def _completed(rows: list[SheetRow]) -> list[SheetRow]:
    attributes = {name: False for row in rows for name in row.attributes}
    affordances = {name: False for row in rows for name in row.affordances}

    def filled(listed: Mapping[str, bool], denied: dict[str, bool]) -> Mapping[str, bool]:
        # All rows share the denials, so memory does not grow with rows times labels.
        return ChainMap(dict(listed), denied) if listed else listed

    return [
        replace(
            row,
            attributes=filled(row.attributes, attributes),
            affordances=filled(row.affordances, affordances),
        )
        for row in rows
    ]
