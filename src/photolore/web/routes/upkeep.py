"""The library as a whole: its state, long jobs, tables and knowledge."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query, Request

from photolore.errors import PhotoloreError
from photolore.web import chores
from photolore.web.guard import MAX_UPLOAD_BYTES
from photolore.web.routes.photos import FILE_BODY
from photolore.web.site import WRITES, Json, TheSite

router = APIRouter(tags=["library"])


@router.get("/progress")
def progress(site: TheSite) -> Json:
    """The current or last job, and a `revision` that rises whenever the library changes."""
    job = asdict(site.jobs.job)  # first, so that a finished job's revision is its last
    return Json(
        {
            "job": job,
            "revision": site.library.revision,
            "read_only": site.access.read_only,
            "max_upload_bytes": MAX_UPLOAD_BYTES,
            "run": site.run,
        }
    )


@router.get("/status")
def status(site: TheSite) -> Json:
    """Counts, folders and skipped files."""
    return Json(asdict(site.library.status()))


@router.post("/index", status_code=202, dependencies=WRITES)
def index(site: TheSite) -> Json:
    """Start refreshing the library's folders. Only the command line can add a folder."""
    return Json(asdict(chores.start_indexing(site)), 202)


@router.post("/learn", status_code=202, dependencies=WRITES)
def learn(site: TheSite) -> Json:
    """Start fitting the models to the library's labelled, dated and placed photos."""
    return Json(asdict(chores.start_learning(site)), 202)


@router.post("/prune", status_code=202, dependencies=WRITES)
def prune(site: TheSite) -> Json:
    """Start dropping missing files. Offline folders and what people entered are kept."""
    return Json(asdict(chores.start_pruning(site)), 202)


@router.get("/relations")
def relations(site: TheSite, top: Annotated[int, Query(ge=1, le=1000)] = 10) -> Json:
    """The strongest and the weakest relations between labels."""
    ends = zip(("strongest", "weakest"), site.library.relations(top), strict=True)
    return Json(
        {
            end: [
                {"first": first._asdict(), "second": second._asdict(), "weight": weight}
                for first, second, weight in found
            ]
            for end, found in ends
        }
    )


@router.get("/knowledge")
def knowledge(site: TheSite) -> Json:
    """The files of passages that the library holds."""
    return Json([asdict(source) for source in site.library.knowledge()])


@router.get("/tables")
def tables(site: TheSite) -> Json:
    """The tables that queries can join."""
    return Json([asdict(table) for table in site.library.tables()])


@router.put("/tables/{name}", dependencies=WRITES, openapi_extra=FILE_BODY)
async def add_table(site: TheSite, name: str, request: Request) -> Json:
    """Bring the CSV file in the body as a table. It must name photos by their full paths."""
    key = await site.uploads.receive("table.csv", request.stream())
    try:
        table = await site.decoding(lambda: site.library.add_table(name, site.uploads.path(key)))
    except PhotoloreError as error:
        raise PhotoloreError(site.uploads.without_folders(str(error))) from error
    finally:
        site.uploads.drop(key)
    return Json(asdict(table))


@router.delete("/tables/{name}", dependencies=WRITES)
def remove_table(site: TheSite, name: str) -> Json:
    """Remove a table."""
    site.library.remove_table(name)
    return Json({"removed": name})
