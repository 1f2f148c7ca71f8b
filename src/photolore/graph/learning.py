"""Contrastive divergence with L2 (the paper's equations 3 and 4), from partly labelled rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from photolore.graph.forest import strongest_forest
from photolore.graph.gibbs import Sampler, Schedule
from photolore.graph.graph import UNKNOWN, Graph
from photolore.graph.inference import Inference
from photolore.graph.parallel import compiled
from photolore.graph.rules import Learnable

Array = np.ndarray
_LINK_Z_SCORE = 6.0  # chance alone passes this for about one pair of common labels in 10^8
_LINK_MIN_ROWS = 10


@dataclass(frozen=True, eq=False)
class Training:
    """Each penalty is λ in λ/2 |weight - starting weight|², beside the sum over all rows.

    The first two may be arrays with one value for each label. `loadings` (labels, k) lets labels
    learn from each other: beside its own change of feature weights, each takes that mix of k
    shared changes, whose penalty is 1.
    """

    bias_penalty: float | Array = 0.1
    feature_penalty: float | Array = 0.1
    link_penalty: float = 0.1
    loadings: Array | None = None
    epochs: int = 10
    min_steps: int = 200
    batch_rows: int = 256
    rate: float = 0.1  # Adam's first step; it falls linearly to zero
    sweeps: int = 3  # of each Markov chain, where the graph cannot be drawn exactly
    seed: int = 0

    def steps(self, rows: int) -> int:
        return max(self.min_steps, self.epochs * -(-rows // self.batch_rows))


@dataclass(frozen=True, eq=False)
class Gradient:
    """Of the log-probability of the known labels, summed over rows."""

    bias: Array
    feature_weights: Array
    links: Array


def gradient(graph: Graph, features: Array, known: Array, sweeps: int, seed: int) -> Gradient:
    """Equation 4: factor values with the evidence clamped, less those under the model alone.

    Where the whole graph is one block, a single Gibbs step draws it exactly, and the estimate has
    no bias.
    """
    sampler = Sampler(graph)
    forest = sampler.forest
    fields = features @ graph.feature_weights.T + graph.bias
    evidence = graph.evidence(known, len(features))

    def phase(fields: Array, evidence: Array, start: Array | None) -> tuple[Array, Array]:
        if forest is not None and forest.rest is None:
            # Both phases share their random numbers, so unlabelled parts cancel exactly.
            worlds, means = forest.draw(fields, evidence, 1, seed)
            return worlds[:, 0], means
        if start is None and (evidence != UNKNOWN).all():
            return evidence, evidence.astype(np.float32)
        stream = 2 * seed + (start is None)
        start = sampler.scatter(evidence, stream) if start is None else start
        schedule = Schedule(draws=1, burn_in=sweeps - 1)
        world = sampler.run(fields, evidence, start, schedule, stream)[:, 0]
        return world, world.astype(np.float32)

    released = np.full_like(evidence, UNKNOWN)
    if graph.normalised and forest is not None:
        # P(hub | x) and P(Booleans | hub, x) each sum to one, so each has its own model term.
        hub = forest.hub
        clamped, clamped_means = phase(forest.normalise(fields, evidence), evidence, None)
        released[:, hub] = clamped[:, hub]
        free, free_means = phase(fields, released, clamped)
        odds = np.exp(fields[:, hub] - fields[:, hub].max(axis=1, keepdims=True))
        free_means[:, hub] = odds / odds.sum(axis=1, keepdims=True)
    else:
        clamped, clamped_means = phase(fields, evidence, None)
        free, free_means = phase(fields, released, clamped)

    links = np.zeros_like(graph.links)
    hub = forest.hub if forest is not None else slice(0, 0)
    _add_pairs(links, clamped, clamped_means, hub.start, hub.stop, 1.0)
    _add_pairs(links, free, free_means, hub.start, hub.stop, -1.0)
    links[:, hub] = links[hub].T
    difference = clamped_means - free_means
    return Gradient(difference.sum(axis=0), difference.T @ features, links)


def learn(
    graph: Graph,
    learnable: Learnable,
    features: Array,
    known: Array,
    training: Training,
    progress: Callable[[float], None] | None = None,
) -> Graph:
    """Fit the learnable weights with Adam, starting from `graph` and held near it by L2.

    `progress` is told the share of the work that is done.
    """
    features = np.asarray(features, np.float32)
    rows, size = len(features), len(graph)
    biased, featured = np.flatnonzero(learnable.bias), np.flatnonzero(learnable.features)
    first, second = np.nonzero(np.triu(learnable.links))
    pairs, mirrored = first * size + second, second * size + first
    bias = _Adam(graph.bias[biased], np.broadcast_to(training.bias_penalty, size)[biased] / rows)
    feature_penalty = np.broadcast_to(training.feature_penalty, size)[featured, None]
    feature_weights = _Adam(graph.feature_weights[featured], feature_penalty / rows)
    loadings = np.zeros((size, 0)) if training.loadings is None else training.loadings
    loadings = loadings[featured].astype(np.float32)
    shared = _Adam(np.zeros((loadings.shape[1], features.shape[1])), 1 / rows)
    links = _Adam(graph.links.take(pairs), training.link_penalty / rows)
    graph = replace(
        graph,
        bias=graph.bias.copy(),
        feature_weights=graph.feature_weights.copy(),
        links=graph.links.copy(),
    )
    random = np.random.default_rng(training.seed)
    steps = training.steps(rows)
    for step, batch in zip(range(steps), _batches(rows, training.batch_rows, random), strict=False):
        seed = int(random.integers(2**62))
        slope = gradient(graph, features[batch], known[batch], training.sweeps, seed)
        rate = training.rate * (1 - step / steps)
        graph.bias[biased] = bias.step(slope.bias[biased] / len(batch), rate)
        feature_slope = slope.feature_weights[featured] / len(batch)
        graph.feature_weights[featured] = feature_weights.step(feature_slope, rate)
        if loadings.size:
            change = shared.step(loadings.T @ feature_slope, rate)
            graph.feature_weights[featured] += loadings @ change
        linked = links.step(slope.links.take(pairs) / len(batch), rate)
        graph.links.put(pairs, linked)
        graph.links.put(mirrored, linked)
        if progress:
            progress((step + 1) / steps)
    return graph


def choose_sparse_links(graph: Graph, candidates: Array, features: Array, known: Array) -> Array:
    """Add to the graph's links between Booleans the candidates that its errors most call for.

    This is Chow and Liu's tree, on what the features and the categorical variables leave
    unexplained. The result, a mask, has no cycle.
    """
    booleans = graph.booleans
    given = known.copy()
    given[:, booleans] = UNKNOWN
    expected = Inference(graph).marginals(features, given)[:, booleans]
    observed = known[:, booleans]
    errors = np.where(observed == UNKNOWN, 0, observed - expected).astype(np.float32)
    together = errors.T @ errors
    z_scores = np.abs(together) / np.sqrt((errors**2).T @ errors**2 + 1e-9)
    positive = (observed == 1).sum(axis=0) >= _LINK_MIN_ROWS
    among = np.ix_(booleans, booleans)
    called_for = candidates[among] & (z_scores > _LINK_Z_SCORE) & positive & positive[:, None]
    chosen = np.zeros_like(candidates)
    chosen[among] = strongest_forest(np.where(graph.links[among], np.inf, z_scores * called_for))
    return chosen


def _batches(rows: int, batch_rows: int, random: np.random.Generator) -> Iterator[Array]:
    while True:
        yield from np.array_split(random.permutation(rows), -(-rows // batch_rows))


class _Adam:
    """Ascends an array of weights, against a penalty on leaving its start."""

    def __init__(self, start: Array, penalty: float | Array) -> None:
        self._weights = start.astype(np.float32)
        self._penalty = np.broadcast_to(penalty, start.shape).astype(np.float32).ravel()
        self._start = self._weights.flatten()
        self._moments = np.zeros((2, start.size), np.float32)
        self._steps = 0

    def step(self, slope: Array, rate: float) -> Array:
        self._steps += 1
        rate *= np.sqrt(1 - 0.99**self._steps) / (1 - 0.9**self._steps)
        weights, slope = self._weights.ravel(), slope.astype(np.float32, copy=False).ravel()
        _adam_step(weights, self._start, self._penalty, slope, *self._moments, np.float32(rate))
        return self._weights


@compiled
def _adam_step(
    weights: Array,
    start: Array,
    penalty: Array,
    slope: Array,
    mean: Array,
    power: Array,
    rate: float,
) -> None:
    tiny = np.float32(1e-7)  # also keeps the moments from decaying into slow subnormal numbers
    for index in range(len(weights)):
        pull = slope[index] - penalty[index] * (weights[index] - start[index]) + tiny * tiny
        mean[index] += np.float32(0.1) * (pull - mean[index])
        power[index] += np.float32(0.01) * (pull * pull + tiny * tiny - power[index])
        weights[index] += rate * mean[index] / np.sqrt(power[index])


@compiled
def _add_pairs(
    sums: Array, worlds: Array, means: Array, hub_start: int, hub_stop: int, sign: float
) -> None:
    """Add each world's outer product, with the means given its state in the hub's rows."""
    weight = np.float32(sign)
    for row in range(len(worlds)):
        world, mean = worlds[row], means[row]
        for label in range(len(world)):
            if world[label] and hub_start <= label < hub_stop:
                for other in range(len(world)):
                    sums[label, other] += weight * mean[other]
            elif world[label]:
                for other in range(len(world)):
                    sums[label, other] += weight * np.float32(world[other])
