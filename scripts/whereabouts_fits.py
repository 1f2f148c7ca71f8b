"""Maximum-likelihood fits of the few weights of the place and date model."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from benchmarks.whereabouts_data import Dated, Placed, candidates_of, members_of
from photolore.facts.albums import worth_hearing
from photolore.facts.links import SCALES_KM, link, pair_up
from photolore.whereabouts import YEARS, Whereabouts
from photolore.whereabouts.chart import normalised
from photolore.whereabouts.clues import no_clues
from photolore.whereabouts.dating import Dating, DatingWeights, curves_from
from photolore.whereabouts.levels import CELL, COUNTRY, SPOT, Levels
from photolore.whereabouts.points import Points
from photolore.whereabouts.pooling import cell_factors
from photolore.whereabouts.terms import Terms
from photolore.whereabouts.weights import PoolingWeights
from photolore.world import distance_km

# How the truth lies around the spot that a photo resembles: shares, and scales in km.
_STRAY = ((0.2, 15), (0.17, 120), (0.07, 600), (0.01, 5000))
# A fit to 63 photographers could turn these by chance, against common sense.
_NEVER_NEGATIVE = ("fame", "people", "look of the region")
_RIDGE = 0.01  # on weights scaled by the spread of their terms


def density(lat: np.ndarray, lon: np.ndarray, points: Points) -> np.ndarray:
    """(photos, points): how likely each true position is if the photo is of each point."""
    squares = (
        distance_km(lat[:, None], lon[:, None], points["lat"], points["lon"]).astype("f4") ** 2
    )
    spread = np.maximum(points["spread_km"].astype("f4"), 0.1)
    return sum(share * km**2 / (km**2 + squares) ** 2 for share, km in ((0.55, spread), *_STRAY))


def fit_dating(dating: Dating, collections: Sequence[Dated], scale: float) -> DatingWeights:
    """Each collection counts alike, unless it has under 50 photos."""
    terms = dating.terms(np.vstack([x.vectors for x in collections]) * np.float32(scale))
    truth = np.vstack(
        [(x.first[:, None] <= YEARS) & (x.last[:, None] >= YEARS) for x in collections]
    )
    shares = np.concatenate([np.full(len(x.first), 1 / max(len(x.first), 50)) for x in collections])

    start = [1.3, 1.1, 0.2, 3.0]  # also a prior: so few collections cannot be trusted alone

    def loss(weights: np.ndarray) -> float:
        held = (curves_from(terms, weights.astype("f4")) * truth).sum(axis=1)
        return -shares @ np.log(held) / shares.sum() + 0.3 * np.square(weights - start)[:3].sum()

    return DatingWeights(*_descend(loss, start, low=0))


def fit_spots(
    terms: Terms,
    levels: Levels,
    photos: Placed,
    scale: float,
    mean_photo: np.ndarray,
    start: dict[str, float],
    without: Collection[str] = (),
    allowed: np.ndarray | None = None,
) -> dict[str, float]:
    """The weight of each term but those `without`. `allowed` may rule some spots out."""
    queries = (photos.vectors * scale - mean_photo).astype("f4")
    scores = {k: (at, queries @ x.T) for k, (at, x) in terms.directions.items() if k not in without}
    priors = terms.priors | {"hubness": terms.prompts @ mean_photo}
    priors = {name: x for name, x in priors.items() if name not in without and x.any()}
    sizes = np.array([x.std(axis=1).mean() for _, x in scores.values()])
    sizes = np.append(sizes, [x.std() for x in priors.values()])
    table, likely = (
        np.array([*priors.values()]),
        density(photos.lat, photos.lon, levels.points[SPOT]),
    )
    shares = photos.weights.astype("f4")

    def loss(standard: np.ndarray) -> tuple[float, np.ndarray]:
        weights = (standard / sizes).astype("f4")
        logits = np.zeros((len(queries), len(levels.points[COUNTRY])), "f4")
        for level in reversed(range(COUNTRY)):
            logits = logits.take(levels.parents[level], axis=1)
            for weight, (at, x) in zip(weights, scores.values(), strict=False):
                if at == level:
                    logits += weight * x
        logits += weights[len(scores) :] @ table - (0 if allowed is None else 30 * ~allowed)
        logits -= logits.max(axis=1, keepdims=True)
        p = normalised(np.exp(np.maximum(logits, -40, out=logits), out=logits))
        posterior = p * likely
        held = posterior.sum(axis=1)
        p -= normalised(posterior)
        slopes = [p * shares[:, None]]
        slopes += [levels.summed(slopes[0], SPOT)]
        slopes += [levels.summed(slopes[1], CELL)]
        slope = [np.vdot(slopes[at], x) for at, x in scores.values()]
        slope = np.append(slope, table @ slopes[0].sum(axis=0)) / sizes
        return -shares @ np.log(held) + _RIDGE * standard @ standard, slope + 2 * _RIDGE * standard

    names = [*scores, *priors]
    first = np.array([start.get(name, 0) for name in names]) * sizes
    bounds = [(0 if name in _NEVER_NEGATIVE else None, None) for name in names]
    fitted = minimize(loss, first, jac=True, bounds=bounds, options={"ftol": 3e-5}).x
    return dict(zip(names, (fitted / sizes).tolist(), strict=True))


def fit_links(model: Whereabouts, photos: Placed) -> dict[str, list[float]]:
    """Logistic regressions on pairs, from folders of one photographer and from mixed heaps."""
    own = model.evidence(photos.vectors[:1]) * len(photos.vectors)  # links do not look at it
    fitted = {}
    for timed in (True, False):
        features, apart_km, shares = [], [], []
        # Without dates a mistaken link does most harm, and heaps are what tells against it.
        for by_photographer, worth in ((True, 1), (False, 0.5 if timed else 2)):
            members = members_of(photos, own, by_photographer, timed)
            pairs = pair_up(members, _mask(members), np.arange(len(members)))
            ends = (pairs.target, pairs.neighbour)
            features.append(pairs.features)
            apart_km.append(
                distance_km(*(x[end] for end in ends for x in (photos.lat, photos.lon)))
            )
            weights = photos.weights[pairs.target] / np.bincount(pairs.target)[pairs.target]
            shares.append(worth * weights)
        for scale, km in SCALES_KM.items():
            fitted[f"{scale} {'timed' if timed else 'untimed'}"] = _logistic(
                np.vstack(features), np.concatenate(apart_km) <= km, np.concatenate(shares)
            )
    return fitted


def fit_pooling(model: Whereabouts, photos: Placed) -> PoolingWeights:
    chart, count = model.parts.chart, len(photos.vectors)
    members = members_of(photos, model.evidence(photos.vectors[:1]) * count, True, True)
    album = link(members, _mask(members), np.arange(count), model.parts.weights.links)
    field = model.fields(photos.vectors)[0]
    held = chart.levels.summed(field * density(photos.lat, photos.lon, chart.spots), SPOT)
    cells, close, loose = chart.cells(field, no_clues(count)), album.town, album.region
    close, loose = close * album.novelty, loose * album.novelty
    start = np.log([1, 0.1, 0.1, 0.5, 2, 0.01, 0.1, 2, 1])

    def weights(logs: Sequence[float]) -> PoolingWeights:
        values = np.exp(logs).tolist()
        return PoolingWeights(values[:4], values[4:8], values[8])

    def loss(logs: np.ndarray) -> float:
        factors = cell_factors(chart, cells, close, loose, weights(logs))
        likelihood = (factors * held).sum(axis=1) / (factors * cells).sum(axis=1)
        return -photos.weights @ np.log(likelihood) + 0.002 * np.square(logs - start).sum()

    return weights(_descend(loss, start, rounds=4))


def reweighted(model: Whereabouts, **changes: object) -> Whereabouts:
    """The model, changed in place to use other weights for links or pooling."""
    model.parts.weights = replace(model.parts.weights, **changes)
    return model


def _mask(members: Sequence) -> np.ndarray:
    mask = np.zeros((len(members), len(members)), bool)
    for target, others in worth_hearing(members, candidates_of(members)).items():
        mask[target, others] = True
    return mask


def _logistic(features: np.ndarray, truth: np.ndarray, shares: np.ndarray) -> list[float]:
    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = features @ weights
        value = shares @ (np.logaddexp(0, logits) - truth * logits) + 2e-5 * weights @ weights
        return value, (shares * ((1 + np.tanh(logits / 2)) / 2 - truth)) @ features + 4e-5 * weights

    return minimize(loss, np.zeros(features.shape[1]), jac=True, method="BFGS").x.tolist()


def _descend(
    loss: Callable[[np.ndarray], float],
    start: Sequence[float],
    low: float | None = None,
    rounds: int = 30,
) -> list[float]:
    options = {"eps": 1e-2, "ftol": 1e-5, "maxiter": rounds, "maxls": 4}
    bounds = [(low, None)] * len(start)
    return minimize(loss, start, method="L-BFGS-B", bounds=bounds, options=options).x.tolist()
