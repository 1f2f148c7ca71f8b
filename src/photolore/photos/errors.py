"""Why a file gave no photo."""

from pathlib import Path

from photolore.errors import PhotoloreError


class _FileError(PhotoloreError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path = path
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


class NotAPhoto(_FileError):
    """Neither the file's content nor its name says that it is a photo."""


class UnreadablePhoto(_FileError):
    """The file is, or claims to be, a photo, and cannot be read. `reason` says why."""


def reason_for(error: OSError) -> str:
    """The system's words for a failure, without the number and the path."""
    return (error.strerror or str(error)).lower()
