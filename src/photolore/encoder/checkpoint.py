"""One record of a checkpoint: which weights it has, and how they want pixels and text."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from photolore.encoder.hub import ModelError, built_once, cache_folder, weight_files

DEFAULT_ENCODER = "google/siglip2-base-patch16-224"
DEFAULT_FINGERPRINT = "aa8e9510e68fb585"


@dataclass(frozen=True)
class Checkpoint:
    fingerprint: str  # of the weights, so a model is the same under any name
    dimension: int
    image_size: int
    shortest_edge: int | None  # CLIP scales to this and crops the middle; SigLIP squeezes
    resample: int
    mean: list[float]
    std: list[float]
    text_length: int
    pad_id: int
    logit_scale: float
    logit_bias: float

    @staticmethod
    def read(folder: Path) -> "Checkpoint":
        """Describe the model in `folder`. Only the first call for a model loads it."""
        files = [folder / "config.json", *weight_files(folder)]
        stamps = [(str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in files]
        key = hashlib.sha256(ascii(stamps).encode()).hexdigest()[:16]

        def describe(target: Path) -> None:
            from photolore.encoder.towers import describe_checkpoint

            checkpoint = describe_checkpoint(folder, _fingerprint(files[1:]))
            (target / "checkpoint.json").write_text(json.dumps(asdict(checkpoint)))

        kept = built_once(cache_folder() / "checkpoints" / key, describe)
        try:
            return Checkpoint(**json.loads((kept / "checkpoint.json").read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise ModelError(f"The model cache is damaged. Delete {kept} and try again.") from error

    def prepare(self, image: Image.Image) -> np.ndarray:
        """An RGB image as the model's (size, size, 3) bytes."""
        size, box = self.image_size, None
        if self.shortest_edge:
            half = min(image.size) * size / self.shortest_edge / 2
            x, y = image.width / 2, image.height / 2
            box = (x - half, y - half, x + half, y + half)
        return np.asarray(image.resize((size, size), self.resample, box))


def _fingerprint(weights: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in weights:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
