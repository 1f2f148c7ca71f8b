"""Arithmetic on embedding vectors."""

import numpy as np


def unit(vectors: np.ndarray) -> np.ndarray:
    """The rows scaled to length 1, as float32."""
    vectors = np.asarray(vectors, np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
