"""The compiled scan of a large library's vectors."""

import numpy as np

from photolore.graph.parallel import compiled, over_rows


def scan(levels: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """`levels @ direction` for int8 rows, without a copy of them in floats."""
    result = np.empty(len(levels), np.float32)
    over_rows(lambda rows: _products(levels[rows], direction, result[rows]), len(levels))
    return result


@compiled
def _products(levels: np.ndarray, direction: np.ndarray, result: np.ndarray) -> None:
    for row in range(len(levels)):
        total = np.float32(0)
        for column in range(len(direction)):
            total += np.float32(levels[row, column]) * direction[column]
        result[row] = total
