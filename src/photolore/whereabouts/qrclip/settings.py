"""What a QR-CLIP model is made of. The defaults are the paper's, and the rest its ablations."""

import json
from dataclasses import dataclass
from typing import Literal, get_args

from photolore.encoder import Encoder
from photolore.errors import PhotoloreError

Task = Literal["place", "time"]
Tuned = Literal["views", "image", "all"]
Merge = Literal["mean", "mlp"]
Losses = Literal["both", "local", "global"]
Source = Literal["passages", "gpt2", "none"]
Search = Literal["own", "uniform", "distinct"]
Scoring = Literal["both", "image", "knowledge"]

TASKS: tuple[Task, ...] = get_args(Task)


class QrClipError(PhotoloreError):
    """A QR-CLIP model cannot be trained, read or scored as asked."""


@dataclass(frozen=True)
class Decoding:
    """Image-guided contrastive search. The defaults are those of MAGIC (Su et al., 2022)."""

    candidates: int = 45
    tokens: int = 16
    repetition_weight: float = 0.1  # alpha
    image_weight: float = 2.0  # beta


@dataclass(frozen=True)
class Settings:
    views: int = 6
    tuned: Tuned = "views"
    """The views on a frozen trunk, the whole image tower, or both towers."""
    merge: Merge = "mean"
    losses: Losses = "both"
    regulariser: float | None = None
    """Lambda of equation 6, for which the paper gives no value. See `spreading`."""
    source: Source = "passages"
    """With "none", the model is the Quantity module alone."""
    search: Search = "own"
    scoring: Scoring = "both"
    language_model: str = "openai-community/gpt2"
    decoding: Decoding = Decoding()

    @property
    def spreading(self) -> float:
        """The regulariser's weight. Views on a frozen trunk need a strong push to part."""
        if self.regulariser is not None:
            return self.regulariser
        return 5.0 if self.tuned == "views" else 0.1


def reads_tokens(encoder: Encoder, settings: Settings) -> bool:
    """Whether the views need only the frozen trunk's tokens, and not the pixels."""
    config = json.loads((encoder.folder / "config.json").read_bytes())
    return settings.tuned == "views" and config["model_type"] == "siglip"
