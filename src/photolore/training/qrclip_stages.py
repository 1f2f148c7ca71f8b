"""QR-CLIP's training stages. Each starts as pretrained, and keeps its best validated weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from photolore.evaluation.qrclip_examples import Labels
from photolore.evaluation.qrclip_photos import Photos
from photolore.reasoning.pretrained import has_bfloat16
from photolore.training.loop import Figures, Job, Schedule, start_processes, train
from photolore.training.qrclip_recipe import Recipe
from photolore.whereabouts.qrclip.corpus import Found
from photolore.whereabouts.qrclip.language import LanguageModel
from photolore.whereabouts.qrclip.losses import total_loss, view_cosine
from photolore.whereabouts.qrclip.quantity import Quantity
from photolore.whereabouts.qrclip.relevance import Scorer, first_scorer, fuse
from photolore.whereabouts.qrclip.settings import Task

Identity = Mapping[str, Any]
History = list[Figures]  # the start as epoch 0, then each epoch

_PRETRAINED = ("viewer.tower.", "viewer.probes.head.", "text.")
_OFFSETS = ("viewer.spread.", "viewer.probes.spread.")
_OFFSET_SPEED = 20  # the rate of the views' offsets, over that of the other new weights
_SCALE_FACTORS = np.geomspace(1 / 8, 2, 17)
_SCALE_PHOTOS = 2000
_MAX_HELD_PASSAGES = 256
_WORKERS = 8


@dataclass(frozen=True, eq=False)
class Seen:
    """Labelled photos as the frozen Quantity module leaves them."""

    labels: Labels
    views: np.ndarray  # (examples, views, dimension)
    knowledge: np.ndarray  # the same shape
    keys: np.ndarray  # (candidates, dimension), scaled

    @classmethod
    def of(
        cls, quantity: Quantity, task: Task, photos: Photos, views: np.ndarray, found: Found
    ) -> "Seen":
        labels = Labels.of(photos.examples, task)
        return cls(labels, views, found.vectors, quantity.keys(task, labels.prompts))


def train_quantity(
    training: Photos, validation: Photos, recipe: Recipe, out: Path, identity: Identity
) -> tuple[Quantity, History]:
    """Stage 1. Every training photo needs a label for one of the recipe's tasks."""
    torch.manual_seed(recipe.seed)
    model = Quantity(training.encoder, recipe.settings).eval()
    device = start_processes().device
    taught = [Labels.of(training.examples, task) for task in recipe.tasks]
    held = [Labels.of(validation.examples, task) for task in recipe.tasks]
    texts = {labels.task: model.text_inputs(labels.prompts) for labels in taught}
    for labels in taught:
        model.log_scales[labels.task].data.fill_(np.log(_best_scale(training, labels)))

    def make_batch(indexes: np.ndarray, _: np.random.Generator) -> Any:
        inputs, targets = {}, {}
        for labels in taught:
            if (has := np.isin(indexes, labels.rows)).any():
                distinct, truth = _distinct(labels.truth[labels.rows.searchsorted(indexes[has])])
                inputs[labels.task] = texts[labels.task][distinct]
                targets[labels.task] = torch.tensor(has), truth
        return torch.from_numpy(training.inputs(indexes)), inputs, targets

    def loss(module: nn.Module, batch: Any) -> Tensor:
        photos, inputs, targets = batch
        views, keys = module(photos, inputs)
        return sum(
            total_loss(views[has], keys[task], truth, recipe.settings)
            for task, (has, truth) in targets.items()
        ) / len(taught)

    def validate(_: nn.Module) -> Figures:
        views = torch.tensor(model.look(validation.batches()))
        figures = {"view_cosine": view_cosine(views).item()}
        for labels in held:
            keys = torch.tensor(model.keys(labels.task, labels.prompts))
            figures |= _ranking(views[labels.rows], keys, labels)
        return figures | {"fit": -float(np.mean([figures[f"{x.task}_loss"] for x in held]))}

    rates = dict.fromkeys(_PRETRAINED, recipe.trunk_rate)
    rates |= dict.fromkeys(_OFFSETS, _OFFSET_SPEED * recipe.learning_rate)
    schedule = replace(_schedule(recipe, recipe.epochs), rates=rates, bfloat16=has_bfloat16(device))
    # Only a GPU outruns the decoding of photos.
    workers = _WORKERS if device.type == "cuda" and not training.tokens else 0
    job = Job(model, len(training), make_batch, loss, validate, "fit", identity)
    return model, _train_from_start(job, schedule, out, workers)


