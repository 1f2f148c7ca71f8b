"""What defines a PAVCR model. It is saved with the weights."""

from dataclasses import dataclass
from typing import Literal

from photolore.encoder import DEFAULT_ENCODER
from photolore.errors import PhotoloreError


class PavcrError(PhotoloreError):
    """A PAVCR model cannot be built, trained or loaded."""


@dataclass(frozen=True)
class Settings:
    """The defaults are the paper's, with its authors' earlier model filling what it leaves open."""

    features: Literal["resnet", "siglip"] = "resnet"
    text_model: str = "google-bert/bert-base-uncased"
    resnet: str = "microsoft/resnet-50"
    encoder: str = DEFAULT_ENCODER
    tune_resnet: bool = True
    augment: bool = True
    width: int = 512
    heads: int = 8
    blocks: int = 3
    dropout: float = 0.1
    product: bool = False
    """Add the product of query and response to equation 12. Matching is then learned sooner."""
    fusion: bool = True
    """False is the paper's first ablation."""
    commonsense: Literal["co-attention", "dictionary"] = "co-attention"
    """The dictionary is the paper's second ablation."""

    def __post_init__(self) -> None:
        if self.width % self.heads or self.width % 2:
            raise PavcrError(
                f"The width ({self.width}) must be even and a multiple of the heads ({self.heads})."
            )
        if self.tune_resnet and self.features != "resnet":
            raise PavcrError("Only ResNet features can be tuned: add --no-tune-resnet.")
