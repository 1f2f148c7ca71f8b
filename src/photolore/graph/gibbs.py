"""Gibbs sampling with a running local field, block moves and parallel tempering."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from photolore.graph.forest import Forest
from photolore.graph.graph import Graph
from photolore.graph.parallel import compiled, over_rows

Array = np.ndarray

_REFRESH_SWEEPS = 128  # adding and subtracting links in float32 drifts, so fields are rebuilt
_QUANTILE_BITS = 10
_EDGES = np.arange(1, 2**_QUANTILE_BITS) / 2**_QUANTILE_BITS
_QUANTILES = np.concatenate([[-np.inf], np.log(_EDGES / (1 - _EDGES)), [np.inf]]).astype(np.float32)


@dataclass(frozen=True)
class Schedule:
    """How long and how hard to sample."""

    chains: int = 4
    draws: int = 1000  # kept from each chain
    burn_in: int = 200  # sweeps before the first of them
    spacing: int = 1  # sweeps for each draw
    temperatures: int = 1  # replicas in each chain; more than one is parallel tempering
    block_moves: bool = True  # before each draw, propose a whole new world from the `Forest`


class _Layout(NamedTuple):
    links: Array
    rest: Array  # the links that proposals ignore
    booleans: Array
    categoricals: Array  # (variables, 2) start and stop


class Sampler:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.forest = forest = Forest.of(graph)
        links = np.ascontiguousarray(graph.links, np.float32)
        rest = np.zeros_like(links) if forest is None or forest.rest is None else forest.rest
        bounds = np.array([(v.start, v.stop) for v in graph.categoricals], np.int64).reshape(-1, 2)
        self._layout = _Layout(links, rest.astype(np.float32, copy=False), graph.booleans, bounds)

    def scatter(self, evidence: Array, seed: int) -> Array:
        """A uniformly random world that agrees with each row of evidence."""
        noise = np.random.default_rng(seed).random(evidence.shape, np.float32)
        worlds = np.where(evidence < 0, noise < 0.5, evidence).astype(np.int8)
        for variable in self.graph.categoricals:
            chosen = np.where(evidence[:, variable] == 0, -1, noise[:, variable]).argmax(axis=1)
            worlds[:, variable] = 0
            worlds[np.arange(len(worlds)), variable.start + chosen] = 1
        return worlds

    def run(
        self, fields: Array, evidence: Array, start: Array, schedule: Schedule, seed: int
    ) -> Array:
        """Run one chain for each row from the world in `start`: (rows, draws, labels)."""
        rows, labels = fields.shape
        proposal_seed, *seeds = np.random.SeedSequence(seed).generate_state(rows + 1, np.uint64)
        proposals = np.zeros((rows, 0, labels), np.int8)
        if schedule.block_moves and self.forest is not None:
            count = -(-schedule.burn_in // schedule.spacing) + schedule.draws
            proposals, _ = self.forest.draw(fields, evidence, count, int(proposal_seed))
        replicas = np.repeat(start[:, None], schedule.temperatures, axis=1)
        ladder = self._ladder(schedule.temperatures)
        streams = np.array(seeds, np.uint64)
        draws = np.empty((rows, schedule.draws, labels), np.int8)

        def work(part: slice) -> None:
            chains = (fields[part], evidence[part], replicas[part], proposals[part], streams[part])
            _chains(self._layout, *chains, ladder, schedule.burn_in, schedule.spacing, draws[part])

        over_rows(work, rows)
        return draws

    def _ladder(self, temperatures: int) -> Array:
        """Inverse temperatures, from 1 down to where no label's links can hold it in place."""
        if temperatures == 1:
            return np.ones(1, np.float32)
        pull = np.abs(self.graph.links[:, self.graph.booleans]).sum(axis=1)
        for variable in self.graph.categoricals:
            pull += np.ptp(self.graph.links[:, variable], axis=1)
        hottest = np.clip(4 / max(pull.max(), 1), 0.02, 0.5)
        return np.geomspace(1, hottest, temperatures, dtype=np.float32)


def disagreement(draws: Array) -> float:
    """The largest split R-hat of any label, from draws of shape (chains, draws, labels).

    It is near 1 when the halves of all chains agree (Gelman et al., Bayesian Data Analysis, 11.4).
    """
    half = draws.shape[1] // 2
    parts = (draws[:, :half], draws[:, half : 2 * half])
    means = np.concatenate([part.sum(axis=1, dtype=np.int32) for part in parts]) / half
    # The floor stops a label that is hardly ever 1 from failing on a handful of draws.
    within = (means * (1 - means)).mean(axis=0) + 0.01
    return float(np.sqrt(1 + means.var(axis=0, ddof=1) / within).max())


