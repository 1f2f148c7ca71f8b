"""One photo: its facts, its pictures, and questions about it."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from photolore.errors import PhotoloreError
from photolore.facts import wording
from photolore.facts.record import Record
from photolore.web.site import Body, Json, PhotoId, PhotoKey, Site, TheSite
from photolore.whereabouts import YEARS

router = APIRouter(tags=["photos"])

_KEEP = {"Cache-Control": "private, max-age=3600"}
_JPEG: dict[int | str, dict[str, Any]] = {200: {"content": {"image/jpeg": {}}}}
FILE_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}


class Question(Body):
    question: str = Field(description="[0], [1], ... point at the photo's `objects`.")
    choices: list[str] = Field([])
    rationales: list[str] = Field([])


@router.get("/photos")
def glance(site: TheSite, id: Annotated[list[PhotoId], Query(max_length=500)]) -> Json:
    """The name, place and date of photos in a few words."""
    return Json([asdict(each) for each in site.library.glance(id)])


@router.get("/photos/{photo}")
async def show(site: TheSite, photo: PhotoKey) -> Json:
    """The record of `photolore show --json`, with `words` for a person and both distributions."""
    return Json(await site.decoding(lambda: _described(site, photo)))


@router.get("/photos/{photo}/thumbnail", response_class=Response, responses=_JPEG)
def thumbnail(site: TheSite, photo: PhotoId) -> Response:
    """The small JPEG that the library keeps."""
    return Response(site.library.thumbnail(photo), media_type="image/jpeg", headers=_KEEP)


@router.get("/photos/{photo}/preview", response_class=Response, responses=_JPEG)
async def preview(
    site: TheSite, photo: PhotoKey, max_side: Annotated[int, Query(ge=16, le=4096)] = 1600
) -> Response:
    """A JPEG with no metadata: of the original, or the thumbnail if that is offline."""
    jpeg = await site.decoding(lambda: site.library.preview(site.photo(photo), max_side))
    return Response(jpeg, media_type="image/jpeg")


@router.get("/photos/{photo}/objects")
async def objects(site: TheSite, photo: PhotoKey) -> Json:
    """The objects that a question can point at, in pixels of the full-size photo."""
    boxes = await site.asking(lambda: site.library.detect(site.photo(photo)))
    return Json([{"name": box.name, "box": box.corners} for box in boxes])


@router.post("/photos/{photo}/ask")
async def ask(site: TheSite, photo: PhotoKey, asked: Question) -> Json:
    """An answer with its rationale, as `photolore ask --json` gives them."""
    answer = await site.asking(
        lambda: site.library.ask(site.photo(photo), asked.question, asked.choices, asked.rationales)
    )
    return Json(answer.record())


@router.post("/uploads", openapi_extra=FILE_BODY)
async def examine(site: TheSite, request: Request, name: str = "photo") -> Json:
    """Judge the file in the body without adding it. `key` then stands for it in other routes."""
    key = await site.uploads.receive(name, request.stream())
    try:
        return Json(await site.decoding(lambda: _described(site, key)))
    except PhotoloreError as error:
        message = site.uploads.without_folders(str(error))
        site.uploads.drop(key)
        raise PhotoloreError(message) from error


def _described(site: Site, key: str) -> dict[str, Any]:
    photo = site.photo(key)
    if isinstance(photo, Path):
        record = site.library.examine(photo)
        found = {"path": photo.name, "offline": False}
    else:
        record = site.library.show(photo)
        found = {"offline": not any(path.exists() for path in (record.path, *record.copies))}
    return record.to_json() | found | {"key": key, "name": record.path.name} | _shown(record)


def _shown(record: Record) -> dict[str, Any]:
    points, curve = record.where.belief.points, record.when.belief.curve
    first, last = np.searchsorted(curve.cumsum(), [0.01, 0.99])  # the tails would fill the axis
    return {
        "words": {
            "where": wording.place(record.where),
            "when": wording.date(record.when),
            "conflicts": [wording.conflict(conflict) for conflict in record.conflicts],
        },
        "points": [
            {name: round(float(point[name]), 5) for name in ("lat", "lon", "p", "spread_km")}
            for point in points
        ],
        "curve": {
            "first_year": int(YEARS[first]),
            "p": curve[first : last + 1].astype(float).round(5).tolist(),
        },
    }
