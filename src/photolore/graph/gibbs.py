"""Gibbs sampling with a running local field, block moves and parallel tempering."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from photolore.graph.forest import Forest
from photolore.graph.gibbs_loops import Layout, run_chains
from photolore.graph.graph import Graph
from photolore.graph.parallel import over_rows

Array = np.ndarray


@dataclass(frozen=True)
class Schedule:
    """How long and how hard to sample."""

    chains: int = 4
    draws: int = 1000  # kept from each chain
    burn_in: int = 200  # sweeps before the first of them
    spacing: int = 1  # sweeps for each draw
    temperatures: int = 1  # replicas in each chain; more than one is parallel tempering
    block_moves: bool = True  # before each draw, propose a whole new world from the `Forest`


class Sampler:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.forest = Forest.of(graph)

    @cached_property
    def _layout(self) -> Layout:
        graph, forest = self.graph, self.forest
        links = _aligned_rows(len(graph), len(graph))
        links[:, : len(graph)] = graph.links
        rest = np.zeros_like(links) if forest is None or forest.rest is None else forest.rest
        bounds = np.array([(v.start, v.stop) for v in graph.categoricals], np.int64).reshape(-1, 2)
        return Layout(links, rest.astype(np.float32, copy=False), graph.booleans, bounds)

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
        layout, ladder = self._layout, self._ladder(schedule.temperatures)
        streams = np.array(seeds, np.uint64)
        draws = np.empty((rows, schedule.draws, labels), np.int8)

        def work(part: slice) -> None:
            chains = (fields[part], evidence[part], replicas[part], proposals[part], streams[part])
            locals_ = _aligned_rows(len(ladder), labels)
            run_chains(
                layout, *chains, ladder, schedule.burn_in, schedule.spacing, locals_, draws[part]
            )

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


def _aligned_rows(rows: int, columns: int) -> Array:
    """Zeros in float32, each row padded to whole 64-byte cache lines for vector instructions."""
    width = -(-columns // 16) * 16
    memory = np.zeros(rows * width + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + rows * width].reshape(rows, width)
