"""Spots grouped into cells the size of a city, cells into areas, and areas into countries."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from photolore.whereabouts.points import Points, make_points
from photolore.whereabouts.spots import Spot
from photolore.whereabouts.year_belief import COVERAGE
from photolore.world import distance_km, gazetteer, unit_vectors
from photolore.world.place import EARTH_RADIUS_KM

SPOT, CELL, AREA, COUNTRY = range(4)

_CELL_KM, _AREA_KM = 20, 160
_MIN_SPREAD_KM = (12, 90, 100)  # of a cell, an area and a country
_PEOPLE_A_SIGHT = 50_000


@dataclass(frozen=True, eq=False)
class Levels:
    """Spots, cells, areas and countries, each sorted so that a group's members lie in a row.

    `points[k]` stands for the members of level k, and `parents[k]` gives their rows in level k + 1.
    """

    points: tuple[Points, ...]
    parents: tuple[NDArray[np.intp], ...]

    def starts(self, level: int) -> NDArray[np.intp]:
        """The first row in `level` of each group of the level above."""
        return self._starts[level]

    @cached_property
    def _starts(self) -> list[NDArray[np.intp]]:
        return [np.flatnonzero(np.diff(parents, prepend=-1)) for parents in self.parents]

    def summed(self, values: NDArray[np.float32], level: int) -> NDArray[np.float32]:
        """(n, members of `level`) values, added up for each group of the level above."""
        return np.add.reduceat(values, self.starts(level), axis=-1)

    def above_spots(self, level: int) -> NDArray[np.intp]:
        """Each spot's row in a level."""
        rows = np.arange(len(self.points[0]))
        for parents in self.parents[:level]:
            rows = parents[rows]
        return rows


def group_spots(spots: Sequence[Spot]) -> tuple[list[Spot], Levels]:
    """The spots in the order of their levels, and the levels."""
    lat, lon = np.array([(spot.lat, spot.lon) for spot in spots]).T
    size = np.array([2.0**x.fame if x.fame else 8 + x.people / _PEOPLE_A_SIGHT for x in spots])
    # An area stays inside any region that a query can name.
    regions = [spot.region if gazetteer().area(spot.region) else spot.country for spot in spots]
    countries = [spot.country for spot in spots]

    # At each level a spot is known by its head, the largest spot of its group.
    heads = [np.arange(len(spots))]
    for keys, reach_km in ((regions, _CELL_KM), (regions, _AREA_KM), (countries, np.inf)):
        sizes = np.bincount(heads[-1], size, len(spots))
        heads.append(_heads(unit_vectors(lat, lon), sizes, keys, reach_km)[heads[-1]])
    order = np.lexsort(heads)

    # A country is best stood for by its middle; its largest city may lie in a corner.
    for head in np.unique(heads[-1]):
        members = np.flatnonzero(heads[-1] == head)
        vectors = unit_vectors(lat[members], lon[members])
        heads[-1][members] = members[(vectors @ (size[members] @ vectors)).argmax()]

    spreads = [[spot.spread_km for spot in spots]]
    for level, least_km in zip(heads[1:], _MIN_SPREAD_KM, strict=True):
        away_km = distance_km(lat, lon, lat[level], lon[level])
        spreads.append(np.maximum(_reach_km(level, away_km, size), least_km).tolist())
    points, rows = [], []
    for level, spread_km in zip(heads, spreads, strict=True):
        first = np.diff(level[order], prepend=-1) != 0
        kept = level[order][first].tolist()
        codes = [countries[row] for row in kept], [spots[row].region for row in kept]
        points.append(make_points(lat[kept], lon[kept], np.take(spread_km, kept), *codes))
        rows.append((first, first.cumsum() - 1))
    points[-1]["region"] = 0
    parents = tuple(rows[level + 1][1][rows[level][0]] for level in range(len(heads) - 1))
    return [spots[row] for row in order], Levels(tuple(points), parents)


def _heads(
    vectors: NDArray[np.float64], sizes: NDArray, keys: Sequence[Hashable], reach_km: float
) -> NDArray[np.intp]:
    """The largest take in all within reach that share their key and are not yet taken."""
    heads = np.arange(len(sizes))
    rows_by_key = defaultdict(list)
    for row in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist():
        rows_by_key[keys[row]].append(row)
    least = np.cos(reach_km / EARTH_RADIUS_KM) if np.isfinite(reach_km) else -2
    for rows in map(np.array, rows_by_key.values()):
        while len(rows):
            near = vectors[rows] @ vectors[rows[0]] >= least
            heads[rows[near]], rows = rows[0], rows[~near]
    return heads


def _reach_km(heads: NDArray[np.intp], away_km: NDArray, sizes: NDArray) -> NDArray[np.float64]:
    """For each head, the distance that holds 80% of its group."""
    reach_km = np.zeros(len(heads))
    order = np.lexsort((away_km, heads))
    for rows in np.split(order, np.flatnonzero(np.diff(heads[order])) + 1):
        held = sizes[rows].cumsum()
        reach_km[heads[rows[0]]] = away_km[rows[np.searchsorted(held, COVERAGE * held[-1])]]
    return reach_km
