"""A trained QR-CLIP model: one safetensors file, and what a library does with it."""

import hashlib
import json
import os
import threading
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from photolore.encoder import Encoder
from photolore.whereabouts import Whereabouts, passage_text
from photolore.whereabouts.qrclip.corpus import Corpus, Found
from photolore.whereabouts.qrclip.guide import Guide
from photolore.whereabouts.qrclip.settings import (
    Decoding,
    QrClipError,
    Settings,
    Task,
    reads_tokens,
)

if TYPE_CHECKING:
    from photolore.whereabouts.qrclip.language import LanguageModel
    from photolore.whereabouts.qrclip.quantity import Quantity

MODEL = "qrclip.safetensors"
FORMAT = 1


class Trained:
    """Only the file's header is read until a part is needed."""

    def __init__(self, path: Path, encoder: Encoder, notes: Mapping[str, Any]) -> None:
        self.path, self.encoder = path, encoder
        self.fingerprint: str = notes["fingerprint"]
        self.strengths: dict[Task, float] = notes["strengths"]
        self.settings = Settings(**notes["settings"] | {"decoding": Decoding(**notes["decoding"])})
        self._loading = threading.Lock()

    @property
    def tasks(self) -> list[Task]:
        return list(self.strengths)

    def look(self, pixels: np.ndarray) -> np.ndarray:
        """(n, 1 + views, dimension): the encoder's own vector, then the views. Thread-safe.

        If a language model is the source of knowledge, each view's passage follows.
        """
        with self._loading:
            quantity = self.quantity
            language = self.language if self.settings.source == "gpt2" else None
        encoded = self.encoder.encode(pixels, tokens=reads_tokens(self.encoder, self.settings))
        views = quantity.look([pixels if encoded.tokens is None else encoded.tokens])
        written = (
            [write(language, quantity, views, self.settings.decoding).vectors] if language else []
        )
        return np.concatenate([encoded.vectors[:, None], views, *written], axis=1)

    def guiding(self, whereabouts: Whereabouts) -> Whereabouts:
        """The same model, asked with the fused views. Its own passages join the search."""
        guide = self.guide
        # A tuned text tower puts the views in another space than the library's passages.
        if guide.knowledge and whereabouts.knowledge and self.settings.tuned != "all":
            added = whereabouts.knowledge
            texts = [*guide.knowledge.texts, *map(passage_text, added.passages)]
            vectors = np.vstack([guide.knowledge.vectors, added.vectors], dtype=np.float16)
            guide = replace(guide, knowledge=Corpus(texts, vectors))
        return replace(whereabouts, guide=guide)

    @cached_property
    def guide(self) -> Guide:
        scorers = {task: scorer for task in self.tasks if (scorer := self._part(task))}
        knowledge = None
        if stored := self._part("knowledge"):
            knowledge = Corpus(json.loads(stored["texts"].tobytes()), stored["vectors"])
        return Guide(scorers, knowledge, self.settings.search, self.strengths)

    @cached_property
    def quantity(self) -> "Quantity":
        from photolore.whereabouts.qrclip.quantity import Quantity

        return self._filled(Quantity(self.encoder, self.settings), "quantity")

    @cached_property
    def language(self) -> "LanguageModel":
        """Post-trained if it was this model's source of knowledge, or else as it is published."""
        from photolore.whereabouts.qrclip.language import LanguageModel

        return self._filled(LanguageModel(self.settings.language_model), "language")

    def _filled(self, module: Any, part: str) -> Any:
        import torch

        from photolore.encoder.encoder import gpu_device

        weights = {name: torch.tensor(array) for name, array in self._part(part).items()}
        if module.load_state_dict(weights, strict=False).unexpected_keys:
            raise QrClipError(f"The {part} weights in {self.path} do not fit. Train it again.")
        return module.to(gpu_device() or "cpu").eval()

    def _part(self, part: str) -> dict[str, np.ndarray]:
        with safe_open(self.path, "np") as file:
            if json.loads(file.metadata()["qrclip"])["fingerprint"] != self.fingerprint:
                raise QrClipError(f"{self.path} changed while it was in use. Run this again.")
            names = file.keys()
            wanted = [name for name in names if name.startswith(f"{part}/")]
            return {name.partition("/")[2]: file.get_tensor(name) for name in wanted}


def write(
    language: "LanguageModel", quantity: "Quantity", views: np.ndarray, decoding: Decoding
) -> Found:
    """The language model's passage for each of (n, views, dimension)."""
    embed = partial(quantity.embed_texts, keep=False)
    return language.write(views, embed, quantity.scale("place"), decoding)


def load_trained(folder: str | os.PathLike[str], encoder: Encoder) -> Trained:
    """The model that `train qrclip` left in a folder."""
    path = Path(folder) / MODEL
    if not path.is_file():
        raise QrClipError(
            f"{folder} holds no finished QR-CLIP model: it has no {MODEL}. "
            "Name the --out folder of `photolore train qrclip`, or repeat that command."
        )
    try:
        with safe_open(path, "np") as file:
            notes = json.loads(file.metadata()["qrclip"])
        if notes["format"] != FORMAT:
            raise QrClipError(f"{path} is from another release of photolore. Train it again.")
        if notes["encoder_fingerprint"] != encoder.fingerprint:
            raise QrClipError(
                f"{folder} was trained on the encoder {notes['encoder']}, not on {encoder.name}. "
                f"Add --encoder {notes['encoder']}, or train it again."
            )
        return Trained(path, encoder, notes)
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise QrClipError(f"{path} is damaged ({error}). Repeat its training command.") from error


def save_trained(
    folder: Path,
    encoder: Encoder,
    settings: Settings,
    guide: Guide,
    modules: Mapping[str, Mapping[str, np.ndarray]],
) -> None:
    """Write the file whole or not at all. `modules` has the learned weights of the networks."""
    parts = dict(modules) | {str(task): scorer for task, scorer in guide.scorers.items()}
    if guide.knowledge:
        texts = np.frombuffer(json.dumps(list(guide.knowledge.texts)).encode(), np.uint8)
        parts["knowledge"] = {"texts": texts, "vectors": guide.knowledge.vectors}
    arrays = {f"{part}/{name}": x for part, named in parts.items() for name, x in named.items()}
    described = asdict(settings)
    notes = {
        "format": FORMAT,
        "encoder_fingerprint": encoder.fingerprint,
        "decoding": described.pop("decoding"),
        "settings": described,
        "strengths": dict(guide.strengths),
    }
    digest = hashlib.sha256(json.dumps(notes).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    notes |= {"fingerprint": digest.hexdigest()[:16], "encoder": encoder.name}
    unfinished = folder / f"{MODEL}.partial"
    save_file(arrays, unfinished, {"qrclip": json.dumps(notes)})
    unfinished.replace(folder / MODEL)
