"""Searching: `find` for programs, and all hits as columns for the page."""

import base64
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from fastapi import APIRouter, Query
from pydantic import Field

from photolore.facts.wording import WIDEST_YEARS
from photolore.web.site import PHOTO_KEY, Body, Json, PhotoId, Site, TheSite

if TYPE_CHECKING:
    from photolore.query import Overview, Results

router = APIRouter(tags=["search"])

MAX_HITS = 10_000
SIMILAR = 200
# A guess wider than a continent would put a mark on the map that means nothing.
WIDEST_KM = 4000


class Search(Body):
    query: str = Field("", description="English or a conjunctive query; empty for all photos.")
    min_p: float | None = Field(None, ge=0, le=1)
    top: int | None = Field(None, ge=1, le=MAX_HITS, description="The best, however unlikely.")
    guesses: bool = Field(True, description="False counts only recorded places and dates.")
    like: str | None = Field(None, pattern=PHOTO_KEY, description="A photo's id or upload's key.")
    among: list[PhotoId] = Field([], description="Search only these photos.")


class Page(Search):
    offset: int = Field(0, ge=0)
    limit: int = Field(100, ge=1, le=MAX_HITS)
    explain: bool = Field(False, description="Give the probability of each part.")


@router.get("/find")
def find(site: TheSite, page: Annotated[Page, Query()]) -> Json:
    """The hits of a query, best first, as `photolore find --json` gives them."""
    results = _find(site, page, explain=page.explain)
    if results is None:
        return Json(_NOTHING | {"hits": []})
    hits = results[page.offset : page.offset + page.limit]
    listed = [hit.to_json() | {"photo": hit.photo} for hit in hits]
    return Json(_understood(results) | {"hits": listed})


@router.get("/overview")
def overview(site: TheSite, search: Annotated[Search, Query()]) -> Json:
    """Every hit's id, probability, place and date, as little-endian arrays in base64.

    `lat` is NaN and `year` is 0 where a guess is too wide to tell anything. `day` counts from
    1970. `recorded` has bit 0 set if the place is no guess, and bit 1 if the date is none.
    """
    results = _find(site, search)
    if results is None:
        return Json(_NOTHING | {"arrays": {}, "values": []})
    return Json(
        _understood(results)
        | {
            "arrays": _arrays(results.overview()),
            "values": [hit.values for hit in results] if results.columns else [],
        }
    )


_NOTHING = {"count": 0, "text": "", "english": True, "notices": [], "columns": [], "chips": []}


def _find(site: Site, search: Search, explain: bool = False) -> "Results | None":
    """None while the first run of `index` has not yet made the library."""
    if not site.library.revision:
        return None
    return site.library.find(
        search.query,
        search.top or (SIMILAR if search.like else None),
        search.min_p,
        explain=explain,
        guesses=search.guesses,
        like=site.photo(search.like) if search.like else None,
        among=search.among or None,
        outside_files=False,
    )


def _understood(results: "Results") -> dict[str, Any]:
    return {
        "count": len(results),
        "text": results.text,
        "english": results.english,
        "notices": results.notices,
        "columns": results.columns,
        "chips": [asdict(chip) for chip in results.chips],
    }


def _arrays(hits: "Overview") -> dict[str, dict[str, str]]:
    first_guess = hits.SOURCES.index("album")
    placed, dated = hits.place_source < first_guess, hits.date_source < first_guess
    columns = {
        "id": ("<u4", hits.ids),
        "p": ("<f4", hits.p),
        "lat": ("<f4", np.where(placed | (hits.radius_km <= WIDEST_KM), hits.lat, np.nan)),
        "lon": ("<f4", hits.lon),
        "year": ("<u2", hits.year * (dated | (hits.latest - hits.earliest <= WIDEST_YEARS))),
        "day": ("<f8", hits.date.astype(np.int64) / 86_400),
        "recorded": ("<u1", placed + 2 * dated),
    }
    return {
        name: {"type": kind, "data": base64.b64encode(values.astype(kind).tobytes()).decode()}
        for name, (kind, values) in columns.items()
    }
