"""Fitting to a library's own photos, and keeping only what held-out groups gain by."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from photolore.errors import PhotoloreError
from photolore.metrics.whereabouts import THRESHOLDS_KM, group_numbers
from photolore.whereabouts.chart import Chart, normalised
from photolore.whereabouts.clues import Clues, no_clues
from photolore.whereabouts.dating import year_kernel
from photolore.whereabouts.evidence import Evidence
from photolore.whereabouts.learned_places import LearnedPlaces
from photolore.whereabouts.learned_years import LearnedYears
from photolore.whereabouts.points import POINT, Points, is_area, point_of
from photolore.whereabouts.terms import Matrix
from photolore.whereabouts.year_belief import YEARS
from photolore.world import Period, Place, distance_km, gazetteer

MIN_PHOTOS, MIN_GROUPS = 20, 3
MAX_PHOTOS = 4000  # of each kind; more are thinned evenly
_FORMAT = 1
_FOLDS = 5
_CHECKED_PLACES = 800
_PENALTIES = (0.03, 0.1, 0.4)
_HABITS, _MATCHES_FROM = (0, 0.4, 0.8), (0.7, 0.8, 0.9)
_MIN_SPREAD_KM = 0.5
_YEARS_OFF, _CLOSE = "mean error in years", "mean % within 1, 25, 200, 750 and 2500 km"

Fields = Callable[[np.ndarray], tuple[Matrix, Matrix]]
Rows = NDArray[np.intp]


@dataclass(frozen=True)
class LearnReport:
    """How one fit fared on held-out groups. `before` and `after` are in `measure`."""

    about: str
    photos: int
    kept: bool
    measure: str
    before: float | None
    after: float | None
    reason: str


@dataclass(frozen=True)
class Learned:
    places: LearnedPlaces | None = None
    years: LearnedYears | None = None

    def explain(self, vector: np.ndarray, clues: Clues, total_odds: float) -> list[Evidence]:
        lines = []
        if (weight := float(clues["odds"].sum() / total_odds)) >= 0.02:
            point = clues[clues["odds"].argmax()]["point"]
            name = gazetteer().describe(float(point["lat"]), float(point["lon"])).label
            lines.append(Evidence("where", f"resembles this library's photos from {name}", weight))
        if self.years and (weight := float(self.years.familiarity(vector[None])[0])) >= 0.1:
            lines.append(Evidence("when", "what was learned from this library's dates", weight))
        return lines

    def to_bytes(self, fingerprint: str) -> bytes:
        arrays = {f"years.{name}": x for name, x in vars(self.years).items()} if self.years else {}
        if places := self.places:
            arrays["places.photos"] = places.photos.astype(np.float16)
            arrays["places.points"] = places.points.view(np.uint8)
            arrays["places.shares"] = places.shares
            arrays["places.settings"] = np.array([places.habit, places.match_from])
        if not arrays:
            return b""
        marks = {
            "format": np.array([_FORMAT]),
            "encoder": np.frombuffer(fingerprint.encode(), "u1"),
        }
        return save({name: np.ascontiguousarray(x) for name, x in (arrays | marks).items()})

    @classmethod
    def from_bytes(cls, packed: bytes, fingerprint: str) -> Self:
        if not packed:
            return cls()
        again = "Run `photolore learn` again."
        try:
            arrays = load(packed)
        except SafetensorError as error:
            raise PhotoloreError(f"The learned places and dates are damaged. {again}") from error
        if arrays["format"][0] != _FORMAT or arrays["encoder"].tobytes() != fingerprint.encode():
            raise PhotoloreError(
                f"The places and dates were learned by another version or encoder. {again}"
            )
        places = None
        if "places.photos" in arrays:
            photos, points = (
                arrays["places.photos"].astype("f4"),
                arrays["places.points"].view(POINT),
            )
            settings = arrays["places.settings"].tolist()
            places = LearnedPlaces(photos, points, arrays["places.shares"], *settings)
        years = {name[6:]: x for name, x in arrays.items() if name.startswith("years.")}
        return cls(places, LearnedYears(**years) if years else None)


def learn(
    chart: Chart,
    fields: Fields,
    vectors: np.ndarray,
    places: Sequence[Place | None],
    periods: Sequence[Period | None],
    groups: Sequence[Hashable],
) -> tuple[Learned, list[LearnReport]]:
    """`fields` is the shipped model's. Places larger than a town teach nothing."""
    vectors, numbers = np.asarray(vectors, np.float32), group_numbers(groups)
    fitted_places = fitted_years = None

    placed = _thinned(
        [(row, x) for row, x in enumerate(places) if x and not is_area(x)], MAX_PHOTOS
    )
    rows = np.array([row for row, _ in placed], np.intp)
    if not (where := _too_few("where", _CLOSE, numbers[rows])):
        points = np.concatenate([point_of(place) for _, place in placed])
        points["spread_km"] = np.maximum(points["spread_km"], _MIN_SPREAD_KM)
        fitted_places, where = _learn_places(chart, fields, vectors[rows], points, numbers[rows])

    dated = _thinned([(row, x.widened) for row, x in enumerate(periods) if x], MAX_PHOTOS)
    rows = np.array([row for row, _ in dated], np.intp)
    if not (when := _too_few("when", _YEARS_OFF, numbers[rows])):
        spans = np.array([(period.first_year, period.last_year) for _, period in dated])
        fitted_years, when = _learn_years(fields, vectors[rows], spans, numbers[rows])
    kept = Learned(fitted_places if where.kept else None, fitted_years if when.kept else None)
    return kept, [where, when]


