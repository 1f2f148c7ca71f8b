"""Puts one question to the vision-language model, and to the encoder as a second opinion."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.special import softmax

from photolore.datasets.questions import Question
from photolore.encoder import Encoder
from photolore.photos import Photo, read_photo
from photolore.reasoning.drawing import heat_map
from photolore.reasoning.pointing import Window, in_words, window
from photolore.reasoning.regions import WHOLE, fractions
from photolore.reasoning.vlm import Prompt, View, VisionLanguageModel

# Log-linear weights, fitted for the default models on 333 Visual7W training questions.
VLM_WEIGHT, ENCODER_WEIGHT = 0.37, 0.25
# Decode more pixels where a small part of the photo will be shown.
CROP_DETAIL = 3
SIGHTS_KEPT = 8
PHRASES_KEPT = 10_000


@dataclass
class Sight:
    """A photo, or a window of it, encoded by each model at most once."""

    photo: Photo
    image: Image.Image
    vlm: VisionLanguageModel
    encoder: Encoder

    @cached_property
    def view(self) -> View:
        return self.vlm.see(self.image)

    @cached_property
    def vector(self) -> np.ndarray:
        return self.encoder.encode(self.encoder.prepare(self.image)[None]).vectors[0]


@dataclass(frozen=True)
class Opinion:
    """The probabilities of some choices: together, and by each model alone."""

    probabilities: np.ndarray
    parts: dict[str, np.ndarray]


class Witness:
    def __init__(self, vlm: VisionLanguageModel, encoder: Encoder) -> None:
        self._vlm, self._encoder = vlm, encoder
        self._sight = lru_cache(SIGHTS_KEPT)(self._look)
        self._phrases: dict[str, np.ndarray] = {}

    def expect(self, questions: Sequence[Question]) -> None:
        """Encode the choices of many questions together, which keeps every core busy."""
        if plain := [text for q in questions if not q.tags for text in q.choices]:
            self._embed(plain)

    def choose_answer(self, question: Question) -> Opinion:
        sight, _, (text, *choices) = self._face(question, question.text, *question.choices)
        return self._choose(sight, text, choices)

    def choose_rationale(self, question: Question, answer: str) -> Opinion:
        texts = question.text, answer, *question.rationales
        sight, _, (text, answer, *rationales) = self._face(question, *texts)
        asked = f"{text} The answer is: {answer}\nWhich is the reason for that answer?"
        return self._choose(sight, asked, rationales)

    def _choose(self, sight: Sight, text: str, choices: Sequence[str]) -> Opinion:
        by_vlm = VLM_WEIGHT * self._vlm.weigh(sight.view, text, choices).astype(float)
        cosines = (self._embed(choices) * sight.vector).sum(axis=1, dtype=float)
        by_encoder = ENCODER_WEIGHT * self._encoder.logit_scale * cosines
        parts = {"The language model": by_vlm, "Likeness to the photo": by_encoder}
        return Opinion(softmax(by_vlm + by_encoder), {k: softmax(v) for k, v in parts.items()})

    def write_answers(self, question: Question, count: int) -> list[str]:
        sight, _, (text,) = self._face(question, question.text)
        return self._vlm.write(sight.view, Prompt((text, "")), count)

    def write_rationales(self, question: Question, answer: str, count: int) -> list[str]:
        sight, _, (text, answer) = self._face(question, question.text, answer)
        turns = text, answer, "Describe what in the image supports that answer.", "The image shows"
        endings = self._vlm.write(sight.view, Prompt(turns), count)
        return [f"The photo shows {ending}" for ending in endings]

    def attention(self, question: Question) -> np.ndarray:
        """A heat map over the whole photo."""
        sight, (x1, y1, x2, y2), (text,) = self._face(question, question.text)
        grid = self._vlm.attention(sight.view, text)
        xs, ys = np.linspace(x1, x2, len(grid) + 1), np.linspace(y1, y2, len(grid) + 1)
        cells = [(xs[j], ys[i], xs[j + 1], ys[i + 1]) for i, j in np.ndindex(grid.shape)]
        return heat_map(np.array(cells), grid.flatten())

    def _face(self, question: Question, *texts: str) -> tuple[Sight, Window, list[str]]:
        """What the models are shown for a question, and the texts with words in place of tags."""
        status = question.photo.stat()
        version = status.st_size, status.st_mtime_ns
        sight = self._sight(question.photo, version, WHOLE)
        regions = fractions(sight.photo, question.boxes)
        shown = window(question, regions)
        words = [in_words(text, question, regions, shown) for text in texts]
        return self._sight(question.photo, version, shown), shown, words

    def _look(self, path: Path, version: tuple[int, int], shown: Window) -> Sight:
        """`version` is in the cache's key, so that an edited file is read again."""
        photo = read_photo(path, self._vlm.side * (1 if shown == WHOLE else CROP_DETAIL), ())
        x1, y1, x2, y2 = np.multiply(shown, photo.image.size * 2)
        image = photo.image.crop((int(x1), int(y1), math.ceil(x2), math.ceil(y2)))
        return Sight(photo, image, self._vlm, self._encoder)

    def _embed(self, texts: Sequence[str]) -> np.ndarray:
        if len(self._phrases) > PHRASES_KEPT:
            self._phrases.clear()
        new = sorted(set(texts) - self._phrases.keys())
        self._phrases.update(zip(new, self._encoder.embed_texts(new), strict=True))
        return np.stack([self._phrases[text] for text in texts])
