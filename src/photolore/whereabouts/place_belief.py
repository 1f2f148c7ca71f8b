"""A distribution over the place where a photo was taken."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from photolore.whereabouts.points import (
    MIXTURE,
    POINT,
    POINTS,
    Points,
    country_code,
    is_area,
    mixtures,
    point_of,
    rest_inside,
    rest_near,
    rest_of,
    share_inside,
    share_near,
)
from photolore.world import Place, distance_km, gazetteer

LIKELY = 0.5
_TOWN_KM = 60  # a point that spreads further stands for an area, not for its town
_BATCH = 4096


@dataclass(frozen=True)
class PlaceBelief:
    """Up to 44 weighted points, from landmarks to whole countries, and a diffuse rest."""

    packed: bytes

    @classmethod
    def from_points(cls, points: Points, best: NDArray[np.intp] | None = None) -> list[Self]:
        """A belief for each row of (n, at most 44) points, with any best guesses' columns."""
        padded = np.zeros((len(points), POINTS), POINT)
        padded[:, : points.shape[1]] = points
        return [cls(mixture.tobytes()) for mixture in mixtures(padded, best)]

    @classmethod
    def from_places(cls, places: Sequence[Place]) -> list[Self]:
        """`from_place` for many places at once."""
        points = np.array([point_of(place) for place in places], POINT).reshape(-1, 1)
        points["p"] = 1
        result = np.zeros(len(places), MIXTURE)
        result["points"][:, :1] = points
        result["radius_km"] = [place.radius_km for place in places]
        return [cls(mixture.tobytes()) for mixture in result]

    @classmethod
    def from_place(cls, place: Place) -> Self:
        """Certainly in this place, or at this position if the place is a point."""
        return cls.from_places([place])[0]

    @classmethod
    def from_position(cls, lat: float, lon: float) -> Self:
        return cls.from_place(gazetteer().describe(lat, lon))

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        return cls(bytes(packed))

    def to_bytes(self) -> bytes:
        return self.packed

    @cached_property
    def _mixture(self) -> np.void:
        return np.frombuffer(self.packed, MIXTURE)[0]

    @property
    def _best(self) -> np.void:
        return self._mixture["points"][self._mixture["best"]]

    @property
    def lat(self) -> float:
        """With `lon`, the best guess."""
        return round(float(self._best["lat"]), 5)

    @property
    def lon(self) -> float:
        return round(float(self._best["lon"]), 5)

    @property
    def country(self) -> str | None:
        """The best guess's ISO code."""
        return country_code(int(self._best["country"]))

    @property
    def radius_km(self) -> float:
        """The truth lies this close to the best guess 80% of the time."""
        return float(self._mixture["radius_km"])

    @cached_property
    def points(self) -> Points:
        """Records with `lat`, `lon`, `p` and `spread_km`, the likeliest first."""
        points = self._mixture["points"]
        return points[np.argsort(-points["p"], kind="stable")[: np.count_nonzero(points["p"])]]

    def p_inside(self, place: Place) -> float:
        return float(p_inside([self.packed], place)[0])

    def p_near(self, lat: float, lon: float, radius_km: float) -> float:
        return float(p_near([self.packed], lat, lon, radius_km)[0])

    def likely(self) -> tuple[Place, float] | None:
        """The finest town, region, country or continent around the best guess that is more likely
        than not, with its probability. None means "cannot tell"."""
        world = gazetteer()
        located = world.locate([self.lat], [self.lon])
        around = [
            _named_at(np.array([self._best], POINT))[0],
            world.area(str(located.region[0])),
            world.area(self.country or ""),
            world.continents.get(str(located.continent[0])),
        ]
        named = dict(self.alternatives(POINTS))
        for place in filter(None, around):
            p = self.p_inside(place) if is_area(place) else named.get(place, 0)
            if p >= LIKELY:
                return place, p
        return None

    def alternatives(self, count: int = 5) -> list[tuple[Place, float]]:
        """The likeliest towns, and areas for what no town accounts for, each with its share."""
        return self._named.most_common(count)  # type: ignore[return-value]

    @cached_property
    def _named(self) -> Counter[Place]:
        totals: Counter[Place] = Counter()
        for place, p in zip(_named_at(self.points), self.points["p"].tolist(), strict=True):
            if place:
                totals[place] = min(totals[place] + p, 1)
        return totals

    def within(self, place: Place) -> Self:
        """The belief once the photo is known to be in the place.

        What no point in the place accounts for spreads over all of it. `facts.albums` narrows the
        model's whole field instead, which finds the likely towns of an unlikely country too.
        """
        if place.kind == "point":
            return self.from_place(place)
        p = self.points["p"].astype(np.float32)
        inside = p * share_inside(self.points, place)
        finer = (self.points["spread_km"] <= place.radius_km) & (inside >= p / 2)
        finer &= finer.cumsum() < POINTS
        anywhere = inside[~finer].sum() + rest_of(p) * rest_inside(place) + 1e-6
        points = np.append(self.points[finer], point_of(place))
        weights = np.append(inside[finer], anywhere)
        points["p"] = weights / weights.sum()
        return self.from_points(points[None])[0]


def p_inside(packed: Sequence[bytes], place: Place) -> NDArray[np.float32]:
    """For each packed belief, the probability that the photo was taken in the place."""
    return _total(packed, lambda points: share_inside(points, place), rest_inside(place))


def p_near(
    packed: Sequence[bytes], lat: float, lon: float, radius_km: float
) -> NDArray[np.float32]:
    """For each packed belief, the probability of lying within a distance of a position."""
    return _total(
        packed, lambda points: share_near(points, lat, lon, radius_km), float(rest_near(radius_km))
    )


def _total(
    packed: Sequence[bytes], share: Callable[[Points], NDArray[np.float32]], rest_share: float
) -> NDArray[np.float32]:
    total = np.empty(len(packed), np.float32)
    for start in range(0, len(packed), _BATCH):
        points = np.frombuffer(b"".join(packed[start : start + _BATCH]), MIXTURE)["points"]
        p = points["p"].astype(np.float32)
        held = np.einsum("ij,ij->i", p, share(points))
        total[start : start + _BATCH] = held + rest_of(p) * rest_share
    return np.minimum(total, 1)


def _named_at(points: Points) -> list[Place | None]:
    """The town that each point is in or near, or else the named area that it stands for."""
    world = gazetteer()
    located = world.locate(points["lat"], points["lon"])
    towns = world.towns.lat[located.town], world.towns.lon[located.town]
    in_town = np.maximum(distance_km(points["lat"], points["lon"], *towns), points["spread_km"])
    return [
        world.town(town)
        if reach_km <= _TOWN_KM
        else (point["region"] and world.area(region))
        or world.area(country_code(int(point["country"])) or "")
        for point, town, region, reach_km in zip(
            points, located.town.tolist(), located.region.tolist(), in_town, strict=True
        )
    ]
