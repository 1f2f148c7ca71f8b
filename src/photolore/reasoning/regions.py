"""Boxes as fractions of a photo, which hold at any size that it is decoded or resized to."""

from collections.abc import Sequence

import numpy as np

from photolore.datasets.questions import Box, QuestionError
from photolore.photos import Photo

WHOLE = (0.0, 0.0, 1.0, 1.0)
QUARTERS = [(x, y, x + 0.5, y + 0.5) for y in (0, 0.5) for x in (0, 0.5)]


def fractions(photo: Photo, boxes: Sequence[Box]) -> np.ndarray:
    """(boxes, 4) corners from 0 to 1. A box that overhangs the photo is cut to it."""
    corners = np.array([box.corners for box in boxes], np.float32).reshape(-1, 4)
    corners /= (photo.width, photo.height) * 2
    outside = (corners[:, :2] > 1).any(axis=1) | (corners[:, 2:] < 0).any(axis=1)
    if outside.any():
        raise QuestionError(
            f"Box {outside.argmax()} lies outside the photo, which is {photo.width} by "
            f"{photo.height} pixels."
        )
    return corners.clip(0, 1)
