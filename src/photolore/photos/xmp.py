"""Read an XMP packet, embedded or in a sidecar."""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from photolore.photos.dates import parse_date
from photolore.photos.statements import Reading, reading

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
# A file may bind any prefix to a namespace; these are the usual ones.
_PREFIXES = {
    "http://purl.org/dc/elements/1.1/": "dc",
    "http://ns.adobe.com/exif/1.0/": "exif",
    "http://ns.adobe.com/photoshop/1.0/": "photoshop",
    "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/": "Iptc4xmpCore",
    "http://iptc.org/std/Iptc4xmpExt/2008-02-29/": "Iptc4xmpExt",
    "urn:photolore:xmp:1": "photolore",
}
_POSITION = ("exif:GPSLatitude", "exif:GPSLongitude")
_PLACE = ("Iptc4xmpCore:Location", "photoshop:City", "photoshop:State", "photoshop:Country")
_PLACE_FIELDS = ("Sublocation", "City", "ProvinceState", "CountryName")
_COORDINATE = re.compile(r"([-+]?[\d.]+)(?:,([\d.]+))?(?:,([\d.]+))?([NSEW]?)")

Properties = dict[str, list[str]]


def read_xmp(packet: bytes) -> Reading:
    """Raises if the packet is not well-formed XML, or declares entities."""
    properties = _without_own_export(_properties(packet))

    def values(*names: str) -> list[str]:
        return [value for name in names for value in properties.get(name, ())]

    def first_place(structure: str) -> list[str]:
        names = (f"Iptc4xmpExt:{structure}/Iptc4xmpExt:{field}" for field in _PLACE_FIELDS)
        return [value for name in names for value in values(name)[:1]]

    lat, lon = (_degrees("".join(values(name)[:1])) for name in _POSITION)
    return reading(
        dates=values("exif:DateTimeOriginal", "photoshop:DateCreated", "Iptc4xmpCore:DateCreated"),
        clocks=values("exif:DateTimeOriginal", "exif:DateTimeDigitized"),
        position=(lat, lon),
        places=values(*_PLACE) or first_place("LocationCreated") or first_place("LocationShown"),
        captions=values("dc:description", "photoshop:Headline", "dc:title"),
        keywords=values("dc:subject"),
    )


def _properties(packet: bytes) -> Properties:
    from defusedxml.ElementTree import fromstring

    properties: Properties = defaultdict(list)
    # Only top-level descriptions: nested ones describe other files, such as a montage's sources.
    for description in next(fromstring(packet).iter(f"{_RDF}RDF"), ()):
        for name, value in _fields(description):
            properties[name].append(value)
    return properties


def _fields(element: Element, path: str = "") -> Iterator[tuple[str, str]]:
    """Each value under its property's name; a structure's field is named `outer/inner`."""
    if path and not len(element) and (text := (element.text or "").strip()):
        yield path, text
    for attribute, value in element.attrib.items():
        if name := _qualified(attribute, path):
            yield name, value.strip()
    for child in sorted(element, key=lambda child: child.get(_LANGUAGE) != "x-default"):
        if child.tag.startswith(_RDF):
            yield from _fields(child, path)
        elif name := _qualified(child.tag, path):
            yield from _fields(child, name)


def _qualified(tag: str, path: str) -> str | None:
    namespace, _, name = tag[1:].partition("}")
    if namespace not in _PREFIXES:
        return None
    return f"{path}/{_PREFIXES[namespace]}:{name}".removeprefix("/")


def _without_own_export(properties: Properties) -> Properties:
    """Drop the values that photolore exported, or its guesses would come back as facts."""
    entries = (entry.partition("=") for entry in properties.get("photolore:Wrote", ()))
    written = {(name, _comparable(name, value)) for name, _, value in entries}
    if not written:
        return properties
    kept = {
        name: [value for value in values if (name, _comparable(name, value)) not in written]
        for name, values in properties.items()
    }
    if any(kept.get(name) for name in _POSITION):  # moving one coordinate moves the position
        kept |= {name: properties.get(name, []) for name in _POSITION}
    return kept


def _comparable(name: str, value: str) -> object:
    """A form that survives another program's saving the file again."""
    if name in _POSITION and (degrees := _degrees(value)) is not None:
        return round(degrees, 5)
    return parse_date(value) if ":Date" in name else value.strip()


def _degrees(text: str) -> float | None:
    """From `48,9.003N`, `48,9,0.2N` or `-48.15`."""
    match = _COORDINATE.fullmatch(text.replace(" ", "").upper())
    if not match:
        return None
    try:
        degrees = sum(abs(float(match[index + 1] or 0)) / 60**index for index in range(3))
    except ValueError:
        return None
    return -degrees if match[4] in ("S", "W") or match[1].startswith("-") else degrees
