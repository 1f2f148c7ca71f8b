"""PAVCR's accuracy, controls and ablations: on Visual7W, and on generated scenes in VCR's format.

Models are kept in the cache folder, and a run that was stopped resumes.
"""

import json
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.generated_scenes import write_scenes
from benchmarks.harness import DATA, publish
from photolore.datasets.questions import Question, read_questions
from photolore.encoder import built_once, cache_folder
from photolore.evaluation.pavcr import score, shuffle_boxes, shuffle_photos
from photolore.reasoning.pavcr.features import Task
from photolore.reasoning.pavcr.model import Pavcr
from photolore.reasoning.pavcr.settings import Settings
from photolore.training.pavcr import train_pavcr
from photolore.training.pavcr_presets import PRESETS, Recipe

RUNS = cache_folder() / "benchmarks" / "pavcr"
SMALL = PRESETS["small"]
PAPER_FEATURES = {"features": "resnet", "text_model": Settings().text_model}


def small(**changes: object) -> Recipe:
    return replace(SMALL, settings=replace(SMALL.settings, **changes))


def trained(name: str, training: list[Question], picking: list[Question], recipe: Recipe) -> Path:
    started = time.process_time()
    train_pavcr(training, picking, RUNS / name, recipe)
    if not (note := RUNS / name / "core_seconds.json").exists():
        note.write_text(json.dumps(time.process_time() - started))
    return RUNS / name


def visual7w_model(name: str = "visual7w", recipe: Recipe = SMALL) -> Path:
    """Every 20th training photo picks the epoch, so nothing is chosen on the scored file."""
    questions = read_questions(DATA / "questions" / "train.jsonl")
    held = set(sorted({question.photo for question in questions})[::20])
    training = [question for question in questions if question.photo not in held]
    return trained(name, training, [q for q in questions if q.photo in held], recipe)


def measure(data: str, name: str, folder: Path, questions: list[Question]) -> dict[str, object]:
    figures = score(Pavcr.load(folder, keep=True), questions)
    seconds = round(json.loads((folder / "core_seconds.json").read_text()))
    row = {"data": data, "model": name, "questions": len(questions), "training_core_s": seconds}
    print(row | figures, flush=True)
    return row | figures


def visual7w() -> list[dict[str, object]]:
    unseen = read_questions(DATA / "questions" / "val.jsonl")
    folder = visual7w_model()
    right = [question.answer for question in unseen]

    training = read_questions(DATA / "questions" / "train.jsonl")
    counts = Counter(question.choices[question.answer].lower() for question in training)
    by_counts = [[counts[choice.lower()] for choice in question.choices] for question in unseen]
    features = Pavcr.load(folder, keep=True).features
    features.prepare(unseen)
    by_similarity = features.batch([Task(q) for q in unseen]).similarities.view(len(unseen), -1)
    rows: list[dict[str, object]] = [
        {"data": "Visual7W", "model": name, "questions": len(unseen)}
        | {"q_a": float(np.mean(np.argmax(scores, axis=1) == right))}
        for name, scores in [("answer counts", by_counts), ("similarity", by_similarity.numpy())]
    ]
    rows.append(measure("Visual7W", "PAVCR", folder, unseen))
    rows.append(measure("Visual7W", "PAVCR, photos shuffled", folder, shuffle_photos(unseen)))
    for name, recipe in {
        "no fusion": small(fusion=False),
        "dictionary": small(commonsense="dictionary"),
    }.items():
        folder = visual7w_model(f"visual7w {name}", recipe)
        rows.append(measure("Visual7W", f"PAVCR, {name}", folder, unseen))
    return rows


def scenes(split: str) -> list[Question]:
    def write(folder: Path) -> None:
        for seed, (name, count) in enumerate([("train", 200), ("val", 25), ("test", 100)]):
            write_scenes(folder, name, count, seed)

    return read_questions(built_once(RUNS / "scenes", write) / f"{split}.jsonl")


def generated() -> list[dict[str, object]]:
    training, picking, unseen = scenes("train"), scenes("val"), scenes("test")
    rows = []
    for name, recipe in {
        "PAVCR": SMALL,
        "PAVCR, ResNet-50 and BERT": small(**PAPER_FEATURES),
    }.items():
        folder = trained(f"generated {name}", training, picking, recipe)
        rows.append(measure("generated", name, folder, unseen))
        rows.append(measure("generated", f"{name}, boxes shuffled", folder, shuffle_boxes(unseen)))
    return rows


if __name__ == "__main__":
    publish("pavcr", visual7w() + generated())
