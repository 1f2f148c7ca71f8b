"""Probabilities in one byte each, for storage. Bytes sort as their probabilities do."""

import numpy as np

# 0 and 255 are exactly 0 and 1. The levels between are sinh-spaced log-odds: the error is at most
# 0.006 in the middle, and 9% of the distance to the nearer end at the ends, 2e-6 away from them.
_LOG_ODDS = 3 * np.sinh(np.linspace(-1, 1, 254) * np.arcsinh(13 / 3))
_LEVELS = np.concatenate([[0], 1 / (1 + np.exp(-_LOG_ODDS)), [1]]).astype(np.float32)
_BOUNDS = (_LEVELS[1:-2] + _LEVELS[2:-1]) / 2


def pack(marginals: np.ndarray) -> np.ndarray:
    """uint8 of the same shape. Only a certainty becomes 0 or 255."""
    codes = np.searchsorted(_BOUNDS, marginals) + (marginals > 0) + (marginals >= 1)
    return codes.astype(np.uint8)


def unpack(codes: np.ndarray) -> np.ndarray:
    """The float32 probabilities that `pack`'s bytes stand for."""
    return _LEVELS[codes]
