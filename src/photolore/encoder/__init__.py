"""Pixels and text to vectors, on CPU or GPU."""

from photolore.encoder.checkpoint import DEFAULT_ENCODER
from photolore.encoder.encoder import Encoded, Encoder, batched, ship_prompts
from photolore.encoder.hub import ModelError, built_once, cache_folder, model_folder
from photolore.encoder.vectors import unit

__all__ = [
    "DEFAULT_ENCODER",
    "Encoded",
    "Encoder",
    "ModelError",
    "batched",
    "built_once",
    "cache_folder",
    "model_folder",
    "ship_prompts",
    "unit",
]
