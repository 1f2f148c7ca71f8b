"""List the files of a folder that may be photos, each with its sidecars."""

import fnmatch
import os
import re
import stat
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from photolore.photos.errors import UnreadablePhoto, reason_for
from photolore.photos.takeout import takeout_names

# All in lower case.
_JUNK_FOLDERS = frozenset(
    {"@eadir", "@recycle", "@recently-snapshot", "@__thumb", "#recycle", "#snapshot", "__macosx"}
    | {"$recycle.bin", "recycler", "network trash folder", "system volume information"}
    | {"lost+found"}
)
_JUNK_FILES = frozenset({"thumbs.db", "ehthumbs.db", "desktop.ini", ".ds_store"})
_JUNK_FILE_PREFIXES = ("._", ".trashed-", ".pending-")
_SIDECAR_SUFFIXES = (".xmp", ".json", ".thm")  # a .thm is the JPEG thumbnail of a video or RAW


@dataclass(frozen=True, slots=True)
class Found:
    """A file that may be a photo. `stamp` changes whenever it or its sidecars do."""

    path: Path
    stamp: str
    sidecars: tuple[Path, ...]


@dataclass(frozen=True, slots=True)
class Unlisted:
    """A folder or entry that could not be looked at, so nothing is known of what it holds."""

    path: Path
    reason: str


def absolute(path: str | os.PathLike[str]) -> Path:
    """The path from the root, with links left as they are."""
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111


def walk(folder: Path, exclude: Sequence[str] = ()) -> Iterator[Found | Unlisted]:
    """A folder's files by name, then its subfolders'. Links are followed, to each folder once.

    `exclude` holds shell patterns for a name, for the end of a path, or for a whole path.
    """
    excluded = _excluder(folder, exclude)
    root = Path(os.path.realpath(folder))
    pending = [folder]
    visited: set[object] = set()
    while pending:
        current = pending.pop()
        try:
            status = current.stat()
            # Some network file systems give every entry the inode number 0.
            identity = (status.st_dev, status.st_ino or os.path.realpath(current))
            if identity in visited:
                continue
            visited.add(identity)
            with os.scandir(current) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            yield Unlisted(current, reason_for(error))
            continue
        has_xmp = any(name.endswith((".xmp", ".XMP")) for name in entries)
        has_json = any(name.endswith(".json") for name in entries)
        subfolders = []
        for name in sorted(entries):
            entry, lower = entries[name], name.lower()
            if lower.startswith(_JUNK_FILE_PREFIXES) or (exclude and excluded(entry.path)):
                continue
            try:
                if entry.is_dir():
                    if _is_worth_entering(entry, root):
                        subfolders.append(current / name)
                elif not (lower in _JUNK_FILES or lower.endswith(_SIDECAR_SUFFIXES)):
                    status = entry.stat()
                    if stat.S_ISREG(status.st_mode):
                        names = _sidecar_names(name, entries.__contains__, has_xmp, has_json)
                        yield _stamped(current / name, status, [current / n for n in names])
            except OSError as error:
                yield Unlisted(current / name, reason_for(error))
        pending += reversed(subfolders)


def found(path: Path) -> Found:
    """What `walk` gives for one named file. Raises `UnreadablePhoto` if it is not there."""
    try:
        return _stamped(path, path.stat(), sidecars_of(path))
    except OSError as error:
        raise UnreadablePhoto(path, reason_for(error)) from error


def sidecars_of(path: Path) -> list[Path]:
    """Asks for each possible name, since listing a large folder for every photo would be slower."""
    prefix = f"{path.parent}{os.sep}"
    names = _sidecar_names(path.name, lambda name: os.access(prefix + name, os.F_OK))
    return [path.parent / name for name in names]


def _is_worth_entering(entry: os.DirEntry[str], root: Path) -> bool:
    name = entry.name.lower()
    if name.startswith(".") or name in _JUNK_FOLDERS or name.endswith(".lrdata"):
        return False
    if not entry.is_symlink():
        return True
    # A link to above the root is a loop. A folder below it is listed, or left out, where it lies.
    target = Path(os.path.realpath(entry))
    return not (root.is_relative_to(target) or target.is_relative_to(root))


def _sidecar_names(
    name: str, exists: Callable[[str], bool], has_xmp: bool = True, has_json: bool = True
) -> list[str]:
    """The most trusted first: `a.jpg.xmp`, `a.xmp`, then Takeout's JSON."""
    choices: list[Iterable[str]] = []
    if has_xmp:
        stems = dict.fromkeys((name, name.rpartition(".")[0] or name))
        choices += [(f"{stem}.xmp", f"{stem}.XMP") for stem in stems]
    if has_json:
        choices.append(takeout_names(name))
    return [first for names in choices if (first := next(filter(exists, names), None))]


def _stamped(path: Path, status: os.stat_result, sidecars: list[Path]) -> Found:
    stamp, present = f"{status.st_size}:{status.st_mtime_ns}", []
    for sidecar in sidecars:
        try:
            status = sidecar.stat()
        except OSError:
            continue
        if stat.S_ISREG(status.st_mode):
            name = zlib.crc32(os.fsencode(sidecar.name))
            stamp += f" {name:x}:{status.st_size}:{status.st_mtime_ns}"
            present.append(sidecar)
    return Found(path, stamp, tuple(present))


def _excluder(folder: Path, patterns: Sequence[str]) -> Callable[[str], bool]:
    """Lenient on purpose: indexing what a person meant to keep out is the worse mistake."""
    inner, whole = [], []
    for pattern in patterns:
        text = Path(pattern).as_posix().removeprefix("**/")
        inner += [fnmatch.translate(text), re.escape(text)]  # "Trip [2019]" may be meant as typed
        if "/" in text:
            text = Path(os.path.expanduser(text)).absolute().as_posix()  # noqa: PTH111  (never raises)
            whole += [fnmatch.translate(text), re.escape(text)]
    within = re.compile(f"(?s:.*/)?(?:{'|'.join(inner)})", re.IGNORECASE)
    anywhere = re.compile("|".join(whole), re.IGNORECASE)
    root, typed = folder.absolute().as_posix().rstrip("/"), str(folder).rstrip(os.sep) + os.sep

    def excluded(path: str) -> bool:
        relative = path.removeprefix(typed).replace(os.sep, "/")
        return bool(within.fullmatch(relative) or anywhere.fullmatch(f"{root}/{relative}"))

    return excluded
