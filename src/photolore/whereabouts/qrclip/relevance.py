"""The Relevance module (equations 8 and 9).

The functions take NumPy arrays or torch tensors alike: training differentiates the very code that
a library runs without torch.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from photolore.whereabouts.qrclip.settings import Scoring

Array = Any
Scorer = Mapping[str, Array]

_WIDTH = 64
# Two texts are far more alike than a photo and a text, so a passage needs far less weight.
_KNOWLEDGE_UNIT = 0.1


def first_scorer(dimension: int, scoring: Scoring, seed: int) -> dict[str, np.ndarray]:
    """Weights under which each view counts once and knowledge not at all.

    A side that is not scored has one learned weight for all its vectors.
    """
    generator = np.random.default_rng(seed)
    scorer = {"image_bias": np.ones(1), "knowledge_bias": np.zeros(1)}
    for side in ("image", "knowledge"):
        if scoring in (side, "both"):
            scorer[f"{side}_hidden"] = generator.normal(size=(dimension, _WIDTH))
            scorer[f"{side}_hidden_bias"] = np.zeros(_WIDTH)
            scorer[f"{side}_out"] = np.zeros((_WIDTH, 1))
    return {name: weights.astype(np.float32) for name, weights in scorer.items()}


def relevance(scorer: Scorer, views: Array, knowledge: Array) -> tuple[Array, Array]:
    """Equation 8: the weight of each view and of its passage, on a last axis of length one."""
    return _weigh(scorer, "image", views), _KNOWLEDGE_UNIT * _weigh(scorer, "knowledge", knowledge)


def fuse(scorer: Scorer, views: Array, knowledge: Array) -> Array:
    """Equation 9: each of (n, views, dimension) with its passage. Their mean is the answer."""
    of_views, of_knowledge = relevance(scorer, views, knowledge)
    return of_views * views + of_knowledge * knowledge


def _weigh(scorer: Scorer, side: str, vectors: Array) -> Array:
    if f"{side}_out" not in scorer:
        return scorer[f"{side}_bias"]
    hidden = (vectors @ scorer[f"{side}_hidden"] + scorer[f"{side}_hidden_bias"]).clip(min=0)
    return hidden @ scorer[f"{side}_out"] / _WIDTH**0.5 + scorer[f"{side}_bias"]
