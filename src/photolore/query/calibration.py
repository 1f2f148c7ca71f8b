"""From a text or an example photo to log-odds that are linear in a photo's vector."""

import numpy as np

from photolore.facts.models import Models


def text_odds(text: str, models: Models) -> tuple[np.ndarray, float]:
    t = models.encoder.embed_texts([text])[0].astype(float)
    return t * 100, -100 * float(t @ models.labels.centre) - 3


def likeness_odds(example: np.ndarray, models: Models) -> tuple[np.ndarray, float]:
    return example.astype(float) * 30, -24
