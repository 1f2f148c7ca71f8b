"""Counting, pruning and forgetting."""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from photolore.facts.refresh import touch
from photolore.library.indexing import is_offline
from photolore.library.sighting import NotInLibrary, spellings
from photolore.store import Skipped, State, Store


@dataclass(frozen=True)
class FolderStatus:
    path: Path
    files: int
    offline: bool
    scans: bool
    exclude: tuple[str, ...]


@dataclass(frozen=True)
class Status:
    library: Path
    photos: int = 0
    files: int = 0
    missing: int = 0  # files that the last run of `index` did not find
    labelled: int = 0
    passages: int = 0
    encoder: str | None = None
    whereabouts: str | None = None
    place_sources: dict[str, int] = field(default_factory=dict)
    date_sources: dict[str, int] = field(default_factory=dict)
    folders: list[FolderStatus] = field(default_factory=list)
    offline: list[Path] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


@dataclass(frozen=True)
class Removed:
    files: int
    photos: int
    kept: list[Path]  # offline folders after `prune`; copies elsewhere after `forget`


def status(store: Store) -> Status:
    edition = store.editions.current() if store.exists() else None
    if edition is None:
        return Status(store.path)
    files = store.files
    with store.reading():
        places: Counter[str] = Counter()
        dates: Counter[str] = Counter()
        for place_source, date_source, count in store.editions.count_sources(edition.id):
            places[place_source] += count
            dates[date_source] += count
        folders = [
            FolderStatus(f.path, files.count(f.path), is_offline(f.path), f.scans, f.exclude)
            for f in files.folders()
        ]
        total = files.count()
        return Status(
            library=store.path,
            photos=files.count_photos(),
            files=total,
            missing=total - files.count(state=State.PRESENT),
            labelled=len(store.entries.photos()),
            passages=sum(source.passages for source in store.knowledge.sources(edition.sources)),
            encoder=edition.encoder,
            whereabouts=edition.whereabouts,
            place_sources=dict(places),
            date_sources=dict(dates),
            folders=folders,
            offline=[folder.path for folder in folders if folder.offline],
            skipped=list(dict.fromkeys(s for f in folders for s in files.skipped(f.path))),
        )


def prune(store: Store, offline: bool) -> Removed:
    """Drop the files that are gone. Those of offline folders stay unless `offline` is set."""
    files = store.files
    folders = [folder.path for folder in files.folders()]
    away = [folder for folder in folders if is_offline(folder)]
    spared = [] if offline else away
    gone = {
        path: photo
        for folder in folders
        for path, photo, state in files.states(folder)
        if (state == State.DELETED or not os.path.lexists(path))
        and not any(path.is_relative_to(other) for other in spared)
    }
    with store.writing():
        files.drop_files(list(gone))
        for folder in away if offline else []:
            files.drop_folders(folder)
        touch(store, set(gone.values()))
        return Removed(len(gone), files.drop_fileless(), spared)


def forget(store: Store, path: Path) -> Removed:
    """Erase all at or under a path. A photo with a copy elsewhere lives on under that."""
    files = store.files
    with store.writing(durable=True):
        gone = {file: photo for each in spellings(path) for file, photo, _ in files.states(each)}
        former = {photo for each in spellings(path) for photo in files.fileless_from(each)}
        dropped = sum(files.drop_folders(each) for each in spellings(path))
        if not (gone or former or dropped):
            raise NotInLibrary(f"The library holds nothing at or under {path}.")
        photos = set(gone.values()) | former
        files.drop_files(list(gone))
        kept = {
            photo: copy.path
            for photo, copies in files.of(photos).items()
            for copy in copies
            if copy.state != State.DELETED
        }
        touch(store, photos)
        files.erase(photos - kept.keys())
    return Removed(len(gone), len(photos) - len(kept), sorted(kept.values()))
