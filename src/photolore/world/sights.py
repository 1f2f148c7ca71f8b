"""The atlas as named places: its landmarks, and the parks and districts that they lie in."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from photolore.world.areas import Entries, Entry
from photolore.world.landmarks import Landmark
from photolore.world.names import Usage, fold
from photolore.world.nearest import nearest
from photolore.world.place import Place, centre_of, distance_km, unit_vectors
from photolore.world.stored import Arrays
from photolore.world.towns import Towns

TOWN_REACH_KM = 40  # an entry is at most this far from the centre of its town

# What a landmark of each fame weighs against a town of the same name, in people.
_PEOPLE_BY_FAME = {1: 2e3, 2: 1e4, 3: 5e4, 4: 3e5, 5: 2e6}
_PARK = re.compile(r" (National|State|Provincial) (Park|Monument|Reserve)$")
_IN_TOWN_RADIUS_KM, _COUNTRYSIDE_RADIUS_KM, _MIN_AREA_RADIUS_KM = 1.0, 5.0, 20.0


def town_of(landmark: Landmark, towns: Towns) -> tuple[int, float] | None:
    """The row of the nearest town that is named as the entry's town, and its distance in km."""
    namesakes = towns.index.rows(fold(landmark.town.split(",")[0]))
    rows = [row for row, _ in namesakes if towns.country[row] == landmark.country]
    if not rows:
        return None
    distances = distance_km(landmark.lat, landmark.lon, towns.lat[rows], towns.lon[rows])
    return rows[distances.argmin()], float(distances.min())


def build_sights(
    atlas: Sequence[Landmark], towns: Towns, areas: Entries, label: Callable[[str, str, str], str]
) -> Arrays:
    """Entries whose first rows are the atlas's. `label` takes a name, a country and a region."""
    vectors = unit_vectors([entry.lat for entry in atlas], [entry.lon for entry in atlas])
    town_fame = np.zeros(len(towns), np.float32)
    entries, countryside = [], defaultdict(list)
    for landmark, closest in zip(atlas, nearest(vectors, towns.vectors).tolist(), strict=True):
        row, away_km = town_of(landmark, towns) or (closest, np.inf)
        weight, in_town = _PEOPLE_BY_FAME[landmark.fame], away_km <= TOWN_REACH_KM
        row = row if in_town else closest
        region = str(towns.region[row]) if towns.country[row] == landmark.country else ""
        within = landmark.town.split(",")[0]
        names = dict.fromkeys([landmark.name, within])
        place = Place(
            landmark.name,
            label(", ".join(names), landmark.country, region),
            "landmark",
            landmark.lat,
            landmark.lon,
            _landmark_radius_km(landmark.name, in_town),
            landmark.country,
            region or None,
        )
        entries.append(Entry(place, weight, _names(place)))
        if in_town:
            town_fame[row] += weight
        elif not any(
            areas[at].country in (None, place.country) for at, _ in areas.index.rows(fold(within))
        ):
            countryside[within, landmark.country].append(entries[-1])
    for (name, country), members in countryside.items():
        entries += _surroundings(name, label(name, country, ""), members)
    return {**Entries.build(entries), "town_fame": town_fame, "vectors": vectors}


def _landmark_radius_km(name: str, in_town: bool) -> float:
    if _PARK.search(name):
        return _MIN_AREA_RADIUS_KM
    return _IN_TOWN_RADIUS_KM if in_town else _COUNTRYSIDE_RADIUS_KM


def _names(place: Place) -> list[tuple[str, Usage]]:
    short = _PARK.sub("", place.name)
    return [(place.name, Usage.USUAL), (place.label, Usage.USUAL), (short, Usage.OTHER)]


def _surroundings(name: str, label: str, members: list[Entry]) -> list[Entry]:
    """A park or district as a circle round its entries; none if they are too far apart for one."""
    lat, lon = np.array([(entry.place.lat, entry.place.lon) for entry in members]).T
    centre = [round(degrees, 3) for degrees in centre_of(lat, lon, np.ones(len(members)))]
    spread_km = float(distance_km(centre[0], centre[1], lat, lon).max())
    radius_km = round(max(spread_km + _COUNTRYSIDE_RADIUS_KM, _MIN_AREA_RADIUS_KM), 1)
    place = Place(name, label, "region", centre[0], centre[1], radius_km, members[0].place.country)
    weight = 2 * sum(entry.weight for entry in members)
    return [Entry(place, weight, _names(place))] if spread_km < 1500 else []
