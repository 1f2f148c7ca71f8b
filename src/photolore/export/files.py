"""Write a file wholly or not at all."""

import os
import re
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path

from photolore.errors import PhotoloreError
from photolore.photos.errors import reason_for
from photolore.photos.formats import HEAD_BYTES, PHOTO_SUFFIXES, format_of

_DATABASE_HEAD = b"SQLite format 3\0"
_DATABASE_COMPANION = re.compile(r"(?<=.)-(wal|shm|journal)$")


class ExportError(PhotoloreError):
    """An export that cannot be written as asked."""


def write_file(path: str | os.PathLike[str], chunks: Iterable[str]) -> None:
    """Write UTF-8 text. An earlier export is replaced; a photo, sidecar or library never is."""
    path = Path(path).expanduser()
    chunks = [chunks] if isinstance(chunks, str) else chunks
    try:
        if path.is_char_device() or path.is_fifo():  # such as /dev/stdout, which must stay itself
            with path.open("w", encoding="utf-8", newline="") as stream:
                stream.writelines(chunks)
        elif precious := _precious(Path(os.path.realpath(path))):
            raise ExportError(f"{path} is {precious}. Name another file to write.")
        else:
            replace_file(path, chunks)
    except OSError as error:
        raise ExportError(f"Cannot write {path}: {reason_for(error)}.") from error


def replace_file(path: Path, chunks: Iterable[str]) -> None:
    """Write beside the file, then rename. A link stays a link, and permissions are kept."""
    path = Path(os.path.realpath(path))
    exists = path.exists()
    if exists and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise ExportError(f"{path} is read-only.")
    partial = path.with_name(f".pending-photolore-{secrets.token_hex(8)}")  # `index` skips these
    try:
        with partial.open("x", encoding="utf-8", newline="") as file:
            if exists:
                shutil.copymode(path, partial)
            file.writelines(chunks)
            if exists:  # only here can a power cut destroy something
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def _precious(path: Path) -> str | None:
    if path.is_dir():
        return "a folder"
    if _head(path.with_name(_DATABASE_COMPANION.sub("", path.name))).startswith(_DATABASE_HEAD):
        return "part of a library or another database"
    if not path.exists():
        return None
    if path.suffix.lower() in PHOTO_SUFFIXES or format_of(_head(path)):
        return "a photo"
    return "a sidecar" if path.suffix.lower() == ".xmp" else None


def _head(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)
