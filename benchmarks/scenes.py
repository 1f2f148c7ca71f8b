"""Scene accuracy and calibration of the default model, with the paper's table 3 on this data."""

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from benchmarks.harness import labelled, photo_vectors, publish
from photolore.encoder import Encoder
from photolore.facts.labels import LabelModel
from photolore.facts.labels.building import with_text_factors
from photolore.facts.labels.model import ASSETS
from scripts.label_model import SceneFit, close_up_bonus, mixing_weights, scene_photos
from scripts.label_prior import basic_categories

KNOWLEDGE = {
    "full model": ("attribute", "affordance"),
    "model without attributes": ("affordance",),
    "model without affordances": ("attribute",),
}


def calibration_error(chances: np.ndarray, scenes: np.ndarray) -> float:
    """Expected calibration error of the top scene, over 15 equal bins."""
    confidence, right = chances.max(axis=1), chances.argmax(axis=1) == scenes
    gaps = np.bincount((confidence * 15).astype(int), weights=right - confidence)
    return float(np.abs(gaps).sum() / len(scenes))


def main() -> None:
    encoder, prior = Encoder(), LabelModel.from_bytes((ASSETS / "prior.npz").read_bytes())
    prompted, shipped = with_text_factors(prior, encoder), LabelModel.default(encoder)
    vocabulary, members = prior.vocabulary, basic_categories(prior.vocabulary)
    span = vocabulary.span("scene")
    vectors, scenes = scene_photos(prior, "scenes", encoder)
    hundred, rows = np.unique(scenes), []

    def score(
        photos: str, method: str, chances: np.ndarray, truth: np.ndarray, every: bool
    ) -> None:
        row: dict[str, object] = {"photos": photos, "count": len(truth), "method": method}
        if np.isin(truth, hundred).all():
            among = chances[:, hundred] / chances[:, hundred].sum(axis=1, keepdims=True)
            row["fine_among_100"] = np.mean(hundred[among.argmax(axis=1)] == truth)
            row["basic"] = members[truth, (among @ members[hundred]).argmax(axis=1)].mean()
            row["ece_among_100"] = calibration_error(among, np.searchsorted(hundred, truth))
        if every:
            row["fine_among_all"] = np.mean(chances.argmax(axis=1) == truth)
            row["ece_among_all"] = calibration_error(chances, truth)
        rows.append(row)

    zero_shot = prompted.marginals(vectors)
    score("scenes", "prompts alone", zero_shot[:, span], scenes, True)
    for name, kinds in KNOWLEDGE.items():
        fit = SceneFit.of(prior, encoder, kinds)
        held_out = [fit.held_out_scores(vectors, scenes, by_scene) for by_scene in (False, True)]
        mix = mixing_weights(*held_out, scenes)
        for photos, scores in zip(("scenes", "scenes, category left out"), held_out, strict=True):
            chances = softmax(np.tensordot(mix, scores, 1) + close_up_bonus(prior), axis=1)
            score(photos, name, chances, scenes, True)

    features = vectors - vectors.mean(axis=0)
    predicted = (zero_shot[:, vocabulary.span("attribute").start :] > 0.5) * np.float32(0.1)
    for name, inputs in {
        "features alone": features,
        "attributes alone": predicted,
        "attributes and features": np.hstack([predicted, features]),
    }.items():
        classifier = LogisticRegression(C=20, tol=1e-3)
        chances = np.zeros((len(scenes), span.stop))
        chances[:, hundred] = cross_val_predict(
            classifier, inputs, scenes, cv=StratifiedKFold(10), method="predict_proba"
        )
        score("scenes", name, chances, scenes, False)

    # Other photos, which the shipped scene weights never saw.
    for photos, of_hundred in (("objects", True), ("affordances", False)):
        found = [vocabulary.find("scene", row["scene"]) for row in labelled(photos)]
        truth = np.array([-1 if scene is None else scene for scene in found])
        others = photo_vectors(photos, encoder)
        kept = (truth >= 0) & (np.isin(truth, hundred) == of_hundred)
        kept &= (others @ vectors.T).max(axis=1) < 0.97  # some photos are in two sets
        for name, model in (("prompts alone", prompted), ("shipped model", shipped)):
            score(photos, name, model.marginals(others[kept])[:, span], truth[kept], True)
    publish("scenes", rows)


if __name__ == "__main__":
    main()
