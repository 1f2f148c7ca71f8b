"""Scores QR-CLIP, its baselines and the default model on labelled photos."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from photolore.encoder import Encoder
from photolore.evaluation.qrclip_examples import Example, Labels
from photolore.evaluation.qrclip_passages import passage_texts, searchable, some_passages
from photolore.evaluation.qrclip_photos import Photos
from photolore.evaluation.qrclip_scores import Outcome, score_beliefs, score_logits
from photolore.whereabouts import OwnEvidence, Whereabouts, passage_text
from photolore.whereabouts.qrclip import QrClipError, Trained
from photolore.whereabouts.qrclip.corpus import Found
from photolore.whereabouts.qrclip.guide import Guide
from photolore.whereabouts.qrclip.settings import (
    TASKS,
    Decoding,
    Search,
    Source,
    Task,
    reads_tokens,
)
from photolore.whereabouts.qrclip.trained import write

MODELS = ("default", "zero-shot", "quantity", "qr-clip", "guided")  # two need no training
MAX_SCORED = 10_000  # each photo is compared with the labels of all


@dataclass(frozen=True)
class Trial:
    """What to score, and what to change in the trained model. None leaves a thing as trained."""

    models: tuple[str, ...] = ()
    """Of `MODELS`; by default, all that apply."""
    tasks: tuple[Task, ...] = TASKS
    knowledge: tuple[Path, ...] = ()
    passages: int | None = None
    source: Source | None = None
    search: Search | None = None
    decoding: Decoding | None = None


def evaluate(
    examples: Sequence[Example], encoder: Encoder, trained: Trained | None, trial: Trial
) -> Iterator[Outcome]:
    """An outcome for each model and each task that the examples have labels for."""
    check_size(examples)
    models = trial.models or (MODELS if trained else MODELS[:2])
    if not trained and (set(models) - set(MODELS[:2]) or trial.source or trial.search):
        raise QrClipError("That needs a trained model. Name its folder with --whereabouts.")
    if (
        trained
        and not trained.guide.scorers
        and (trial.search or trial.source not in (None, "none"))
    ):
        raise QrClipError("This model was trained with --source none, so it weighs no knowledge.")
    if not any(task in example.labels for example in examples for task in trial.tasks):
        raise QrClipError(f"No photo has a {' or '.join(trial.tasks)} label.")
    tokens = trained is not None and reads_tokens(encoder, trained.settings)
    scoring = _Scoring(Photos.read(examples, encoder, tokens), trained, trial)
    for task in trial.tasks:
        if (labels := Labels.of(scoring.photos.examples, task)).candidates:
            yield from (scoring.outcome(model, labels) for model in models)


def check_size(examples: Sequence[Example]) -> None:
    if len(examples) > MAX_SCORED:
        raise QrClipError(f"At most {MAX_SCORED:,} photos can be scored, not {len(examples):,}.")


def with_duplication(outcome: Outcome, found: Found | None) -> Outcome:
    if not found:
        return outcome
    scored = ~np.isnan(outcome.scores["accuracy"])
    duplication = np.where(scored, found.duplication, np.nan)
    return replace(outcome, scores=outcome.scores | {"duplication": duplication})


class _Scoring:
    """Each costly step runs once, if a model needs it."""

    def __init__(self, photos: Photos, trained: Trained | None, trial: Trial) -> None:
        self.photos, self._trained, self._trial = photos, trained, trial

    def outcome(self, model: str, labels: Labels) -> Outcome:
        examples, encoder = self.photos.examples, self.photos.encoder
        if model in ("default", "guided"):
            evidence = self._default if model == "default" else self._guided
            return score_beliefs(model, examples, labels, evidence)
        if model == "zero-shot":
            keys = encoder.logit_scale * encoder.embed_prompts(labels.prompts)
            return score_logits(model, examples, labels, self.photos.vectors @ keys.T)
        found = self._found if model == "qr-clip" else None
        keys = self._model.quantity.keys(labels.task, labels.prompts)
        logits = self._guide.fused(labels.task, self._views, found) @ keys.T
        return with_duplication(score_logits(model, examples, labels, logits), found)

    @property
    def _model(self) -> Trained:
        assert self._trained
        return self._trained

    @cached_property
    def _whereabouts(self) -> Whereabouts:
        encoder, trial = self.photos.encoder, self._trial
        model = Whereabouts.default(encoder)
        if not trial.knowledge:
            return model
        passages = some_passages(trial.knowledge, trial.passages)
        return model.with_knowledge(passages, encoder.embed_prompts([*map(passage_text, passages)]))

    @cached_property
    def _default(self) -> list[OwnEvidence]:
        return self._whereabouts.evidence(self.photos.vectors)

    @cached_property
    def _guided(self) -> list[OwnEvidence]:
        guided = replace(self._whereabouts, guide=replace(self._guide, knowledge=None))
        found = [self._found.vectors] if self._found else []
        return guided.evidence(self.photos.vectors, np.hstack([self._views, *found]))

    @cached_property
    def _views(self) -> np.ndarray:
        return self._model.quantity.look(self.photos.batches())

    @cached_property
    def _guide(self) -> Guide:
        guide = self._model.guide
        return replace(guide, scorers={}) if self._trial.source == "none" else guide

    @cached_property
    def _found(self) -> Found | None:
        model, trial = self._model, self._trial
        if not self._guide.scorers:
            return None
        if (trial.source or model.settings.source) == "gpt2":
            decoding = trial.decoding or model.settings.decoding
            return write(model.language, model.quantity, self._views, decoding)
        knowledge = self._guide.knowledge
        if trial.knowledge or not knowledge:
            knowledge = searchable(passage_texts(trial.knowledge, trial.passages), model.quantity)
        return knowledge.first(trial.passages).find(self._views, trial.search or self._guide.search)
