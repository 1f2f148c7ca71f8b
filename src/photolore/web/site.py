"""What all routes share."""

import json
import os
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import anyio
import fastapi
from fastapi import Depends, HTTPException, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field

from photolore.library import Library
from photolore.web.guard import Access
from photolore.web.jobs import Jobs
from photolore.web.uploads import Uploads

T = TypeVar("T")

PhotoId = Annotated[int, Field(ge=1, lt=2**53)]
PHOTO_KEY = r"^([0-9]{1,15}|u[0-9a-f]{16})$"


class Site:
    def __init__(self, library: Library, access: Access) -> None:
        self.library, self.access = library, access
        self.jobs, self.uploads = Jobs(), Uploads()
        self.selections: dict[str, list[int]] = {}
        # Pictures are cached under this, as another library on the same port has the same ids.
        self.run = secrets.token_hex(4)
        # Slow requests queue here, where they hold none of the threads that searches need.
        self._asking, self._decoding = anyio.CapacityLimiter(1), anyio.CapacityLimiter(2)
        library.watch(self.jobs.note)

    def photo(self, key: str) -> int | Path:
        """A photo's id or an upload's key: the only ways in which a request names a file."""
        return self.uploads.path(key) if key.startswith("u") else int(key)

    async def asking(self, work: Callable[[], T]) -> T:
        return await anyio.to_thread.run_sync(work, limiter=self._asking)

    async def decoding(self, work: Callable[[], T]) -> T:
        return await anyio.to_thread.run_sync(work, limiter=self._decoding)

    def close(self) -> None:
        self.jobs.stop()
        self.uploads.close()


class Json(JSONResponse):
    """Escapes all but ASCII, so that a file name that is not valid Unicode survives."""

    def render(self, content: Any) -> bytes:
        text = json.dumps(content, default=os.fspath, allow_nan=False, separators=(",", ":"))
        return text.encode()


class Body(BaseModel):
    """A misspelt field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid")


async def _site(request: Request) -> Site:
    return request.app.state.site


TheSite = Annotated[Site, Depends(_site)]
PhotoKey = Annotated[
    str, fastapi.Path(pattern=PHOTO_KEY, description="A photo's id, or the key of an upload.")
]


async def _refuse_if_read_only(site: TheSite) -> None:
    if site.access.read_only:
        raise HTTPException(403, "This server is read-only.")


WRITES = [Depends(_refuse_if_read_only)]
