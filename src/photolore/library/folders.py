"""The folders that a library indexes, and the settings that it remembers for each."""

import os
from collections.abc import Sequence
from pathlib import Path

from photolore.errors import PhotoloreError
from photolore.facts.dossier import Folders
from photolore.facts.refresh import touch
from photolore.photos import absolute
from photolore.store import Folder, Store


def checked(store: Store, names: Sequence[str | os.PathLike[str]]) -> list[Path]:
    """The real paths of folders that exist, or that the library knows and are offline."""
    paths = list(dict.fromkeys(Path(os.path.realpath(absolute(name))) for name in names))
    known = Folders(store.files.folders() if store.exists() else [])
    for path in paths:
        if path.is_file():
            raise PhotoloreError(f"{path} is a file. Index its folder, or `show` it by itself.")
        if not path.is_dir() and not known.around(path):
            raise PhotoloreError(f"There is no folder {path}.")
    return paths


def register(store: Store, path: Path, scans: bool | None, exclude: Sequence[str] | None) -> Folder:
    """Settings that are not given stay as they were, for the folder or the nearest around it."""
    files = store.files
    around = Folders(files.folders()).around(path)
    before = around[0] if around else Folder(path)
    folder = Folder(
        path,
        before.scans if scans is None else scans,
        before.exclude if exclude is None else tuple(filter(None, exclude)),
    )
    if not around or (folder.scans, folder.exclude) != (before.scans, before.exclude):
        with store.writing():
            files.put_folder(folder)
            if not around or folder.scans != before.scans:
                touch(store, {photo for _, photo, _ in files.states(path)})
    return folder


def drop_vacated(store: Store) -> None:
    """A folder whose photos all turned up elsewhere was moved, and is not offline."""
    for folder in store.files.folders():
        if not folder.path.exists() and not store.files.count(folder.path):
            store.files.drop_folders(folder.path)
