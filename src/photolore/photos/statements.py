"""Clean what a metadata block says into a `Stated`, by the same rules for every kind of block."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from photolore.photos.dates import parse_date
from photolore.photos.recorded import Stated

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
# Captions that cameras and programs write by themselves.
_BOILERPLATE = re.compile(
    r"(\w+ )?digital (still )?camera|sony dsc|samsung( camera pictures| csc)?|default|untitled"
    r"|<.*>|dcim[\\/].*|\w*jpe?g\w*|(created with|file written by|processed with) .*|dav|cof|mde",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Reading:
    """One block's statements, and what it takes to judge its dates.

    `dates` claim to be when the photo was taken, the most trusted first. `clocks` are the times
    that a camera or scanner may have set.
    """

    stated: Stated = field(default_factory=Stated)
    dates: tuple[str, ...] = ()
    clocks: tuple[str, ...] = ()


def clean(text: str) -> str:
    """Text up to its terminator, without padding or the characters that control a terminal."""
    return _CONTROL.sub(" ", text.partition("\0")[0].replace("\r\n", "\n")).strip()


def reading(
    dates: Iterable[str] = (),
    clocks: Iterable[str] = (),
    position: tuple[float | None, float | None] = (None, None),
    places: Iterable[str] = (),
    captions: Iterable[str] = (),
    keywords: Iterable[str] = (),
) -> Reading:
    valid = tuple(filter(None, map(parse_date, dates)))
    lat, lon = position
    # NaN fails both comparisons, and receivers without a fix write 0,0.
    if lat is None or lon is None or not (abs(lat) <= 90 and abs(lon) <= 180) or lat == lon == 0:
        lat = lon = None
    stated = Stated(
        taken=valid[0] if valid else None,
        lat=lat,
        lon=lon,
        place=", ".join(_distinct(places)) or None,
        caption=next((c for c in _distinct(captions) if not _BOILERPLATE.fullmatch(c)), None),
        keywords=_distinct(keywords),
    )
    return Reading(stated, valid, tuple(filter(None, map(parse_date, clocks))))


def _distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(clean, texts))))
