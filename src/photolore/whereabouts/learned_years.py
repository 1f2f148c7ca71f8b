"""A correction to the year curves, fitted to a library's own dated photos."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from photolore.whereabouts.chart import normalised
from photolore.whereabouts.terms import Matrix
from photolore.whereabouts.year_belief import YEARS

_SHAPES = 48
_KEPT_PHOTOS = 400
_TRUST = 0.97  # the remainder keeps reachable the years of which the library has no photos
_STRANGE_QUANTILE, _STRANGE_MARGIN = 0.02, 0.06
_TEMPER = 0.5  # of the shipped curve, under the learned terms
_BIAS_SCALE = 0.5  # of a constant input: the larger, the freer the library's own prior


@dataclass(frozen=True, eq=False)
class LearnedYears:
    """A log-linear head on the photo's vector, with smooth shapes over the years as its outputs.

    Unlike a regression on the year, it serves a library of several eras, takes "1930s" as a label,
    and gives an interval. It applies as far as a photo is like one of `photos`, those it saw.
    """

    mean: Matrix
    head: Matrix  # (d + 1, years)
    photos: np.ndarray
    familiar_from: np.ndarray

    @classmethod
    def fit(cls, vectors: Matrix, curves: Matrix, truth: Matrix, penalty: float) -> Self:
        """`truth` is (n, years): how well each year fits each photo's label."""
        from scipy.optimize import minimize

        mean = vectors.mean(axis=0)
        inputs, base, shapes = _inputs(vectors, mean), _log(curves), _shapes()

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            weights = flat.reshape(-1, _SHAPES).astype(np.float32)
            p = _softmax(base + inputs @ weights @ shapes)
            held = (p * truth).sum(axis=1, keepdims=True) + 1e-20
            slope = inputs.T @ ((p - p * truth / held) @ shapes.T)
            value = -np.log(held, dtype=float).sum() + penalty / 2 * flat @ flat
            return value, slope.ravel() + penalty * flat

        start = np.zeros(inputs.shape[1] * _SHAPES)
        options = {"maxiter": 60, "ftol": 1e-5, "maxcor": 5}
        fitted = minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x

        photos = vectors[:: -(-len(vectors) // _KEPT_PHOTOS)]
        likeness = vectors @ photos.T
        nearest = np.where(likeness > 0.95, 0, likeness).max(axis=1)  # not itself, nor a copy
        familiar_from = np.quantile(nearest, [_STRANGE_QUANTILE]).astype(np.float32)
        head = fitted.reshape(-1, _SHAPES).astype(np.float32) @ shapes
        return cls(mean, head, photos.astype(np.float16), familiar_from)

    def familiarity(self, vectors: np.ndarray) -> Matrix:
        """From 0, for a photo unlike all that were learned, to nearly 1."""
        nearest = (vectors @ self.photos.astype(np.float32).T).max(axis=1)
        return _TRUST * np.clip(1 + (nearest - self.familiar_from) / _STRANGE_MARGIN, 0, 1)

    def curves(self, vectors: np.ndarray, shipped: Matrix) -> Matrix:
        learned = _softmax(_log(shipped) + _inputs(vectors, self.mean) @ self.head)
        trust = self.familiarity(vectors)[:, None]
        return normalised((trust * learned * (shipped > 0) + (1 - trust) * shipped).astype("f4"))


@cache
def _shapes() -> Matrix:
    """(shapes, years), such that Gaussian weights give curves that vary by years and by decades."""
    apart = YEARS[:, None] - YEARS
    kernel = np.exp(-0.5 * (apart / 14) ** 2) + 0.15 * np.exp(-0.5 * (apart / 3) ** 2)
    variances, shapes = np.linalg.eigh(kernel)
    return (shapes[:, -_SHAPES:] * np.sqrt(variances[-_SHAPES:])).T.astype(np.float32)


def _inputs(vectors: np.ndarray, mean: Matrix) -> Matrix:
    return np.pad(vectors - mean, ((0, 0), (0, 1)), constant_values=_BIAS_SCALE).astype(np.float32)


def _log(curves: Matrix) -> Matrix:
    return np.where(curves > 0, _TEMPER * np.log(curves + 1e-5), -50).astype(np.float32)


def _softmax(logits: Matrix) -> Matrix:
    return normalised(np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -40)))
