"""Folders, files and the photos that they hold."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from photolore.photos import Recorded
from photolore.store.database import LIST, Database, listed

# In SQL: the path itself or anything under it, with the parameters from `_under`.
UNDER = "(path = ? OR path >= ? AND path < ?)"


class State(IntEnum):
    PRESENT = 0
    OFFLINE = 1  # its folder is missing or empty; the photo can still be found
    DELETED = 2


@dataclass(frozen=True)
class Folder:
    path: Path
    scans: bool = False
    exclude: tuple[str, ...] = ()


@dataclass(frozen=True)
class File:
    path: Path
    recorded: Recorded
    state: State = State.PRESENT


@dataclass(frozen=True)
class Skipped:
    path: Path
    reason: str


def as_path(stored: bytes) -> Path:
    return Path(os.fsdecode(stored))


def _under(path: Path) -> tuple[bytes, bytes, bytes]:
    start = bytes(path).rstrip(os.sep.encode())
    return bytes(path), start + os.sep.encode(), start + bytes([ord(os.sep) + 1])


class Files:
    def __init__(self, database: Database) -> None:
        self._db = database

    def folders(self) -> list[Folder]:
        rows = self._db.all("SELECT path, scans, exclude FROM folders ORDER BY path")
        return [Folder(as_path(p), bool(scans), tuple(json.loads(x))) for p, scans, x in rows]

    def put_folder(self, folder: Folder) -> None:
        self._db.run(
            "INSERT OR REPLACE INTO folders VALUES (?, ?, ?)",
            bytes(folder.path), folder.scans, json.dumps(folder.exclude),
        )  # fmt: skip

    def stamps(self, folder: Path, space: str) -> dict[str, str]:
        """By path, the stamp of each file seen under a folder; "" if it must be read again."""
        rows = self._db.each(
            "SELECT path, iif(state OR NOT EXISTS (SELECT 1 FROM vectors WHERE vectors.photo = "
            f"files.photo AND space = ?), '', stamp) FROM files WHERE {UNDER} "
            f"UNION ALL SELECT path, stamp FROM skipped WHERE {UNDER}",
            space, *_under(folder) * 2,
        )  # fmt: skip
        return {os.fsdecode(path): stamp for path, stamp in rows}

    def states(self, under: Path) -> list[tuple[Path, int, State]]:
        """Path, photo and state of each file at or under a path."""
        rows = self._db.all(f"SELECT path, photo, state FROM files WHERE {UNDER}", *_under(under))
        return [(as_path(path), photo, State(state)) for path, photo, state in rows]

    def photo_at(self, path: Path) -> int | None:
        return self._db.value("SELECT photo FROM files WHERE path = ?", bytes(path))

    def photo_with(self, content_hash: bytes) -> int | None:
        return self._db.value("SELECT photo FROM hashes WHERE content_hash = ?", content_hash)

    def stamp(self, path: Path) -> str | None:
        return self._db.value("SELECT stamp FROM files WHERE path = ?", bytes(path))

    def photos_showing(self, pixel_hash: bytes) -> list[int]:
        return self._db.column("SELECT id FROM photos WHERE pixel_hash = ?", pixel_hash)

    def sizes(self, photos: Iterable[int]) -> dict[int, tuple[int, int]]:
        sql = f"SELECT id, width, height FROM photos WHERE id IN {LIST}"
        return {photo: (w, h) for photo, w, h in self._db.all(sql, listed(photos))}

    def of(self, photos: Iterable[int]) -> dict[int, list[File]]:
        """Each photo's copies, those at hand first."""
        copies = defaultdict(list)
        for photo, path, recorded, state in self._db.all(
            f"SELECT photo, path, recorded, state FROM files WHERE photo IN {LIST} "
            "ORDER BY state, path",
            listed(photos),
        ):
            copies[photo].append(File(as_path(path), Recorded.from_json(recorded), State(state)))
        return dict(copies)

    def paths(self, photos: Iterable[int]) -> dict[int, Path]:
        """The path under which each photo is listed. A photo with no file has none."""
        sql = f"SELECT id, folder, name FROM photos WHERE id IN {LIST} AND folder IS NOT NULL"
        rows = self._db.all(sql, listed(photos))
        return {photo: as_path(os.path.join(folder, name)) for photo, folder, name in rows}  # noqa: PTH118

    def listed_photos(self) -> list[int]:
        """All photos that have a file, in order of path."""
        sql = "SELECT id FROM photos WHERE folder IS NOT NULL ORDER BY folder, name"
        return self._db.column(sql)

    def thumbnail(self, photo: int) -> bytes | None:
        return self._db.value("SELECT jpeg FROM thumbnails WHERE photo = ?", photo)

    def add_photo(self, pixel_hash: bytes, width: int, height: int, replaces: int | None) -> int:
        with self._db.writing():
            return self._db.value(
                "INSERT INTO photos (pixel_hash, width, height, replaces) VALUES (?, ?, ?, ?) "
                "RETURNING id",
                pixel_hash, width, height, replaces,
            )  # fmt: skip

    def put_picture(self, photo: int, pixel_hash: bytes, jpeg: bytes) -> None:
        """The hash is of the pixels as decoded for the encoder, so it changes with the encoder."""
        self._db.run("UPDATE photos SET pixel_hash = ? WHERE id = ?", pixel_hash, photo)
        self._db.run(
            "INSERT OR REPLACE INTO thumbnails SELECT id, ? FROM photos WHERE id = ?", jpeg, photo
        )

    def put_file(self, file: File, photo: int, content_hash: bytes, stamp: str) -> None:
        path = bytes(file.path)
        self._db.run("INSERT OR REPLACE INTO hashes VALUES (?, ?)", content_hash, photo)
        self.drop_skipped(file.path)
        self.drop_files([file.path])
        self._db.run(
            "INSERT INTO files VALUES (?, ?, ?, ?, ?)",
            path, photo, stamp, file.recorded.to_json(), file.state,
        )  # fmt: skip

    def set_state(self, path: Path, state: State) -> bool:
        """Returns whether that changed anything."""
        sql = "UPDATE files SET state = ?1 WHERE path = ?2 AND state != ?1"
        return bool(self._db.run(sql, state, bytes(path)))

    def drop_files(self, paths: Sequence[Path]) -> None:
        self._db.run_many("DELETE FROM files WHERE path = ?", [(bytes(path),) for path in paths])

    def drop_folders(self, under: Path) -> int:
        """Drop and count the folders and skipped files at or under a path."""
        return sum(
            self._db.run(f"DELETE FROM {table} WHERE {UNDER}", *_under(under))
            for table in ("folders", "skipped")
        )

    def fileless_from(self, under: Path) -> list[int]:
        """The photos whose last file was at or under a path."""
        return self._db.column(f"SELECT photo FROM last_paths WHERE {UNDER}", *_under(under))

    def erase(self, photos: Iterable[int]) -> None:
        """Delete photos with all that hangs on them, what people entered too."""
        self._db.run(f"DELETE FROM photos WHERE id IN {LIST}", listed(photos))

    def drop_fileless(self) -> int:
        """Delete photos that have no file. Those with entries keep these and their hashes."""
        fileless = "SELECT photo FROM last_paths"
        dropped = self._db.run(f"DELETE FROM thumbnails WHERE photo IN ({fileless})")
        self._db.run(f"DELETE FROM vectors WHERE photo IN ({fileless})")
        self._db.run(
            f"DELETE FROM photos WHERE id IN ({fileless}) AND id NOT IN (SELECT photo FROM entries)"
        )
        return dropped

    def any_replacements(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM photos WHERE replaces IS NOT NULL LIMIT 1"))

    def take_replacements(self) -> list[tuple[int, int]]:
        """Pairs of a photo that lost its last file and the photo now at that path, each once."""
        pairs = self._db.all(
            "SELECT replaces, id FROM photos WHERE replaces IS NOT NULL "
            "AND replaces IN (SELECT photo FROM last_paths)"
        )
        self._db.run("UPDATE photos SET replaces = NULL WHERE replaces IS NOT NULL")
        return pairs

    def put_skipped(self, path: Path, stamp: str, reason: str | None) -> None:
        self._db.run("INSERT OR REPLACE INTO skipped VALUES (?, ?, ?)", bytes(path), stamp, reason)

    def drop_skipped(self, path: Path) -> None:
        self._db.run("DELETE FROM skipped WHERE path = ?", bytes(path))

    def skipped(self, under: Path) -> list[Skipped]:
        rows = self._db.all(
            f"SELECT path, reason FROM skipped WHERE reason IS NOT NULL AND {UNDER} ORDER BY path",
            *_under(under),
        )
        return [Skipped(as_path(path), reason) for path, reason in rows]

    def count(self, under: Path | None = None, state: State | None = None) -> int:
        return self._db.value(
            f"SELECT count(*) FROM files WHERE {UNDER if under else 1} "
            "AND state = ifnull(?, state)",
            *(_under(under) if under else ()), state,
        )  # fmt: skip

    def count_photos(self) -> int:
        return self._db.value("SELECT count(*) FROM photos WHERE folder IS NOT NULL")
