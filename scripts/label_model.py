"""Rebuilds default.npz: prior.npz with image factors calibrated for the default encoder.

A scene's weights mix its text vector with a linear discriminant of its mean photo. That mean is
predicted for every scene from its text, attributes and actions, so the hundred scenes with photos
(MiniPlaces, Zhou et al. 2017) also teach the others. Run scripts.label_prior first.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit, logsumexp

from benchmarks.harness import labelled, photo_vectors
from photolore.encoder import Encoder, unit
from photolore.facts.labels import LabelModel
from photolore.facts.labels.building import with_text_factors
from photolore.facts.labels.model import ASSETS
from photolore.facts.labels.prompts import text_vectors
from scripts.label_prior import UNVOTED, rounded

FOLDS = 10
WHITENING = 0.5  # of the spread within scenes, before the discriminant
RIDGE = 0.5  # of the regression from a scene's description to its mean photo
PROFILE_WEIGHT = 0.1  # of attributes, and of actions, beside text in that regression
PRIOR_PHOTOS = 10  # the predicted mean counts as this many photos
HANDICAP = 0.5  # log-odds off the scenes with photos, lest they crowd out the others
CLOSE_UP_BONUS = 2.0  # log-odds: each is far commoner in a library than one of 400 scenes
ACTION_SHARE = 0.5  # no photos have named actions, so their text gets half the attributes' trust
# The outlined objects in `objects` that stand for an attribute.
OUTLINES = {
    "trees": {"tree", "trees"},
    "grass": {"grass"},
    "flowers": {"flowers"},
    "fencing": {"fence"},
    "railing": {"railing", "handrail"},
    "carpet": {"rug", "carpet"},
    "rock": {"rock", "rocks", "rocky mountain"},
    "ocean": {"sea water"},
    "asphalt": {"road"},
    "paper": {"paper", "papers", "book", "books"},
}


@dataclass(frozen=True, eq=False)
class SceneFit:
    """Fits scene weights, given all that is known of the scenes without photos."""

    text: np.ndarray  # (scenes, dimension)
    profiles: list[np.ndarray]  # each (scenes, labels): the chances of attributes or actions
    centre: np.ndarray

    @classmethod
    def of(
        cls,
        prior: LabelModel,
        encoder: Encoder,
        kinds: tuple[str, ...] = ("attribute", "affordance"),
    ) -> "SceneFit":
        text = text_vectors("scene", prior.rules.kinds[0].values, encoder)
        known = np.where(np.eye(len(text), len(prior.graph)), 1, -1).astype(np.int8)
        chances = prior.marginals(np.zeros((len(text), 0)), known)
        # Half scene photos and half photos as people share them.
        centre = np.mean([photo_vectors(n, encoder).mean(axis=0) for n in ("scenes", "places")], 0)
        return cls(text, [chances[:, prior.vocabulary.span(kind)] for kind in kinds], centre)

    def parts(self, vectors: np.ndarray, scenes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Four linear scores (4, scenes, dimension + 1), and each scene's centred mean photo."""
        seen, index, counts = np.unique(scenes, return_inverse=True, return_counts=True)
        observed = np.array([vectors[scenes == scene].mean(axis=0) for scene in seen]) - self.centre
        spread = np.cov(vectors - observed[index], rowvar=False)
        precision = np.linalg.inv(
            np.eye(len(spread)) + WHITENING * spread / spread.diagonal().mean()
        )

        text, offsets = self.text - self.text[seen].mean(axis=0), observed - observed.mean(axis=0)
        predicted = (
            observed.mean(axis=0) + text * (text[seen] * offsets).sum() / (text[seen] ** 2).sum()
        )
        profiles = [unit(p - p[seen].mean(axis=0)) * PROFILE_WEIGHT**0.5 for p in self.profiles]
        described = np.hstack([text, *profiles])
        kernel = described @ described[seen].T
        inverse = np.linalg.inv(kernel[seen] + RIDGE * np.eye(len(seen)))
        dual = inverse @ (observed - predicted[seen])
        predicted += kernel @ dual
        # Leave each seen scene out of its own prediction, so that it compares with the unseen.
        predicted[seen] = observed - dual / inverse.diagonal()[:, None]
        means = predicted.copy()
        means[seen] += (counts / (counts + PRIOR_PHOTOS))[:, None] * (observed - predicted[seen])

        def discriminant(means: np.ndarray) -> np.ndarray:
            weights = means @ precision
            return np.column_stack([weights, -(weights * means).sum(axis=1) / 2])

        scores = [
            np.column_stack([self.text, np.zeros(len(text))]),
            np.column_stack([0 * self.text, self.text @ self.centre]),
            discriminant(predicted),
            discriminant(means) - discriminant(predicted),
        ]
        parts = 100 * np.array(scores, np.float32)  # so that the weights of the mix are near 1
        parts[-1, seen, -1] -= HANDICAP
        return parts, means

    def scores(self, parts: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """(4, photos, scenes)"""
        return (vectors - self.centre) @ parts[..., :-1].transpose(0, 2, 1) + parts[:, None, :, -1]

    def held_out_scores(
        self, vectors: np.ndarray, scenes: np.ndarray, by_scene: bool
    ) -> np.ndarray:
        """Each photo's scores from a fit without it, or without any photo of its scene."""
        random = np.random.default_rng(0)
        if by_scene:
            seen, index = np.unique(scenes, return_inverse=True)
            folds = random.permutation(len(seen))[index] % FOLDS
        else:
            folds = np.lexsort((random.random(len(scenes)), scenes)).argsort() % FOLDS
        result = np.empty((4, len(scenes), len(self.text)), np.float32)
        for held_out in (folds == fold for fold in range(FOLDS)):
            parts, _ = self.parts(vectors[~held_out], scenes[~held_out])
            result[:, held_out] = self.scores(parts, vectors[held_out])
        return result


def mixing_weights(seen: np.ndarray, unseen: np.ndarray, scenes: np.ndarray) -> np.ndarray:
    """A mix of the four scores, calibrated on seen and unseen scenes together."""
    scores = np.concatenate([seen, unseen], axis=1)
    truth = np.arange(scores.shape[1]), np.tile(scenes, 2)

    def loss(mix: np.ndarray) -> tuple[float, np.ndarray]:
        log_chances = log_softmax(np.tensordot(mix.astype(np.float32), scores, 1), axis=1)
        errors = np.exp(log_chances)
        errors[truth] -= 1
        slope = np.tensordot(scores, errors).astype(float) / len(errors)
        return -log_chances[truth].mean(dtype=float), slope

    prompts_alone = np.array([1.0, 1.0, 0, 0])
    best = minimize(loss, prompts_alone, jac=True, options={"gtol": 1e-4}).x
    # The best mix gains on average but can ruin a single unseen scene, so go only half way.
    return (best + prompts_alone) / 2


def with_trust(model: LabelModel, means: np.ndarray, trust: float) -> LabelModel:
    """Scale the Booleans' text factors, and measure each from the scene's mean photo.

    The scene's links already hold what is usual there, so the image adds only what is not.
    """
    graph, span = model.graph, model.vocabulary.span
    weights, links, booleans = graph.feature_weights.copy(), graph.links.copy(), graph.booleans
    weights[booleans] *= trust
    weights[span("affordance")] *= ACTION_SHARE
    links[span("scene"), booleans] -= means @ weights[booleans].T
    links[booleans, span("scene")] = links[span("scene"), booleans].T
    return replace(model, graph=model.rules.graph(graph.bias, weights, links))


def outline_loss(model: LabelModel, encoder: Encoder) -> float:
    """Log loss of the attributes in OUTLINES. Each gets an offset, as outlines miss things."""
    outlined = [set(row["objects"].split(";")) for row in labelled("objects")]
    truth = np.array([[bool(names & found) for names in OUTLINES.values()] for found in outlined])
    columns = [model.vocabulary.index("attribute", name) for name in OUTLINES]
    log_odds = logit(model.marginals(photo_vectors("objects", encoder))[:, columns].astype(float))
    for _ in range(50):
        log_odds += np.log(truth.mean(axis=0) / expit(log_odds).mean(axis=0))
    return float(np.logaddexp(0, np.where(truth, -log_odds, log_odds)).mean())


def close_up_bonus(model: LabelModel) -> np.ndarray:
    return CLOSE_UP_BONUS * np.isin(model.vocabulary.names("scene"), list(UNVOTED))


def scene_photos(model: LabelModel, name: str, encoder: Encoder) -> tuple[np.ndarray, np.ndarray]:
    scenes = [model.vocabulary.index("scene", row["scene"]) for row in labelled(name)]
    return photo_vectors(name, encoder), np.array(scenes)


def main() -> None:
    encoder, prior = Encoder(), LabelModel.from_bytes((ASSETS / "prior.npz").read_bytes())
    fit, (vectors, scenes) = SceneFit.of(prior, encoder), scene_photos(prior, "scenes", encoder)
    held_out = (fit.held_out_scores(vectors, scenes, by_scene) for by_scene in (False, True))
    mix = mixing_weights(*held_out, scenes)
    parts, means = fit.parts(vectors, scenes)
    mixed = np.tensordot(mix, parts, 1)

    model, span = with_text_factors(prior, encoder), prior.vocabulary.span("scene")
    graph = model.graph
    # Adding one score to all scenes changes nothing. Choose it so that a scene added later, from
    # its text alone, competes on equal terms.
    ordinary = photo_vectors("places", encoder)
    prompted = logsumexp(ordinary @ graph.feature_weights[span].T, axis=1)
    weights = mixed[:, :-1] + (graph.feature_weights[span] - mixed[:, :-1]).mean(axis=0)
    fitted = logsumexp((ordinary - fit.centre) @ weights.T + mixed[:, -1], axis=1)
    graph.feature_weights[span] = weights
    graph.bias[span] = mixed[:, -1] + (prompted - fitted).mean()
    graph.bias[span] += close_up_bonus(prior)
    model = replace(model, centre=fit.centre)

    losses = {
        t: outline_loss(with_trust(model, means, t), encoder) for t in (0, 0.5, 1, 1.25, 1.5, 2, 3)
    }
    best = with_trust(model, means, min(losses, key=losses.__getitem__))
    (ASSETS / "default.npz").write_bytes(rounded(best).to_bytes())
    print(f"mix of scene scores {mix.round(2)}; outline loss by trust {losses}")


if __name__ == "__main__":
    main()
