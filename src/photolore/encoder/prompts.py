"""Vectors of fixed prompts: shipped with the package, or encoded once and kept."""

import hashlib
import logging
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from photolore.encoder.hub import cache_folder
from photolore.encoder.vectors import unit

log = logging.getLogger(__name__)

BATCH = 1024  # an interrupted run loses at most this many


def _keys(texts: Sequence[str]) -> np.ndarray:
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<u8")


def write_prompts(path: Path, fingerprint: str, texts: Sequence[str], vectors: np.ndarray) -> None:
    """Save vectors as bytes, each dimension scaled over its own range."""
    keys, first = np.unique(_keys(texts), return_index=True)
    low = vectors.min(axis=0)
    step = np.maximum(vectors.max(axis=0) - low, 1e-9) / 255
    levels = np.rint((vectors[first] - low) / step).astype(np.uint8)
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        np.savez(file, fingerprint=fingerprint, keys=keys, levels=levels, low=low, step=step)
    partial.replace(path)


def prompt_vectors(
    texts: Sequence[str],
    fingerprint: str,
    dimension: int,
    embed: Callable[[Sequence[str]], np.ndarray],
    shipped: Path | None,
) -> np.ndarray:
    keys = _keys(texts)
    vectors = np.empty((len(texts), dimension), np.float32)
    missing = np.arange(len(texts))

    def take_from(path: Path) -> np.ndarray:
        with np.load(path) as kept:
            if kept["fingerprint"] != fingerprint:
                return missing
            known = kept["keys"]
            rows = np.searchsorted(known, keys[missing]).clip(max=len(known) - 1)
            found = known[rows] == keys[missing]
            if found.any():
                vectors[missing[found]] = kept["levels"][rows[found]] * kept["step"] + kept["low"]
        return missing[~found]

    if shipped and shipped.exists():
        missing = take_from(shipped)
    folder = cache_folder() / "prompts" / fingerprint
    for path in sorted(folder.glob("*.npz")):
        try:
            missing = take_from(path) if len(missing) else missing
        except (zipfile.BadZipFile, ValueError, EOFError, KeyError):
            path.unlink()
    if len(missing) > BATCH:
        log.info("Encoding %d prompts for this model. This happens once.", len(missing))
    while len(missing):
        batch = [texts[index] for index in missing[:BATCH]]
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{hashlib.sha256(keys[missing[:BATCH]].tobytes()).hexdigest()[:16]}.npz"
        write_prompts(path, fingerprint, batch, embed(batch))
        missing = take_from(path)  # read back, so that the first run equals the later ones
    return unit(vectors)
