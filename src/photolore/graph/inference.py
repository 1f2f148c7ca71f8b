"""Marginal and joint probabilities: exact where the graph allows it, and sampled elsewhere."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from photolore.errors import PhotoloreError
from photolore.graph.gibbs import Sampler, Schedule, disagreement
from photolore.graph.graph import Graph

logger = logging.getLogger(__name__)

MIXED_BELOW = 1.05  # split R-hat
MAX_JOINT_BOOLEANS = 12
_BATCH_ROWS = 2048
_SMALL_GRAPH_LABELS = 64
# Tried in order until the chains agree. Small graphs are cheap, so they are tempered at once.
_SMALL_SCHEDULES = (
    Schedule(draws=4000, temperatures=6),
    Schedule(draws=4000, burn_in=2000, spacing=4, temperatures=16),
)
_LARGE_SCHEDULES = (
    Schedule(chains=8, draws=250, burn_in=50),
    Schedule(draws=500, spacing=2, temperatures=16),
)


@dataclass(frozen=True, eq=False)
class Sample:
    """Worlds drawn for one row, with the result of the mixing check."""

    worlds: np.ndarray  # (chains × draws, labels) int8
    r_hat: float

    @property
    def mixed(self) -> bool:
        return self.r_hat < MIXED_BELOW


class Inference:
    """Answers questions about one graph. A row's answer never depends on the other rows."""

    def __init__(self, graph: Graph, schedules: Sequence[Schedule] = (), seed: int = 0) -> None:
        self.graph = graph
        self._sampler = Sampler(graph)
        forest = self._sampler.forest
        self._exact = forest if forest is not None and forest.rest is None else None
        small = len(graph) <= _SMALL_GRAPH_LABELS
        self._schedules = schedules or (_SMALL_SCHEDULES if small else _LARGE_SCHEDULES)
        self._seed = seed

    @property
    def exact(self) -> bool:
        """Whether the whole graph is one block, so that nothing needs to be sampled."""
        return self._exact is not None

    def marginals(self, features: np.ndarray, known: np.ndarray | None = None) -> np.ndarray:
        """The probability of each label given the features and evidence: (rows, labels)."""
        result = np.empty((len(features), len(self.graph)), np.float32)
        for rows, fields, evidence in self._batches(features, known):
            if self._exact is not None:
                found = self._exact.marginals(fields, evidence)
            else:
                found = self._summarise(fields, evidence, lambda worlds: worlds.mean(axis=0))
            result[rows] = np.where(evidence < 0, found, evidence)
        return result

    def joint(
        self, features: np.ndarray, known: np.ndarray | None, labels: Sequence[int]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The possible assignments of `labels` (w, len(labels)), and their probabilities (rows, w).

        The table comes from the same sums or the same draws as `marginals`, so the two agree.
        """
        asked = sorted({range(len(self.graph))[label] for label in labels})
        states = [[x for x in asked if v.start <= x < v.stop] for v in self.graph.categoricals]
        booleans = np.intersect1d(asked, self.graph.booleans).astype(int).tolist()
        if len(booleans) > MAX_JOINT_BOOLEANS:
            raise PhotoloreError(
                f"cannot weigh {len(booleans)} Boolean labels together; "
                f"ask about at most {MAX_JOINT_BOOLEANS} at once"
            )
        # An assignment is a mixed-radix number: each digit says which of a variable's labels
        # holds, or 0 for none of them.
        variables = states + [[label] for label in booleans]
        size = stride = math.prod(len(variable) + 1 for variable in variables)
        place = np.zeros(len(self.graph), np.int64)
        holds = {}
        for variable in variables:
            stride //= len(variable) + 1
            for digit, label in enumerate(variable, start=1):
                place[label] = digit * stride
                holds[label] = np.arange(size) // stride % (len(variable) + 1) == digit
        assignments = np.zeros((size, len(labels)), bool)
        for column, label in enumerate(labels):
            assignments[:, column] = holds[label % len(self.graph)]

        def shares(worlds: np.ndarray) -> np.ndarray:
            return np.bincount(worlds[:, asked] @ place[asked], minlength=size) / len(worlds)

        result = np.empty((len(features), size))
        for rows, fields, evidence in self._batches(features, known):
            if self._exact is not None:
                table = self._exact.joint(fields, evidence, states[0] if states else [], booleans)
                result[rows] = table.reshape(-1, size).clip(0, 1)
            else:
                result[rows] = self._summarise(fields, evidence, shares)
        return assignments, result

    def sample(self, features: np.ndarray, known: np.ndarray | None = None) -> Iterator[Sample]:
        """Draw worlds for each row by Markov chains, even where an exact answer exists."""
        for _, fields, evidence in self._batches(features, known):
            yield from map(self._sample_row, fields, evidence)

    def _batches(
        self, features: np.ndarray, known: np.ndarray | None
    ) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        forest = self._sampler.forest
        whole = None if known is None else self.graph.evidence(known, len(features))
        for start in range(0, len(features), _BATCH_ROWS):
            rows = slice(start, start + _BATCH_ROWS)
            fields = self.graph.fields(features[rows])
            evidence = self.graph.evidence(None, len(fields)) if whole is None else whole[rows]
            if self.graph.normalised and forest is not None:
                fields = forest.normalise(fields, evidence)
            yield rows, fields, evidence

    def _sample_row(self, field: np.ndarray, evidence: np.ndarray) -> Sample:
        for schedule in self._schedules:
            fields, clamped = (np.tile(row, (schedule.chains, 1)) for row in (field, evidence))
            start = self._sampler.scatter(clamped, self._seed)
            draws = self._sampler.run(fields, clamped, start, schedule, self._seed)
            sample = Sample(draws.reshape(-1, len(field)), disagreement(draws))
            if sample.mixed:
                break
        return sample

    def _summarise(
        self,
        fields: np.ndarray,
        evidence: np.ndarray,
        summary: Callable[[np.ndarray], np.ndarray],
    ) -> np.ndarray:
        summaries, unmixed = [], 0
        for sample in map(self._sample_row, fields, evidence):
            summaries.append(summary(sample.worlds))
            unmixed += not sample.mixed
        if unmixed:
            logger.warning(
                "The sampler's chains did not mix for %d of %d rows, so those probabilities are "
                "rough. Weaker links, or sparse factors, would cure it.",
                unmixed,
                len(fields),
            )
        return np.array(summaries)
