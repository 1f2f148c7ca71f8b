"""The feature representation layer (section 4.1): questions to batches of tensors."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from photolore.datasets.questions import Question, spell_tags
from photolore.encoder import Encoder, cache_folder, model_folder
from photolore.encoder.hub import weight_files
from photolore.reasoning.pavcr.cache import FeatureCache
from photolore.reasoning.pavcr.objects import EncoderObjects, ResNetObjects, augment, read_regions
from photolore.reasoning.pavcr.settings import PavcrError, Settings
from photolore.reasoning.pavcr.words import Words
from photolore.reasoning.pretrained import standardise

# Raise this when features change, so that cached ones are made again.
RECIPE = 1
# The part that a word plays. 0 marks padding.
QUESTION, GIVEN_ANSWER, ANSWER, RATIONALE = 1, 2, 3, 4


@dataclass(frozen=True)
class Task:
    """Q→A, or QA→R if `given` is the index of an answer."""

    question: Question
    given: int | None = None

    @property
    def label(self) -> int | None:
        return self.question.answer if self.given is None else self.question.rationale

    @property
    def query(self) -> list[tuple[str, int]]:
        asked = [(self.question.text, QUESTION)]
        if self.given is None:
            return asked
        return [*asked, (self.question.choices[self.given], GIVEN_ANSWER)]

    @property
    def responses(self) -> list[tuple[str, int]]:
        if self.given is None:
            return [(choice, ANSWER) for choice in self.question.choices]
        return [(rationale, RATIONALE) for rationale in self.question.rationales]


class Sentences(NamedTuple):
    words: Tensor  # (sentences, tokens, word width)
    regions: Tensor  # (sentences, tokens): the region that each token points at
    roles: Tensor  # (sentences, tokens)


class Batch(NamedTuple):
    queries: Sentences  # one for each task
    responses: Sentences  # every task's choices, end to end
    owners: Tensor  # (responses,): each one's task
    similarities: Tensor  # (responses,): the encoder's logit for the text and photo, else 0
    regions: list[Tensor]  # for each task (regions, 4)
    objects: list[Tensor]  # for each task (regions, object width), or its pixels if tuning


class Features:
    """Call `prepare` on questions, then `batch` on their tasks."""

    def __init__(self, settings: Settings, encoder: Encoder | None = None, keep: bool = False):
        """`keep` stores features on disk for later runs."""
        self.settings = settings
        self.words = Words(settings.text_model)
        self.objects: ResNetObjects | EncoderObjects
        self.encoder = None
        if settings.features == "resnet":
            self.objects = ResNetObjects(settings.resnet, settings.tune_resnet)
            vision = _fingerprint(model_folder(settings.resnet))
        else:
            shared = encoder and encoder.name == settings.encoder
            self.encoder = encoder if encoder and shared else Encoder(settings.encoder)
            self.objects = EncoderObjects(self.encoder)
            vision = self.encoder.fingerprint
        self.fingerprints = {"words": _fingerprint(self.words.folder), "objects": vision}

        def cache(kind: str, fingerprint: str) -> FeatureCache:
            folder = cache_folder() / "features" / f"{kind}-{fingerprint}-{RECIPE}"
            return FeatureCache(folder if keep else None)

        self._words = cache("words", self.fingerprints["words"])
        self._phrases = cache("phrases", vision)
        self.keeps_photos = keep and not settings.tune_resnet
        self._objects = cache("objects", vision) if self.keeps_photos else FeatureCache()

    def prepare(self, questions: Sequence[Question], photos: bool = True) -> None:
        """Encode what is not yet known. Photos that will be augmented or tuned on need not be."""
        spelled = (_spell(text, q)[0] for q in questions for text in q.texts)
        self._words.fill({text: text for text in spelled}, self.words.embed)
        if encoder := self.encoder:
            spelled = (_spell(text, q)[0] for q in questions for text in q.texts[1:])
            self._phrases.fill(
                {text: text for text in spelled},
                lambda texts: list(torch.from_numpy(encoder.embed_texts(texts))),
            )
        if photos:
            self._objects.fill(
                {_photo_key(question): question for question in questions},
                lambda missing: [self._describe(question) for question in missing],
            )

    def forget_tuned_objects(self) -> None:
        """Drop features that an earlier state of a tuned ResNet made."""
        if self.settings.tune_resnet:
            self._objects = FeatureCache()

    def _describe(self, question: Question) -> Tensor:
        image, regions = read_regions(question, self.objects.side)
        return torch.cat([regions, self.objects.describe(image, regions)], dim=1)

    def batch(self, tasks: Sequence[Task], training: np.random.Generator | None = None) -> Batch:
        regions, objects = zip(*(self._see(task.question, training) for task in tasks), strict=True)
        owners = [index for index, task in enumerate(tasks) for _ in task.responses]
        responses = [(task.question, [part]) for task in tasks for part in task.responses]
        similarities = torch.zeros(len(owners))
        if self.encoder:
            size = self.encoder.dimension
            photos = torch.stack([rows[0, -size:] for rows in objects]) / math.sqrt(size)
            phrases = [self._phrases[_spell(text, q)[0]] for q, [(text, _)] in responses]
            cosines = (photos[owners] * torch.stack(phrases)).sum(dim=1)
            similarities = cosines * self.encoder.logit_scale + self.encoder.logit_bias
        return Batch(
            queries=self._sentences([(task.question, task.query) for task in tasks]),
            responses=self._sentences(responses),
            owners=torch.tensor(owners),
            similarities=similarities,
            regions=list(regions),
            objects=list(objects),
        )

    def _see(self, question: Question, training: np.random.Generator | None) -> tuple[Tensor, ...]:
        if training is None or not (self.settings.augment or self.settings.tune_resnet):
            known = self._objects[_photo_key(question)]
            return known[:, :4], known[:, 4:]
        image, regions = read_regions(question, self.objects.side)
        if self.settings.augment:
            image, regions = augment(image, regions, training)
        if self.settings.tune_resnet:
            return regions, standardise(image)
        return regions, self.objects.describe(image, regions)

    def _sentences(self, sentences: Sequence[tuple[Question, list[tuple[str, int]]]]) -> Sentences:
        rows = []
        for question, parts in sentences:
            encoded = [self._part(question, text, role) for text, role in parts]
            rows.append([torch.cat(column) for column in zip(*encoded, strict=True)])
        columns = zip(*rows, strict=True)
        return Sentences(*(pad_sequence(list(column), batch_first=True) for column in columns))

    def _part(self, question: Question, text: str, role: int) -> tuple[Tensor, Tensor, Tensor]:
        spelled, spans = _spell(text, question)
        words = self._words[spelled]
        whole = torch.zeros(len(words), dtype=torch.long)
        return words, self.words.regions(spelled, spans) if spans else whole, whole + role


def _spell(text: str, question: Question) -> tuple[str, list[tuple[int, int, int]]]:
    def name(box: int) -> str:
        if not question.boxes:
            raise PavcrError(f"{text!r} points at [{box}], but {question.photo} has no boxes.")
        return question.boxes[box].name

    return spell_tags(text, name)


def _photo_key(question: Question) -> str:
    status = question.photo.stat()
    corners = [box.corners for box in question.boxes]
    return f"{question.photo.resolve()} {status.st_size} {status.st_mtime_ns} {corners}"


def _fingerprint(folder: Path) -> str:
    """Tells checkpoints apart by their size and a sample of their weights, wherever they lie."""
    digest = hashlib.sha256()
    for path in weight_files(folder):
        size = path.stat().st_size
        with path.open("rb") as file:
            for offset in range(0, size, size // 64 + 1):
                file.seek(offset)
                digest.update(file.read(4096))
    return digest.hexdigest()[:16]
