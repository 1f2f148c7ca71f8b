"""A pairwise factor graph over labels, conditioned on continuous features."""

from dataclasses import dataclass

import numpy as np

from photolore.errors import PhotoloreError

UNKNOWN = -1


class EvidenceError(PhotoloreError):
    """The evidence has the wrong shape, or no world agrees with it."""


@dataclass(frozen=True, eq=False)
class Graph:
    """The distribution of the paper's equations 1 and 2, for one row with features x.

    A world y gives each label 0 or 1, and

        log P(y | x) = y . (bias + feature_weights x) + y . links y / 2 - log Z(x).

    Each slice in `categoricals` is one variable, of whose labels exactly one is 1. Every other
    label is a Boolean variable. All rows share the weights, so no factor is ever grounded.

    If `normalised`, the only categorical variable has one more factor, which cancels the weight
    that the Booleans give each of its states before any evidence. Its probabilities are then the
    softmax of its own fields, whatever is learned about the other labels.
    """

    categoricals: tuple[slice, ...]
    bias: np.ndarray  # (labels,)
    feature_weights: np.ndarray  # (labels, features)
    links: np.ndarray  # (labels, labels); symmetric, and zero within a variable
    normalised: bool = False

    def __len__(self) -> int:
        return len(self.bias)

    @property
    def booleans(self) -> np.ndarray:
        """The labels that are variables by themselves."""
        alone = np.ones(len(self), bool)
        for variable in self.categoricals:
            alone[variable] = False
        return np.flatnonzero(alone)

    def part(self, labels: np.ndarray) -> "Graph":
        """A copy with only these labels, which are sorted and include every categorical one."""
        categoricals = tuple(
            slice(*np.searchsorted(labels, [variable.start, variable.stop]).tolist())
            for variable in self.categoricals
        )
        weights = (
            self.bias[labels],
            self.feature_weights[labels],
            self.links[np.ix_(labels, labels)],
        )
        return Graph(categoricals, *weights, self.normalised)

    def fields(self, features: np.ndarray) -> np.ndarray:
        """What the features alone add to the log-odds of each label: (rows, labels)."""
        # In float32, the order in which BLAS adds would make a row depend on its batch.
        products = features.astype(np.float64) @ self.feature_weights.T.astype(np.float64)
        return (products + self.bias).astype(np.float32)

    def evidence(self, known: np.ndarray | None, rows: int) -> np.ndarray:
        """Check `known` (1, 0 or UNKNOWN for each label), and rule out a known state's rivals."""
        if known is None:
            return np.full((rows, len(self)), UNKNOWN, np.int8)
        if known.shape != (rows, len(self)):
            raise EvidenceError(f"evidence must have shape {(rows, len(self))}, not {known.shape}")
        evidence = known.astype(np.int8, order="C")
        if ((evidence != known) | (evidence < UNKNOWN) | (evidence > 1)).any():
            raise EvidenceError("evidence must hold only 1, 0 and -1 (unknown)")
        for variable in self.categoricals:
            states = evidence[:, variable]
            chosen = (states == 1).sum(axis=1)
            impossible = np.flatnonzero((chosen > 1) | (states == 0).all(axis=1))
            if len(impossible):
                raise EvidenceError(
                    f"row {impossible[0]} gives a categorical variable two states or rules out "
                    "all of them; exactly one must be able to hold"
                )
            states[(chosen == 1)[:, None] & (states == UNKNOWN)] = 0
        return evidence
