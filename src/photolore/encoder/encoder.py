"""The Encoder: photos and texts to vectors in one space."""

import os
import platform
import shutil
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Literal, Protocol, TypeVar

import numpy as np
from PIL import Image

from photolore.encoder.checkpoint import DEFAULT_ENCODER, DEFAULT_FINGERPRINT, Checkpoint
from photolore.encoder.hub import model_folder
from photolore.encoder.prompts import prompt_vectors, write_prompts
from photolore.encoder.tokens import Tokenizer
from photolore.encoder.vectors import unit

Item = TypeVar("Item")
Result = TypeVar("Result")


class Runner(Protocol):
    streams: int

    def __call__(self, batch: np.ndarray, outputs: int = 1) -> list[np.ndarray]: ...


@dataclass(frozen=True)
class Encoded:
    vectors: np.ndarray  # (n, dimension), unit rows
    tokens: np.ndarray | None  # (n, tokens, width), before pooling


class Encoder:
    """A SigLIP or CLIP checkpoint, by hub name or folder. Nothing loads until it is needed."""

    def __init__(self, name: str | os.PathLike[str] = DEFAULT_ENCODER) -> None:
        self.name = os.fspath(name)
        self._runners: dict[str, Runner] = {}
        self._loading = threading.Lock()

    @cached_property
    def folder(self) -> Path:
        return model_folder(self.name)

    @cached_property
    def checkpoint(self) -> Checkpoint:
        return Checkpoint.read(self.folder)

    @property
    def fingerprint(self) -> str:
        return self.checkpoint.fingerprint

    @property
    def is_default(self) -> bool:
        return self.fingerprint == DEFAULT_FINGERPRINT

    @property
    def dimension(self) -> int:
        return self.checkpoint.dimension

    @property
    def image_size(self) -> int:
        return self.checkpoint.image_size

    @property
    def logit_scale(self) -> float:
        return self.checkpoint.logit_scale

    @property
    def logit_bias(self) -> float:
        return self.checkpoint.logit_bias

    @cached_property
    def token_ids(self) -> Tokenizer:
        """Call it with texts for their (n, length) token ids."""
        return Tokenizer(self.folder, self.checkpoint)

    def prepare(self, image: Image.Image) -> np.ndarray:
        """An RGB image as the (size, size, 3) bytes that `encode` takes."""
        return self.checkpoint.prepare(image)

    def encode(self, pixels: np.ndarray, tokens: bool = False) -> Encoded:
        outputs = self._run("image", pixels, 1 + tokens)
        return Encoded(unit(outputs[0]), outputs[1] if tokens else None)

    def embed_images(self, images: Iterable[Image.Image]) -> np.ndarray:
        """One unit row for each image. Only a few images are held at a time."""

        def embed(batch: list[Image.Image]) -> np.ndarray:
            return self.encode(np.stack([self.prepare(image) for image in batch])).vectors

        return np.concatenate([self._no_vectors(), *self.in_batches(embed, images)])

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        """One unit row for each text, which is cut to the model's length."""
        if not texts:
            return self._no_vectors()
        return unit(self._run("text", self.token_ids(texts))[0])

    def embed_prompts(self, texts: Sequence[str], shipped: Path | None = None) -> np.ndarray:
        """`embed_texts` for fixed texts: taken from the shipped file or the cache where known."""
        return prompt_vectors(texts, self.fingerprint, self.dimension, self.embed_texts, shipped)

    def in_batches(
        self, work: Callable[[list[Item]], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """Apply `work`, which decodes and encodes, to batches on all cores, in order."""
        return _in_parallel(work, batched(items, self._batch_size), _workers())

    @cached_property
    def _batch_size(self) -> int:
        return 64 if gpu_device() else 4

    def _run(
        self, tower: Literal["image", "text"], inputs: np.ndarray, outputs: int = 1
    ) -> list[np.ndarray]:
        runner = self._runner(tower)
        size = self._batch_size
        if len(inputs) <= size:
            return runner(inputs, outputs)
        batches = (inputs[start : start + size] for start in range(0, len(inputs), size))
        results = _in_parallel(lambda batch: runner(batch, outputs), batches, runner.streams)
        return [np.concatenate(parts) for parts in zip(*results, strict=True)]

    def _runner(self, tower: Literal["image", "text"]) -> Runner:
        with self._loading:
            if tower not in self._runners:
                self._runners[tower] = self._load(tower)
        return self._runners[tower]

    def _load(self, tower: Literal["image", "text"]) -> Runner:
        if device := gpu_device():
            from photolore.encoder import towers

            model = towers.load_model(self.folder)
            if tower == "text":
                return towers.TorchRunner(towers.TextTower(model), device)
            return towers.TorchRunner(towers.ImageTower(model, self.checkpoint), device)
        from photolore.encoder.cpu import cpu_runner

        return cpu_runner(self.folder, self.checkpoint, tower)

    def _no_vectors(self) -> np.ndarray:
        return np.empty((0, self.dimension), np.float32)


def ship_prompts(encoder: Encoder, texts: Sequence[str], path: Path) -> None:
    """Write the file that `embed_prompts` takes as `shipped`."""
    write_prompts(path, encoder.fingerprint, texts, encoder.embed_prompts(texts, path))


def gpu_device() -> str | None:
    """The torch device to use, if any. torch is imported only where a GPU is plausible."""
    if os.environ.get("PHOTOLORE_DEVICE") == "cpu":
        return None
    apple = sys.platform == "darwin" and platform.machine() == "arm64"
    if not apple and not (shutil.which("nvidia-smi") and "+cpu" not in version("torch")):
        return None
    from photolore.encoder.towers import gpu

    return gpu()


def _workers() -> int:
    # One more than the cores, so that a slow disk leaves none idle.
    return min(os.cpu_count() or 1, 16) + 1


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, size)), [])


def _in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    """`map` on threads, reading only a little ahead."""
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 4 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
