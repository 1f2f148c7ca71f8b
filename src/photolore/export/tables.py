"""Many photos as one stream of text: JSON Lines, CSV or GeoJSON."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from photolore.export.files import ExportError
from photolore.export.summary import likely_labels, printable, scene_of
from photolore.facts.record import Record
from photolore.store import Statement

MEDIA_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv", "geojson": "application/geo+json"}
BYTE_ORDER_MARK = "\ufeff"  # without it, Excel takes a CSV file for the local code page

COLUMNS = (
    *("path", "place", "lat", "lon", "place_source", "radius_km", "country"),
    *("likely_place", "likely_place_p", "date", "date_source", "likely_year", "earliest", "latest"),
    *("scene", "scene_source", "scene_p", "attributes", "affordances"),
    *("likely_attributes", "likely_affordances", "note", "caption", "keywords"),
    *("width", "height", "copies", "exported"),
)
_CORRECTABLE = (
    *("place", "lat", "lon", "place_source"),
    *("date", "date_source", "scene", "scene_source"),
)
_FORMULA = re.compile(r"'*[-=+@]")
_MAX_CELL_LENGTH = 32_000  # a spreadsheet breaks the row at 32,767


def lines(format: str, records: Iterable[Record]) -> Iterator[str]:
    """The text of an export, a photo at a time. Each piece carries its own line end."""
    writers = {"jsonl": _jsonl, "csv": _csv, "geojson": _geojson}
    if format not in writers:
        raise ExportError(f"There is no format {format!r}. Choose from {', '.join(writers)}.")
    return writers[format](records)


def _jsonl(records: Iterable[Record]) -> Iterator[str]:
    for record in records:
        yield json.dumps(record.to_json(), allow_nan=False) + "\n"


def _geojson(records: Iterable[Record]) -> Iterator[str]:
    # Nothing is yielded before the first record, so that a failure leaves no half of a document.
    start, before = '{"type": "FeatureCollection", "features": [', None
    for record in records:
        properties = _row(record)
        point = {"type": "Point", "coordinates": [properties.pop("lon"), properties.pop("lat")]}
        feature = {"type": "Feature", "geometry": point, "properties": properties}
        yield f"{before or start}\n{json.dumps(feature, allow_nan=False)}"
        before = ","
    yield f"{'' if before else start}\n]}}\n"


def _csv(records: Iterable[Record]) -> Iterator[str]:
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS)
    writer.writeheader()
    for record in records:
        row = _row(record)
        exported: dict[str, Any] = {column: str(row[column]) for column in _CORRECTABLE}
        if entered := _entered(record.entered):
            exported["entered"] = entered
        row["exported"] = json.dumps(exported, ensure_ascii=False)
        writer.writerow({column: _guarded(cell) for column, cell in row.items()})
        yield text.getvalue()
        text.seek(0)
        text.truncate()
    if header := text.getvalue():
        yield header


def _row(record: Record) -> dict[str, Any]:
    where, when, said = record.where, record.when, record.entered
    # A stated country stands with its own centre: the guess within it is not its source's word.
    place = where.known or where
    scene, scene_source = scene_of(record)
    return {
        "path": _path(record.path),
        "place": place.label,
        "lat": round(place.lat, 7),
        "lon": round(place.lon, 7),
        "place_source": where.source,
        "radius_km": round(place.radius_km, 1),
        "country": place.country,
        "likely_place": where.likely and where.likely.label,
        "likely_place_p": where.likely and round(where.likely.p, 2),
        "date": when.known.edtf if when.known else f"{when.year}~",
        "date_source": when.source,
        "likely_year": when.year,
        "earliest": when.earliest,
        "latest": when.latest,
        "scene": scene,
        "scene_source": scene_source,
        "scene_p": round(record.scene.get(scene, 1.0), 2),
        "attributes": _listed(said.attributes),
        "affordances": _listed(said.affordances),
        "likely_attributes": "; ".join(likely_labels(record.attributes, said.attributes)),
        "likely_affordances": "; ".join(likely_labels(record.affordances, said.affordances)),
        "note": printable(said.note or ""),
        "caption": printable(record.caption or "")[:_MAX_CELL_LENGTH],
        "keywords": printable("; ".join(record.keywords))[:_MAX_CELL_LENGTH],
        "width": record.width,
        "height": record.height,
        "copies": "; ".join(map(_path, record.copies))[:_MAX_CELL_LENGTH],
    }


def _entered(said: Statement) -> dict[str, str]:
    """A person's words as a sheet's cells, also those that a finer fact hides in the row."""
    place = said.place
    cells = {
        "place": place and place.kind != "point" and place.label,
        "lat": place and repr(place.lat),
        "lon": place and repr(place.lon),
        "date": said.period and said.period.edtf,
        "year": said.date_unknown and "unknown",
        "scene": said.scene,
    }
    return {column: cell for column, cell in cells.items() if isinstance(cell, str)}


def _listed(labels: Mapping[str, bool]) -> str:
    return "; ".join(name if holds else f"not {name}" for name, holds in labels.items())


def _path(path: Path) -> str:
    """A `file:` address where plain text would not bring the name back, as when it isn't UTF-8."""
    text = str(path)
    return text if text.isprintable() and text == text.strip() else path.as_uri()


def _guarded(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula. Numbers need none."""
    if not isinstance(cell, str):
        return cell
    cell = cell.strip()
    return f"'{cell}" if _FORMULA.match(cell) else cell
