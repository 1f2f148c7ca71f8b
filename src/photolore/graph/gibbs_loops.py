"""The compiled loops behind `Sampler`.

Each replica keeps its local fields: every label's log-odds given all the others. An update reads
one of them, and only a flip, which is rare, adds a row of links to them all.
"""

from typing import NamedTuple

import numpy as np

from photolore.graph.parallel import compiled

Array = np.ndarray

_REFRESH_SWEEPS = 128  # adding and subtracting links in float32 drifts, so fields are rebuilt
_QUANTILE_BITS = 10
_EDGES = np.arange(1, 2**_QUANTILE_BITS) / 2**_QUANTILE_BITS
_QUANTILES = np.concatenate([[-np.inf], np.log(_EDGES / (1 - _EDGES)), [np.inf]]).astype(np.float32)


class Layout(NamedTuple):
    links: Array
    rest: Array  # the links that proposals ignore
    booleans: Array
    categoricals: Array  # (variables, 2) start and stop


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
        if value != (log_odds > _QUANTILES[quantile + np.uint64(1)]):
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
    layout: Layout, evidence: Array, world: Array, local: Array, beta: float, counter: np.uint64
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
def run_chains(
    layout: Layout,
    fields: Array,
    evidence: Array,
    replicas: Array,
    proposals: Array,
    seeds: Array,
    ladder: Array,
    burn_in: int,
    spacing: int,
    locals_: Array,
    draws: Array,
) -> None:
    links, size = layout.links, fields.shape[1]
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
                if len(layout.categoricals):
                    counter = _sweep_categoricals(
                        layout, evidence[row], world, local, beta, counter
                    )
            if len(ladder) > 1:
                counter = _exchange(field, worlds, locals_, ladder, at_rung, sweep % 2, counter)
            if sweep >= burn_in and (sweep - burn_in) % spacing == spacing - 1:
                kept, world = draws[row, (sweep - burn_in) // spacing], worlds[at_rung[0]]
                for label in range(size):
                    kept[label] = world[label]
