"""TARA (Fu et al., 2022): news photos with labels of place and time."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from photolore.datasets.delimited import FileError, read_lines
from photolore.metrics.hierarchy import time_levels

_SITE = "https://static01.nyt.com/"
_TRAIN_FIELDS = ("location", "date")
_GOLD_FIELDS = ("gold_location_suggest", "gold_time_suggest")


@dataclass(frozen=True)
class TaraRow:
    """A label is None where the row leaves it empty."""

    path: Path
    place: str | None
    time: str | None


def photo_name(url: str) -> str:
    """The name under which TARA's own scripts save a photo."""
    name = url.removeprefix(_SITE).replace("/", "-")
    return name if name.endswith(".jpg") else f"{name}.jpg"


def read_tara(path: Path, photos: Path | None = None) -> list[TaraRow]:
    """The rows of one split that have a label. Whether the photos exist is not checked.

    `photos` defaults to a folder `images` beside the file or its folder, or else the file's own.
    """
    path = path.absolute()
    usual = (path.parent / "images", path.parent.parent / "images")
    photos = photos or next((folder for folder in usual if folder.is_dir()), path.parent)
    rows = []
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            try:
                rows.append(_row(json.loads(line), photos))
            except (ValueError, RecursionError) as error:
                raise FileError(f"{path}, line {number} is no row of TARA: {error}") from error
    return [row for row in rows if row.place or row.time]


def _row(fields: Any, photos: Path) -> TaraRow:
    if not isinstance(fields, dict) or not (url := _text(fields, "image_url")):
        raise ValueError("it needs to be a JSON object with an image_url")
    # The gold splits carry the training fields too, and those are not what is scored.
    names = _GOLD_FIELDS if any(name in fields for name in _GOLD_FIELDS) else _TRAIN_FIELDS
    if not any(name in fields for name in names):
        raise ValueError(f"it has none of {', '.join(_TRAIN_FIELDS + _GOLD_FIELDS)}")
    place, time = (_text(fields, name) for name in names)
    return TaraRow(photos / photo_name(url), place, time and time_levels(time)[0])


def _text(fields: dict[str, Any], name: str) -> str | None:
    value = fields.get(name)
    if not isinstance(value, str | int | None):
        raise ValueError(f"{name} must be text")
    return str(value or "").strip() or None
