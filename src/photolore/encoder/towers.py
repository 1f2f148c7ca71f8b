"""The two towers of a transformers model, as torch modules that take bytes and token ids."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import nn

from photolore.encoder.checkpoint import Checkpoint
from photolore.encoder.hub import ModelError


def load_model(folder: Path) -> Any:
    """The SigLIP or CLIP model in `folder`, in float32."""
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    try:
        config = transformers.AutoConfig.from_pretrained(folder)
        if config.model_type not in ("siglip", "clip"):
            raise ModelError(
                f"{folder} holds a {config.model_type!r} model; "
                "an encoder is a SigLIP or CLIP checkpoint of fixed resolution."
            )
        return transformers.AutoModel.from_pretrained(folder, dtype=torch.float32).eval()
    except ModelError:
        raise
    except Exception as error:  # each weight format fails in its own way
        raise ModelError(
            f"Cannot load the model in {folder}; it may be damaged: {error}"
        ) from error


def describe_checkpoint(folder: Path, fingerprint: str) -> Checkpoint:
    from tokenizers import Tokenizer

    model = load_model(folder)
    for needed in ("preprocessor_config.json", "tokenizer.json", "tokenizer_config.json"):
        if not (folder / needed).is_file():
            raise ModelError(f"{folder} lacks {needed}. Save the processor beside the weights.")
    images = json.loads((folder / "preprocessor_config.json").read_bytes())
    pad = json.loads((folder / "tokenizer_config.json").read_bytes())["pad_token"]
    size = images["size"]
    config = model.config
    return Checkpoint(
        fingerprint=fingerprint,
        dimension=getattr(config, "projection_dim", None) or config.vision_config.hidden_size,
        image_size=config.vision_config.image_size,
        shortest_edge=size if isinstance(size, int) else size.get("shortest_edge"),
        resample=images["resample"],
        mean=list(images["image_mean"]),
        std=list(images["image_std"]),
        text_length=config.text_config.max_position_embeddings,
        pad_id=Tokenizer.from_file(str(folder / "tokenizer.json")).token_to_id(
            pad if isinstance(pad, str) else pad["content"]
        ),
        logit_scale=model.logit_scale.exp().item(),
        logit_bias=model.logit_bias.item() if hasattr(model, "logit_bias") else 0.0,
    )


class ImageTower(nn.Module):
    """(n, size, size, 3) bytes to (n, dimension) vectors and (n, tokens, width) tokens."""

    def __init__(self, model: Any, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.trunk = model.vision_model
        self.projection = getattr(model, "visual_projection", nn.Identity())
        self.register_buffer("mean", 255 * torch.tensor(checkpoint.mean).view(3, 1, 1))
        self.register_buffer("std", 255 * torch.tensor(checkpoint.std).view(3, 1, 1))

    def normalise(self, pixels: torch.Tensor) -> torch.Tensor:
        return (pixels.permute(0, 3, 1, 2).to(self.mean.dtype) - self.mean) / self.std

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        output = self.trunk(pixel_values=self.normalise(pixels))
        return self.projection(output.pooler_output), output.last_hidden_state


class TextTower(nn.Module):
    """(n, length) token ids to (n, dimension) vectors."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.trunk = model.text_model
        self.projection = getattr(model, "text_projection", nn.Identity())

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor]:
        return (self.projection(self.trunk(input_ids=ids).pooler_output),)


class TorchRunner:
    """Runs a tower with torch: in half precision on a GPU, in float32 on the CPU."""

    streams = 1

    def __init__(self, tower: nn.Module, device: str = "cpu") -> None:
        self._device = device
        self._tower = tower.to(device, torch.float32 if device == "cpu" else torch.float16).eval()

    def __call__(self, batch: np.ndarray, outputs: int = 1) -> list[np.ndarray]:
        with torch.inference_mode():
            results = self._tower(torch.tensor(batch, device=self._device))
        return [result.float().cpu().numpy() for result in results[:outputs]]


def gpu() -> str | None:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else None
