"""Arrays that are slow to build, kept in the user's cache folder and mapped from there."""

import hashlib
import logging
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from photolore.encoder import cache_folder

logger = logging.getLogger(__name__)

Arrays = dict[str, NDArray[Any]]


def content_key(files: Iterable[Path], salt: str) -> str:
    """A short name that changes with the content of any of the files."""
    digest = hashlib.sha256(salt.encode())
    for file in files:
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def stored(name: str, build: Callable[[], Arrays]) -> Arrays:
    """The arrays kept under `name`, built first if they are missing or damaged."""
    folder = cache_folder() / "gazetteer" / name
    try:
        return {
            key: np.asarray(np.load(folder / f"{key}.npy", mmap_mode="r"))
            for key in np.load(folder / "keys.npy").tolist()
        }
    except (OSError, ValueError, EOFError):
        arrays = build()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            # Each file appears whole, and the list of them last; rival writers write the same.
            for key, array in {**arrays, "keys": np.array(list(arrays))}.items():
                np.save(Path(scratch, f"{key}.npy"), array)
                Path(scratch, f"{key}.npy").replace(folder / f"{key}.npy")
    except OSError as error:
        logger.warning("Cannot keep the gazetteer in %s, so each start is slow: %s", folder, error)
    return arrays


class Texts:
    """Lines of text in one byte array, of which one can be read without decoding the rest."""

    def __init__(self, arrays: Arrays) -> None:
        self._bytes, self._starts = arrays["text"], arrays["text_start"]

    @staticmethod
    def build(lines: Iterable[str]) -> Arrays:
        text = np.frombuffer("".join(f"{line}\n" for line in lines).encode(), np.uint8)
        return {"text": text, "text_start": np.append(0, np.flatnonzero(text == ord("\n")) + 1)}

    def __getitem__(self, row: int) -> str:
        return self._bytes[self._starts[row] : self._starts[row + 1] - 1].tobytes().decode()

    def all(self) -> list[str]:
        return self._bytes.tobytes().decode().split("\n")[:-1]
