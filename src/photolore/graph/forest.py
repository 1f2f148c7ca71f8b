"""The largest part of a graph that can be summed and drawn exactly, as one block.

The block is the categorical variable (the hub), all its links, and a forest of links between the
Booleans. Given the hub's state the Booleans form trees, so one pass from the leaves to the roots
weighs every state at once, however strong the links are.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from photolore.graph import forest_loops
from photolore.graph.graph import Graph
from photolore.graph.parallel import over_rows

_MAX_LOG_SPAN = 300.0  # products stay within exp(±2 × this), well inside float64


class Nodes(NamedTuple):
    """The Booleans, children before parents, as the compiled loops read them."""

    hub_start: int
    hub_stop: int  # equal to hub_start if there is no hub, which then counts as one state
    labels: np.ndarray  # (nodes,)
    parents: np.ndarray  # (nodes,) node number, or -1 for a root
    parent_odds: np.ndarray  # (nodes,) exp of the link to the parent
    hub_odds: np.ndarray  # (nodes, states) exp of the links to the hub
    rescale: np.ndarray  # (nodes,) whether to take logarithms after this node


def strongest_forest(strengths: np.ndarray) -> np.ndarray:
    """Kruskal's algorithm: a symmetric mask of the strongest positive links that close no cycle."""
    first, second = np.nonzero(np.triu(strengths > 0, 1))
    order = np.argsort(-strengths[first, second], kind="stable")
    return forest_loops.join(first[order], second[order], len(strengths))


@dataclass(frozen=True, eq=False)
class Forest:
    nodes: Nodes
    rest: np.ndarray | None  # (labels, labels) the links left out; None if the block is the graph

    @classmethod
    def of(cls, graph: Graph) -> "Forest | None":
        """The block of a graph, or None if the graph has several categorical variables."""
        if len(graph.categoricals) > 1:
            return None
        hub = graph.categoricals[0] if graph.categoricals else slice(0, 0)
        booleans = graph.booleans
        among = graph.links[booleans][:, booleans]
        kept = strongest_forest(np.abs(among))
        # A label with very many very strong links would overflow; the sampler takes those links.
        overloaded = np.abs(among * kept).sum(axis=1) > _MAX_LOG_SPAN * 0.8
        kept[overloaded] = kept[:, overloaded] = False
        order, parents = forest_loops.leaves_first(kept)
        labels = booleans[order]
        to_parent = np.where(parents < 0, 0, graph.links[labels, labels[parents]]).astype(float)
        to_hub = graph.links[labels, hub] if graph.categoricals else np.zeros((len(labels), 1))
        log_spans = np.abs(to_hub).max(axis=1) + np.abs(among * kept).sum(axis=1)[order]
        rescale = np.diff(np.cumsum(log_spans) // _MAX_LOG_SPAN, prepend=0) > 0
        hub_odds = np.exp(to_hub.astype(np.float32, order="C"))
        nodes = Nodes(hub.start, hub.stop, labels, parents, np.exp(to_parent), hub_odds, rescale)
        if not among[~kept].any():
            return cls(nodes, None)
        rest = np.zeros_like(graph.links)
        rest[np.ix_(booleans, booleans)] = among * ~kept
        return cls(nodes, rest)

    @property
    def hub(self) -> slice:
        return slice(self.nodes.hub_start, self.nodes.hub_stop)

    def normalise(self, fields: np.ndarray, evidence: np.ndarray) -> np.ndarray:
        """The fields with the factor that `Graph.normalised` describes."""
        result = fields.copy()
        over_rows(
            lambda rows: forest_loops.normalise(self.nodes, result[rows], evidence[rows]),
            len(fields),
        )
        return result

    def marginals(self, fields: np.ndarray, evidence: np.ndarray) -> np.ndarray:
        """The probability of each label within the block: (rows, labels)."""
        result = np.empty(fields.shape, np.float32)
        over_rows(
            lambda rows: forest_loops.marginals(
                self.nodes, fields[rows], evidence[rows], result[rows]
            ),
            len(fields),
        )
        return result

    def joint(
        self, fields: np.ndarray, evidence: np.ndarray, states: list[int], booleans: list[int]
    ) -> np.ndarray:
        """P(hub, Booleans): (rows, 1 + states, 2 ** booleans).

        Index 0 of the middle axis is "none of these states". The first Boolean is the highest bit.
        """
        nodes = self.nodes
        state_index = np.zeros(nodes.hub_odds.shape[1], np.int64)
        state_index[np.array(states, int) - nodes.hub_start] = 1 + np.arange(len(states))
        bits = np.full(len(nodes.labels), -1)
        on_path = np.zeros(len(nodes.labels), bool)
        for bit, label in enumerate(reversed(booleans)):
            node = np.flatnonzero(nodes.labels == label)[0]
            bits[node] = bit
            while node >= 0:
                on_path[node], node = True, nodes.parents[node]
        path = np.flatnonzero(on_path)
        result = np.zeros((len(fields), 1 + len(states), 2 ** len(booleans)))
        over_rows(
            lambda rows: forest_loops.joint(
                nodes, fields[rows], evidence[rows], state_index, bits, path, result[rows]
            ),
            len(fields),
        )
        return result

    def draw(
        self, fields: np.ndarray, evidence: np.ndarray, count: int, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Independent worlds (rows, count, labels), and a Rao-Blackwellised last one.

        That holds the hub's probabilities, and the Booleans' given the hub's last drawn state.
        """
        shape = (len(fields), count, len(self.nodes.labels) + 1)
        uniforms = np.random.default_rng(seed).random(shape, np.float32)
        worlds = np.zeros((len(fields), count, fields.shape[1]), np.int8)
        means = np.empty(fields.shape, np.float32)
        over_rows(
            lambda rows: forest_loops.draw(
                self.nodes, fields[rows], evidence[rows], uniforms[rows], worlds[rows], means[rows]
            ),
            len(fields),
        )
        return worlds, means
