"""Image factors made from the text of a label, for a start before any photo is labelled."""

import re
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
# A Boolean has no rivals to be compared with, so without an opposite it gets the mean of these.
_NEUTRAL = ("a place", "a room", "a landscape", "a street", "people", "things", "an activity")
_CODE = re.compile(r"[^\W\d]*[ -]?\d+")  # a name such as "tag17" says nothing about a photo

# Log-odds for each unit of cosine, as a share of the encoder's own logit scale.
SCENE_SCALE = 0.9
BOOLEAN_SCALE = 0.6
_OPPOSITE_TRUST = 2.0  # a choice between two texts is what the encoder was trained to make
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
    contrasts = vectors - neutral.mean(axis=0)
    if opposed := [row for row, value in enumerate(values) if value.opposite]:
        opposites = text_vectors(kind, [Value(values[row].opposite) for row in opposed], encoder)
        contrasts[opposed] = (vectors[opposed] - opposites) * _OPPOSITE_TRUST
    contrasts[[bool(_CODE.fullmatch(v.description or v.name)) for v in values]] = 0
    return contrasts * BOOLEAN_SCALE * encoder.logit_scale
