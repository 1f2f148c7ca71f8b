"""Finds the objects that a question can point at, with DETR."""

import json
import re

import torch
from safetensors.torch import load_file
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

from photolore.datasets.questions import Box
from photolore.encoder import model_folder
from photolore.photos import Photo
from photolore.reasoning.pretrained import load_pretrained, standardise

DETECTOR = "facebook/detr-resnet-50"
# DETR was trained on short sides of 480 to 800 pixels and long ones of at most 1333.
SHORT_SIDE, MAX_LONG_SIDE = 640, 1333
MIN_CONFIDENCE = 0.85


class Detector:
    def __init__(self) -> None:
        # The checkpoint's ResNet is timm's, which needs torchvision. transformers has the same
        # network under other names.
        folder = model_folder(DETECTOR)
        settings = json.loads((folder / "config.json").read_bytes())
        del settings["backbone"]
        config = DetrConfig(**settings, backbone_config=ResNetConfig(out_features=["stage4"]))
        weights = {_rename(k): v for k, v in load_file(folder / "model.safetensors").items()}
        self._model = load_pretrained(
            DetrForObjectDetection, None, config=config, state_dict=weights
        )

    @torch.no_grad()
    def detect(self, photo: Photo) -> list[Box]:
        """Confident objects, from left to right."""
        image = photo.image
        scale = min(SHORT_SIDE / min(image.size), MAX_LONG_SIDE / max(image.size))
        image = image.resize((round(image.width * scale) or 1, round(image.height * scale) or 1))
        found = self._model(standardise(image)[None].to(self._model.device))
        confidences, kinds = found.logits[0].softmax(-1)[:, :-1].max(-1)  # the last is "nothing"
        centres, sizes = found.pred_boxes[0].cpu().split(2, dim=1)
        corners = torch.cat([centres - sizes / 2, centres + sizes / 2], dim=1).clamp(0, 1)
        corners *= torch.tensor([photo.width, photo.height] * 2)
        corners = torch.cat([corners[:, :2].floor(), corners[:, 2:].ceil()], dim=1)
        boxes = []
        for index in (confidences >= MIN_CONFIDENCE).nonzero().flatten().tolist():
            x1, y1, x2, y2 = corners[index].tolist()
            boxes.append(Box(x1, y1, x2, y2, self._model.config.id2label[int(kinds[index])]))
        return sorted(boxes, key=lambda box: (box.x1 + box.x2, box.y1))


def _rename(key: str) -> str:
    prefix, backbone, name = key.partition("backbone.conv_encoder.model.")
    if not backbone:
        return key
    name = re.sub(r"^(conv|bn)1", r"embedder.embedder.\1", name)
    name = re.sub(r"^layer(\d)", lambda m: f"encoder.stages.{int(m[1]) - 1}.layers", name)
    name = re.sub(r"(conv|bn)(\d)", lambda m: f"layer.{int(m[2]) - 1}.{m[1]}", name)
    name = name.replace("downsample.0", "shortcut.conv").replace("downsample.1", "shortcut.bn")
    return prefix + backbone + name.replace("conv", "convolution").replace("bn", "normalization")
