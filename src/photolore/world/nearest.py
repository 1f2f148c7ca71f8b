"""Exact nearest neighbours on the sphere, with no index to build or load."""

import numpy as np
from numpy.typing import NDArray

_PAIRS_AT_ONCE = 60_000


def nearest(points: NDArray[np.float64], sites: NDArray[np.float64]) -> NDArray[np.intp]:
    """For each of (n, 3) unit vectors, the row of the nearest of (m, 3) unit vectors.

    The points are halved again and again, and each half keeps only the sites that can still be
    nearest to one of its points. A k-d tree from SciPy takes longer to import and build than this
    takes for all but the largest batches.
    """
    found = np.empty(len(points), np.intp)
    pending = [(np.arange(len(points)), np.arange(len(sites)), sites)] if len(points) else []
    while pending:
        rows, site_rows, near = pending.pop()
        group = points[rows]
        if len(rows) <= 4 or len(rows) * len(near) <= _PAIRS_AT_ONCE:
            found[rows] = site_rows[(group @ near.T).argmax(axis=1)]
            continue
        middle = group[(group @ group.sum(axis=0)).argmax()]
        spread = np.arccos(np.clip((group @ middle).min(), -1, 1))
        closeness = near @ middle
        if spread < 1e-7:  # under a metre: one position, many times
            found[rows] = site_rows[closeness.argmax()]
            continue
        # By the triangle inequality, no site beyond this angle beats the middle's own nearest.
        reach = np.arccos(np.clip(closeness.max(), -1, 1)) + 2 * spread + 1e-7
        kept = closeness >= np.cos(reach) if reach < np.pi else slice(None)
        site_rows, near = site_rows[kept], near[kept]
        half = len(rows) // 2
        order = rows[np.argpartition(group[:, np.ptp(group, axis=0).argmax()], half)]
        pending += [(order[:half], site_rows, near), (order[half:], site_rows, near)]
    return found
