"""Brings the library in line with folders on disk."""

import glob
import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from threadpoolctl import ThreadpoolController

from photolore.errors import PhotoloreError
from photolore.facts.dossier import Folders
from photolore.facts.models import Models
from photolore.facts.refresh import Progress, settle, sketch, touch
from photolore.library.choice import ModelChoice
from photolore.library.cluster import cluster_reader
from photolore.library.reading import Look, Outcome, Reader, Refusal, Sighting, reader
from photolore.library.revising import finish
from photolore.library.sighting import encoded_in, identify
from photolore.photos import Found, Unlisted, walk
from photolore.store import Folder, Skipped, State, Store

# A killed run loses no more than this, and readers see new photos this soon.
COMMIT_SECONDS = 3.0
# A file whose new picture is this like its old one was retouched or turned, not replaced.
SAME_PICTURE_COSINE = 0.8


@dataclass(frozen=True)
class IndexReport:
    """Counts of files, by what became of them."""

    encoded: int = 0
    recognised: int = 0  # moved, copied or with edited metadata: known without encoding
    unchanged: int = 0
    missing: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    offline: list[Path] = field(default_factory=list)


def is_offline(folder: Path) -> bool:
    """A folder that is missing, or empty like the mount point of an unplugged disk."""
    try:
        return not any(not name.startswith(".") for name in os.listdir(folder))  # noqa: PTH208
    except OSError:
        return True


def absent_state(path: Path) -> State:
    return State.OFFLINE if is_offline(path.parent) else State.DELETED


def index_folders(choice: ModelChoice, folders: Sequence[Folder], ray: str | None) -> IndexReport:
    """Other weights must read every photo again. Readers keep the old edition until the end."""
    store = choice.store

    def run(models: Models, which: Sequence[Folder]) -> IndexReport:
        local = nullcontext(reader(models, encoded_in(store, models)))
        with cluster_reader(ray, store, models) if ray else local as read:
            return Indexer(store, models, read, choice.progress).run(which)

    if choice.current() is None:
        store.editions.switch_to(choice.begin_switch().edition)
    if choice.asked() is choice.current():
        models = choice.ready()
        store.editions.remember_names(models.edition)
        return run(models, folders)
    everything = store.files.folders()
    away = [f.path for f in everything if is_offline(f.path) and store.files.count(f.path)]
    if not away:
        models = choice.begin_switch()
        report = run(models, everything)
        away = list(store.files.paths(store.vectors.lacking(models.edition.space)[:1]).values())
    if away:
        raise PhotoloreError(
            f"A new model must read every photo again, and {away[0]} is not at hand. "
            "Connect it, or drop it with `photolore prune --offline`."
        )
    finish(store, models, choice.progress)
    return report


