"""Saves a photo with numbered boxes, dimmed where the model did not attend."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from photolore.datasets.questions import Box, QuestionError
from photolore.photos import read_photo
from photolore.reasoning.regions import fractions

SIDE = 800
FORMATS = (".png", ".jpg", ".jpeg", ".webp")
DIMMEST = 0.35
COLOURS = ("#ffd60a", "#4cc9f0", "#ff6b9d", "#80ed99", "#ff9f1c", "#c8a2ff")
# The resolution of a map of attention over the whole photo.
CELLS = 64


def check_target(target: Path) -> None:
    if target.suffix.lower() not in FORMATS:
        raise QuestionError(f"The drawing's name must end in one of {', '.join(FORMATS)}.")
    if target.exists():  # it could be an original
        raise QuestionError(f"{target} exists. Delete it, or draw to another name.")
    if not target.parent.is_dir():
        raise QuestionError(f"There is no folder {target.parent} for the drawing.")


def heat_map(regions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(CELLS, CELLS): at each cell, the greatest weight of the fractional regions that cover it."""
    heat = np.zeros((CELLS, CELLS), np.float32)
    for (x1, y1, x2, y2), weight in zip(np.rint(regions * CELLS).astype(int), weights, strict=True):
        heat[y1:y2, x1:x2] = np.maximum(heat[y1:y2, x1:x2], weight)
    return heat


def draw_answer(path: Path, boxes: Sequence[Box], heat: np.ndarray | None, target: Path) -> None:
    photo = read_photo(path, SIDE)
    scale = SIDE / np.sqrt(photo.image.width * photo.image.height)
    image = photo.image.resize([max(1, round(side * scale)) for side in photo.image.size])
    if heat is not None and heat.max() > 0:
        light = np.uint8(255 * (DIMMEST + (1 - DIMMEST) * heat / heat.max()))
        mask = Image.fromarray(light).resize(image.size, Image.Resampling.BICUBIC)
        image = Image.composite(image, Image.new("RGB", image.size), mask)
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(20)
    for number, corners in enumerate(fractions(photo, boxes) * (image.size * 2)):
        colour, label = COLOURS[number % len(COLOURS)], f" [{number}] {boxes[number].name} "
        x, y = corners[:2] + 3
        pen.rectangle(corners.tolist(), outline=colour, width=3)
        pen.rectangle((x, y, x + pen.textlength(label, font), y + 24), fill=colour)
        pen.text((x, y), label, "black", font)
    try:
        image.save(target)
    except OSError as error:
        raise QuestionError(f"Cannot write the drawing {target}: {error}") from error
