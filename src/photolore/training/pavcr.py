"""Trains one PAVCR model on both of VCR's tasks, Q→A and QA→R."""

import hashlib
import math
import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from photolore.datasets.questions import Question
from photolore.evaluation.pavcr import labelled_tasks, score
from photolore.reasoning.pavcr.features import Batch, Features
from photolore.reasoning.pavcr.model import Pavcr
from photolore.reasoning.pretrained import has_bfloat16
from photolore.training.loop import Figures, Job, Schedule, start_processes, train
from photolore.training.pavcr_presets import Recipe

MAX_WORKERS = 8
CENTRING_SAMPLE = 128


def train_pavcr(
    training: Sequence[Question], validation: Sequence[Question], out: Path, recipe: Recipe
) -> list[Figures]:
    """Train, or resume, a model in `out`. Returns each epoch's loss and validation scores."""
    settings = recipe.settings
    tasks = labelled_tasks(training)
    knows_rationales = any(task.given is not None for task in tasks)
    scores_rationales = any(task.given is not None for task in labelled_tasks(validation))
    sample = tasks[:: math.ceil(len(tasks) / CENTRING_SAMPLE)]
    reads_pixels = settings.augment or settings.tune_resnet

    processes = start_processes()
    with processes.main_process_first():  # it fills the cache, and the others only read it
        out.mkdir(parents=True, exist_ok=True)
        features = Features(settings, keep=True)
        features.prepare(training, photos=not reads_pixels)
        features.prepare(validation, photos=features.keeps_photos)
        features.prepare([task.question for task in sample])
    torch.manual_seed(recipe.seed)
    model = Pavcr(features, knows_rationales)
    model.network.centre_objects(torch.cat(features.batch(sample).objects))

    def make_batch(indexes: np.ndarray, generator: np.random.Generator) -> tuple[Batch, Tensor]:
        some = [tasks[index] for index in indexes]
        return features.batch(some, generator), torch.tensor([task.label for task in some])

    def validate(_: nn.Module) -> Figures:
        # Not before: a folder that holds another run is refused, and must stay as it is.
        model.describe(out)
        features.forget_tuned_objects()
        return score(model, validation)

    job = Job(
        model,
        len(tasks),
        make_batch,
        _loss,
        validate,
        best_by="q_ar" if knows_rationales and scores_rationales else "q_a",
        identity=asdict(settings)
        | features.fingerprints
        | {"training data": _digest(training), "validation data": _digest(validation)},
    )
    schedule = Schedule(
        recipe.epochs_for(len(tasks)),
        recipe.batch_size,
        recipe.learning_rate,
        recipe.weight_decay,
        bfloat16=has_bfloat16(processes.device),
        seed=recipe.seed,
        rates={"resnet.": recipe.resnet_rate},
    )
    # Only a GPU outruns the decoding of photos, and workers must not run a model themselves.
    feeds_gpu = processes.device.type == "cuda" and settings.tune_resnet and os.name == "posix"
    return train(job, schedule, out, workers=min(os.cpu_count() or 1, MAX_WORKERS) * feeds_gpu)


def _loss(model: nn.Module, labelled: tuple[Batch, Tensor]) -> Tensor:
    batch, labels = labelled
    return functional.cross_entropy(model(batch).logits, labels)


def _digest(questions: Sequence[Question]) -> str:
    """Leaves out the photos' folders, so that a run can resume on another machine."""
    digest = hashlib.sha256()
    for q in questions:
        digest.update(ascii((q.photo.name, q.texts, q.boxes, q.answer, q.rationale)).encode())
    return digest.hexdigest()[:16]
