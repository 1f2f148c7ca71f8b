"""Where models and other rebuildable files live, and how they get there whole."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path

from photolore.errors import PhotoloreError

SETTINGS = ["*.json", "*.txt", "*.model", "*.jinja"]
# Older checkpoints have only the second kind of weights; newer ones often have both.
WEIGHTS = ("*.safetensors", "pytorch_model*.bin")


class ModelError(PhotoloreError):
    """A model cannot be found, downloaded or loaded."""


def cache_folder() -> Path:
    """The folder of converted models and other files that can be deleted at any time."""
    return Path(os.environ.get("PHOTOLORE_CACHE") or user_cache_path("photolore"))


def built_once(folder: Path, build: Callable[[Path], None]) -> Path:
    """Return `folder`, first having `build` fill it if it is absent. It appears whole or never."""
    if folder.is_dir():
        return folder
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f"{folder.name}.lock")):
        if not folder.is_dir():
            partial = folder.with_name(f"{folder.name}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            build(partial)
            partial.rename(folder)
    return folder


def weight_files(folder: Path) -> list[Path]:
    return next((found for kind in WEIGHTS if (found := sorted(folder.glob(kind)))), [])


def model_folder(name: str | os.PathLike[str]) -> Path:
    """The folder that holds a model. A hub name is downloaded once and then read offline."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not (folder / "config.json").is_file() or not weight_files(folder):
            raise ModelError(f"{folder} is not a model folder: it needs config.json and weights.")
        return folder
    # Remembering the answer spares each command the import of the hub's client.
    note = cache_folder() / "models" / os.fspath(name).replace("/", "--")
    files = [Path(line) for line in note.read_text("utf-8").splitlines()] if note.is_file() else []
    if not files or not all(file.exists() for file in files):
        files = sorted(_download(os.fspath(name)).iterdir())
        note.parent.mkdir(parents=True, exist_ok=True)
        partial = note.with_name(f"{note.name}.{os.getpid()}")
        partial.write_text("\n".join(map(str, files)), "utf-8")
        partial.replace(note)
    return files[0].parent


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    problem = "it has no weights that transformers can read"
    for offline in (True, False):
        for weights in WEIGHTS:
            try:
                # The client refuses a snapshot that an interrupted download left incomplete.
                snapshot = snapshot_download(
                    name,
                    allow_patterns=[*SETTINGS, weights],
                    ignore_patterns=["*/*"],
                    local_files_only=offline,
                )
            except Exception as error:  # the client's HTTP library has its own exception tree
                if not offline:
                    problem = str(error).strip().partition("\n")[0]
                    break
            else:
                if weight_files(Path(snapshot)):
                    return Path(snapshot)
    raise ModelError(
        f"Cannot get the model {name!r}: {problem}\n"
        "Check the name and the connection, or name a folder that holds the model."
    )
