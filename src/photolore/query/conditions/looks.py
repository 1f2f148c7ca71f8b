"""Free text and likeness: conditions whose log-odds are linear in the photo's vector."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from photolore.query.columns import Vectors, Words
from photolore.query.conditions.condition import Bounds, Condition, Sieve
from photolore.query.snapshot import Snapshot

CAPTION_TRUST = 0.9  # that a photo shows what its caption or keywords name

_COMPILED_FROM = 150_000  # photos; for fewer, NumPy ends before Numba has loaded
_BATCH = 256  # rows that stay in the processor's cache as floats
_CODES_PER_NAT = 8
_DEVIATIONS = 6  # of the error that rounding the vectors to bytes leaves


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -log_odds.astype(float)))


@dataclass(frozen=True)
class Looks(Condition):
    """Log-odds of `vector @ direction + offset`, raised where a caption holds the `words`."""

    name: Hashable
    direction: np.ndarray = field(compare=False)
    offset: float = field(compare=False)
    words: str = ""

    def sift(self, library: Snapshot) -> Sieve:
        vectors = library.column(Vectors)
        used = slice(0, library.size - int(library.listed[::-1].argmax()))
        log_odds = self._rough(vectors, used)
        captioned = np.flatnonzero(self._captioned(library)[used])
        log_odds[captioned] = _with_caption(log_odds[captioned])
        codes = np.zeros(library.size, np.uint8)
        codes[used] = (log_odds * _CODES_PER_NAT + 128).clip(0, 255)
        edges, margin = (np.arange(257) - 128) / _CODES_PER_NAT, self._margin(vectors.largest_step)
        edges[[0, -1]] = -np.inf, np.inf
        return Sieve(codes, sigmoid(edges[:-1] - margin), sigmoid(edges[1:] + margin))

    def bounds(self, library: Snapshot, photos: np.ndarray) -> Bounds:
        vectors = library.column(Vectors)
        log_odds, margin = self._rough(vectors, photos), self._margin(vectors.steps[photos])
        low, high = (self._p(log_odds + sign * margin, library, photos) for sign in (-1, 1))
        return low, high

    def p(self, library: Snapshot, photos: np.ndarray) -> np.ndarray:
        log_odds = library.vectors(photos).astype(float) @ self.direction + self.offset
        return self._p(log_odds, library, photos)

    def _p(self, log_odds: np.ndarray, library: Snapshot, photos: np.ndarray) -> np.ndarray:
        return sigmoid(
            np.where(self._captioned(library)[photos], _with_caption(log_odds), log_odds)
        )

    def _rough(self, vectors: Vectors, photos: slice | np.ndarray) -> np.ndarray:
        levels, direction = vectors.levels[photos], self.direction.astype(np.float32)
        if len(levels) >= _COMPILED_FROM:
            from photolore.query.conditions.scan import scan

            products = scan(levels, direction)
        else:
            products = np.empty(len(levels), np.float32)
            for start in range(0, len(levels), _BATCH):
                rows = slice(start, start + _BATCH)
                products[rows] = levels[rows].astype(np.float32) @ direction
        products *= vectors.steps[photos]
        products += vectors.centre @ direction + np.float32(self.offset)
        return products

    def _margin(self, step: float | np.ndarray) -> np.ndarray:
        # Each dimension's error is uniform over one step. The last term is float32's own.
        return _DEVIATIONS * step * np.linalg.norm(self.direction) / np.sqrt(12) + 1e-4

    def _captioned(self, library: Snapshot) -> np.ndarray:
        def mask() -> np.ndarray:
            result = np.zeros(library.size, bool)
            if self.words:
                result[library.column(Words).matching(self.words)] = True
            return result

        return library.remembered((self, "captioned"), mask)


def _with_caption(log_odds: np.ndarray) -> np.ndarray:
    """Noisy-or: the caption is right, or else the pixels decide."""
    return np.logaddexp(log_odds, np.log(CAPTION_TRUST)) - np.log(1 - CAPTION_TRUST)
