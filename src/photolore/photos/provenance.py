"""Tell the values that photolore exported to a sidecar from those that others put there.

An export lists what it did in bags of `name=value` entries. A value that someone has changed
since is theirs.
"""

import re

from photolore.photos.dates import parse_date

Properties = dict[str, list[str]]

WROTE = "photolore:Wrote"
REPLACED = "photolore:Replaced"  # what stood there before
REPEATS = "photolore:Repeats"  # copied from `a.xmp`, which `a.jpg.xmp` hides from most programs

# Properties that are replaced, and put back, together.
DATES = ("exif:DateTimeOriginal", "photoshop:DateCreated", "Iptc4xmpCore:DateCreated")
COORDINATES = ("exif:GPSLatitude", "exif:GPSLongitude")
POSITION = (*COORDINATES, "exif:GPSHPositioningError")
PLACE = ("Iptc4xmpCore:Location", "photoshop:City", "photoshop:State", "photoshop:Country")
NAMES = (*PLACE, "Iptc4xmpCore:CountryCode")

_COORDINATE = re.compile(r"([-+]?[\d.]+)(?:,([\d.]+))?(?:,([\d.]+))?([NSEW]?)")
_SAME_DEGREES = 6e-5  # programs that save the file again round to as few as four decimals
_START_OF_YEAR = "0000-01-01T00:00:00"


def entries(properties: Properties, bag: str) -> list[tuple[str, str]]:
    pairs = (entry.partition("=") for entry in properties.get(bag, ()))
    return [(name, value.strip()) for name, _, value in pairs]


def before_export(properties: Properties) -> Properties:
    """The properties without an export's values, and with those that it replaced."""
    written, replaced = _by_name(properties, WROTE), _by_name(properties, REPLACED)
    added = {
        name: [value for value in values if value not in replaced.get(name, ())]
        for name, values in written.items()
    }
    before = _without(properties, added)
    for group in (DATES, POSITION, NAMES):
        # Other programs drop the error of a position without meaning anything by it.
        telling = COORDINATES if group is POSITION else group
        if all(_alike(name, properties.get(name, []), written.get(name, [])) for name in telling):
            before |= {name: replaced.get(name, []) for name in group if name in written | replaced}
    return before


def without_repeats(properties: Properties) -> Properties:
    """For when the sidecar that they were copied from is at hand, and may have changed."""
    return _without(properties, _by_name(properties, REPEATS))


def degrees(text: str) -> float | None:
    """From `48,9.003N`, `48,9,0.2N` or `-48.15`."""
    match = _COORDINATE.fullmatch(text.replace(" ", "").upper())
    if not match:
        return None
    try:
        angle = sum(abs(float(match[index + 1] or 0)) / 60**index for index in range(3))
    except ValueError:
        return None
    return -angle if match[4] in ("S", "W") or match[1].startswith("-") else angle


def _by_name(properties: Properties, bag: str) -> Properties:
    listed: Properties = {}
    for name, value in entries(properties, bag):
        listed.setdefault(name, []).append(value)
    return listed


def _without(properties: Properties, listed: Properties) -> Properties:
    kept = dict(properties)
    for name in listed.keys() & properties.keys():
        kept[name] = _others(name, properties[name], listed[name])
    if any(kept.get(name) for name in COORDINATES):  # moving one coordinate moves the position
        kept |= {name: properties.get(name, []) for name in COORDINATES}
    return kept


def _alike(name: str, values: list[str], others: list[str]) -> bool:
    return not _others(name, values, others) and not _others(name, others, values)


def _others(name: str, values: list[str], listed: list[str]) -> list[str]:
    """The values that are not listed, in any form that another program may have given them."""
    exact = set(listed)
    values = [value for value in values if value and value not in exact]
    if name in COORDINATES:
        return [value for value in values if not any(_same_angle(value, x) for x in exact)]
    if name in DATES:
        moments = set(map(_moment, exact))
        return [value for value in values if _moment(value) not in moments]
    return values


def _same_angle(text: str, other: str) -> bool:
    one, two = degrees(text), degrees(other)
    return one is not None and two is not None and abs(one - two) <= _SAME_DEGREES


def _moment(text: str) -> str:
    """Programs that know only moments save "1962" as its first."""
    date = parse_date(text)
    return date + _START_OF_YEAR[len(date) :] if date else text
