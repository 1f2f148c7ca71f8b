"""The places that a photo is compared with: the atlas's entries and towns, each with a prompt."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from photolore.whereabouts.looks import country_shares
from photolore.world import Landmark, gazetteer, read_atlas

_TOWNS = 3500
_MIN_PEOPLE = 5000
_UNLISTED_SHARE = 1e-4  # of all photos, for a country that the table of shares leaves out
_NAMED_WITH_STATE = ("US", "CA", "AU")
_SIGHTS_TO_BE_A_TOWN = 2
_SIGHT_SPREAD_KM = 0.7
_OPEN_COUNTRY_SPREAD_KM = 5.0  # for a sight out of town, such as a lake or a mountain
_MIN_TOWN_SPREAD_KM = 8.0


@dataclass(frozen=True)
class Spot:
    """A sight of the atlas, or with `fame` 0, anywhere else in a town or park."""

    name: str
    prompt: str
    lat: float
    lon: float
    spread_km: float
    country: str
    region: str
    people: int = 0
    fame: int = 0
    built: int | None = None


def country_name(code: str) -> str:
    return "Antarctica" if code == "AQ" else gazetteer().countries[code].name


def country_share(code: str) -> float:
    return country_shares().get(code, _UNLISTED_SHARE)


def list_spots() -> list[Spot]:
    atlas = [x for x in read_atlas() if x.country == "AQ" or x.country in gazetteer().countries]
    located = gazetteer().locate([x.lat for x in atlas], [x.lon for x in atlas])
    regions = located.region.tolist()
    sights = [_sight(*row) for row in zip(atlas, regions, located.away_km.tolist(), strict=True)]

    by_town = defaultdict(list)
    for landmark, sight in zip(atlas, sights, strict=True):
        by_town[landmark.town, sight.country, sight.region].append(sight)
    towns = {town.prompt: town for town in _large_towns()}
    for (name, _, _), members in sorted(by_town.items(), key=lambda item: -len(item[1])):
        if len(members) >= _SIGHTS_TO_BE_A_TOWN:
            town = _town_of_sights(name, members)
            towns.setdefault(town.prompt, town)
    return [*sights, *towns.values()]


def _sight(landmark: Landmark, region: str, away_km: float) -> Spot:
    return Spot(
        name=f"{landmark.name}, {landmark.town}",
        prompt=f"a photo taken at {landmark.name}, {landmark.town}, "
        f"{country_name(landmark.country)}.",
        lat=landmark.lat,
        lon=landmark.lon,
        spread_km=_SIGHT_SPREAD_KM if away_km < 2 else _OPEN_COUNTRY_SPREAD_KM,
        country=landmark.country,
        region=region if region.startswith(landmark.country) else f"{landmark.country}.",
        fame=landmark.fame,
        built=landmark.built,
    )


def _large_towns() -> list[Spot]:
    """The towns with most photos, if each country's share is spread over it by population."""
    towns = gazetteer().towns
    rows = np.flatnonzero((towns.city == np.arange(len(towns))) & (towns.population >= _MIN_PEOPLE))
    codes, country = np.unique(towns.country[rows], return_inverse=True)
    people = towns.population[rows]
    photos_a_person = [country_share(code) for code in codes] / np.bincount(country, people)
    # The square root keeps the large cities of countries that are seldom photographed.
    rows = rows[np.argsort(-people * np.sqrt(photos_a_person[country]), kind="stable")[:_TOWNS]]
    return [
        _town(
            towns.name_of(row),
            float(towns.lat[row]),
            float(towns.lon[row]),
            float(towns.radius_km[row]),
            str(towns.country[row]),
            str(towns.region[row]),
            int(towns.population[row]),
        )
        for row in rows[::-1].tolist()  # of two namesakes, the larger comes last and is kept
    ]


def _town_of_sights(name: str, sights: list[Spot]) -> Spot:
    lat, lon = np.median([(sight.lat, sight.lon) for sight in sights], axis=0)
    middle = min(sights, key=lambda sight: (sight.lat - lat) ** 2 + (sight.lon - lon) ** 2)
    return _town(name, middle.lat, middle.lon, 0, middle.country, middle.region, 0)


def _town(
    name: str, lat: float, lon: float, radius_km: float, country: str, region: str, people: int
) -> Spot:
    state = gazetteer().area(region) if country in _NAMED_WITH_STATE else None
    parts = [*name.split(", "), state.name if state else country_name(country)]
    name = ", ".join(dict.fromkeys(parts))
    spread_km = max(radius_km, _MIN_TOWN_SPREAD_KM)
    return Spot(name, f"a photo taken in {name}.", lat, lon, spread_km, country, region, people)
