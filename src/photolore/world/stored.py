"""Arrays that are slow to build, kept in the user's cache folder and mapped from there."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from photolore.encoder import built_once, cache_folder
from photolore.errors import PhotoloreError

Arrays = dict[str, NDArray[Any]]


def content_key(files: Iterable[Path], salt: str) -> str:
    """A short name that changes with the content of any of the files."""
    digest = hashlib.sha256(salt.encode())
    for file in files:
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def stored(name: str, build: Callable[[], Arrays]) -> Arrays:
    """The arrays kept under `name`, built first if they are missing."""
    folder = cache_folder() / "gazetteer" / name

    def fill(empty: Path) -> None:
        for key, array in build().items():
            np.save(empty / f"{key}.npy", array)

    try:
        files = built_once(folder, fill).glob("*.npy")
        return {file.stem: np.asarray(np.load(file, mmap_mode="r")) for file in files}
    except (OSError, ValueError, EOFError) as error:
        raise PhotoloreError(
            f"cannot use the gazetteer's cache ({error}); delete {folder}, or set PHOTOLORE_CACHE "
            "to a folder that can be written"
        ) from error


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