def _learn_years(
    fields: Fields, vectors: Matrix, spans: NDArray[np.intp], groups: Rows
) -> tuple[LearnedYears, LearnReport]:
    curves = np.vstack([fields(part)[1] for part in np.array_split(vectors, 16)])
    truth = np.array([year_kernel(first, last, 0.5) for first, last in spans.tolist()])
    folds = _folds(groups)

    def held_out(penalty: float) -> Matrix:
        result = np.empty_like(curves)
        for out in (folds == fold for fold in np.unique(folds)):
            fit = LearnedYears.fit(vectors[~out], curves[~out], truth[~out], penalty)
            result[out] = fit.curves(vectors[out], curves[out])
        return result

    def errors(curves: Matrix) -> NDArray[np.float64]:
        medians = YEARS[(curves.cumsum(axis=1) < 0.5).sum(axis=1)]
        return np.abs(medians - np.clip(medians, *spans.T)).astype(float)

    # The likelihood picks the penalty, since it also rewards honest intervals.
    tried = {penalty: held_out(penalty) for penalty in _PENALTIES}
    penalty = max(tried, key=lambda x: np.log((tried[x] * truth).sum(axis=1) + 1e-9).sum())
    before, after = errors(curves), errors(tried[penalty])
    report = _report("when", _YEARS_OFF, len(vectors), before, after, before - after, groups)
    return LearnedYears.fit(vectors, curves, truth, penalty), report


def _learn_places(
    chart: Chart, fields: Fields, vectors: Matrix, points: Points, groups: Rows
) -> tuple[LearnedPlaces, LearnReport]:
    vectors = vectors.astype(np.float16).astype(np.float32)  # as they will be stored
    shares = (np.bincount(groups)[groups] ** -0.7).astype(np.float32)
    folds, truth = _folds(groups), chart.clues_at(points)["cell"]
    checked = np.array(_thinned(range(len(vectors)), _CHECKED_PLACES))
    likelihoods = dict.fromkeys(product(_HABITS, _MATCHES_FROM), 0.0)
    trials = []
    for fold in np.unique(folds[checked]):
        rows, seen = checked[folds[checked] == fold], folds != fold
        fit = LearnedPlaces(vectors[seen], points[seen], shares[seen], 0, 0)
        field = fields(vectors[rows])[0]
        trials.append((rows, fit, field))
        shipped = chart.cells(field, no_clues(len(rows)))
        for habit, match_from in likelihoods:
            tried = replace(fit, habit=habit, match_from=match_from)
            cells = normalised(shipped * tried.cell_favour(chart))
            cells = chart.with_clues(cells, tried.clues(vectors[rows], chart, cells))
            lifts = chart.lifts(cells, truth[rows, None])
            likelihoods[habit, match_from] += np.log(lifts + 1e-3).sum()
    habit, match_from = max(likelihoods, key=likelihoods.__getitem__)

    def closeness(rows: Rows, field: Matrix, clues: Clues) -> NDArray[np.float64]:
        lat, lon = np.array([(x.lat, x.lon) for x in chart.beliefs(field, clues)]).T
        error_km = distance_km(lat, lon, points["lat"][rows], points["lon"][rows])
        return 100 * (error_km[:, None] <= THRESHOLDS_KM).mean(axis=1)

    before, after = np.zeros((2, len(vectors)))
    for rows, fit, field in trials:
        fit = replace(fit, habit=habit, match_from=match_from)
        before[rows] = closeness(rows, field, no_clues(len(rows)))
        field = normalised(field * fit.favour(chart))
        cells = chart.cells(field, no_clues(len(rows)))
        after[rows] = closeness(rows, field, fit.clues(vectors[rows], chart, cells))
    before, after = before[checked], after[checked]
    report = _report("where", _CLOSE, len(vectors), before, after, after - before, groups[checked])
    return LearnedPlaces(vectors, points, shares, habit, match_from), report


def _report(
    about: str,
    measure: str,
    photos: int,
    before: NDArray[np.float64],
    after: NDArray[np.float64],
    gains: NDArray[np.float64],
    groups: Rows,
) -> LearnReport:
    """A gain counts if it exceeds its standard error over the groups."""
    noise = np.sqrt(np.square(np.bincount(groups, gains - gains.mean())).sum()) / len(gains)
    kept = bool(gains.mean() > noise)
    reason = f"{'better' if kept else 'not clearly better'} on photos that were held out"
    return LearnReport(
        about, photos, kept, measure, before.mean().item(), after.mean().item(), reason
    )


def _too_few(about: str, measure: str, groups: Rows) -> LearnReport | None:
    if len(groups) >= MIN_PHOTOS and len(set(groups.tolist())) >= MIN_GROUPS:
        return None
    what = "a town or position" if about == "where" else "a date"
    reason = f"it takes {MIN_PHOTOS} photos with {what}, from {MIN_GROUPS} folders or days"
    return LearnReport(about, len(groups), False, measure, None, None, reason)


def _folds(groups: Rows) -> Rows:
    """Groups are dealt to the folds, the largest first."""
    return np.argsort(np.argsort(-np.bincount(groups), kind="stable"))[groups] % _FOLDS


def _thinned(items: Sequence, count: int) -> list:
    rows = np.linspace(0, len(items), min(count, len(items)), endpoint=False)
    return [items[int(row)] for row in rows]
