"""Generates scenes in VCR's format, in which only the tagged box decides answer and rationale.

Each scene has four objects, one of each colour and one of each shape, so all four answers and all
four rationales are true of some object. The answer gives the tagged object's colour and the
rationale its shape. The two are drawn independently, so the answer tells nothing of the rationale.
"""

import json
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

COLOURS = {
    "red": (215, 40, 40),
    "green": (40, 170, 60),
    "blue": (45, 80, 220),
    "yellow": (235, 215, 40),
}
SHAPES = ("circle", "square", "triangle", "cross")
WIDTH, HEIGHT = 320, 240


def write_scenes(folder: Path, split: str, scenes: int, seed: int) -> Path:
    """Write `split`.jsonl, with one question about each object of each scene."""
    generator = np.random.default_rng(seed)
    images = folder / "vcr1images"
    images.mkdir(parents=True, exist_ok=True)
    rows = []
    for scene in range(scenes):
        name = f"{split}-{scene}"
        colours = generator.permutation(list(COLOURS)).tolist()
        shapes = generator.permutation(SHAPES).tolist()
        image, boxes = _paint(colours, shapes, generator)
        image.save(images / f"{name}.jpg", quality=90)
        metadata = {"boxes": boxes, "names": ["object"] * 4, "width": WIDTH, "height": HEIGHT}
        (images / f"{name}.json").write_text(json.dumps(metadata))
        for tag in range(4):
            answers = generator.permutation(list(COLOURS)).tolist()
            rationales = generator.permutation(SHAPES).tolist()
            row = {
                "annot_id": f"{name}-{tag}",
                "img_fn": f"{name}.jpg",
                "metadata_fn": f"{name}.json",
                "objects": metadata["names"],
                "question": ["Which", "team", "is", [tag], "on", "?"],
                "answer_choices": [["The", colour, "team", "."] for colour in answers],
                "answer_label": answers.index(colours[tag]),
                "rationale_choices": [["It", "is", "their", shape, "."] for shape in rationales],
                "rationale_label": rationales.index(shapes[tag]),
            }
            rows.append(json.dumps(row) + "\n")
    path = folder / f"{split}.jsonl"
    path.write_text("".join(rows))
    return path


def _paint(
    colours: list[str], shapes: list[str], generator: np.random.Generator
) -> tuple[Image.Image, list[list[int]]]:
    image = Image.new("RGB", (WIDTH, HEIGHT), tuple(generator.integers(110, 170, 3).tolist()))
    pen, boxes = ImageDraw.Draw(image), []
    for cell, colour, shape in zip(generator.permutation(4).tolist(), colours, shapes, strict=True):
        side = int(generator.integers(60, 105))
        x = cell % 2 * WIDTH // 2 + int(generator.integers(WIDTH // 2 - side))
        y = cell // 2 * HEIGHT // 2 + int(generator.integers(HEIGHT // 2 - side))
        right, bottom, third = x + side, y + side, side // 3
        fill = tuple((COLOURS[colour] + generator.integers(-20, 21, 3)).tolist())
        if shape == "circle":
            pen.ellipse((x, y, right, bottom), fill)
        elif shape == "square":
            pen.rectangle((x, y, right, bottom), fill)
        elif shape == "triangle":
            pen.polygon([(x, bottom), (right, bottom), (x + side // 2, y)], fill)
        else:
            pen.rectangle((x + third, y, right - third, bottom), fill)
            pen.rectangle((x, y + third, right, bottom - third), fill)
        boxes.append([x, y, right, bottom, 1])
    return image, boxes
