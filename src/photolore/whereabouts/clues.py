"""Outside evidence that points to one place or span of years: a passage, or a learned photo."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from photolore.whereabouts.points import POINT

KEPT_CLUES = 6
_MOST_LIFT = 3  # a photo and a clue that look alike agree for that reason alone

# `odds` is against all the model's own spots together. `cell` is the model's nearest cell.
CLUE = np.dtype([("point", POINT), ("odds", "<f4"), ("cell", "<u4")])

Clues = NDArray[np.void]


@dataclass(frozen=True)
class ClueWeights:
    """A clue's log odds: linear in its score, and in how far the photo already agrees with it."""

    score: float
    offset: float
    agreement: float

    def odds(
        self, scores: NDArray[np.floating], lifts: NDArray[np.floating]
    ) -> NDArray[np.float32]:
        """`lifts` say how many times likelier than usual the photo makes the clue's answer."""
        logits = (
            self.score * scores
            + self.offset
            + self.agreement * np.log(np.clip(lifts, 1e-3, _MOST_LIFT))
        )
        return np.exp(np.minimum(logits, 8)).astype(np.float32)


def no_clues(count: int) -> Clues:
    return np.zeros((count, 0), CLUE)


def strongest(clues: Clues, count: int) -> Clues:
    """Each row's `count` strongest clues, the strongest first."""
    return np.take_along_axis(clues, np.argsort(-clues["odds"], kind="stable")[:, :count], 1)
