"""Questions about photos, and readers of the two file formats that hold them: VCR's and ours.

Text points at boxes with tags such as `[0]` and `[0,1]`, whatever format it came from.
"""

import gzip
import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from photolore.errors import PhotoloreError

TAG = re.compile(r"\[(\d{1,9}(?:\s*,\s*\d{1,9})*)\]")
MAX_CHOICES = 26
MAX_BOXES = 100
MAX_CHARACTERS = 2000


class QuestionError(PhotoloreError):
    """A question, or a file of them, cannot be used."""


@dataclass(frozen=True)
class Box:
    """An object, in pixels of the upright, full-size photo from its top left corner."""

    x1: float
    y1: float
    x2: float
    y2: float
    name: str = "object"

    def __post_init__(self) -> None:
        if not (all(map(math.isfinite, self.corners)) and self.x1 < self.x2 and self.y1 < self.y2):
            raise QuestionError(
                f"{self.corners} is not a box: give x1, y1, x2, y2, with x1 < x2 and y1 < y2."
            )

    @property
    def corners(self) -> tuple[float, float, float, float]:
        return self.x1, self.y1, self.x2, self.y2


@dataclass(frozen=True)
class Question:
    """A question about a photo. `answer` and `rationale` index the right choices, where known."""

    photo: Path
    text: str
    choices: tuple[str, ...] = ()
    rationales: tuple[str, ...] = ()
    boxes: tuple[Box, ...] = ()
    answer: int | None = None
    rationale: int | None = None
    id: str = ""
    explain: bool = False
    """Have a rationale written for the chosen answer. One is always written for an open one."""

    def __post_init__(self) -> None:
        for text in self.texts:
            if not text.strip():
                raise QuestionError("The question, a choice or a rationale is empty.")
            if len(text) > MAX_CHARACTERS:
                raise QuestionError(f"A text is over the limit of {MAX_CHARACTERS} characters.")
            if re.search("[\ud800-\udfff]", text):
                raise QuestionError(f"{text!r} is not valid text. Check its encoding.")
        _check_options("answer", self.choices, self.answer)
        _check_options("rationale", self.rationales, self.rationale)
        if len(self.boxes) > MAX_BOXES:
            raise QuestionError(f"{len(self.boxes)} boxes are over the limit of {MAX_BOXES}.")
        if self.boxes and (last := max(self.tags, default=0)) >= len(self.boxes):
            raise QuestionError(
                f"[{last}] points at no box: they are numbered from 0 to {len(self.boxes) - 1}."
            )

    @property
    def texts(self) -> tuple[str, ...]:
        return self.text, *self.choices, *self.rationales

    @property
    def tags(self) -> set[int]:
        return {tag for text in self.texts for tag in tags_in(text)}


def _check_options(kind: str, options: Sequence[str], right: int | None) -> None:
    if len(options) > MAX_CHOICES:
        raise QuestionError(f"{len(options)} {kind} choices are over the limit of {MAX_CHOICES}.")
    if right is not None and (type(right) is not int or not 0 <= right < len(options)):
        raise QuestionError(
            f"The right {kind} must be the index, from 0, of one of {len(options)} choices, "
            f"not {right!r}."
        )


def tags_in(text: str) -> list[int]:
    return [int(number) for tag in TAG.findall(text) for number in tag.split(",")]


def spell_tags(text: str, name: Callable[[int], str]) -> tuple[str, list[tuple[int, int, int]]]:
    """Put words in place of tags. Also gives (start, end, box) for each name in the new text."""
    spelled, spans = "", []
    for position, part in enumerate(TAG.split(text)):
        if position % 2 == 0:
            spelled += part
            continue
        for count, box in enumerate(map(int, part.split(","))):
            spelled += " and " if count else ""
            spans.append((len(spelled), len(spelled) + len(name(box)), box))
            spelled += name(box)
    return spelled, spans


