"""Rebuilds prior.npz: the default model's factors between labels, which suit any encoder.

They are learned by contrastive divergence from the SUN attribute votes (Patterson and Hays 2012)
and the model-labelled table of scenes by actions. Basic categories follow SUN's hierarchy.
"""

import csv
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.harness import DATA
from photolore.facts.labels import LabelModel, Vocabulary
from photolore.facts.labels.model import ASSETS
from photolore.graph.graph import UNKNOWN
from photolore.graph.learning import Training, choose_sparse_links, learn
from photolore.graph.parser import parse_rules

CHANCES = {"typical": 0.95, "possible": 0.5}  # that a photo of the scene affords the action
ROWS_PER_SCENE = 40  # SUN has about 20, so each is used twice, with other actions
DEFINITION_LOG_ODDS = 10.0
TRAINING = Training(bias_penalty=0.02, link_penalty=0.15, epochs=15, rate=0.3)
# Scenes that SUN's hierarchy or votes lack take those of a scene like them.
LIKE = {
    "arena/performance": "auditorium",
    "basketball_court/indoor": "volleyball_court/indoor",
    "farm": "barn",
    "glacier": "crevasse",
    "grotto": "cavern/indoor",
    "ice_cream_parlor": "coffee_shop",
    "mountain_path": "mountain",
    "natural_history_museum": "museum/indoor",
    "pier": "dock",
    "porch": "veranda",
    "promenade": "plaza",
    "soccer_field": "athletic_field/outdoor",
    "stage/outdoor": "pavilion",
    "volleyball_court/indoor": "basketball_court/indoor",
}
# Model-labelled chances of attributes, for the scenes outside SUN. Any other attribute is rare.
_CLOSE = {"no horizon": 0.9, "natural light": 0.5, "indoor lighting": 0.2, "enclosed area": 0.3}
_FLAT = {"no horizon": 0.9, "man-made": 0.9, "matte": 0.3, "aged": 0.1}
UNVOTED = {
    "closeup/person": _CLOSE | {"cloth": 0.5, "socializing": 0.15, "sunny": 0.1},
    "closeup/animal": _CLOSE | {"natural": 0.4, "grass": 0.1, "sunny": 0.1, "soothing": 0.1},
    "closeup/food": _CLOSE | {"eating": 0.9, "man-made": 0.7, "enclosed area": 0.6, "glossy": 0.2},
    "closeup/plant": {"no horizon": 0.9, "natural light": 0.9, "natural": 0.8, "vegetation": 0.8}
    | {"leaves": 0.7, "foliage": 0.6, "flowers": 0.5, "sunny": 0.2, "soothing": 0.3},
    "closeup/object": _CLOSE | {"man-made": 0.9, "metal": 0.2, "plastic": 0.2, "glossy": 0.2},
    "document": _FLAT | {"paper": 0.6, "reading": 0.7},
    "artwork": _FLAT | {"paper": 0.2},
}


def table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def basic_categories(vocabulary: Vocabulary) -> np.ndarray:
    """(scenes, basic categories): whether SUN files the scene there."""
    rows = {row["category"]: row for row in table(DATA / "vocabulary" / "sun397_hierarchy.csv")}
    members = np.zeros((len(vocabulary),) * 2, bool)
    for scene in vocabulary.names("scene"):
        for name, cell in (rows.get(scene) or rows.get(LIKE.get(scene, ""), {})).items():
            if cell == "1" and (basic := vocabulary.find("basic", name)) is not None:
                members[vocabulary.index("scene", scene), basic] = True
    return members[vocabulary.span("scene"), vocabulary.span("basic")]


def attribute_votes(vocabulary: Vocabulary) -> dict[str, np.ndarray]:
    """For each scene, (photos, attributes): the share of three raters who saw the attribute."""
    rows = table(DATA / "vocabulary" / "sun_attribute_image_labels.csv")
    columns = sorted(list(rows[0])[2:], key=lambda name: vocabulary.index("attribute", name))
    votes = defaultdict(list)
    for row in rows:
        votes[row["category"]].append([float(row[column]) for column in columns])
    found = {s: votes.get(s) or votes.get(LIKE.get(s, "")) for s in vocabulary.names("scene")}
    return {scene: np.array(shares) for scene, shares in found.items() if shares}


