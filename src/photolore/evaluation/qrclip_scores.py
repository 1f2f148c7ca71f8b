"""Scores of a ranking of labels, and of a library's beliefs, on the same examples."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from photolore.evaluation.qrclip_examples import Example, Labels, period_named, place_named
from photolore.metrics.hierarchy import f1_scores, ranking_scores
from photolore.metrics.whereabouts import (
    Estimate,
    Scores,
    place_scores,
    summarise,
    year_scores,
)
from photolore.whereabouts import YEARS, OwnEvidence, PlaceBelief, YearBelief, p_near
from photolore.whereabouts.points import POINTS, point_of
from photolore.whereabouts.qrclip.settings import Task
from photolore.whereabouts.search import top_columns
from photolore.whereabouts.year_belief import years_of
from photolore.world import Place

_TOWN_KM, _COUNTRY_KM = 25, 750


@dataclass(frozen=True, eq=False)
class Outcome:
    """One model on one task. Each of `scores` has a value for each example, or NaN."""

    model: str
    task: Task
    groups: list[str]
    scores: Scores
    f1: dict[str, float]
    labels: int

    def estimates(self) -> dict[str, Estimate]:
        """Means, with 95% intervals from drawing whole groups."""
        estimates: dict[str, Estimate] = {}
        for name, values in self.scores.items():
            if len(rows := np.flatnonzero(~np.isnan(values))):
                estimates |= summarise({name: values[rows]}, [self.groups[row] for row in rows])
        return estimates

    @property
    def photos(self) -> int:
        return int((~np.isnan(list(self.scores.values()))).any(axis=0).sum())

    def record(self) -> dict[str, Any]:
        estimates = {name: asdict(estimate) for name, estimate in self.estimates().items()}
        return {
            "model": self.model,
            "task": self.task,
            "photos": self.photos,
            "labels": self.labels,
            **{name: estimate["value"] for name, estimate in estimates.items()},
            **self.f1,
            "intervals": {name: [x["low"], x["high"]] for name, x in estimates.items()},
        }


def score_logits(
    model: str, examples: Sequence[Example], labels: Labels, logits: np.ndarray
) -> Outcome:
    """Score (examples, candidates) logits. Their softmax over the labels is the belief."""
    p = np.exp(logits - logits.max(axis=1, keepdims=True))
    names = [levels[0] for levels in labels.candidates]
    if labels.task == "place":
        errors = place_errors(examples, _place_beliefs(p, names))
    else:
        errors = year_errors(examples, _year_beliefs(p, names))
    return _outcome(model, examples, labels, logits, errors)


def score_beliefs(
    model: str, examples: Sequence[Example], labels: Labels, evidence: Sequence[OwnEvidence]
) -> Outcome:
    """Score a library's beliefs. They rank a label by how dense they are around it."""
    names = [levels[0] for levels in labels.candidates]
    if labels.task == "place":
        packed = [own.place.packed for own in evidence]
        density = np.array([_around(packed, place_named(name)) for name in names]).T
        errors = place_errors(examples, [own.place for own in evidence])
    else:
        density = np.array([own.year.curve for own in evidence]) @ _year_shares(names).T
        errors = year_errors(examples, [own.year for own in evidence])
    return _outcome(model, examples, labels, density, errors)


def positioned(examples: Sequence[Example]) -> dict[int, Place]:
    """By row, the true places that are exact enough to measure a distance from."""
    places = enumerate(example.place for example in examples)
    return {row: x for row, x in places if x and x.kind in ("point", "landmark", "town")}


def place_errors(examples: Sequence[Example], beliefs: Sequence[PlaceBelief]) -> Scores:
    truths = positioned(examples)
    if not truths or not beliefs:
        return {}
    guesses = [(x.lat, x.lon, x.radius_km) for x in (beliefs[row] for row in truths)]
    table = np.hstack([guesses, [(place.lat, place.lon) for place in truths.values()]])
    return _for_all(place_scores(*table.T), list(truths), len(examples))


def year_errors(examples: Sequence[Example], beliefs: Sequence[YearBelief]) -> Scores:
    truths = {row: x.period.widened for row, x in enumerate(examples) if x.period}
    if not truths or not beliefs:
        return {}
    guesses = [(x.year, x.earliest, x.latest) for x in (beliefs[row] for row in truths)]
    table = np.hstack([guesses, [(x.first_year, x.last_year) for x in truths.values()]])
    return _for_all(year_scores(*table.T), list(truths), len(examples))


def _outcome(
    model: str, examples: Sequence[Example], labels: Labels, ranks: np.ndarray, errors: Scores
) -> Outcome:
    ranks, groups = ranks[labels.rows], [example.group for example in examples]
    scores = ranking_scores(ranks, labels.truth, labels.candidates)
    f1 = f1_scores(ranks.argmax(axis=1), labels.truth, labels.candidates)
    scores = _for_all(scores, labels.rows, len(examples)) | errors
    return Outcome(model, labels.task, groups, scores, f1, len(labels.candidates))


def _for_all(scores: Scores, rows: Sequence[int] | np.ndarray, count: int) -> Scores:
    filled = {name: np.full(count, np.nan) for name in scores}
    for name, values in scores.items():
        filled[name][rows] = values
    return filled


def _around(packed: Sequence[bytes], place: Place | None) -> np.ndarray:
    if place is None:
        return np.zeros(len(packed), np.float32)
    near, far = (p_near(packed, place.lat, place.lon, km) for km in (_TOWN_KM, _COUNTRY_KM))
    return near + far * (_TOWN_KM / _COUNTRY_KM) ** 2


def _place_beliefs(p: np.ndarray, names: Sequence[str]) -> list[PlaceBelief]:
    known = {column: place for column, x in enumerate(names) if (place := place_named(x))}
    if not known:
        return []
    p = p[:, list(known)].astype(np.float32) + 1e-30
    leading = top_columns(p, POINTS)
    points = np.concatenate([point_of(place) for place in known.values()])[leading]
    points["p"] = np.take_along_axis(p, leading, 1) / p.sum(axis=1, keepdims=True)
    return PlaceBelief.from_points(points)


def _year_beliefs(p: np.ndarray, names: Sequence[str]) -> list[YearBelief]:
    shares = _year_shares(names)
    return YearBelief.from_curves((p + 1e-30) @ shares) if shares.any() else []


def _year_shares(names: Sequence[str]) -> np.ndarray:
    """(labels, years): each label spread evenly over its years."""
    periods = map(period_named, names)
    within = np.array([years_of(x) if x else np.zeros(len(YEARS)) for x in periods], float)
    return within / np.maximum(within.sum(axis=1, keepdims=True), 1)
