"""Mixtures of weighted points on the globe, as arrays: the arithmetic behind `PlaceBelief`."""

import zlib
from collections.abc import Callable, Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from photolore.metrics.whereabouts import THRESHOLDS_KM
from photolore.whereabouts.looks import country_shares
from photolore.whereabouts.year_belief import COVERAGE
from photolore.world import Place, distance_km, gazetteer, unit_vectors
from photolore.world.place import EARTH_RADIUS_KM, area_codes

POINTS = 44
# `spread_km` holds 80% of a point's own mass. `country` and `region` are `area_key`s; a point that
# stands for a whole country has no region.
POINT = np.dtype(
    [("lat", "<f4"), ("lon", "<f4"), ("p", "<f2"), ("spread_km", "<f2"),
     ("country", "<u2"), ("region", "<u2")]
)  # fmt: skip
# What the points leave of the probability is the rest, which is anywhere that people take photos.
MIXTURE = np.dtype([("best", "<u4"), ("radius_km", "<f4"), ("points", POINT, POINTS)])

HALF_GLOBE_KM = np.pi * EARTH_RADIUS_KM
_REST_WITHIN_KM = {0: 0, 25: 1e-4, 200: 0.003, 1000: 0.05, 6000: 0.4, 10_000: 0.8, 20_000: 1}
_LAND_KM2 = 1.5e8
_KM_PER_DEGREE = HALF_GLOBE_KM / 180
_EDGE = 1.65  # makes `disc_share` 0.8 for a disc of the point's own spread
_REACH = 4  # spreads, beyond which a point has under 1e-5 of its mass
_MIN_SPREAD_KM = 0.001
_TOWN_SPREAD_KM = 12

Points = NDArray[np.void]


def area_key(code: str | None) -> int:
    """A country or region code in two bytes, which do not depend on the gazetteer's edition."""
    if not code:
        return 0
    if len(code) == 2:
        return int.from_bytes(code.encode()[:2])
    return zlib.crc32(code.encode()) % 65535 + 1


def country_code(key: int) -> str | None:
    return key.to_bytes(2).decode() if key else None


def make_points(
    lat: ArrayLike,
    lon: ArrayLike,
    spread_km: ArrayLike,
    countries: Iterable[str | None],
    regions: Iterable[str | None],
) -> Points:
    """Points with no probability yet."""
    points = np.zeros(np.size(lat), POINT)
    points["lat"], points["lon"] = lat, lon
    points["spread_km"] = np.clip(spread_km, _MIN_SPREAD_KM, HALF_GLOBE_KM)
    points["country"] = [area_key(code) for code in countries]
    points["region"] = [area_key(code) for code in regions]
    return points


def point_of(place: Place) -> Points:
    """One point that stands for the place."""
    region = place.region if place.region and "+" not in place.region else None
    return make_points([place.lat], [place.lon], place.radius_km, [place.country], [region])


def disc_share(away_km: NDArray, spread_km: NDArray, radius_km: NDArray | float) -> NDArray:
    """The share of a point's mass inside a disc whose centre is `away_km` from it.

    The mass is logistic along each axis, and the disc counts as a rectangle of the same area.
    """
    sharpness = _EDGE / spread_km
    along = np.tanh((radius_km - away_km) * sharpness) + np.tanh((radius_km + away_km) * sharpness)
    return along / 2 * np.tanh(np.pi / 4 * radius_km * sharpness)


def pairwise_km(points: Points, others: Points | None = None) -> NDArray[np.float32]:
    """The distances from the points of the last axis to others, or to each other."""
    vectors = unit_vectors(points["lat"], points["lon"])
    ends = vectors if others is None else unit_vectors(others["lat"], others["lon"])
    half_chord = np.sqrt(np.clip((1 - vectors @ ends.swapaxes(-1, -2)) / 2, 0, 1))
    return np.float32(2 * EARTH_RADIUS_KM) * np.arcsin(half_chord.astype(np.float32))


