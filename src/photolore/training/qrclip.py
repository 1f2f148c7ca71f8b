"""Trains QR-CLIP: the views, then knowledge for them, then the weighing of both."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from photolore.encoder import Encoder, built_once
from photolore.evaluation.qrclip import check_size
from photolore.evaluation.qrclip_examples import Example, Labels
from photolore.evaluation.qrclip_passages import searchable
from photolore.evaluation.qrclip_photos import Photos
from photolore.training.loop import start_processes
from photolore.training.qrclip_recipe import Recipe
from photolore.training.qrclip_stages import (
    History,
    Seen,
    learned_weights,
    train_language,
    train_quantity,
    train_relevance,
)
from photolore.training.qrclip_strength import Tried, best_strength, try_strengths
from photolore.whereabouts.qrclip.corpus import Found
from photolore.whereabouts.qrclip.guide import Guide
from photolore.whereabouts.qrclip.language import LanguageModel
from photolore.whereabouts.qrclip.quantity import Quantity
from photolore.whereabouts.qrclip.settings import Decoding, QrClipError, Task, reads_tokens
from photolore.whereabouts.qrclip.trained import save_trained, write

log = logging.getLogger(__name__)

REPORT = "report.json"
_WRITTEN_AT_ONCE = 16  # photos; an interrupted run loses at most their passages


@dataclass(frozen=True)
class Report:
    stages: dict[str, History]
    tried: dict[Task, list[Tried]]
    strengths: dict[Task, float]


def train_qrclip(
    training: Sequence[Example],
    validation: Sequence[Example],
    passages: Sequence[str],
    encoder: Encoder,
    recipe: Recipe,
    out: Path,
) -> Report | None:
    """Train, or resume, a model in `out`. Under `torchrun`, only one process gets the report.

    `passages` are the knowledge to search, or to post-train the language model on.
    """
    check_size(validation)
    settings, processes = recipe.settings, start_processes()
    recipe = replace(recipe, tasks=_tasks(training, validation, recipe.tasks))
    searched = settings.views if settings.search == "distinct" else 1
    if len(passages) < (needed := {"passages": searched, "gpt2": 2, "none": 0}[settings.source]):
        raise QrClipError(f"These settings need {needed} passages or more, not {len(passages)}.")
    language = LanguageModel(settings.language_model) if settings.source == "gpt2" else None
    with processes.main_process_first():  # it fills the cache, and the others only read it
        out.mkdir(parents=True, exist_ok=True)
        taught, held = (_photos(examples, encoder, recipe) for examples in (training, validation))
    recipe = replace(recipe, tasks=_tasks(taught.examples, held.examples, recipe.tasks))
    _warn_of_overlap(taught, held)
    identity = asdict(recipe) | asdict(settings) | {
        "settings": None,
        "strength": None,  # it changes no weight
        "encoder": encoder.fingerprint,
        "training data": taught.digest,
        "validation data": held.digest,
        "passages": hashlib.sha256(ascii(list(passages)).encode()).hexdigest()[:16],
    }  # fmt: skip

    stages = {}
    log.info("Training the views on %d photos.", len(taught))
    quantity, stages["quantity"] = train_quantity(taught, held, recipe, out / "quantity", identity)
    modules = {"quantity": learned_weights(quantity)}
    views = [quantity.look(photos.batches()) for photos in (taught, held)]

    guide, found = Guide(search=settings.search), []
    if language:
        log.info("Post-training the language model on %d passages.", len(passages))
        stages["language"] = train_language(language, passages, recipe, out / "language", identity)
        modules["language"] = learned_weights(language)
        for name, some in zip(("training", "validation"), views, strict=True):
            kept = out / "written" / name
            found.append(_written(language, quantity, some, settings.decoding, kept))
    elif settings.source == "passages":
        knowledge = searchable(passages, quantity)
        guide = replace(guide, knowledge=knowledge)
        found = [knowledge.find(some, settings.search) for some in views]

    for task in recipe.tasks if found else ():
        log.info("Training the relevance of views and knowledge to %s.", task)
        seen = map(partial(Seen.of, quantity, task), (taught, held), views, found)
        scorer, stages[task] = train_relevance(next(seen), next(seen), recipe, out / task, identity)
        guide = replace(guide, scorers={**guide.scorers, task: scorer})
    if not processes.is_main_process:
        return None

    tried: dict[Task, list[Tried]] = {}
    if recipe.strength is None:
        stored = np.hstack([views[1], found[1].vectors]) if language else views[1]
        tried = try_strengths(held, stored, guide, recipe.tasks)
    strengths = {
        x: best_strength(tried[x]) if tried else recipe.strength or 0 for x in recipe.tasks
    }
    save_trained(out, encoder, settings, replace(guide, strengths=strengths), modules)
    report = Report(stages, tried, strengths)
    (out / REPORT).write_text(json.dumps({"recipe": asdict(recipe), **asdict(report)}, indent=1))
    return report


def _tasks(
    training: Sequence[Example], validation: Sequence[Example], wanted: Sequence[Task]
) -> tuple[Task, ...]:
    def varied(task: Task) -> bool:
        return all(len(Labels.of(x, task).candidates) > 1 for x in (training, validation))

    if not (tasks := tuple(filter(varied, wanted))):
        raise QrClipError(
            f"Training needs at least two different labels of {' or of '.join(wanted)}, "
            "among the training photos and among the validation photos alike."
        )
    return tasks


def _photos(examples: Sequence[Example], encoder: Encoder, recipe: Recipe) -> Photos:
    labelled = [x for x in examples if any(task in x.labels for task in recipe.tasks)]
    return Photos.read(labelled, encoder, reads_tokens(encoder, recipe.settings))


def _warn_of_overlap(taught: Photos, held: Photos) -> None:
    groups = {x.group for x in taught.examples} & {x.group for x in held.examples}
    if groups or not set(taught.hashes).isdisjoint(held.hashes):
        log.warning(
            "The training and validation sets share photos or groups, so the model will seem "
            "better than it is, and a library will trust it too much."
        )


def _written(
    language: LanguageModel, quantity: Quantity, views: np.ndarray, decoding: Decoding, kept: Path
) -> Found:
    """Decoding is slow, so each batch's passages are kept for a resumed run."""

    def build(start: int, folder: Path) -> None:
        found = write(language, quantity, views[start : start + _WRITTEN_AT_ONCE], decoding)
        (folder / "passages.json").write_text(json.dumps(found.texts))

    texts = []
    starts = range(0, len(views), _WRITTEN_AT_ONCE)
    for start in tqdm(starts, "Writing passages", leave=False, disable=None):
        folder = built_once(kept / str(start), partial(build, start))
        texts += json.loads((folder / "passages.json").read_bytes())
    vectors = quantity.embed_texts([text for row in texts for text in row], keep=False)
    return Found(texts, vectors.reshape(views.shape))