@compiled
def _bits(counter: np.uint64) -> tuple[np.uint64, np.uint64]:
    """One step of SplitMix64: the next counter and 64 random bits."""
    counter += np.uint64(0x9E3779B97F4A7C15)
    mixed = (counter ^ (counter >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return counter, mixed ^ (mixed >> np.uint64(31))


@compiled
def _uniform(bits: np.uint64) -> np.float64:
    return np.float64(bits >> np.uint64(11)) * 2.0**-53


@compiled
def _refresh(links: Array, field: Array, world: Array, local: Array) -> None:
    for label in range(len(world)):
        local[label] = field[label]
    for label in range(len(world)):
        if world[label]:
            for other in range(len(local)):
                local[other] += links[label, other]


@compiled
def _sweep_booleans(
    links: Array, free: Array, world: Array, local: Array, beta: float, counter: np.uint64
) -> np.uint64:
    for label in free:
        counter, bits = _bits(counter)
        log_odds = beta * local[label]
        # The top bits say between which quantiles the logistic noise lies. That settles all but
        # one update in a thousand without an exponential.
        quantile = bits >> np.uint64(64 - _QUANTILE_BITS)
        value = log_odds > _QUANTILES[quantile]
        if value & (log_odds <= _QUANTILES[quantile + np.uint64(1)]):
            value = _uniform(bits) * (1 + np.exp(-np.float64(log_odds))) < 1
        change = np.int8(value) - world[label]
        if change:
            world[label] = value
            sign = np.float32(change)
            for other in range(len(local)):
                local[other] += sign * links[label, other]
    return counter


@compiled
def _sweep_categoricals(
    layout: _Layout, evidence: Array, world: Array, local: Array, beta: float, counter: np.uint64
) -> np.uint64:
    for variable in range(len(layout.categoricals)):
        start, stop = layout.categoricals[variable, 0], layout.categoricals[variable, 1]
        old, top = start, -np.inf
        for label in range(start, stop):
            if world[label]:
                old = label
            if evidence[label] != 0:
                top = max(top, local[label])
        new, total = old, 0.0
        for label in range(start, stop):  # weighted reservoir sampling, in one pass
            log_weight = beta * (local[label] - top)
            if evidence[label] != 0 and log_weight > -30:
                weight = np.exp(log_weight)
                total += weight
                counter, bits = _bits(counter)
                if _uniform(bits) * total < weight:
                    new = label
        if new != old:
            world[old], world[new] = 0, 1
            for other in range(len(local)):
                local[other] += layout.links[new, other] - layout.links[old, other]
    return counter


@compiled
def _link_score(links: Array, world: Array) -> float:
    score = np.float32(0)
    for label in range(len(world)):
        if world[label]:
            for other in range(len(world)):
                score += links[label, other] * np.float32(world[other])
    return float(score) / 2


@compiled
def _exchange(
    field: Array,
    replicas: Array,
    locals_: Array,
    ladder: Array,
    at_rung: Array,
    first: int,
    counter: np.uint64,
) -> np.uint64:
    """Offer every other pair of neighbouring temperatures a swap of their worlds."""
    for rung in range(first, len(ladder) - 1, 2):
        cold, hot = at_rung[rung], at_rung[rung + 1]
        gain = 0.0  # twice the difference between the two worlds' log-weights
        for label in range(len(field)):
            gain += replicas[hot, label] * (field[label] + locals_[hot, label])
            gain -= replicas[cold, label] * (field[label] + locals_[cold, label])
        counter, bits = _bits(counter)
        if _uniform(bits) < np.exp((ladder[rung] - ladder[rung + 1]) * gain / 2):
            at_rung[rung], at_rung[rung + 1] = hot, cold
    return counter


@compiled
def _chains(
    layout: _Layout,
    fields: Array,
    evidence: Array,
    replicas: Array,
    proposals: Array,
    seeds: Array,
    ladder: Array,
    burn_in: int,
    spacing: int,
    draws: Array,
) -> None:
    links, size = layout.links, fields.shape[1]
    locals_ = np.empty((len(ladder), size), np.float32)
    unknown = np.empty(size, np.uint32)
    for row in range(len(fields)):
        field, worlds, counter = fields[row], replicas[row], seeds[row]
        count = 0
        for label in layout.booleans:
            if evidence[row, label] < 0:
                unknown[count] = label
                count += 1
        free, at_rung = unknown[:count], np.arange(len(ladder))
        for sweep in range(burn_in + draws.shape[1] * spacing):
            if sweep % _REFRESH_SWEEPS == 0:
                for replica in range(len(ladder)):
                    _refresh(links, field, worlds[replica], locals_[replica])
            if proposals.shape[1] and sweep % spacing == 0:
                # Metropolis-Hastings: all but the links outside the block cancel.
                world, proposal = worlds[at_rung[0]], proposals[row, sweep // spacing]
                gain = _link_score(layout.rest, proposal) - _link_score(layout.rest, world)
                counter, bits = _bits(counter)
                if _uniform(bits) < np.exp(gain):
                    for label in range(size):
                        world[label] = proposal[label]
                    _refresh(links, field, world, locals_[at_rung[0]])
            for rung in range(len(ladder)):
                world, local, beta = worlds[at_rung[rung]], locals_[at_rung[rung]], ladder[rung]
                counter = _sweep_booleans(links, free, world, local, beta, counter)
                counter = _sweep_categoricals(layout, evidence[row], world, local, beta, counter)
            counter = _exchange(field, worlds, locals_, ladder, at_rung, sweep % 2, counter)
            if sweep >= burn_in and (sweep - burn_in) % spacing == spacing - 1:
                kept, world = draws[row, (sweep - burn_in) // spacing], worlds[at_rung[0]]
                for label in range(size):
                    kept[label] = world[label]
