"""Exact nearest neighbours on the sphere.

A k-d tree from SciPy takes longer to import and build than this takes for all but the largest
batches.
"""

import numpy as np
from numpy.typing import NDArray

_FIRST_LOOK = 1000  # sites on each side of a point's latitude


class Sites:
    """(m, 3) unit vectors, sorted from south to north."""

    def __init__(self, vectors: NDArray[np.float64]) -> None:
        self._rows = np.argsort(vectors[:, 2], kind="stable")
        self._vectors = vectors[self._rows]
        self._latitudes = np.arcsin(self._vectors[:, 2].clip(-1, 1))

    def nearest(self, points: NDArray[np.float64]) -> NDArray[np.intp]:
        """For each of (n, 3) unit vectors, the row of the nearest site.

        Any site gives a distance, and a nearer one lies within that distance in latitude alone.
        """
        latitudes = np.arcsin(points[:, 2].clip(-1, 1))
        middle = np.searchsorted(self._latitudes, latitudes)
        start, stop = np.maximum(middle - _FIRST_LOOK, 0), middle + _FIRST_LOOK
        found = self._best(points, start, stop)
        reach = np.arccos((points * self._vectors[found]).sum(axis=1).clip(-1, 1)) + 1e-7
        south, north = np.searchsorted(self._latitudes, [latitudes - reach, latitudes + reach])
        wider = (south < start) | (north > stop)
        found[wider] = self._best(points[wider], south[wider], north[wider])
        return self._rows[found]

    def _best(
        self, points: NDArray[np.float64], start: NDArray[np.intp], stop: NDArray[np.intp]
    ) -> NDArray[np.intp]:
        bands = zip(points, start.tolist(), stop.tolist(), strict=True)
        return np.array(
            [a + (self._vectors[a:b] @ point).argmax() for point, a, b in bands], np.intp
        )


def nearest(points: NDArray[np.float64], sites: NDArray[np.float64]) -> NDArray[np.intp]:
    """For sites that are asked only once."""
    return Sites(sites).nearest(points)
