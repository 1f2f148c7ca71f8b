"""Read an XMP packet, embedded or in a sidecar."""

from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from photolore.photos.provenance import (
    COORDINATES,
    DATES,
    PLACE,
    Properties,
    before_export,
    degrees,
    without_repeats,
)
from photolore.photos.statements import Reading, reading

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_RDF = f"{{{RDF}}}"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
# A file may bind any prefix to a namespace; these are the usual ones.
PREFIXES = {
    "http://purl.org/dc/elements/1.1/": "dc",
    "http://ns.adobe.com/exif/1.0/": "exif",
    "http://ns.adobe.com/photoshop/1.0/": "photoshop",
    "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/": "Iptc4xmpCore",
    "http://iptc.org/std/Iptc4xmpExt/2008-02-29/": "Iptc4xmpExt",
    "urn:photolore:xmp:1": "photolore",
}
_PLACE_FIELDS = ("Sublocation", "City", "ProvinceState", "CountryName")


def read_xmp(packet: bytes, hides_another: bool = False) -> Reading:
    """Raises if the packet is not well-formed XML, or declares entities.

    `hides_another` says that this is `a.jpg.xmp`, and that `a.xmp` is read as well.
    """
    properties = before_export(read_properties(packet))
    if hides_another:
        properties = without_repeats(properties)

    def values(*names: str) -> list[str]:
        return [value for name in names for value in properties.get(name, ())]

    def first_place(structure: str) -> list[str]:
        names = (f"Iptc4xmpExt:{structure}/Iptc4xmpExt:{field}" for field in _PLACE_FIELDS)
        return [value for name in names for value in values(name)[:1]]

    lat, lon = (degrees("".join(values(name)[:1])) for name in COORDINATES)
    return reading(
        dates=values(*DATES),
        clocks=values("exif:DateTimeOriginal", "exif:DateTimeDigitized"),
        position=(lat, lon),
        places=values(*PLACE) or first_place("LocationCreated") or first_place("LocationShown"),
        captions=values("dc:description", "photoshop:Headline", "dc:title"),
        keywords=values("dc:subject"),
    )


def read_properties(packet: bytes) -> Properties:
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
    if namespace not in PREFIXES:
        return None
    return f"{path}/{PREFIXES[namespace]}:{name}".removeprefix("/")
