"""Which of a photo's facts go into which XMP properties."""

from photolore.export.summary import likely_labels, scene_of
from photolore.facts.record import Record
from photolore.world import Place, gazetteer


def date_fields(record: Record) -> dict[str, str]:
    """XMP has no decades, ranges or "circa": a date is written only as finely as it is sure."""
    period = record.when.known
    if period is None or period.approximate or period.first_year != period.last_year:
        return {}
    date = period.edtf if period.time else period.iso
    exif = {"exif:DateTimeOriginal": date} if period.days == 1 else {}
    return exif | {"photoshop:DateCreated": date}


def position_fields(record: Record) -> dict[str, str]:
    """A position, or a town or landmark that a person chose, with its extent as the error."""
    place = record.where.known
    chosen = record.where.source == "person"
    if not place or not (place.kind == "point" or (chosen and place.kind in ("town", "landmark"))):
        return {}
    fields = {
        "exif:GPSLatitude": _coordinate(place.lat, "NS"),
        "exif:GPSLongitude": _coordinate(place.lon, "EW"),
    }
    if place.radius_km:
        fields["exif:GPSHPositioningError"] = f"{place.radius_km * 1000:.0f}/1"
    return fields


def name_fields(record: Record) -> dict[str, str]:
    """The names of a stated place. Those of a position are only the nearest town's."""
    place = record.where.known
    if place is None or place.kind == "point":
        return {}
    country = gazetteer().area(place.country or "")
    fields = {
        "Iptc4xmpCore:Location": place.kind == "landmark" and place.name,
        "photoshop:City": place.kind == "town" and place.name,
        "photoshop:State": _state(place),
        "photoshop:Country": country and country.name,
        "Iptc4xmpCore:CountryCode": place.country,
    }
    return {name: value for name, value in fields.items() if isinstance(value, str)}


def keywords(record: Record) -> list[str]:
    entered = [name for _, name, holds in record.entered.labels() if holds]
    return [*record.keywords, *entered]


def own_fields(record: Record) -> dict[str, str | list[str]]:
    """Guesses, and what no standard property can hold, by their names in photolore's namespace."""
    where, when, said = record.where, record.when, record.entered
    scene, scene_source = scene_of(record)
    fields: dict[str, str | list[str] | None] = {
        "Place": where.label,
        "PlaceSource": where.source,
        "Date": when.known.edtf if when.known else f"{when.year}~",
        "DateSource": when.source,
        "Scene": scene,
        "SceneSource": scene_source,
        "SceneProbability": f"{record.scene.get(scene, 1):.2f}",
        "LikelyLatitude": f"{where.lat:.5f}",
        "LikelyLongitude": f"{where.lon:.5f}",
        "RadiusKm": f"{where.radius_km:.1f}",
        "LikelyYear": str(when.year),
        "EarliestYear": str(when.earliest),
        "LatestYear": str(when.latest),
        "LikelyAttributes": likely_labels(record.attributes, said.attributes),
        "LikelyAffordances": likely_labels(record.affordances, said.affordances),
        "Denied": [name for _, name, holds in said.labels() if not holds],
        "Note": said.note,
    }
    return {f"photolore:{name}": value for name, value in fields.items() if value}


def _state(place: Place) -> str | None:
    area = gazetteer().area(place.region) if place.region and place.country else None
    return area.name if area and area.kind == "region" else None


def _coordinate(degrees: float, hemispheres: str) -> str:
    """As XMP has it: `38,42.834000N`."""
    whole, micro_minutes = divmod(round(abs(degrees) * 60e6), 60_000_000)
    return f"{whole},{micro_minutes / 1e6:.6f}{hemispheres[degrees < 0]}"
