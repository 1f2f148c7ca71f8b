"""The plain reference: every world of a small graph, one by one."""

from itertools import product

import numpy as np

from photolore.graph.graph import Graph


def worlds(graph):
    choices = [[[], [label]] for label in graph.booleans]
    choices += [[[label] for label in range(v.start, v.stop)] for v in graph.categoricals]
    combinations = list(product(*choices))
    result = np.zeros((len(combinations), len(graph)))
    for row, combination in enumerate(combinations):
        result[row, [label for chosen in combination for label in chosen]] = 1
    return result


def probabilities(graph, features, known=None):
    """The probability of each of `worlds(graph)` for one row."""
    every = worlds(graph)
    field = graph.bias + graph.feature_weights.astype(float) @ features
    scores = every @ field + ((every @ graph.links) * every).sum(axis=1) / 2
    if graph.normalised:
        hub = graph.categoricals[0]
        for label in range(hub.start, hub.stop):
            chosen = every[:, label] == 1
            scores[chosen] += field[label] - np.logaddexp.reduce(scores[chosen])
    if known is not None:
        scores[((every != known) & (known >= 0)).any(axis=1)] = -np.inf
    return np.exp(scores - np.logaddexp.reduce(scores))


def random_graph(seed, sizes=(3,), booleans=5, strength=1.0, cycles=True, normalised=False):
    """Two features, categorical variables of these sizes, and Booleans linked fully or as trees."""
    random = np.random.default_rng(seed)
    stops = np.cumsum([2, *sizes]).tolist()  # two Booleans come first
    categoricals = tuple(map(slice, stops, stops[1:]))
    size = sum(sizes) + booleans
    links = np.triu(random.normal(0, strength, (size, size)), 1)
    for variable in categoricals:
        links[variable, variable] = 0
    if not cycles:
        alone = [*range(2), *range(stops[-1], size)]
        for place, label in enumerate(alone):
            kept = random.integers(-1, place) if place else -1
            links[[other for n, other in enumerate(alone[:place]) if n != kept], label] = 0
    weights = (random.normal(size=size), random.normal(size=(size, 2)), links + links.T)
    return Graph(categoricals, *(w.astype(np.float32) for w in weights), normalised)


def random_rows(graph, seed, rows, known_share):
    """Features, and labels drawn from the graph of which only a share is known."""
    random = np.random.default_rng(seed)
    features = random.normal(size=(rows, 2)).astype(np.float32)
    every = worlds(graph)
    drawn = np.array([random.choice(every, p=probabilities(graph, row)) for row in features])
    return features, np.where(random.random(drawn.shape) < known_share, drawn, -1).astype(np.int8)
