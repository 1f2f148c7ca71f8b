"""Brings the library in line with folders on disk."""

import io
import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from PIL import Image

from photolore.facts.dossier import Folders
from photolore.facts.models import Models
from photolore.facts.refresh import Progress, settle, sketch, touch
from photolore.library.sighting import Sighting, sight
from photolore.photos import Found, NotAPhoto, Unlisted, UnreadablePhoto, walk
from photolore.store import Folder, Skipped, State, Store

THUMBNAIL_SIDE = 384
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


@dataclass(frozen=True)
class Look:
    """What reading and encoding a photo gave."""

    pixel_hash: bytes
    width: int
    height: int
    thumbnail: bytes
    vectors: np.ndarray


@dataclass(frozen=True)
class Refusal:
    path: Path
    stamp: str  # "" where the cause may pass without the file changing
    reason: str | None


Outcome = tuple[Sighting, Look | None] | Refusal


def is_offline(folder: Path) -> bool:
    """A folder that is missing, or empty like the mount point of an unplugged disk."""
    try:
        return not any(not name.startswith(".") for name in os.listdir(folder))  # noqa: PTH208
    except OSError:
        return True


def absent_state(path: Path) -> State:
    return State.OFFLINE if is_offline(path.parent) else State.DELETED


class Indexer:
    def __init__(self, store: Store, models: Models, progress: Progress) -> None:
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
        for outcomes in self._models.encoder.in_batches(self._read, changed):
            pending += outcomes
            done += len(outcomes)
            self._progress("Reading photos", done, len(changed))
            if done == len(changed) or time.monotonic() > committed_at + COMMIT_SECONDS:
                touched = self._commit(pending)
                if done < len(changed):
                    sketch(self._store, self._models, touched)
                pending, committed_at = [], time.monotonic()
        return set(stamps)

    def _changed(self, folder: Folder, stamps: dict[str, str]) -> Iterator[Found]:
        for count, entry in enumerate(walk(folder.path, folder.exclude)):
            if count % 1000 == 999:
                self._progress("Listing files", count, None)
            if isinstance(entry, Unlisted):
                self._unlisted.append(Skipped(entry.path, entry.reason))
            elif stamps.pop(str(entry.path), None) == entry.stamp:
                self._counts["unchanged"] += 1
            else:
                yield entry

    def _read(self, batch: list[Found]) -> list[Outcome]:
        """Runs on worker threads, and writes nothing."""
        outcomes: list[Outcome] = []
        sightings = []
        for file in batch:
            try:
                sightings.append(sight(self._store, self._models, file))
            except NotAPhoto:
                outcomes.append(Refusal(file.path, file.stamp, None))
            except UnreadablePhoto as error:
                passing = getattr(error.__cause__, "errno", None) is not None
                outcomes.append(Refusal(file.path, "" if passing else file.stamp, error.reason))
        images = [sighting.decoded.image for sighting in sightings if sighting.decoded]
        vectors = iter(self._models.look(images) if images else ())
        for seen in sightings:
            photo, look = seen.decoded, None
            if photo:
                thumbnail = _thumbnail(photo.image)
                look = Look(photo.pixel_hash, photo.width, photo.height, thumbnail, next(vectors))
            outcomes.append((replace(seen, decoded=None), look))
        return outcomes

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
        # A copy may have come in since the file was read.
        photo = files.photo_with(seen.content_hash) or seen.photo
        if photo is not None and not files.sizes([photo]):  # forgotten in the meantime
            return set()
        if look is not None:
            photo = photo or files.add_photo(look.pixel_hash, look.width, look.height, before)
            files.put_picture(photo, look.pixel_hash, look.thumbnail)
            self._store.vectors.put(photo, self._models.edition.space, look.vectors)
        assert photo is not None
        for copy in files.of([photo]).get(photo, []):
            if copy.path != path and not os.path.lexists(copy.path):
                if copy.recorded == seen.file.recorded:
                    files.drop_files([copy.path])  # it moved here
                else:
                    files.set_state(copy.path, absent_state(copy.path))
        files.put_file(seen.file, photo, seen.content_hash, seen.stamp)
        self._counts["encoded" if look else "recognised"] += 1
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


def _thumbnail(image: Image.Image) -> bytes:
    small = image.copy()
    small.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE), Image.Resampling.BILINEAR)
    small.info.clear()
    jpeg = io.BytesIO()
    small.save(jpeg, "JPEG", quality=72)
    return jpeg.getvalue()