def mixtures(points: Points, best: NDArray[np.intp] | None = None) -> NDArray[np.void]:
    """Give each row of (n, POINTS) points its radius, and unless it is given, its best guess.

    The best guess is expected to be within most of `THRESHOLDS_KM` of the truth: a town amid
    likely neighbours beats a slightly likelier one that stands alone.
    """
    p = points["p"].astype(np.float32)
    spread_km = np.maximum(points["spread_km"].astype(np.float32), _MIN_SPREAD_KM)
    if best is None:
        apart_km = pairwise_km(points)
        closeness = sum(disc_share(apart_km, spread_km[:, None], km) for km in THRESHOLDS_KM)
        best = np.where(p > 0, np.einsum("nij,nj->ni", closeness, p), -1).argmax(axis=1)

    centres = points[np.arange(len(p)), best, None]
    away_km = distance_km(centres["lat"], centres["lon"], points["lat"], points["lon"])
    away_km, rest = away_km.astype(np.float32), rest_of(p)
    low, high = np.full(len(p), np.log(_MIN_SPREAD_KM)), np.full(len(p), np.log(HALF_GLOBE_KM))
    for _ in range(12):
        middle = (low + high) / 2
        radius_km = np.exp(middle).astype(np.float32)
        held = (p * disc_share(away_km, spread_km, radius_km[:, None])).sum(axis=1)
        enough = held + rest * rest_near(radius_km) >= COVERAGE
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    result = np.empty(len(p), MIXTURE)
    result["best"], result["radius_km"], result["points"] = best, np.exp(high), points
    return result


def rest_of(p: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.maximum(1 - p.sum(axis=-1), 0)


def share_near(
    points: Points, lat: float, lon: float, radius_km: float, whole_km: float = 0
) -> NDArray[np.float32]:
    """The share of each point's mass within a distance of a position.

    A point that spreads no further than `whole_km` counts wholly or not at all.
    """
    spread_km = points["spread_km"].astype(np.float32)
    # Most points are ruled out by their latitude and longitude, with no trigonometry.
    reach = (radius_km + _REACH * spread_km) / _KM_PER_DEGREE
    close = (np.abs(points["lat"] - lat) <= reach) & (spread_km > 0)
    near = points[close]
    away_km = distance_km(lat, lon, near["lat"], near["lon"])
    share = np.zeros(points.shape, np.float32)
    spread_km = spread_km[close]
    partly = disc_share(away_km, spread_km, radius_km)
    share[close] = np.where(spread_km <= whole_km, away_km <= radius_km, partly)
    return share


def rest_near(radius_km: ArrayLike) -> NDArray[np.float64]:
    """The share of the rest within a distance of a place where people take photos."""
    return np.interp(np.asarray(radius_km), [*_REST_WITHIN_KM], [*_REST_WITHIN_KM.values()])


def share_inside(points: Points, place: Place) -> NDArray[np.float32]:
    """The share of each point's mass that lies in a place."""
    return _membership(place)[0](points)


def rest_inside(place: Place) -> float:
    """The share of the rest that lies in a place."""
    return _membership(place)[1]


def is_area(place: Place) -> bool:
    """Whether the place has borders, as opposed to being a circle."""
    return place.kind == "continent" or bool(area_codes(place))


@lru_cache(maxsize=256)
def _membership(place: Place) -> tuple[Callable[[Points], NDArray[np.float32]], float]:
    if not is_area(place):
        # A point that stands for a town, or for a part of it, is in it, as a person would say.
        town = place.kind == "town"
        radius_km = max(place.radius_km * (1.5 if town else 1), 0.1)
        whole_km = max(1.01 * radius_km, _TOWN_SPREAD_KM * town)
        rest = min(np.pi * radius_km**2 / _LAND_KM2, 1)
        return lambda points: share_near(points, place.lat, place.lon, radius_km, whole_km), rest

    codes = area_codes(place) or [
        code for code, land in gazetteer().countries.items() if land.label.endswith(place.name)
    ]
    if place.name == "Antarctica":
        codes = [*codes, "AQ"]
    whole, partly, regions = np.zeros((3, 65536), bool)
    whole[[area_key(code) for code in codes if len(code) == 2]] = True
    partly[[area_key(code[:2]) for code in codes if len(code) > 2]] = True
    regions[[area_key(code) for code in codes if len(code) > 2]] = True

    def share(points: Points) -> NDArray[np.float32]:
        shares = whole[points["country"]].astype(np.float32)
        if partly.any():
            same_country = partly[points["country"]]
            shares[same_country & regions[points["region"]]] = 1
            wide = same_country & (points["region"] == 0)
            shares[wide] = share_near(points[wide], place.lat, place.lon, place.radius_km)
        return shares

    shares = country_shares()
    rest = sum(shares.get(code, 0) for code in codes if len(code) == 2)
    if partly.any() and (land := gazetteer().area(codes[0][:2])):
        rest += shares.get(codes[0][:2], 0) * min(place.radius_km / land.radius_km, 1) ** 2
    return share, rest
