"""Image factors made from the text of a label, for a start before any photo is labelled."""

from collections.abc import Sequence

import numpy as np

from photolore.encoder import Encoder, unit
from photolore.graph.rules import Value

_TEMPLATES = {
    "scene": ("a photo of {a} {}.", "{}", "this is {a} {}."),
    "basic": ("a photo of a place: {}.",),
    "attribute": ("a photo of {}.",),
    "affordance": ("a photo of a place for {}.", "a photo of people {}."),
}
# A Boolean has no rivals to be compared with, so its text is compared with the mean of these.
_NEUTRAL = ("a place", "a room", "a landscape", "a street", "people", "things", "an activity")

# Log-odds for each unit of cosine, as a share of the encoder's own logit scale.
SCENE_SCALE = 1.0
BOOLEAN_SCALE = 0.6
RARE_LOG_ODDS = -3.0  # of a new Boolean label, on an average photo


def text_vectors(kind: str, values: Sequence[Value], encoder: Encoder) -> np.ndarray:
    """One unit row for each label: the mean over its prompts."""
    phrases = [v.description or " ".join(reversed(v.name.split("/"))) for v in values]
    texts = [
        template.format(phrase.replace("_", " "), a="an" if phrase[:1] in "aeiou" else "a")
        for phrase in phrases
        for template in _TEMPLATES[kind]
    ]
    vectors = encoder.embed_prompts(texts).reshape(len(values), -1, encoder.dimension)
    return unit(vectors.mean(axis=1))


def image_weights(kind: str, values: Sequence[Value], encoder: Encoder) -> np.ndarray:
    """The weights of the factor between the image and each label: (labels, dimension)."""
    vectors = text_vectors(kind, values, encoder)
    if kind == "scene":
        return vectors * SCENE_SCALE * encoder.logit_scale
    neutral = text_vectors("attribute", [Value(phrase) for phrase in _NEUTRAL], encoder)
    return (vectors - neutral.mean(axis=0)) * BOOLEAN_SCALE * encoder.logit_scale