def action_chances(vocabulary: Vocabulary) -> np.ndarray:
    """(scenes, actions), from the model-labelled table. `@name` stands for a group of scenes."""
    groups = {"@" + row["group"]: row["scenes"] for row in table(ASSETS / "scene_groups.csv")}

    def scenes(cell: str) -> Iterator[int]:
        for name in cell.split():
            yield from scenes(groups[name]) if "@" in name else [vocabulary.index("scene", name)]

    chances = np.zeros((len(vocabulary),) * 2)
    for row in table(ASSETS / "scene_actions.csv"):
        action = vocabulary.index("affordance", row["action"])
        for grade in ("possible", "typical"):
            chances[list(scenes(row[grade])), action] = CHANCES[grade]
    return chances[vocabulary.span("scene"), vocabulary.span("affordance")]


def training_rows(vocabulary: Vocabulary) -> np.ndarray:
    """Each scene's vote rows, with actions dealt out in the shares that the table gives."""
    random = np.random.default_rng(0)
    votes, chances = attribute_votes(vocabulary), action_chances(vocabulary)
    attributes = vocabulary.names("attribute")
    twins = {row["action"]: row["attribute"] for row in table(ASSETS / "scene_actions.csv")}
    twin = np.array([[*attributes, ""].index(twins[a]) for a in vocabulary.names("affordance")])
    has_twin = twin < len(attributes)
    blocks = []
    for scene, name in enumerate(vocabulary.names("scene")):
        block = np.full((ROWS_PER_SCENE, len(vocabulary)), UNKNOWN, np.int8)
        block[:, vocabulary.index("scene", name)] = 1
        if name in UNVOTED:
            stated = np.array([UNVOTED[name].get(attribute, 0) for attribute in attributes])
            shares = (np.arange(ROWS_PER_SCENE)[:, None] < stated * ROWS_PER_SCENE).astype(float)
            shares = random.permuted(shares, axis=0)
        else:
            shares = votes[name][np.arange(ROWS_PER_SCENE) % len(votes[name])]
        # As in Patterson and Hays: two votes are a yes, none a no, and one says nothing.
        answers = np.select([shares > 0.5, shares == 0], [1, 0], UNKNOWN)
        block[:, vocabulary.span("attribute")] = answers
        # Actions with the same twin attribute go to the same rows, and first to those with votes.
        leaning = 4 * shares + random.normal(size=shares.shape)
        aptness = random.normal(size=(ROWS_PER_SCENE, len(twin)))
        aptness[:, has_twin] += leaning[:, twin[has_twin]]
        ranks = (-aptness).argsort(axis=0).argsort(axis=0)
        block[:, vocabulary.span("affordance")] = ranks < chances[scene] * ROWS_PER_SCENE
        blocks.append(block)
    return np.concatenate(blocks)


def rounded(model: LabelModel) -> LabelModel:
    """The model with weights that float16 can hold, which compress to half the size."""
    graph = model.graph
    weights = (w.astype(np.float16) for w in (graph.bias, graph.feature_weights, graph.links))
    return replace(model, graph=model.rules.graph(*weights))


def main() -> None:
    rules = parse_rules((ASSETS / "default.rules").read_text(encoding="utf-8"))
    vocabulary = Vocabulary(rules)
    scenes, basics = vocabulary.span("scene"), vocabulary.span("basic")
    known = training_rows(vocabulary)
    features = np.zeros((len(known), 0), np.float32)
    blank = rules.blank_graph(0)
    graph = learn(blank, rules.learnable(), features, known, TRAINING)
    chosen = choose_sparse_links(graph, rules.learnable(True).links, features, known)
    graph = learn(blank, rules.learnable(chosen), features, known, TRAINING)
    graph.bias[scenes] = 0
    graph.bias[basics] = -DEFINITION_LOG_ODDS
    graph.links[scenes, basics] = 2 * DEFINITION_LOG_ODDS * basic_categories(vocabulary)
    graph.links[basics, scenes] = graph.links[scenes, basics].T
    model = rounded(LabelModel(rules, graph, np.zeros(0, np.float32)))
    (ASSETS / "prior.npz").write_bytes(model.to_bytes())
    print(f"{len(known)} rows, {chosen.sum() // 2} links between Boolean labels")


if __name__ == "__main__":
    main()
