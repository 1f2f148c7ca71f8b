"""The compiled loops behind `Forest`. The innermost ones run over the hub's states, as vectors."""

from typing import TYPE_CHECKING

import numpy as np

from photolore.graph.parallel import compiled

if TYPE_CHECKING:
    from photolore.graph.forest import Nodes

Array = np.ndarray
_MAX_FIELD = 100.0  # keeps both of a Boolean's weights above zero


@compiled
def join(first: Array, second: Array, size: int) -> Array:
    """Take links in order, skipping each that would close a cycle."""
    kept = np.zeros((size, size), np.bool_)
    tree = np.arange(size)
    for link in range(len(first)):
        one, other = tree[first[link]], tree[second[link]]
        if one != other:
            kept[first[link], second[link]] = kept[second[link], first[link]] = True
            for node in range(size):
                if tree[node] == other:
                    tree[node] = one
    return kept


@compiled
def leaves_first(linked: Array) -> tuple[Array, Array]:
    """A forest's nodes in reversed breadth-first order, and each one's parent's place in it."""
    size = len(linked)
    order, parents = np.empty(size, np.int64), np.empty(size, np.int64)
    seen = np.zeros(size, np.bool_)
    free = visit = size - 1
    for root in range(size):
        if seen[root]:
            continue
        seen[root], order[free], parents[free] = True, root, -1
        free -= 1
        while visit > free:
            for child in range(size):
                if linked[order[visit], child] and not seen[child]:
                    seen[child], order[free], parents[free] = True, child, visit
                    free -= 1
            visit -= 1
    return order, parents


@compiled
def _open_states(nodes: "Nodes", evidence: Array) -> tuple[int, int]:
    """The range of hub states that must be weighed: one if it is known, else all."""
    for label in range(nodes.hub_start, nodes.hub_stop):
        if evidence[label] == 1:
            return label - nodes.hub_start, label - nodes.hub_start + 1
    return 0, nodes.hub_odds.shape[1]


@compiled
def _upward(
    nodes: "Nodes", field: Array, evidence: Array, low: int, high: int, chances: Array
) -> Array:
    """The log of the Booleans' total weight for each hub state from `low` to `high`.

    Leaves in `chances[node, state]` the node's probability when its parent is 0.
    """
    width = high - low
    log_mass, mass = np.zeros(width), np.ones(width)
    has_child = np.zeros(len(nodes.labels), np.bool_)
    for node in range(len(nodes.labels)):
        label, parent = nodes.labels[node], nodes.parents[node]
        odds = np.exp(min(max(np.float64(field[label]), -_MAX_FIELD), _MAX_FIELD))
        off, on = 1 / (1 + odds), odds / (1 + odds)
        if evidence[label] >= 0:
            off, on = 1.0 - evidence[label], np.float64(evidence[label])
        chance, hub_odds = chances[node, low:high], nodes.hub_odds[node, low:high]
        if not has_child[node]:  # otherwise it holds the product of the children's messages
            chance[:] = 1
        for state in range(width):
            weight = on * hub_odds[state] * chance[state]
            mass[state] *= off + weight
            chance[state] = weight / (off + weight)
        if parent >= 0:
            messages, parent_odds = chances[parent, low:high], nodes.parent_odds[node]
            if not has_child[parent]:
                messages[:], has_child[parent] = 1, True
            for state in range(width):
                messages[state] *= _total(chance[state], parent_odds)
        if nodes.rescale[node] or node == len(nodes.labels) - 1:
            for state in range(width):
                log_mass[state] += np.log(mass[state])
                mass[state] = 1
    return log_mass


@compiled
def _total(chance: float, parent_odds: float) -> float:
    """How much more a node weighs when its parent is 1. Exact when the chance is 0 or 1."""
    return max(1 - chance, 0.0) + chance * parent_odds


@compiled
def _given_parent(chance: float, parent_odds: float) -> float:
    """A node's probability when its parent is 1."""
    return chance * parent_odds / _total(chance, parent_odds)


@compiled
def _hub_posterior(
    nodes: "Nodes", field: Array, evidence: Array, chances: Array
) -> tuple[int, Array]:
    """The first open hub state, and the probabilities of the open states."""
    low, high = _open_states(nodes, evidence)
    posterior = _upward(nodes, field, evidence, low, high, chances)
    top, total = -np.inf, 0.0
    for state in range(high - low):
        if nodes.hub_stop > nodes.hub_start:
            label = nodes.hub_start + low + state
            posterior[state] += -np.inf if evidence[label] == 0 else field[label]
        top = max(top, posterior[state])
    for state in range(high - low):
        posterior[state] = np.exp(posterior[state] - top)
        total += posterior[state]
    for state in range(high - low):
        posterior[state] /= total
    return low, posterior


