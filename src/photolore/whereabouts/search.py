"""The vectors with the highest inner product, among very many."""

import numpy as np
from numpy.typing import NDArray

RANK = 192
SHORTLIST = 64
_EXACT_UP_TO = 4096
_SAMPLE = 20_000
_LANES = 32
_ROWS_AT_ONCE = 16_384  # with `_QUERIES_AT_ONCE`, scores that stay in the processor's cache
_QUERIES_AT_ONCE = 192


def top_columns(scores: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    """The columns of each row's `count` highest scores, in no order."""
    rows, columns = scores.shape
    if columns <= count:
        return np.tile(np.arange(columns), (rows, 1))
    width = columns // _LANES
    if width < 2 * count:
        return np.argpartition(scores, -count)[:, -count:]
    # Folded into lanes, the highest scores all lie in the columns with the highest maxima. Taking
    # maxima is several times quicker than partitioning.
    folded = scores[:, : width * _LANES].reshape(rows, _LANES, width).max(axis=1)
    leading = np.argpartition(folded, -count)[:, -count:]
    unfolded = (leading[:, None] + width * np.arange(_LANES)[:, None]).reshape(rows, -1)
    left_over = np.tile(np.arange(width * _LANES, columns), (rows, 1))
    kept = np.hstack([unfolded, left_over])
    best = np.argpartition(np.take_along_axis(scores, kept, 1), -count)[:, -count:]
    return np.take_along_axis(kept, best, 1)


class VectorSearch:
    """Scans the vectors' leading principal components, then rescores a shortlist exactly."""

    def __init__(self, vectors: NDArray[np.floating], rank: int = RANK) -> None:
        self._vectors = vectors
        self._basis = np.eye(vectors.shape[1], dtype=np.float32)
        if len(vectors) > _EXACT_UP_TO:
            sample = vectors[:: -(-len(vectors) // _SAMPLE)].astype(np.float32)
            sample -= sample.mean(axis=0)
            self._basis = np.linalg.eigh(sample.T @ sample)[1][:, -rank:].astype(np.float32)
        self._blocks = [
            vectors[start : start + _ROWS_AT_ONCE].astype(np.float32) @ self._basis
            for start in range(0, len(vectors), _ROWS_AT_ONCE)
        ]

    def search(
        self, queries: NDArray[np.float32], count: int
    ) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """The rows and inner products of each query's best `count` vectors, the best first."""
        found = [
            self._search(queries[start : start + _QUERIES_AT_ONCE], count)
            for start in range(0, len(queries), _QUERIES_AT_ONCE)
        ]
        return np.vstack([rows for rows, _ in found]), np.vstack([scores for _, scores in found])

    def _search(
        self, queries: NDArray[np.float32], count: int
    ) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        reduced, wanted = queries @ self._basis, max(count, SHORTLIST)
        # No one block is likely to hold much of the shortlist.
        each = min(wanted, max(count, 2 * wanted // len(self._blocks), 8))
        candidates, rough = [], []
        for number, block in enumerate(self._blocks):
            scores = reduced @ block.T
            columns = top_columns(scores, each)
            candidates.append(columns + number * _ROWS_AT_ONCE)
            rough.append(np.take_along_axis(scores, columns, 1))
        rows = np.take_along_axis(np.hstack(candidates), top_columns(np.hstack(rough), wanted), 1)
        exact = np.array(
            [self._vectors[short] @ query for short, query in zip(rows, queries, strict=True)]
        )
        order = np.argsort(-exact, axis=1, kind="stable")[:, :count]
        return np.take_along_axis(rows, order, 1), np.take_along_axis(exact, order, 1)
