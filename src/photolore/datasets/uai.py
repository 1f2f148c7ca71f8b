"""Pairwise Markov networks and their marginals, in the formats of the UAI 2014 competition."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from photolore.errors import PhotoloreError
from photolore.graph.graph import Graph

_FORBIDDEN = -30.0  # the log of a table's zero


@dataclass(frozen=True, eq=False)
class Network:
    """A graph without features. A two-state variable is one Boolean label, for its second state."""

    graph: Graph
    variables: tuple[slice, ...]

    def by_variable(self, marginals: np.ndarray) -> list[np.ndarray]:
        """The labels' probabilities as one distribution for each variable."""
        parts = (marginals[variable] for variable in self.variables)
        return [part if len(part) > 1 else np.array([1 - part[0], part[0]]) for part in parts]


def read_network(path: Path) -> Network:
    """Read a .uai file whose factors have one or two variables."""
    words = iter(path.read_text(encoding="ascii").split()[1:])
    sizes = [int(word) for word in islice(words, int(next(words)))]
    scopes = [[int(w) for w in islice(words, int(next(words)))] for _ in range(int(next(words)))]
    if min(sizes) < 2 or any(len(scope) not in (1, 2) for scope in scopes):
        raise PhotoloreError(f"{path} needs factors of one or two variables with several states")
    stops = np.cumsum([1 if size == 2 else size for size in sizes]).tolist()
    variables = tuple(map(slice, [0, *stops], stops))
    bias, links = np.zeros(stops[-1]), np.zeros((stops[-1], stops[-1]))
    for scope in scopes:
        table = np.array(list(islice(words, int(next(words)))), float)
        table = np.log(table.clip(np.exp(_FORBIDDEN))).reshape([sizes[v] for v in scope])
        # Measure each table from its best entry's states, so that links hold only interactions.
        best = np.unravel_index(table.argmax(), table.shape)
        base = [0 if sizes[v] == 2 else state for v, state in zip(scope, best, strict=True)]
        labels = [variables[v] for v in scope]
        states = [slice(1 if sizes[v] == 2 else 0, None) for v in scope]
        table -= table[tuple(base)]
        if len(scope) == 1:
            bias[labels[0]] += table[states[0]]
            continue
        first, second = table[:, base[1]], table[base[0]]
        bias[labels[0]] += first[states[0]]
        bias[labels[1]] += second[states[1]]
        links[labels[0], labels[1]] += (table - first[:, None] - second)[states[0], states[1]]
    categoricals = tuple(v for v, size in zip(variables, sizes, strict=True) if size > 2)
    no_features = np.zeros((len(bias), 0), np.float32)
    graph = Graph(categoricals, bias.astype("f4"), no_features, (links + links.T).astype("f4"))
    return Network(graph, variables)


def read_marginals(path: Path) -> list[np.ndarray]:
    """Read a .MAR file: one distribution for each variable."""
    words = iter(path.read_text(encoding="ascii").split()[1:])
    count = int(next(words))
    return [np.array(list(islice(words, int(next(words)))), float) for _ in range(count)]
