"""The arithmetic by which photos taken together, and known places and dates, inform a photo."""

from collections.abc import Mapping

import numpy as np

from photolore.whereabouts.chart import Chart, normalised
from photolore.whereabouts.dating import YEAR_PRIOR, year_kernel
from photolore.whereabouts.levels import CELL
from photolore.whereabouts.terms import Matrix
from photolore.whereabouts.weights import PoolingWeights

_YEAR_PULL = 0.5  # the most that undated neighbours count against a photo's own curve
_YEAR_FLOOR = 0.02
_STRAY_YEARS = 4


def cell_factors(
    chart: Chart, cells: Matrix, close: Matrix, loose: Matrix, weights: PoolingWeights
) -> Matrix:
    """(targets, cells) factors from the neighbours' (neighbours, cells) probabilities.

    `close` and `loose` are (targets, neighbours) links. A message only ever raises cells, so a
    neighbour that knows nothing, or is linked by mistake, rules nothing out.
    """
    areas, area_of = chart.levels.summed(cells, CELL), chart.levels.parents[CELL]
    region, wide = chart.region_lifts(areas), chart.wide_lifts(areas)
    logits = np.zeros((len(close), cells.shape[1]), np.float32)
    for links, (strength, of_cell, of_region, of_wide) in (
        (close, weights.close),
        (loose, weights.loose),
    ):
        message = (1 + of_region * region + of_wide * wide).take(area_of, axis=1)
        message += cells * (of_cell / chart.cell_prior)
        damped = links * (strength / (1 + links.sum(axis=1, keepdims=True)) ** weights.damping)
        logits += damped @ np.log(message, out=message)
    logits -= logits.max(axis=1, keepdims=True)
    return np.exp(np.maximum(logits, -25, out=logits), out=logits)


def pooled_years(own: Matrix, others: Matrix, links: Matrix) -> Matrix:
    """Each target's curve, drawn towards the mean of its neighbours'.

    It is near a geometric mean, and no product: the prints of one box are misdated alike, so
    their number must hardly narrow the interval.
    """
    total = links.sum(axis=1, keepdims=True)
    pull = _YEAR_PULL * total / (1 + total)
    mean = links @ others / np.maximum(total, 1e-9) + _YEAR_FLOOR * YEAR_PRIOR
    return normalised(own ** (1 - pull / 2) * mean**pull)


def years_with(curve: Matrix, spans: Mapping[tuple[int, int], tuple[float, float]]) -> Matrix:
    """(1 + spans, years): the curve's own part, and the part that each span of years explains.

    A span comes with the odds that the photo is from it, and that it is from about then.
    """
    kernels = [
        exact * year_kernel(*span, 0.2) + about * year_kernel(*span, _STRAY_YEARS)
        for span, (exact, about) in spans.items()
    ]
    # Looks mislead more often than the curve admits, so a stated year far from it still counts.
    lift = (curve / YEAR_PRIOR + _YEAR_FLOOR * (curve > 0)).astype(np.float32)
    parts = np.array([curve, *(kernel * lift for kernel in kernels)])
    return parts / parts.sum()
