"""Scores PAVCR as VCR does, and writes VCR's submission file."""

import csv
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from photolore.datasets.questions import Box, Question
from photolore.photos import read_photo
from photolore.reasoning.pavcr.features import Task
from photolore.reasoning.pavcr.model import BATCH_SIZE, Pavcr
from photolore.reasoning.pavcr.settings import PavcrError

VCR_CHOICES = 4


def labelled_tasks(questions: Sequence[Question]) -> list[Task]:
    """Q→A for each question, and QA→R, given the right answer, where the rationale is known."""
    tasks = []
    for question in questions:
        if question.answer is None:
            raise PavcrError(
                f"Question {question.id} has no right answer, so it can neither train nor score "
                "a model. For VCR's test split, use `eval pavcr --submission FILE`."
            )
        tasks.append(Task(question))
        if question.rationale is not None:
            tasks.append(Task(question, question.answer))
    return tasks


def score(
    model: Pavcr, questions: Sequence[Question], batch_size: int = BATCH_SIZE
) -> dict[str, float]:
    """Accuracy of Q→A; with rationales, also of QA→R and of Q→AR, which needs both right."""
    tasks = labelled_tasks(questions)
    model.features.prepare(questions, photos=model.features.keeps_photos)
    right = [
        judgement.probabilities.argmax() == task.label
        for task, judgement in zip(tasks, model.judge(tasks, batch_size), strict=True)
    ]
    answers = [index for index, task in enumerate(tasks) if task.given is None]
    rationales = [index for index, task in enumerate(tasks) if task.given is not None]
    figures = {"q_a": float(np.mean([right[index] for index in answers]))}
    if rationales:
        figures["qa_r"] = float(np.mean([right[index] for index in rationales]))
        figures["q_ar"] = float(np.mean([right[i - 1] and right[i] for i in rationales]))
    return figures


def shuffle_photos(questions: Sequence[Question], seed: int = 0) -> list[Question]:
    """A control: give each photo's questions another photo. The boxes keep their place in it."""
    photos = sorted({question.photo for question in questions})
    order = [photos[index] for index in np.random.default_rng(seed).permutation(len(photos))]
    other = dict(zip(order, order[1:] + order[:1], strict=True))
    return [_move(question, other[question.photo]) for question in questions]


def _move(question: Question, photo: Path) -> Question:
    if not question.boxes:
        return replace(question, photo=photo)
    old, new = read_photo(question.photo, 1), read_photo(photo, 1)
    x, y = new.width / old.width, new.height / old.height
    boxes = (Box(b.x1 * x, b.y1 * y, b.x2 * x, b.y2 * y, b.name) for b in question.boxes)
    return replace(question, photo=photo, boxes=tuple(boxes))


def shuffle_boxes(questions: Sequence[Question], seed: int = 0) -> list[Question]:
    """A control: permute each question's boxes, so that a tag points at any of them."""
    generator = np.random.default_rng(seed)
    shuffled = []
    for question in questions:
        places = [question.boxes[index] for index in generator.permutation(len(question.boxes))]
        boxes = (replace(to, name=box.name) for box, to in zip(question.boxes, places, strict=True))
        shuffled.append(replace(question, boxes=tuple(boxes)))
    return shuffled


def write_submission(
    model: Pavcr, questions: Sequence[Question], path: Path, batch_size: int = BATCH_SIZE
) -> None:
    """Each answer's probability, and each rationale's given each answer."""
    for question in questions:
        if not len(question.choices) == len(question.rationales) == VCR_CHOICES:
            raise PavcrError(
                f"A submission needs {VCR_CHOICES} answers and {VCR_CHOICES} rationales for each "
                f"question; {question.id} has {len(question.choices)} and "
                f"{len(question.rationales)}."
            )
    choices = range(VCR_CHOICES)
    header = [
        "annot_id",
        *(f"answer_{i}" for i in choices),
        *(f"rationale_conditioned_on_a{i}_{j}" for i in choices for j in choices),
    ]
    model.features.prepare(questions, photos=model.features.keeps_photos)
    tasks = [Task(question, given) for question in questions for given in (None, *choices)]
    probabilities = [judgement.probabilities for judgement in model.judge(tasks, batch_size)]
    rows = np.reshape(probabilities, (len(questions), -1))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        for question, row in zip(questions, rows, strict=True):
            writer.writerow([question.id, *(f"{p:.6g}" for p in row)])
