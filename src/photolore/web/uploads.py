"""Files that people drop on the page. They live in a private folder until the server ends."""

import secrets
import shutil
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path, PureWindowsPath

import anyio

from photolore.library import NotInLibrary

KEPT = 8
_MAX_NAME_BYTES = 200


class Uploads:
    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="photolore-")
        self._files: dict[str, Path] = {}

    async def receive(self, name: str, chunks: AsyncIterator[bytes]) -> str:
        """Save a file and return its key. Its name is kept, as that may hint at a place or date."""
        key = f"u{secrets.token_hex(8)}"
        path = Path(self._folder.name, key, _plain_name(name))
        path.parent.mkdir()
        self._files[key] = path
        try:
            async with await anyio.open_file(path, "wb") as file:
                async for chunk in chunks:
                    await file.write(chunk)
        except BaseException:
            self.drop(key)
            raise
        for old in list(self._files)[:-KEPT]:
            self.drop(old)
        return key

    def path(self, key: str) -> Path:
        if path := self._files.get(key):
            return path
        raise NotInLibrary("That photo is no longer held. Drop it on the page again.")

    def drop(self, key: str) -> None:
        if path := self._files.pop(key, None):
            shutil.rmtree(path.parent, ignore_errors=True)

    def without_folders(self, message: str) -> str:
        """The message with each upload called by its own name."""
        for path in list(self._files.values()):
            message = message.replace(str(path), path.name)
        return message

    def close(self) -> None:
        self._folder.cleanup()


def _plain_name(name: str) -> str:
    last = PureWindowsPath(name).name  # splits at both kinds of slash
    plain = "".join(c for c in last if c.isprintable() and c not in '<>:"|?*').strip(". ")
    return plain.encode()[-_MAX_NAME_BYTES:].decode(errors="ignore") or "photo"