def read_questions(path: Path, images: Path | None = None, labels: bool = True) -> list[Question]:
    """Read a JSON Lines file, gzipped or not, in VCR's format or in ours.

    Photos are relative to `images`: by default the file's folder, or `vcr1images` in it for VCR.
    Without `labels`, the right answers are not read.
    """
    read_boxes = lru_cache(maxsize=1024)(_read_vcr_boxes)
    questions = []
    for number, line in _lines(path):
        try:
            row = json.loads(line)
            if not isinstance(row, dict):
                raise QuestionError("Each line must hold one JSON object.")
            if "img_fn" in row:
                question = _vcr(row, images or path.parent / "vcr1images", read_boxes, labels)
            else:
                question = _plain(row, images or path.parent, number, labels)
        except json.JSONDecodeError as error:
            problem = f"Not JSON ({error.msg}). Each line must hold one whole object."
            raise QuestionError(f"{path}, line {number}: {problem}") from error
        except KeyError as error:
            raise QuestionError(f"{path}, line {number}: The field {error} is missing.") from error
        except (QuestionError, TypeError, ValueError) as error:
            raise QuestionError(f"{path}, line {number}: {error}") from error
        if not question.photo.is_file():
            raise QuestionError(
                f"{path}, line {number}: There is no photo at {question.photo}. "
                "Name the photos' folder with --images."
            )
        questions.append(question)
    if not questions:
        raise QuestionError(f"{path} holds no questions.")
    return questions


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    opener: Callable[..., Any] = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())
    except UnicodeDecodeError as error:
        raise QuestionError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (OSError, EOFError) as error:
        raise QuestionError(f"Cannot read {path}: {error}") from error


def _plain(row: dict[str, Any], images: Path, number: int, labels: bool) -> Question:
    for name in ("image", "question"):
        if not isinstance(row[name], str):
            raise QuestionError(f"'{name}' must be text, not {json.dumps(row[name])}.")
    return Question(
        photo=images / row["image"],
        text=row["question"],
        choices=_options(row, "choices"),
        rationales=_options(row, "rationales"),
        boxes=tuple(parse_box(box) for box in row.get("boxes") or ()),
        answer=row.get("answer") if labels else None,
        rationale=row.get("rationale") if labels else None,
        id=str(row.get("id", number)),
    )


def _options(row: dict[str, Any], name: str) -> tuple[str, ...]:
    options = row.get(name) or []
    if not isinstance(options, list) or not all(isinstance(o, str | int | float) for o in options):
        raise QuestionError(f"'{name}' must be a list of texts.")
    return tuple(map(str, options))


def parse_box(parts: Sequence[Any]) -> Box:
    """A box from x1, y1, x2, y2 and an optional name. A detector's score there is ignored."""
    try:
        x1, y1, x2, y2 = map(float, parts[:4])
    except (KeyError, TypeError, ValueError) as error:
        raise QuestionError(f"{parts!r} is not a box: give x1, y1, x2, y2 and a name.") from error
    names = [part.strip() for part in parts[4:] if isinstance(part, str) and part.strip()]
    return Box(x1, y1, x2, y2, *names[:1])


def _vcr(
    row: dict[str, Any],
    images: Path,
    read_boxes: Callable[[Path, tuple[str, ...]], tuple[Box, ...]],
    labels: bool,
) -> Question:
    # Only these fields: `*_match_iter` and `*_sources` give the label away.
    return Question(
        photo=images / row["img_fn"],
        text=_join(row["question"]),
        choices=tuple(map(_join, row["answer_choices"])),
        rationales=tuple(map(_join, row["rationale_choices"])),
        boxes=read_boxes(images / row["metadata_fn"], tuple(row["objects"])),
        answer=row.get("answer_label") if labels else None,
        rationale=row.get("rationale_label") if labels else None,
        id=row["annot_id"],
    )


def _join(tokens: Sequence[str | list[int]]) -> str:
    return " ".join(t if isinstance(t, str) else f"[{','.join(map(str, t))}]" for t in tokens)


def _read_vcr_boxes(path: Path, names: tuple[str, ...]) -> tuple[Box, ...]:
    try:
        boxes = json.loads(path.read_bytes())["boxes"]
    except (OSError, ValueError, KeyError) as error:
        raise QuestionError(
            f"Cannot read the boxes in {path} ({error}). Name VCR's image folder with --images."
        ) from error
    if len(boxes) != len(names):
        raise QuestionError(f"{path} has {len(boxes)} boxes for {len(names)} objects.")
    # A detector drew these, and one flat box must not stop a whole split from loading.
    return tuple(
        Box(x1, y1, max(x2, x1 + 1), max(y2, y1 + 1), name)
        for (x1, y1, x2, y2, *_), name in zip(boxes, names, strict=True)
    )
