"""Scores for guesses of place and year, with intervals that respect groups of related photos."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from photolore.world import distance_km

THRESHOLDS_KM = (1, 25, 200, 750, 2500)  # street, city, region, country, continent

Scores = dict[str, NDArray[np.floating]]


@dataclass(frozen=True)
class Estimate:
    """A mean with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.1f} ({self.low:.1f} to {self.high:.1f})"


def place_scores(
    lat: ArrayLike, lon: ArrayLike, radius_km: ArrayLike, true_lat: ArrayLike, true_lon: ArrayLike
) -> Scores:
    """For each photo, 100 or 0: within each threshold, and within its own radius."""
    error_km = distance_km(lat, lon, true_lat, true_lon)
    scores = {f"within_{km}_km": 100.0 * (error_km <= km) for km in THRESHOLDS_KM}
    return scores | {"coverage": 100.0 * (error_km <= np.asarray(radius_km))}


def year_scores(
    year: ArrayLike,
    earliest: ArrayLike,
    latest: ArrayLike,
    true_first: ArrayLike,
    true_last: ArrayLike,
) -> Scores:
    """For each photo, the error in years, and 100 or 0 for an interval that holds the truth.

    Where the truth is a span of years, any of them counts as right.
    """
    year, earliest, latest, first, last = (
        np.asarray(years, np.float64) for years in (year, earliest, latest, true_first, true_last)
    )
    return {
        "error_years": np.abs(year - np.clip(year, first, last)),
        "coverage": 100.0 * ((earliest <= last) & (latest >= first)),
    }


def group_numbers(groups: Sequence[Hashable]) -> NDArray[np.intp]:
    """Groups numbered from zero, in the order in which they first appear."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(group, len(numbers)) for group in groups], np.intp)


def group_weights(groups: Sequence[Hashable], cap: int) -> NDArray[np.float64]:
    """Weights that sum to one, under which no group counts for more than `cap` photos."""
    numbers = group_numbers(groups)
    weights = np.minimum(1, cap / np.bincount(numbers)[numbers])
    return weights / weights.sum()


def summarise(
    scores: Mapping[str, NDArray[np.floating]],
    groups: Sequence[Hashable],
    weights: NDArray[np.float64] | None = None,
    draws: int = 2000,
) -> dict[str, Estimate]:
    """Each score's mean, with a seeded bootstrap that draws whole groups.

    One photographer's photos succeed and fail together, so drawing photos would claim too much.
    """
    numbers = group_numbers(groups)
    weights = np.ones(len(numbers)) if weights is None else weights
    sizes = np.bincount(numbers, weights)
    totals = np.array([np.bincount(numbers, weights * values) for values in scores.values()])
    generator = np.random.default_rng(0)
    drawn = (generator.integers(len(sizes), size=len(sizes)) for _ in range(draws))
    means = [totals[:, rows].sum(axis=1) / sizes[rows].sum() for rows in drawn]
    lows, highs = np.quantile(means, [0.025, 0.975], axis=0)
    return {
        name: Estimate(float(total.sum() / sizes.sum()), float(low), float(high))
        for name, total, low, high in zip(scores, totals, lows, highs, strict=True)
    }