@compiled
def _downward(nodes: "Nodes", low: int, posterior: Array, chances: Array, result: Array) -> None:
    """Write the Booleans' marginals, averaged over hub states. Overwrites `chances`."""
    high = low + len(posterior)
    for node in range(len(nodes.labels) - 1, -1, -1):
        chance, parent = chances[node, low:high], nodes.parents[node]
        if parent >= 0:
            above, parent_odds = chances[parent, low:high], nodes.parent_odds[node]
            for state in range(high - low):
                raised = _given_parent(chance[state], parent_odds)
                chance[state] += above[state] * (raised - chance[state])
        total = 0.0
        for state in range(high - low):
            total += posterior[state] * chance[state]
        result[nodes.labels[node]] = total


@compiled
def _write_hub(nodes: "Nodes", low: int, posterior: Array, result: Array) -> None:
    for state in range(nodes.hub_stop - nodes.hub_start):
        inside = low <= state < low + len(posterior)
        result[nodes.hub_start + state] = posterior[state - low] if inside else 0.0


@compiled
def normalise(nodes: "Nodes", fields: Array, evidence: Array) -> None:
    chances = np.empty(nodes.hub_odds.shape)
    nothing = np.full(fields.shape[1], -1, np.int8)
    for row in range(len(fields)):
        low, high = _open_states(nodes, evidence[row])
        if high - low > 1:
            log_mass = _upward(nodes, fields[row], nothing, low, high, chances)
            for state in range(high):
                fields[row, nodes.hub_start + state] -= log_mass[state]


@compiled
def marginals(nodes: "Nodes", fields: Array, evidence: Array, result: Array) -> None:
    chances = np.empty(nodes.hub_odds.shape)
    for row in range(len(fields)):
        low, posterior = _hub_posterior(nodes, fields[row], evidence[row], chances)
        _write_hub(nodes, low, posterior, result[row])
        _downward(nodes, low, posterior, chances, result[row])


@compiled
def joint(
    nodes: "Nodes",
    fields: Array,
    evidence: Array,
    state_index: Array,
    bits: Array,
    path: Array,
    result: Array,
) -> None:
    """Sum out the nodes between the asked ones and their roots, once for each assignment."""
    chances = np.empty(nodes.hub_odds.shape)
    # The probability of what is asked at and below a node, if the node is 0 and if it is 1.
    if_off, if_on = np.empty(chances.shape), np.empty(chances.shape)
    mass = np.empty(nodes.hub_odds.shape[1])
    for row in range(len(fields)):
        low, posterior = _hub_posterior(nodes, fields[row], evidence[row], chances)
        width = len(posterior)
        for assignment in range(result.shape[2]):
            for state in range(width):
                mass[state] = posterior[state]
            for node in path:
                asked = (assignment >> bits[node]) & 1 if bits[node] >= 0 else -1
                if_off[node, :width] = 0.0 if asked == 1 else 1.0
                if_on[node, :width] = 0.0 if asked == 0 else 1.0
            for node in path:
                chance, parent = chances[node, low : low + width], nodes.parents[node]
                off, on, parent_odds = if_off[node], if_on[node], nodes.parent_odds[node]
                target = mass if parent < 0 else if_off[parent]
                for state in range(width):
                    target[state] *= off[state] + chance[state] * (on[state] - off[state])
                if parent >= 0:
                    target = if_on[parent]
                    for state in range(width):
                        raised = _given_parent(chance[state], parent_odds)
                        target[state] *= off[state] + raised * (on[state] - off[state])
            for state in range(width):
                result[row, state_index[low + state], assignment] += mass[state]


@compiled
def draw(
    nodes: "Nodes", fields: Array, evidence: Array, uniforms: Array, worlds: Array, means: Array
) -> None:
    chances = np.empty(nodes.hub_odds.shape)
    for row in range(len(fields)):
        low, posterior = _hub_posterior(nodes, fields[row], evidence[row], chances)
        state = low
        for turn in range(worlds.shape[1]):
            world, uniform = worlds[row, turn], uniforms[row, turn]
            left = np.float64(uniform[-1])
            for candidate in range(len(posterior)):
                if posterior[candidate] > 0 and left >= 0:
                    state = low + candidate
                    left -= posterior[candidate]
            if nodes.hub_stop > nodes.hub_start:
                world[nodes.hub_start + state] = 1
            for node in range(len(nodes.labels) - 1, -1, -1):
                chance, parent = chances[node, state], nodes.parents[node]
                if parent >= 0 and world[nodes.labels[parent]]:
                    chance = _given_parent(chance, nodes.parent_odds[node])
                world[nodes.labels[node]] = uniform[node] < chance
        _write_hub(nodes, low, posterior, means[row])
        _downward(nodes, state, np.ones(1), chances, means[row])
