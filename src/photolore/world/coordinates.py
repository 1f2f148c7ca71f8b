"""Latitudes and longitudes as people write them."""

import re
import unicodedata

from photolore.world.place import PlaceError, check_position

_SIGNS = str.maketrans({"º": "°", "″": '"', "–": "-"})
_NUMBER = r"\d{1,3}(?:[.,]\d+)?"
_ANGLE = re.compile(
    rf"(?P<before>[NSEW])?\s*(?P<sign>[-+−])?(?P<degrees>(?:{_NUMBER}|\.\d+)(?:E-\d+|E\+0+\d?)?)"
    rf"(?:\s*(?:°|DEG)(?:\s*(?P<minutes>{_NUMBER})\s*['′’]"
    rf"(?:\s*(?P<seconds>{_NUMBER})\s*(?:[\"”]|''))?)?)?\s*(?P<after>[NSEW])?"
)


def parse_degrees(text: str, hemispheres: str) -> float:
    """Read "-8.54", "8,54", "8.54 W" or "8°32'24\"W". `hemispheres` is "NS" or "EW"."""
    match = _ANGLE.fullmatch(unicodedata.normalize("NFKC", text.translate(_SIGNS)).strip().upper())
    letters = (match["before"] or "") + (match["after"] or "") if match else ""
    if not match or letters not in ("", *hemispheres) or (letters and match["sign"]):
        kind = "latitude" if hemispheres == "NS" else "longitude"
        raise PlaceError(f"{text!r} is not a {kind}; write it in degrees, such as -8.54")
    degrees, minutes, seconds = (
        float((match[part] or "0").replace(",", ".")) for part in ("degrees", "minutes", "seconds")
    )
    if minutes >= 60 or seconds > 60:
        raise PlaceError(f"{text!r} has over 60 minutes or seconds; write it in degrees")
    negative = match["sign"] in ("-", "−") or letters == hemispheres[1]
    return (degrees + minutes / 60 + seconds / 3600) * (-1 if negative else 1)


def parse_lat_lon(lat: str, lon: str) -> tuple[float, float] | None:
    """The position in two cells; None if both are empty."""
    if not (lat or lon):
        return None
    if not (lat and lon):
        raise PlaceError(f"{lat or lon!r} is half a position; fill both lat and lon, or neither")
    position = parse_degrees(lat, "NS"), parse_degrees(lon, "EW")
    check_position(*position)
    return position


def parse_position(text: str) -> tuple[float, float] | None:
    """Read "47.37, 8.54" and the like; None if the text is not a pair of angles."""
    text = text.strip().strip("()[]").removeprefix("geo:")
    if not re.fullmatch(r"(?i)(?:[\d\s.,;+\-−°º'′’\"″”NSEW]|deg){3,80}", text):
        return None
    for separator in (r";", r",\s+", r",", r"(?<=[NSns])\s+", r"\s+(?=[EWew])", r"\s+"):
        if len(parts := re.split(separator, text)) == 2:
            try:
                lat, lon = parse_degrees(parts[0], "NS"), parse_degrees(parts[1], "EW")
            except PlaceError:
                continue
            check_position(lat, lon)
            return lat, lon
    return None
