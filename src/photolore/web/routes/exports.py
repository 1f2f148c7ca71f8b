"""Downloads. The server writes nothing beside the photos; sidecars come as a zip file."""

import secrets
import tempfile
import zipfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from photolore.encoder import batched
from photolore.export import BYTE_ORDER_MARK, MEDIA_TYPES
from photolore.library import Library, NotInLibrary
from photolore.web.site import Body, Json, PhotoId, PhotoKey, TheSite

router = APIRouter(tags=["export"])

KEPT_SELECTIONS = 16
_CHUNK_BYTES = 1 << 20


class Selection(Body):
    photos: list[PhotoId] = Field(min_length=1)


@router.post("/selections")
async def select(site: TheSite, selection: Selection) -> Json:
    """Hold a list of photos under a key, so that a plain link can export them."""
    key = secrets.token_hex(8)
    site.selections[key] = list(dict.fromkeys(selection.photos))
    for old in list(site.selections)[:-KEPT_SELECTIONS]:
        del site.selections[old]
    return Json({"selection": key})


@router.get("/export", response_class=StreamingResponse)
def export(
    site: TheSite,
    format: Literal["csv", "jsonl", "geojson", "xmp"],
    query: str = "",
    selection: str | None = None,
) -> Response:
    """The facts of all photos, or of those of a query or a selection."""
    library, photos = site.library, site.selections.get(selection or "")
    if selection and photos is None:
        raise NotInLibrary("That selection is no longer held. Export it again.")
    if query:
        found = library.find(query, among=photos, outside_files=False).ids.tolist()
        photos = [photo for photo in dict.fromkeys(found) if photo > 0]
    if format == "xmp":
        zipped, headers = _zipped_sidecars(library, photos), _saved_as("photolore-sidecars.zip")
        first = next(zipped)  # does the work, while an error can still be the reply
        return StreamingResponse(chain([first], zipped), 200, headers, "application/zip")
    lines = chain([BYTE_ORDER_MARK] * (format == "csv"), library.export(format, photos=photos))
    chunks = ("".join(some).encode() for some in batched(lines, 64))
    return StreamingResponse(chunks, 200, _saved_as(f"photolore.{format}"), MEDIA_TYPES[format])


@router.get("/photos/{photo}/report", response_class=Response)
async def report(site: TheSite, photo: PhotoKey) -> Response:
    """One self-contained HTML page on a photo."""
    page = await site.decoding(lambda: site.library.report(site.photo(photo)))
    headers = _saved_as(f"photolore-{photo}.html")
    return Response(page, media_type="text/html", headers=headers)


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def _zipped_sidecars(library: Library, photos: list[int] | None) -> Iterator[bytes]:
    with tempfile.TemporaryDirectory(prefix="photolore-") as folder:
        sidecars = Path(folder, "sidecars")
        sidecars.mkdir()
        if skipped := library.export_xmp(sidecars, photos=photos).skipped:
            reasons = "".join(f"{each.path}: {each.reason}\n" for each in skipped)
            (sidecars / "skipped.txt").write_text(reasons, "utf-8", "replace")
        with Path(folder, "sidecars.zip").open("w+b") as archive:
            with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
                for path in sorted(filter(Path.is_file, sidecars.rglob("*"))):
                    # Names in a zip file are Unicode, which those on a disk need not be.
                    zipped.write(path, bytes(path.relative_to(sidecars)).decode(errors="replace"))
            archive.seek(0)
            while chunk := archive.read(_CHUNK_BYTES):
                yield chunk
