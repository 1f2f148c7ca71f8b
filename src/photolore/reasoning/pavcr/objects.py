"""Object features: the paper's ResNet-50 with RoIAlign, or the library's own encoder."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image, ImageEnhance, ImageOps
from torch import Tensor, nn
from torch.nn import functional
from transformers import ResNetModel

from photolore.datasets.questions import Question
from photolore.encoder import Encoder, model_folder
from photolore.photos import read_photo
from photolore.reasoning.pavcr.roi_align import roi_align
from photolore.reasoning.pretrained import has_bfloat16, load_pretrained, standardise
from photolore.reasoning.regions import QUARTERS, WHOLE, fractions

MAX_ZOOM = 1.2
MAX_JITTER = 0.2
# Gives a thumbnail's 48 values about the variance of the hundreds of others.
COLOUR_GAIN = 3


def read_regions(question: Question, side: int) -> tuple[Image.Image, Tensor]:
    """The square photo and its regions: the whole, then each box, or the quarters if none."""
    photo = read_photo(question.photo, side, sidecars=())
    parts = fractions(photo, question.boxes).tolist() or QUARTERS
    image = photo.image.resize((side, side), Image.Resampling.BILINEAR)
    return image, torch.tensor([WHOLE, *parts])


def augment(
    image: Image.Image, regions: Tensor, generator: np.random.Generator
) -> tuple[Image.Image, Tensor]:
    """Section 4.1: a random flip, scale and colour jitter. The boxes move with the pixels."""
    boxes = regions[1:]
    if generator.random() < 0.5:
        image = ImageOps.mirror(image)
        x1, y1, x2, y2 = boxes.unbind(1)
        boxes = torch.stack([1 - x2, y1, 1 - x1, y2], dim=1)
    window = MAX_ZOOM ** generator.uniform(-1, 1)  # the part of the photo kept; over 1 pads it
    left, top = generator.random(2) * (1 - window)
    extent = [edge * image.width for edge in (left, top, left + window, top + window)]
    image = image.transform(image.size, Image.Transform.EXTENT, extent, Image.Resampling.BILINEAR)
    boxes = (boxes - torch.tensor([left, top] * 2, dtype=boxes.dtype)) / window
    for quality in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        image = quality(image).enhance(1 + generator.uniform(-MAX_JITTER, MAX_JITTER))
    return image, torch.cat([regions[:1], boxes.clamp(0, 1)])


class ResNetObjects(nn.Module):
    """Three frozen stages read the photo once; the last block reads each region after RoIAlign."""

    side = 224

    def __init__(self, name: str, tune: bool) -> None:
        super().__init__()
        resnet = load_pretrained(ResNetModel, model_folder(name))
        self.width = resnet.config.hidden_sizes[-1]
        self.trunk = nn.Sequential(resnet.embedder, *resnet.encoder.stages[:-1])
        self.last_block = resnet.encoder.stages[-1].requires_grad_(tune)
        self.to(memory_format=torch.channels_last).eval()

    def train(self, mode: bool = True) -> "ResNetObjects":
        """Batch statistics would make one item depend on the others, so they stay frozen."""
        return super().train(False)

    def forward(self, pixels: Tensor, regions: Sequence[Tensor]) -> list[Tensor]:
        """(photos, 3, side, side) and each photo's regions to each photo's (regions, width)."""
        maps = self.trunk(pixels.contiguous(memory_format=torch.channels_last))
        aligned = [roi_align(m, r, maps.shape[-1]) for m, r in zip(maps, regions, strict=True)]
        stacked = torch.cat(aligned).to(maps.dtype, memory_format=torch.channels_last)
        objects = _normalise(self.last_block(stacked).float().mean(dim=(2, 3)))
        return list(objects.split([len(r) for r in regions]))

    @torch.no_grad()
    def describe(self, image: Image.Image, regions: Tensor) -> Tensor:
        device = next(self.parameters()).device
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device)):
            return self(standardise(image)[None].to(device), [regions.to(device)])[0].cpu()


class EncoderObjects:
    """A region is its RoIAligned patch tokens and colours; the whole adds the photo's vector."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder, self.side = encoder, encoder.image_size

    @property
    def width(self) -> int:
        blank = Image.new("RGB", (self.side, self.side))
        return self.describe(blank, torch.tensor([WHOLE])).shape[1]

    def describe(self, image: Image.Image, regions: Tensor) -> Tensor:
        encoded = self.encoder.encode(self.encoder.prepare(image)[None], tokens=True)
        assert encoded.tokens is not None
        tokens = torch.from_numpy(encoded.tokens[0])
        grid = math.isqrt(len(tokens))  # CLIP has a class token before its patches
        patches = tokens[-grid * grid :].T.reshape(-1, grid, grid)
        objects = _normalise(roi_align(patches, regions, 1, samples=grid).flatten(1))
        vectors = torch.zeros(len(regions), self.encoder.dimension)
        vectors[0] = torch.from_numpy(encoded.vectors[0]) * math.sqrt(self.encoder.dimension)
        return torch.cat([objects, _colours(image, regions), vectors], dim=1)


def _colours(image: Image.Image, regions: Tensor) -> Tensor:
    """A thumbnail of each region, since the encoder's last tokens keep little of local colour."""
    return COLOUR_GAIN * roi_align(standardise(image), regions, 4, samples=8).flatten(1)


def _normalise(rows: Tensor) -> Tensor:
    return functional.layer_norm(rows, rows.shape[-1:])
