"""Google Takeout's JSON files: what they are called, and what they say."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from photolore.photos.dates import parse_date, same_moment
from photolore.photos.statements import Reading, reading

_NAME_LENGTH = 46  # Takeout cuts a name here, and then adds any "(1)" and ".json"
_SUPPLEMENT = ".supplemental-metadata"
_ENDINGS = [_SUPPLEMENT[:length] for length in range(len(_SUPPLEMENT), -1, -1)]
_COPY_NUMBER = re.compile(r"\(\d+\)$")
# An edited copy shares the original's JSON. Its ending is in the account's language.
_EDITED = re.compile(
    r"-(edited|edite?|edi?|effects|bearbeitet|modifi(é|e\u0301)|modificato|(ha )?editado|editat"
    r"|bewerkt|edytowane|redigerad|redigeret|redigert|muokattu|upraveno|изменено|編集済み|已修改)$",
    re.IGNORECASE,
)


def takeout_names(name: str) -> Iterator[str]:
    """The names that a photo's JSON may have, the most specific first."""
    for stem, suffix, number in _originals(name):
        for ending in _ENDINGS:
            yield f"{stem}{suffix}{ending}{number}.json"
        yield f"{(stem + suffix)[:_NAME_LENGTH]}{number}.json"
        yield f"{stem}{number}.json"


def _originals(name: str) -> list[tuple[str, str, str]]:
    """Ways to read a name as stem, suffix and copy number: `a(1).jpg` may have been uploaded so."""
    stem, dot, suffix = name.rpartition(".") if "." in name else (name, "", "")
    originals = []
    for base in (stem, _EDITED.sub("", stem)):
        if number := _COPY_NUMBER.search(base):
            originals.append((base[: number.start()], dot + suffix, number[0]))
        originals.append((base, dot + suffix, ""))
    unedited = [(_EDITED.sub("", stem), suffix, number) for stem, suffix, number in originals]
    return list(dict.fromkeys(originals + unedited))


def read_takeout(content: bytes, name: str, camera_taken: str | None, clocks: list[str]) -> Reading:
    """What the JSON says of the photo `name`, whose file holds `clocks`. Raises on bad JSON."""
    record = json.loads(content)
    if not isinstance(record, dict) or not _describes(record, name):
        return Reading()
    places = [
        reading(position=(_number(record, key, "latitude"), _number(record, key, "longitude")))
        for key in ("geoData", "geoDataExif")
    ]
    located = places[0].stated.over(places[1].stated)
    description, tags = record.get("description"), record.get("tags")
    told = reading(
        captions=[description] if isinstance(description, str) else [],
        keywords=[tag for tag in tags if isinstance(tag, str)] if isinstance(tags, list) else [],
    )
    taken = _taken(record, camera_taken, clocks, located.lon)
    return Reading(replace(told.stated.over(located), taken=taken), (taken,) if taken else ())


def _describes(record: dict[str, Any], name: str) -> bool:
    if not record.keys() & {"photoTakenTime", "geoData", "geoDataExif", "creationTime"}:
        return False
    # Long names that differ only after the cut would share one JSON; its title is whole.
    stem = min((original[0] for original in _originals(name)), key=len)
    title = record.get("title")
    if len(stem) <= _NAME_LENGTH or not isinstance(title, str):
        return True
    return re.sub(r"[\W_]", "", title).startswith(re.sub(r"[\W_]", "", stem))


def _number(record: dict[str, Any], key: str, field: str) -> float | None:
    try:
        return float(record[key][field])
    except (KeyError, TypeError, ValueError, OverflowError):
        return None


def _taken(
    record: dict[str, Any], camera_taken: str | None, clocks: list[str], lon: float | None
) -> str | None:
    seconds = _number(record, "photoTakenTime", "timestamp")
    if seconds is None or not abs(seconds) < 1e10:
        return None
    utc = datetime(1970, 1, 1) + timedelta(seconds=seconds)
    if camera_taken and same_moment(camera_taken, utc):
        return camera_taken
    # Where Google knows no date, it gives that of a scanner or editor, or of the upload.
    if any(same_moment(clock, utc) for clock in clocks):
        return None
    if seconds == _number(record, "creationTime", "timestamp") or not parse_date(utc.isoformat()):
        return None
    # The zone is not recorded. That of the longitude gets the day right more often than UTC.
    return parse_date((utc + timedelta(hours=round((lon or 0) / 15))).isoformat())
