"""Fit the probabilities of `shows` and `like` for the default encoder.

    python -m scripts.query_calibration

The labels are those of MiniPlaces (Zhou et al.): outlined objects, and scene categories. People
in the Im2GPS3k photos are model-labelled, by DETR.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from benchmarks.harness import labelled, photo_vectors
from photolore.encoder import Encoder, cache_folder, unit
from photolore.query.calibration import ASSET, Calibration, contrast, prompt
from photolore.query.columns import stems

COMPONENTS = 256  # of the photos' vectors, in which the corrections lie
FEATURE_SCALE = 8
PENALTY = 10
RARE = 0.05  # share of the photos
PEOPLE = ("person", "people")


def with_article(name: str) -> str:
    if name == "people" or (name.endswith("s") and not name.endswith(("ss", "us"))):
        return name
    return f"{'an' if name[0] in 'aeiou' else 'a'} {name}"


def scene_words(scene: str) -> str:
    return " ".join(reversed(scene.split("/"))).replace("_", " ")


@dataclass(frozen=True)
class Labelled:
    names: Sequence[str]
    texts: np.ndarray  # (names, dimension)
    vectors: np.ndarray  # (photos, dimension)
    truth: np.ndarray  # (photos, names): 1, 0, or -1 where it is not known

    def only(self, photos: np.ndarray, names: Collection[str]) -> "Labelled":
        kept = np.isin(self.names, list(names))
        return Labelled(
            [name for name in self.names if name in names],
            self.texts[kept],
            self.vectors[photos],
            self.truth[photos][:, kept],
        )


def _covers(name: str, outlined: str) -> bool:
    """Whether an outline shows the thing named, as "trees" and "palm tree" show a tree."""
    if name in PEOPLE:
        return outlined.startswith(PEOPLE)
    wanted, found = (stems(x.replace("shelves", "shelf")) for x in (name, outlined))
    return found[-len(wanted) :] == wanted


def objects(encoder: Encoder) -> Labelled:
    outlines = [set(row["objects"].split(";")) for row in labelled("objects")]
    names = sorted(set().union(*outlines) - {""})
    outlined = np.array([[name in photo for name in names] for photo in outlines])
    covers = np.array([[_covers(name, other) for name in names] for other in names])
    texts = encoder.embed_prompts([prompt(with_article(name)) for name in names])
    # Few of these photos have people in the foreground, as so many of a person's own do.
    people = np.where(np.isin(names, PEOPLE), people_in_places()[:, None], -1)
    vectors = np.vstack([photo_vectors("objects", encoder), photo_vectors("places", encoder)[::2]])
    return Labelled(names, texts, vectors, np.vstack([outlined @ covers, people]).astype(np.int8))


def scenes(encoder: Encoder) -> Labelled:
    found = np.array([row["scene"] for row in labelled("scenes")])
    names = sorted(set(found))
    texts = encoder.embed_prompts([prompt(with_article(scene_words(name))) for name in names])
    return Labelled(names, texts, photo_vectors("scenes", encoder), found[:, None] == names)


def people_in_places() -> np.ndarray:
    """Whether DETR finds a person in every second photo of `places`. Kept between runs."""
    kept = cache_folder() / "benchmarks" / "people-in-places.npy"
    if not kept.exists():
        import torch

        from photolore.photos import read_photo
        from photolore.reasoning import detector

        model = detector.Detector()
        photos = (read_photo(Path(row["path"]), 384) for row in labelled("places")[::2])
        # These photos are no larger than this, so enlarging them would only cost time.
        with patch.object(detector, "SHORT_SIDE", 320), torch.autocast("cpu"):
            found = [any(box.name == "person" for box in model.detect(x)) for x in photos]
        kept.parent.mkdir(parents=True, exist_ok=True)
        np.save(kept, found)
    return np.load(kept)


def fit_plain(things: Labelled, places: Labelled, background: np.ndarray) -> Calibration:
    """The part that holds for any text. Scenes and rare objects stand for what people ask for."""
    centre = background.mean(axis=0)
    neutral = (things.texts.mean(axis=0) + places.texts.mean(axis=0)) / 2
    scores, truths = [], []
    for part in (places, things):
        counted = (part.truth >= 0) & ((part.truth > 0).mean(axis=0) < RARE)
        scores.append((100 * (part.vectors - centre) @ contrast(part.texts, neutral).T)[counted])
        truths.append(part.truth[counted])
    text = LogisticRegression(C=1e4, solver="newton-cholesky")
    text.fit(np.concatenate(scores)[:, None], np.concatenate(truths))

    first, second = np.random.default_rng(0).integers(len(places.vectors), size=(2, 300_000))
    first, second = first[first != second], second[first != second]
    common, scene = places.vectors @ centre, places.truth.argmax(axis=1)
    cosines = (places.vectors @ places.vectors.T)[first, second]
    pairs = 10 * np.column_stack([cosines, common[first] + common[second]])
    alike = LogisticRegression(C=1e4).fit(pairs, scene[first] == scene[second])
    none = np.empty((0, len(centre)))
    return Calibration(
        centre, neutral, 100 * text.coef_[0, 0], text.intercept_[0], none, none, np.empty(0),
        np.append(10 * alike.coef_[0], alike.intercept_),
    )  # fmt: skip


def corrected(plain: Calibration, things: Labelled, background: np.ndarray) -> Calibration:
    """Kernel logistic regression over the objects' texts, on top of the plain log-odds."""
    plain = replace(plain, anchors=unit(things.texts - plain.neutral))
    basis = np.linalg.eigh(np.cov(background.T))[1][:, -COMPONENTS:] * FEATURE_SCALE
    photos = things.vectors - plain.centre
    features = np.column_stack([photos @ basis, np.ones(len(photos))]).astype(np.float32)
    start = plain.gain * photos @ contrast(things.texts, plain.neutral).T + plain.bias
    start = start.astype(np.float32)
    values, directions = np.linalg.eigh(plain.closeness(things.texts))
    root = (directions * np.sqrt(values)).astype(np.float32)  # root @ root.T is the kernel
    known = things.truth >= 0

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(features.shape[1], -1).astype(np.float32)
        log_odds = start + features @ (weights @ root.T)
        total = (known * (np.logaddexp(0, log_odds) - things.truth * log_odds)).sum(dtype=float)
        slope = features.T @ (known * (expit(log_odds) - things.truth)) @ root
        return total + PENALTY / 2 * flat @ flat, slope.ravel() + PENALTY * flat

    zero = np.zeros(features.shape[1] * len(root))
    best = minimize(loss, zero, jac=True, method="L-BFGS-B", options={"maxiter": 60, "maxcor": 5})
    weights = best.x.reshape(features.shape[1], -1) @ (directions / np.sqrt(values)).T
    return replace(plain, corrections=(basis @ weights[:-1]).T, biases=weights[-1])


def background_photos(encoder: Encoder) -> np.ndarray:
    return np.vstack([photo_vectors(name, encoder) for name in ("scenes", "places")])


def main() -> None:
    encoder = Encoder()
    things, background = objects(encoder), background_photos(encoder)
    fitted = corrected(fit_plain(things, scenes(encoder), background), things, background)
    large = ("anchors", "corrections")
    arrays = {k: np.asarray(v, "f2" if k in large else "f4") for k, v in vars(fitted).items()}
    np.savez(ASSET, **arrays)
    print(f"gain {fitted.gain:.1f}, bias {fitted.bias:.2f}, likeness {fitted.likeness.round(2)}")


if __name__ == "__main__":
    main()
