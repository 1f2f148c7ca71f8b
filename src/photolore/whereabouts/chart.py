"""From a photo's vector to a field, a probability for every spot, and from fields to beliefs."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from photolore.metrics.whereabouts import THRESHOLDS_KM
from photolore.whereabouts.clues import CLUE, Clues
from photolore.whereabouts.levels import AREA, CELL, COUNTRY, SPOT, Levels
from photolore.whereabouts.place_belief import PlaceBelief
from photolore.whereabouts.points import Points, disc_share, pairwise_km
from photolore.whereabouts.search import top_columns
from photolore.whereabouts.spots import Spot
from photolore.whereabouts.terms import Matrix, Terms
from photolore.whereabouts.year_belief import FIRST_YEAR, YEARS
from photolore.world import unit_vectors
from photolore.world.nearest import nearest
from photolore.world.stored import Arrays, Texts

# The points of a belief that each level gets, and the share of its mass that a point keeps. The
# remainder goes up a level: a photo that looks like one sight is often of another nearby.
_POINTS = (13, 10, 11, 10)
_KEPT = (0.88, 0.93, 0.94, 0.97)
_SHORTLIST = 32
_REGION_KM, _WIDE_KM = 200, 900
_BEFORE_BUILT = 0.02  # the atlas's years are a model's, and a site may look alike beforehand


class Chart:
    """Every spot's direction and bias. A field is the softmax of `vector · direction + bias`."""

    def __init__(self, arrays: Arrays) -> None:
        self.levels = Levels(
            tuple(arrays[f"points{level}"] for level in range(COUNTRY + 1)),
            tuple(arrays[f"parents{level}"] for level in range(COUNTRY)),
        )
        self.spots = self.levels.points[SPOT]
        self.names = Texts(arrays)
        self.built: NDArray[np.intp] = arrays["built"]  # a row of `YEARS`; 0 if there is none
        self.prior: Matrix = arrays["prior"]
        self.region_kernel: Matrix = arrays["region_kernel"]  # (areas, areas)
        self._wide_kernel = arrays["wide_kernel"]
        self._directions, self._bias = arrays["directions"], arrays["bias"]
        self._closeness = arrays["closeness"]
        self._dated = np.flatnonzero(self.built)
        self._dated = self._dated[np.argsort(self.built[self._dated], kind="stable")]
        cells = self.levels.points[CELL]
        self._cell_vectors = unit_vectors(cells["lat"], cells["lon"])
        self.cell_prior = self.levels.summed(self.prior, SPOT)
        self.area_prior = self.levels.summed(self.cell_prior, CELL)
        self._usual = self.area_prior @ self.region_kernel, self.area_prior @ self._wide_kernel

    @staticmethod
    def build(
        spots: Sequence[Spot],
        levels: Levels,
        terms: Terms,
        weights: Mapping[str, float],
        mean_photo: Matrix,
    ) -> Arrays:
        """`mean_photo` is scaled like the vectors that `field` takes."""
        directions = np.zeros_like(terms.prompts)
        for name, (level, vectors) in terms.directions.items():
            directions += (weights.get(name, 0) * vectors)[levels.above_spots(level)]
        priors = terms.priors | {"hubness": terms.prompts @ mean_photo}
        logits = np.sum([weights.get(name, 0) * values for name, values in priors.items()], axis=0)
        prior = np.exp(logits - logits.max())

        areas = levels.points[AREA]
        away_km, spread_km = pairwise_km(areas), areas["spread_km"].astype(np.float32)[:, None]
        closeness = np.sum([disc_share(away_km, spread_km, km) for km in THRESHOLDS_KM[2:]], axis=0)
        return {
            "directions": directions,
            "bias": logits - directions @ mean_photo,
            "prior": prior / prior.sum(),
            "built": np.clip([(spot.built or 0) - FIRST_YEAR for spot in spots], 0, len(YEARS) - 1),
            "closeness": closeness.round(5),
            "region_kernel": 1 / (1 + (away_km / _REGION_KM) ** 2) ** 2,
            "wide_kernel": 1 / (1 + (away_km / _WIDE_KM) ** 2) ** 2,
            **{f"points{level}": points for level, points in enumerate(levels.points)},
            **{f"parents{level}": parents for level, parents in enumerate(levels.parents)},
            **Texts.build(spot.name for spot in spots),
        }

    def field(self, scaled: Matrix, curves: Matrix) -> tuple[Matrix, Matrix]:
        """(n, spots) and (n, years) probabilities, each mindful of the other.

        They are the marginals of one joint model, in which no photo shows a sight before it was
        built. `scaled` holds the photos' vectors times the encoder's logit scale.
        """
        field = scaled @ self._directions.T
        field += self._bias
        field -= field.max(axis=1, keepdims=True)
        np.exp(np.maximum(field, -40, out=field), out=field)

        built, dated = self.built[self._dated], field[:, self._dated]
        standing = np.pad(dated.cumsum(axis=1), ((0, 0), (1, 0)))
        to_come = (
            standing[:, -1:] - standing[:, np.searchsorted(built, YEARS - FIRST_YEAR, "right")]
        )
        possible = 1 - (1 - _BEFORE_BUILT) * to_come / field.sum(axis=1, keepdims=True)
        too_early = (curves.cumsum(axis=1) - curves)[:, built]
        field[:, self._dated] = dated * (1 - (1 - _BEFORE_BUILT) * too_early)
        return normalised(field), normalised(curves * possible)

    def clues_at(self, points: Points) -> Clues:
        """Clues with no odds yet."""
        clues = np.zeros(points.shape, CLUE)
        clues["point"] = points
        clues["cell"] = nearest(
            unit_vectors(points["lat"], points["lon"]).reshape(-1, 3),
            self._cell_vectors,
        ).reshape(points.shape)
        return clues

    def cells(self, field: Matrix, clues: Clues) -> Matrix:
        """(n, cells) probabilities of fields with their clues."""
        return self.with_clues(self.levels.summed(field, SPOT), clues)

    @staticmethod
    def with_clues(cells: Matrix, clues: Clues) -> Matrix:
        """The cells' probabilities, changed in place to count the clues too."""
        np.add.at(cells, (np.arange(len(cells))[:, None], clues["cell"]), clues["odds"])
        return normalised(cells)

    def region_lifts(self, areas: Matrix) -> Matrix:
        """How many times likelier than usual the 200 km around each area are."""
        return areas @ self.region_kernel / self._usual[0]

    def wide_lifts(self, areas: Matrix) -> Matrix:
        """The same for 900 km."""
        return areas @ self._wide_kernel / self._usual[1]

    def year_built(self, spot: int) -> int:
        return FIRST_YEAR + int(self.built[spot])

    def lifts(self, cells: Matrix, at: NDArray[np.integer]) -> Matrix:
        """How many times likelier than usual each row makes the surroundings of its cells `at`."""
        areas = self.levels.parents[CELL][at]
        in_cell = np.take_along_axis(cells, at, 1) / self.cell_prior[at]
        in_area = np.take_along_axis(self.levels.summed(cells, CELL), areas, 1)
        return (in_cell + 3 * in_area / self.area_prior[areas]) / 4

    def beliefs(self, field: Matrix, clues: Clues) -> list[PlaceBelief]:
        """The likeliest spots, then the cells, areas and countries that hold most of the rest."""
        rows = np.arange(len(field))[:, None]
        mass, cells = normalised(np.hstack([field, clues["odds"]])), self.cells(field, clues)
        best = self._best(mass, cells, clues)
        p_best, mass[rows, best] = mass[rows, best], 2  # so that it comes first
        top = top_columns(mass, _POINTS[SPOT])
        top = np.take_along_axis(top, np.argsort(-mass[rows, top], kind="stable"), 1)
        mass[rows, best] = p_best

        points, in_cell = self._at(top, clues)
        points["p"] = taken = mass[rows, top] * _KEPT[SPOT]
        np.subtract.at(cells, (rows, in_cell), taken)
        parts, mass = [points], np.maximum(cells, 0)
        for level in (CELL, AREA, COUNTRY):
            top = top_columns(mass, _POINTS[level])
            parts.append(self.levels.points[level][top])
            parts[-1]["p"] = taken = mass[rows, top] * _KEPT[level]
            mass[rows, top] -= taken
            mass = self.levels.summed(mass, level) if level < COUNTRY else mass
        return PlaceBelief.from_points(np.hstack(parts), best=np.zeros(len(field), np.intp))

    def _best(self, mass: Matrix, cells: Matrix, clues: Clues) -> NDArray[np.intp]:
        """The (n, 1) columns of the spots or clues expected within most `THRESHOLDS_KM`.

        The wide distances are judged by areas. The near ones are then judged, for a shortlist, by
        the likeliest spots and cells.
        """
        rows = np.arange(len(mass))[:, None]
        wide = self.levels.summed(cells, CELL) @ self._closeness
        wide = wide.take(self.levels.parents[CELL], axis=1)
        rough = wide + cells
        rough = np.hstack([rough.take(self.levels.parents[SPOT], 1), rough[rows, clues["cell"]]])
        rough = (rough + mass) * (mass > 0)
        likely, towns = top_columns(mass, _SHORTLIST), top_columns(cells, _SHORTLIST)
        columns = np.hstack([likely, top_columns(rough, _SHORTLIST // 2)])
        points, in_cell = self._at(columns, clues)
        closeness = wide[rows, in_cell]
        for km, others, p in (
            (THRESHOLDS_KM[0], points[:, :_SHORTLIST], mass[rows, likely]),
            (THRESHOLDS_KM[1], self.levels.points[CELL][towns], cells[rows, towns]),
        ):
            spread_km = np.maximum(others["spread_km"].astype(np.float32), 0.01)[:, None]
            shares = disc_share(pairwise_km(points, others), spread_km, km)
            closeness += np.einsum("nij,nj->ni", shares, p)
        return columns[rows, (closeness * (mass[rows, columns] > 0)).argmax(axis=1)[:, None]]

    def _at(self, columns: NDArray[np.intp], clues: Clues) -> tuple[Points, NDArray[np.intp]]:
        """The points and cells of columns that count the spots, then each row's clues."""
        spots = np.minimum(columns, len(self.spots) - 1)
        points, cells = self.spots[spots], self.levels.parents[SPOT][spots]
        at = row, _ = np.nonzero(columns >= len(self.spots))
        chosen = clues[row, columns[at] - len(self.spots)]
        points[at], cells[at] = chosen["point"], chosen["cell"]
        return points, cells


def normalised(weights: Matrix) -> Matrix:
    """The rows, scaled in place to sum to one."""
    weights /= weights.sum(axis=1, keepdims=True)
    return weights
