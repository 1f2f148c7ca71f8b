"""Keeps frozen features, so that each distinct text and photo is encoded once."""

import hashlib
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor
from tqdm import tqdm

logger = logging.getLogger(__name__)

Source = TypeVar("Source")
MAX_IN_MEMORY = 4096
SHARD = 1024  # an interrupted run loses at most this many


class FeatureCache:
    """Tensors by key: in memory-mapped files in a folder, or without one, recent ones in memory.

    Both round to float16, so a model sees the same features in training and in use.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._readers: dict[str, Callable[[], Tensor]] = {}
        for shard in sorted(folder.glob("*.safetensors")) if folder else ():
            try:
                self._open(shard)
            except SafetensorError:
                logger.warning("Rebuilding the damaged cache file %s", shard)
                shard.unlink()

    def __getitem__(self, key: str) -> Tensor:
        return self._readers[_digest(key)]().float()

    def fill(
        self, sources: Mapping[str, Source], compute: Callable[[list[Source]], Sequence[Tensor]]
    ) -> None:
        """Compute and keep the features of the keys that have none yet."""
        if not self._folder and len(self._readers) > MAX_IN_MEMORY:
            self._readers.clear()
        missing = [key for key in sources if _digest(key) not in self._readers]
        quiet = None if self._folder and len(missing) > SHARD else True
        for start in tqdm(range(0, len(missing), SHARD), "Encoding", leave=False, disable=quiet):
            keys = missing[start : start + SHARD]
            computed = compute([sources[key] for key in keys])
            self._keep({_digest(k): t.half() for k, t in zip(keys, computed, strict=True)})

    def _keep(self, tensors: dict[str, Tensor]) -> None:
        if not self._folder:
            self._readers |= {name: tensor.detach for name, tensor in tensors.items()}
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        shard = self._folder / f"{_digest(''.join(tensors))}.safetensors"
        unfinished = shard.with_suffix(f".{os.getpid()}")
        save_file(tensors, unfinished)
        self._open(unfinished.replace(shard))

    def _open(self, shard: Path) -> None:
        file = safe_open(shard, "pt")
        names = file.keys()
        self._readers |= {name: partial(file.get_tensor, name) for name in names}


def _digest(key: str) -> str:
    return hashlib.blake2b(key.encode(errors="surrogatepass"), digest_size=12).hexdigest()
