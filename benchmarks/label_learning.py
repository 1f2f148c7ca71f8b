"""How learning time grows with the number of photos, up to the paper's size, on made-up photos.

Usage: python -m benchmarks.label_learning
"""

import time

import numpy as np

from benchmarks.harness import publish
from photolore.encoder import Encoder, unit
from photolore.facts.labels import LabelModel
from photolore.graph.graph import Graph
from photolore.graph.learning import Training, learn
from photolore.graph.parser import parse_rules
from photolore.graph.rules import Rules

SIZES = (3750, 7500, 15_000, 30_000)
HELD_OUT = 1000
PAPER_DIMENSION = 4096


def paper_rules() -> Rules:
    """The paper's 642 labels, with every factor of its section 3.2, all dense."""
    kinds = {"scene": 298, "basic": 15, "attribute": 102, "affordance": 227}
    lines = ["features image."]
    for kind, size in kinds.items():
        keyword = "categorical" if kind in ("scene", "basic") else "boolean"
        lines.append(f"{keyword} {kind}: {', '.join(f'n{n}' for n in range(size))}.")
        lines.append(f"factor image * {kind}.")
    for first, second in [
        *(("scene", other) for other in ("basic", "attribute", "affordance")),
        *(("basic", other) for other in ("attribute", "affordance")),
        *(("attribute", other) for other in ("attribute", "affordance")),
        ("affordance", "affordance"),
    ]:
        lines.append(f"factor {first} * {second}.")
    return parse_rules("\n".join(lines))


def made_up_photos(graph: Graph, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Vectors around one point for each scene, and labels that depend on scene and vector."""
    random = np.random.default_rng(0)
    scenes, dimension = graph.categoricals[0].stop, graph.feature_weights.shape[1]
    scene = random.integers(scenes, size=count)
    noise = random.standard_normal((count, dimension), np.float32)
    vectors = unit(random.standard_normal((scenes, dimension), np.float32)[scene] + 2 * noise)
    log_odds = random.normal(-3, 2.5, (scenes, len(graph)))[scene] + noise[:, : len(graph)]
    known = (log_odds > random.logistic(size=log_odds.shape)).astype(np.int8)
    for variable in graph.categoricals:
        states = variable.stop - variable.start
        known[:, variable] = np.eye(states, dtype=np.int8)[scene % states]
    return vectors, known


def conditional_loss(graph: Graph, features: np.ndarray, known: np.ndarray) -> float:
    """The mean log loss of a Boolean label, given the image and all other labels."""
    log_odds = graph.fields(features) + known @ graph.links
    return float(np.logaddexp(0, (1 - 2 * known) * log_odds)[:, graph.booleans].mean())


def main() -> None:
    rules, rows = paper_rules(), []
    blank = rules.blank_graph(PAPER_DIMENSION)
    vectors, known = made_up_photos(blank, SIZES[-1] + HELD_OUT)
    test = vectors[-HELD_OUT:], known[-HELD_OUT:]
    training = Training(1.0, 1.0, 10.0, epochs=10, min_steps=1, rate=0.03)
    learn(blank, rules.learnable(), vectors[:2], known[:2], Training(epochs=1, min_steps=1))
    for size in SIZES:
        start = time.perf_counter()
        graph = learn(blank, rules.learnable(), vectors[:size], known[:size], training)
        seconds = time.perf_counter() - start
        losses = conditional_loss(blank, *test), conditional_loss(graph, *test)
        rows.append(
            ("the paper's dense graph", len(graph), PAPER_DIMENSION, size, seconds, *losses)
        )

    model = LabelModel.default(Encoder())
    vectors, known = made_up_photos(model.graph, SIZES[-1])
    for size in SIZES[-1:]:
        start = time.perf_counter()
        _, report = model.learn(vectors[:size] + model.centre, known[:size])
        seconds, losses = time.perf_counter() - start, (report.loss_before, report.loss_after)
        rows.append(
            ("LabelModel.learn", len(model.graph), len(model.centre), size, seconds, *losses)
        )
    columns = ("model", "labels", "features", "photos", "seconds", "loss_before", "loss_after")
    publish("label_learning", [dict(zip(columns, row, strict=True)) for row in rows])


if __name__ == "__main__":
    main()
