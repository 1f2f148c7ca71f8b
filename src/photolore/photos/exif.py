"""Read EXIF tags and IPTC records."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from PIL.ExifTags import GPS, Base

from photolore.photos.statements import Reading, clean, reading

Tags = Mapping[int, Any]

_SCANNER = re.compile(
    r"scan|silverfast|perfection|expression \d|fastfoto|\blide\b|opticfilm|plustek|noritsu|pakon"
    r"|frontier|\bsp-?[1-3][05]00$|flextight|imacon|reflecta\b|microtek|\bls-\d{2,4}|officejet"
    r"|deskjet|\bmfc-|\bdcp-|\bgt-x\d{3}\b|\bff-6[48]0|photomyne",
    re.IGNORECASE,
)
_SCANNED_SOURCES = (1, 2, b"\1", b"\2")  # FileSource: a film scanner, a print scanner


def read_exif(tags: Tags, gps: Tags) -> Reading:
    original = _text(tags, Base.DateTimeOriginal)
    description = _text(tags, Base.ImageDescription)
    if description in (_text(tags, Base.Make), _text(tags, Base.Model)):
        description = ""
    return reading(
        dates=[original],
        clocks=[original, _text(tags, Base.DateTimeDigitized)],
        position=(
            _degrees(gps.get(GPS.GPSLatitude), _text(gps, GPS.GPSLatitudeRef)),
            _degrees(gps.get(GPS.GPSLongitude), _text(gps, GPS.GPSLongitudeRef)),
        ),
        captions=[description, *(_windows_text(tags, t) for t in (Base.XPTitle, Base.XPComment))],
        keywords=_windows_text(tags, Base.XPKeywords).split(";"),
    )


def device(tags: Tags) -> str | None:
    serial = _text(tags, Base.BodySerialNumber) or _text(tags, Base.CameraSerialNumber)
    return " ".join(filter(None, (_text(tags, Base.Make), _text(tags, Base.Model), serial))) or None


def is_scanned(tags: Tags) -> bool:
    names = (_text(tags, tag) for tag in (Base.Make, Base.Model, Base.Software))
    return tags.get(Base.FileSource) in _SCANNED_SOURCES or any(map(_SCANNER.search, names))


def last_saved(tags: Tags) -> str:
    return _text(tags, Base.DateTime)


def _text(tags: Tags, tag: int) -> str:
    value = tags.get(tag)
    if isinstance(value, str):  # Pillow reads the bytes as Latin-1; writers use UTF-8
        value = value.encode("latin-1", "replace")
    return clean(value.decode(errors="replace")) if isinstance(value, bytes) else ""


def _windows_text(tags: Tags, tag: int) -> str:
    value = tags.get(tag)
    return value.decode("utf-16-le", "replace") if isinstance(value, bytes) else ""


def _degrees(value: Any, hemisphere: str) -> float | None:
    parts = value if isinstance(value, tuple) else (value,)
    # Some writers give decimal minutes, and 0/0 for the seconds.
    if len(parts) == 3 and getattr(parts[2], "numerator", None) == 0:
        parts = parts[:2]
    try:
        degrees = sum(abs(float(part)) / 60**index for index, part in enumerate(parts[:3]))
        negative = hemisphere.upper().startswith(("S", "W")) or float(parts[0]) < 0
    except (TypeError, ValueError, IndexError):
        return None
    return -degrees if negative else degrees


def read_iptc(block: bytes) -> Reading:
    """Each record is 0x1C, a record number, a dataset number, a two-byte length and the value."""
    records: dict[tuple[int, int], list[bytes]] = defaultdict(list)
    start = 0
    while start + 5 <= len(block) and block[start] == 0x1C:
        end = start + 5 + int.from_bytes(block[start + 3 : start + 5])
        records[block[start + 1], block[start + 2]].append(block[start + 5 : end])
        start = end
    encoding = "utf-8" if b"\x1b%G" in records[1, 90] else "cp1252"

    def texts(*datasets: int) -> list[str]:
        return [value.decode(encoding, "replace") for n in datasets for value in records[2, n]]

    return reading(
        dates=["T".join(texts(55)[:1] + texts(60)[:1])] if texts(55) else [],
        places=texts(92, 90, 95, 101),  # sublocation, city, state, country
        captions=texts(120, 105),  # caption, headline
        keywords=texts(25),
    )
