"""The strongest and weakest relations that a label model holds."""

import numpy as np

from photolore.facts.labels.model import LabelModel, Relation
from photolore.graph.graph import Graph
from photolore.graph.inference import Inference


def relations(
    model: LabelModel, top: int, kinds: tuple[str, str] | None
) -> tuple[list[Relation], list[Relation]]:
    labels, span = model.vocabulary.labels, model.vocabulary.span
    wanted = np.full(model.graph.links.shape, kinds is None)
    first, second = (span("basic"), slice(None)) if kinds is None else map(span, kinds)
    wanted[first, second] = wanted[second, first] = kinds is not None
    rows, columns = np.nonzero(np.triu(wanted & (model.graph.links != 0)))
    weights = _total_effects(model.graph)[rows, columns]

    def ranked(signed: np.ndarray) -> list[Relation]:
        best = [link for link in np.argsort(-signed, kind="stable")[:top] if signed[link] > 0]
        return [Relation(labels[rows[n]], labels[columns[n]], float(weights[n])) for n in best]

    return ranked(weights), ranked(-weights)


def _total_effects(graph: Graph) -> np.ndarray:
    """The links, with each scene's replaced by its effect through all the Booleans together.

    A bare weight misleads: a mall's link to "shopping" is negative when its links to the kinds of
    shopping already make that nearly certain.
    """
    effects = graph.links.copy()
    if len(graph.categoricals) == 1:
        hub, booleans = graph.categoricals[0], graph.booleans
        links = graph.links[booleans]
        given_hub = Graph((), graph.bias[booleans], links[:, hub], links[:, booleans])
        states = hub.stop - hub.start
        chances = Inference(given_hub).marginals(np.eye(states + 1, states)).clip(1e-6, 1 - 1e-6)
        log_odds = np.log(chances / (1 - chances))  # the last row has no state at all
        effects[hub, booleans] = log_odds[:-1] - log_odds[-1]
        effects[booleans, hub] = effects[hub, booleans].T
    return effects
