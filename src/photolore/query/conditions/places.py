"""Where a photo was taken."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from photolore.query.columns import Places, selected
from photolore.query.conditions.condition import Condition, Joint, Sieve
from photolore.query.snapshot import Snapshot
from photolore.query.syntax import QueryError
from photolore.whereabouts.points import (
    area_key,
    is_area,
    rest_inside,
    rest_near,
    rest_of,
    share_inside,
    share_near,
)
from photolore.world import Place, distance_km, gazetteer
from photolore.world.lookup import lies_in
from photolore.world.place import area_codes

MAX_PLACES = 200  # that one photo is weighed against at once

_NEGLIGIBLE = 1e-5
_WIDEST_TOWN = 2  # radii, beyond which nothing is inside it


@dataclass(frozen=True)
class Located(Condition):
    """Inside a place, or with `radius_km`, that close to its centre."""

    place: Place
    radius_km: float | None = None

    @property
    def group(self) -> Hashable:
        return Located

    def sift(self, library: Snapshot) -> Sieve:
        """A country adds its probability, times the most that any point in it can give."""
        places, place = library.column(Places), self.place
        sites = places.sites
        if not self._has_borders:
            reach_km = (self.radius_km or place.radius_km * _WIDEST_TOWN) + Places.SITE_KM
            shares = 2 * share_near(sites, place.lat, place.lon, reach_km)
        elif codes := area_codes(place):
            shares = np.isin(sites["country"], [area_key(code[:2]) for code in codes]) * 1.0
        else:
            shares = share_inside(sites, place)
        countries = np.unique(sites["country"][shares > _NEGLIGIBLE]).tolist()
        terms = [
            (places.countries[key], shares[sites["country"] == key].max()) for key in countries
        ]
        total = np.zeros(library.size, np.uint16)
        for mass, share in [*terms, (places.rest, self._rest_share)]:
            divisor = np.uint8(np.clip(1 / max(share, _NEGLIGIBLE), 1, 255))
            total += mass if divisor == 1 else mass // divisor + (mass > 0)
        if (covered := self._covered(library)).any():
            total[covered[places.area]] = 255
        return Sieve.of_ceilings(total, 2 * _NEGLIGIBLE)

    def p(self, library: Snapshot, photos: np.ndarray) -> np.ndarray:
        rows, p, shares = _pieces([self], library, photos)
        return np.bincount(rows, p * shares[:, 0]) / np.bincount(rows, p)

    @classmethod
    def joint(cls, group: Sequence[Self], library: Snapshot, photos: np.ndarray) -> Joint:
        """Each point lays its shares out on a line: side by side for places that are apart, and
        one within the other for places that overlap. Each stretch of the line is then a world."""
        if len(group) > MAX_PLACES:
            raise QueryError(f"one photo can be weighed against at most {MAX_PLACES} places")
        rows, p, shares = _pieces(group, library, photos)
        starts = np.zeros_like(shares)
        for place, around, beside in _layout(tuple(group)):
            after = np.column_stack([starts[:, around], (starts + shares)[:, beside]])
            starts[:, place] = np.minimum(after.max(axis=1, initial=0), 1 - shares[:, place])
        ends = starts + shares
        edges = np.sort(np.column_stack([np.zeros(len(p)), starts, ends, np.ones(len(p))]))
        piece, stretch = np.nonzero(np.diff(edges) > 0)
        left, right = edges[piece, stretch], edges[piece, stretch + 1]
        holds = (starts[piece] <= left[:, None]) & (left[:, None] < ends[piece])
        packed = np.packbits(holds, axis=1)
        keys = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}")[:, 0]
        _, first, world = np.unique(keys, return_index=True, return_inverse=True)
        cells, size = rows[piece] * len(first) + world, len(photos) * len(first)
        return holds[first], np.bincount(cells, p[piece] * (right - left), size).reshape(
            -1, len(first)
        )

    @property
    def _has_borders(self) -> bool:
        return self.radius_km is None and is_area(self.place)

    @property
    def _extent_km(self) -> float:
        return self.radius_km or self.place.radius_km

    @property
    def _rest_share(self) -> float:
        return float(rest_near(self.radius_km) if self.radius_km else rest_inside(self.place))

    def _shares(self, points: np.ndarray) -> np.ndarray:
        if self.radius_km:
            return share_near(points, self.place.lat, self.place.lon, self.radius_km)
        return share_inside(points, self.place)

    def _covered(self, library: Snapshot) -> np.ndarray:
        """Which of the areas that photos are known to lie in lie wholly in this one."""
        areas = library.column(Places).areas
        return library.remembered(
            (self, "covers"), lambda: np.array([bool(x and self._covers(x)) for x in areas])
        )

    def _covers(self, area: Place) -> bool:
        if self._has_borders:
            return area == self.place or (area.kind != "continent" and lies_in(area, self.place))
        return not is_area(area) and _apart_km(area, self.place) + area.radius_km <= self._extent_km

    def overlaps(self, other: "Located") -> bool:
        if self._has_borders and other._has_borders:
            shared = set(area_codes(self.place)) & set(area_codes(other.place))
            return (
                bool(shared) or lies_in(self.place, other.place) or lies_in(other.place, self.place)
            )
        if other._has_borders:
            return other.overlaps(self)
        apart_km = _apart_km(self.place, other.place)
        if self._has_borders:
            inside = gazetteer().contains(self.place, [other.place.lat], [other.place.lon])[0]
            return bool(inside) or apart_km < other._extent_km
        return apart_km < self._extent_km + other._extent_km


def _apart_km(one: Place, other: Place) -> float:
    return float(distance_km(one.lat, one.lon, other.lat, other.lon))


def _pieces(
    group: Sequence[Located], library: Snapshot, photos: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The photos' points and diffuse rests: each one's row, probability and (k,) shares."""
    places = library.column(Places)
    points = places.mixtures.take(photos)["points"]
    p = points["p"].astype(np.float32)
    used = p > 0
    rows = np.append(np.nonzero(used)[0], np.arange(len(photos)))
    p, points = np.append(p[used], rest_of(p)).astype(float), selected(points, used)
    shares = np.empty((len(rows), len(group)))
    for column, condition in enumerate(group):
        shares[: len(points), column] = condition._shares(points)
        shares[len(points) :, column] = condition._rest_share
        if (covered := condition._covered(library)).any():
            shares[covered[places.area[photos]][rows], column] = 1
    return rows, p / np.bincount(rows, p)[rows], shares


@lru_cache(maxsize=16)
def _layout(group: tuple[Located, ...]) -> list[tuple[int, list[int], list[int]]]:
    """Widest first: each place, the wider ones that it overlaps, and those beside it in them."""
    order = sorted(range(len(group)), key=lambda index: -group[index]._extent_km)
    around: dict[int, list[int]] = {}
    layout = []
    for place in order:
        outer = [other for other in around if group[place].overlaps(group[other])]
        beside = [x for x in around if x not in outer and set(outer) <= set(around[x])]
        around[place] = outer
        layout.append((place, outer, beside))
    return layout