def train_relevance(
    training: Seen, validation: Seen, recipe: Recipe, out: Path, identity: Identity
) -> tuple[Scorer, History]:
    """Stage 2, for one task. Both encoders are frozen, so it needs only their vectors."""
    model = _Relevance(first_scorer(training.keys.shape[1], recipe.settings.scoring, recipe.seed))

    def vectors(seen: Seen, rows: np.ndarray) -> list[Tensor]:
        return [torch.tensor(x[rows]) for x in (seen.views, seen.knowledge)]

    def make_batch(indexes: np.ndarray, _: np.random.Generator) -> Any:
        distinct, truth = _distinct(training.labels.truth[indexes])
        keys = torch.tensor(training.keys[distinct])
        return vectors(training, training.labels.rows[indexes]), keys, truth

    def loss(module: nn.Module, batch: Any) -> Tensor:
        pair, keys, truth = batch
        return total_loss(module(*pair), keys, truth, recipe.settings)

    def validate(_: nn.Module) -> Figures:
        labels, device = validation.labels, next(model.parameters()).device
        fused = model(*(x.to(device) for x in vectors(validation, labels.rows))).cpu()
        figures = _ranking(fused, torch.tensor(validation.keys), labels)
        return figures | {"fit": -figures[f"{labels.task}_loss"]}

    job = Job(model, len(training.labels.rows), make_batch, loss, validate, "fit", identity)
    history = _train_from_start(job, _schedule(recipe, recipe.relevance_epochs), out)
    return learned_weights(model.scorer), history


def train_language(
    model: LanguageModel, passages: Sequence[str], recipe: Recipe, out: Path, identity: Identity
) -> History:
    """Post-train GPT-2 on shuffled passages, of which the first twentieth validate it."""
    split = min(len(passages) // 20 + 1, _MAX_HELD_PASSAGES)
    held, taught = passages[:split], passages[split:]
    device = start_processes().device

    def make_batch(indexes: np.ndarray, _: np.random.Generator) -> Any:
        return model.batch([taught[index] for index in indexes])

    def validate(_: nn.Module) -> Figures:
        starts = range(0, len(held), recipe.batch_size)
        batches = [model.batch(held[start : start + recipe.batch_size]) for start in starts]
        losses = [
            [x.item() for x in model(ids.to(device), real.to(device))] for ids, real in batches
        ]
        tokens = [real[:, 1:].sum().item() for _, real in batches]
        likelihood, contrastive = np.average(losses, axis=0, weights=tokens).tolist()
        figures = {"token_loss": likelihood, "contrastive_loss": contrastive}
        return figures | {"fit": -likelihood - contrastive}

    job = Job(model, len(taught), make_batch, lambda m, x: sum(m(*x)), validate, "fit", identity)
    schedule = _schedule(recipe, recipe.language_epochs)
    schedule = replace(schedule, learning_rate=recipe.language_rate, bfloat16=has_bfloat16(device))
    return _train_from_start(job, schedule, out)


def learned_weights(module: nn.Module) -> dict[str, np.ndarray]:
    learned = ((name, x) for name, x in module.named_parameters() if x.requires_grad)
    return {name: weights.detach().cpu().numpy().copy() for name, weights in learned}


class _Relevance(nn.Module):
    def __init__(self, scorer: Scorer) -> None:
        super().__init__()
        self.scorer = nn.ParameterDict({name: torch.tensor(x) for name, x in scorer.items()})

    def forward(self, views: Tensor, knowledge: Tensor) -> Tensor:
        return fuse(self.scorer, views, knowledge)


def _train_from_start(job: Job, schedule: Schedule, out: Path, workers: int = 0) -> History:
    """`train`, where the untrained weights win if no epoch validates better."""
    model = job.model.to(start_processes().device).eval()
    first = learned_weights(model)
    with torch.no_grad():
        start = job.validate(model)
    history = train(job, schedule, out, workers=workers)
    with torch.no_grad():  # every process must decide alike, and only one has the history
        if job.validate(model)["fit"] <= start["fit"]:
            model.load_state_dict(
                {name: torch.tensor(x) for name, x in first.items()}, strict=False
            )
    return [{"epoch": 0, **start}, *history]


def _schedule(recipe: Recipe, epochs: int) -> Schedule:
    return Schedule(epochs, recipe.batch_size, recipe.learning_rate, seed=recipe.seed)


def _distinct(truth: np.ndarray) -> tuple[np.ndarray, Tensor]:
    """A batch's distinct labels, and each photo's place among them."""
    distinct, within = np.unique(truth, return_inverse=True)
    return distinct, torch.tensor(within)


def _ranking(views: Tensor, keys: Tensor, labels: Labels) -> Figures:
    """Equation 7 against all of a set's labels, and the accuracy."""
    logits, truth = views.mean(dim=1) @ keys.T, torch.tensor(labels.truth)
    return {
        f"{labels.task}_loss": functional.cross_entropy(logits, truth).item(),
        f"{labels.task}_accuracy": 100 * (logits.argmax(dim=1) == truth).float().mean().item(),
    }


def _best_scale(photos: Photos, labels: Labels) -> float:
    """The scale that suits the pretrained vectors, so that no gain is a mere rescaling."""
    every = -(-len(labels.rows) // _SCALE_PHOTOS)
    keys = photos.encoder.embed_prompts(labels.prompts)
    cosines = torch.tensor(photos.vectors[labels.rows[::every]] @ keys.T)
    truth = torch.tensor(labels.truth[::every])
    scales = (photos.encoder.logit_scale * _SCALE_FACTORS).tolist()
    return min(scales, key=lambda scale: functional.cross_entropy(scale * cosines, truth).item())