class Indexer:
    def __init__(self, store: Store, models: Models, read: Reader, progress: Progress) -> None:
        self._read = read
        self._store, self._models, self._progress = store, models, progress
        self._counts: Counter[str] = Counter()
        self._unlisted: list[Skipped] = []

    def run(self, folders: Sequence[Folder]) -> IndexReport:
        store = self._store
        offline = [folder.path for folder in folders if is_offline(folder.path)]
        unseen = {
            folder.path: self._scan(folder) for folder in folders if folder.path not in offline
        }
        # Only now is it clear which files went away and which only moved.
        for folder, paths in unseen.items():
            self._note_absent(folder, sorted(map(Path, paths)))
        self._follow_retouches()
        settle(store, self._models, self._progress)
        skipped = [entry for folder in folders for entry in store.files.skipped(folder.path)]
        return IndexReport(
            encoded=self._counts["encoded"],
            recognised=self._counts["recognised"],
            unchanged=self._counts["unchanged"],
            missing=self._counts["missing"],
            skipped=list(dict.fromkeys(skipped + self._unlisted)),
            offline=offline,
        )

    def _scan(self, folder: Folder) -> set[str]:
        """Take in what is new or changed. Returns the known paths that were not there."""
        stamps = self._store.files.stamps(folder.path, self._models.edition.space)
        changed = list(self._changed(folder, stamps))
        pending: list[Outcome] = []
        done, committed_at = 0, time.monotonic()
        for outcomes in self._read(changed):
            pending += outcomes
            done += len(outcomes)
            self._progress("Reading photos", done, len(changed))
            if done == len(changed) or time.monotonic() > committed_at + COMMIT_SECONDS:
                touched = self._commit(pending)
                if done < len(changed):
                    # NumPy's idle threads would spin on the cores that the encoder is using.
                    with self._thread_pools.limit(limits=1, user_api="blas"):
                        sketch(self._store, self._models, touched)
                pending, committed_at = [], time.monotonic()
        return set(stamps)

    @cached_property
    def _thread_pools(self) -> ThreadpoolController:
        return ThreadpoolController()

    def _changed(self, folder: Folder, stamps: dict[str, str]) -> Iterator[Found]:
        for count, entry in enumerate(walk(folder.path, self._patterns(folder))):
            if count % 1000 == 999:
                self._progress("Listing files", count, None)
            if isinstance(entry, Unlisted):
                self._unlisted.append(Skipped(entry.path, entry.reason))
            elif stamps.pop(str(entry.path), None) == entry.stamp:
                self._counts["unchanged"] += 1
            else:
                yield entry

    def _patterns(self, folder: Folder) -> list[str]:
        """What a folder leaves out, and what the folders within it were told to leave out."""
        return [*folder.exclude] + [
            os.path.join(glob.escape(str(inner.path)), *depth, pattern)  # noqa: PTH118
            for inner in self._store.files.folders()
            if folder.path in inner.path.parents
            for pattern in inner.exclude
            for depth in ((), ("*",))
        ]

    def _commit(self, outcomes: list[Outcome]) -> set[int]:
        store, touched = self._store, set()
        with store.writing():
            for outcome in outcomes:
                if isinstance(outcome, Refusal):
                    touched |= self._refuse(outcome)
                else:
                    touched |= self._take_in(*outcome)
            touch(store, touched)
        return touched

    def _take_in(self, seen: Sighting, look: Look | None) -> set[int]:
        files, path = self._store.files, seen.file.path
        before = files.photo_at(path)
        photo = identify(self._store, path, seen.content_hash, seen.pixel_hash)
        space = self._models.edition.space
        is_new = look is not None and not (photo and self._store.vectors.has(photo, space))
        if is_new and look and seen.pixel_hash:
            photo = photo or files.add_photo(seen.pixel_hash, look.width, look.height, before)
            files.put_picture(photo, seen.pixel_hash, look.thumbnail)
            self._store.vectors.put(photo, space, look.vectors)
        if photo is None:  # its look-alike was claimed since it was read; the next run encodes it
            return set()
        for copy in files.of([photo]).get(photo, []):
            if copy.path != path and not os.path.lexists(copy.path):
                if copy.recorded == seen.file.recorded or not is_offline(copy.path.parent):
                    files.drop_files([copy.path])  # it moved here
                else:  # an unplugged disk's sidecar knows something that this file does not
                    files.set_state(copy.path, State.OFFLINE)
        files.put_file(seen.file, photo, seen.content_hash, seen.stamp)
        self._counts["encoded" if is_new else "recognised"] += 1
        return {photo, before or photo}

    def _refuse(self, refusal: Refusal) -> set[int]:
        files, path = self._store.files, refusal.path
        if os.path.lexists(path):
            files.put_skipped(path, refusal.stamp, refusal.reason)
            state = State.DELETED if refusal.stamp else State.OFFLINE
        else:  # it went away during the run
            state = absent_state(path)
        photo = files.photo_at(path)
        return {photo} if photo and files.set_state(path, state) else set()

    def _note_absent(self, scanned: Path, paths: list[Path]) -> None:
        if not paths:
            return
        files, touched = self._store.files, set()
        folders = Folders(files.folders())
        unlisted = {entry.path for entry in self._unlisted}
        states: dict[Path, State] = {}  # by directory
        with self._store.writing():
            for path in paths:
                if unlisted and not unlisted.isdisjoint([path, *path.parents]):
                    state = State.OFFLINE
                elif not os.path.lexists(path):
                    state = states.get(path.parent) or states.setdefault(
                        path.parent, absent_state(path)
                    )
                elif folders.around(path.parent)[0].path > scanned:
                    continue  # in a folder that is indexed by itself, with its own patterns
                else:
                    state = State.DELETED  # excluded now
                files.drop_skipped(path)
                if photo := files.photo_at(path):
                    self._counts["missing"] += 1
                    if files.set_state(path, state):
                        touched.add(photo)
            touch(self._store, touched)

    def _follow_retouches(self) -> None:
        """What a person said of a photo stays with it when it is edited in place."""
        store, models = self._store, self._models
        if not store.files.any_replacements():
            return
        with store.writing(durable=True):
            for old, new in store.files.take_replacements():
                pair = store.vectors.of([old, new], models.edition.space, models.encoder.dimension)
                if len(pair) == 2 and pair[old][0] @ pair[new][0] >= SAME_PICTURE_COSINE:
                    store.entries.move(old, new)
                    touch(store, [new])
