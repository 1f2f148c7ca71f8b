"""Loads pretrained torch models, and says where and in what precision they run."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from transformers.utils import logging as transformers_logging

from photolore.encoder import ModelError

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


def best_device() -> torch.device:
    if os.environ.get("PHOTOLORE_DEVICE") == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    return torch.device("cuda", torch.cuda.current_device())


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def load_pretrained(kind: Any, folder: Path | None, **options: Any) -> Any:
    """A frozen model on the best device. Weights that the folder lacks are an error."""
    verbosity = transformers_logging.get_verbosity()
    transformers_logging.set_verbosity_error()  # it would list every head that we leave out
    transformers_logging.disable_progress_bar()
    try:
        model, report = kind.from_pretrained(folder, output_loading_info=True, **options)
    except (OSError, ValueError, RuntimeError) as error:
        problem = str(error).partition("\n")[0]
        raise ModelError(f"Cannot load the model in {folder}: {problem}") from error
    finally:
        transformers_logging.set_verbosity(verbosity)
    if missing := [key for key in report["missing_keys"] if not key.startswith("pooler.")]:
        raise ModelError(f"{folder} is not the right kind of model: it has no {min(missing)}.")
    return model.requires_grad_(False).eval().to(best_device())


def standardise(image: Image.Image, mean: Any = IMAGENET_MEAN, std: Any = IMAGENET_STD) -> Tensor:
    """An RGB image as (3, height, width) floats."""
    pixels = torch.from_numpy(np.array(image)) / 255
    return ((pixels - torch.tensor(mean)) / torch.tensor(std)).permute(2, 0, 1)
