"""The terms of a spot's logit. Each is linear in the photo's vector, so all make one matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from photolore.encoder import unit
from photolore.whereabouts.dating import Embed
from photolore.whereabouts.levels import AREA, CELL, COUNTRY, SPOT, Levels
from photolore.whereabouts.looks import country_looks, region_looks
from photolore.whereabouts.points import area_key, country_code
from photolore.whereabouts.spots import Spot, country_name, country_share
from photolore.world import distance_km

_BROAD_RANK, _FINE_RANK = 128, 320
_SMALL_TOWN_PEOPLE = 20_000

Matrix = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Terms:
    """`directions[name]` is a level and a vector for each of its members, to be multiplied by the
    photo's. `priors[name]` is a number for each spot. `prompts` are the spots' own directions."""

    directions: dict[str, tuple[int, Matrix]]
    priors: dict[str, Matrix]
    prompts: Matrix


def list_terms(spots: Sequence[Spot], levels: Levels, embed: Embed) -> Terms:
    fame = np.array([spot.fame for spot in spots], np.float32)
    sight, town = (fame > 0).astype(np.float32), (fame == 0).astype(np.float32)
    # Less what all prompts of a wording share, a prompt is only what sets its place apart.
    own = embed([spot.prompt for spot in spots])
    for kind in (fame > 0, fame == 0):
        own[kind] -= own[kind].mean(axis=0)
    distinctness, own = np.linalg.norm(own, axis=1), unit(own)

    # The directions in which towns differ are those of geography, more than of subject.
    axes = np.linalg.eigh(own[fame == 0].T @ own[fame == 0])[1]
    broad, fine = axes[:, -_BROAD_RANK:], axes[:, -_FINE_RANK:]
    names, looks = _regional(levels, embed)
    directions = {
        "sight": (SPOT, own * sight[:, None]),
        "town": (SPOT, own * town[:, None]),
        # The encoder knows famous places, and those with a distinct prompt, better.
        "famous sight": (SPOT, own * ((fame - 2) * sight)[:, None]),
        "distinct prompt": (SPOT, own * (distinctness / distinctness.mean() - 1)[:, None]),
        "broad geography": (SPOT, own @ broad @ broad.T),
        "fine geography": (SPOT, own @ fine @ fine.T),
        "name of the region": (AREA, names),
        "look of the region": (AREA, looks),
    }

    def in_group(values: Matrix, level: int) -> np.ndarray:
        groups = levels.above_spots(level)
        return np.bincount(groups, values)[groups]

    cell_fame = np.log1p(in_group(sight * 2**fame, CELL))
    people = np.maximum([spot.people for spot in spots], _SMALL_TOWN_PEOPLE)
    priors = {
        "is a sight": sight,
        "fame": fame,
        "people": np.log(people / _SMALL_TOWN_PEOPLE),
        "fame of a sight's cell": sight * cell_fame,
        "fame of a town's cell": town * cell_fame,
        "out of town": sight * np.array([spot.spread_km > 1 for spot in spots]),
        "share of the country": np.log([country_share(spot.country) for spot in spots]),
        "spots in the country": np.log(in_group(sight + town, COUNTRY)),
        "distinctness": distinctness,
    }
    return Terms(directions, {name: x.astype(np.float32) for name, x in priors.items()}, own)


def _regional(levels: Levels, embed: Embed) -> tuple[Matrix, Matrix]:
    """For each area, the names and the looks of the regions it lies in, or else of its country."""

    def distinct(texts: list[str]) -> Matrix:
        vectors = embed(texts)
        return unit(vectors - vectors.mean(axis=0))

    codes = [country_code(key) or "" for key in levels.points[COUNTRY]["country"].tolist()]
    names = distinct([f"a photo taken in {country_name(code)}." for code in codes])
    described = [(country_name(x), country_looks()[x]) for x in codes if x in country_looks()]
    looks = names.copy()
    looks[[code in country_looks() for code in codes]] = unit(
        distinct([f"a street in {name}: {look.streets}." for name, look in described])
        + distinct([f"the countryside of {name}: {look.countryside}." for name, look in described])
    )

    regions, areas = region_looks(), levels.points[AREA][:, None]
    lat, lon, radius_km = np.array([(x.lat, x.lon, x.radius_km) for x in regions]).T
    shares = np.exp(-0.5 * (distance_km(areas["lat"], areas["lon"], lat, lon) / radius_km) ** 2)
    shares *= areas["country"] == [area_key(region.country) for region in regions]
    shares = (shares / (shares.sum(axis=1, keepdims=True) + 0.1)).round(4).astype(np.float32)
    rest, country = 1 - shares.sum(axis=1, keepdims=True), levels.parents[AREA]
    return (
        shares @ distinct([f"a photo taken in {x.name}." for x in regions]) + rest * names[country],
        shares @ distinct([f"{x.name}: {x.look}." for x in regions]) + rest * looks[country],
    )
