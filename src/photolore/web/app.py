"""The application: routes behind the guard, the static page, and errors as messages."""

import mimetypes
from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from photolore.errors import PhotoloreError
from photolore.library import NotInLibrary
from photolore.web.guard import Guard
from photolore.web.jobs import Busy
from photolore.web.routes import exports, labels, maps, photos, search, upkeep
from photolore.web.site import Json, Site
from photolore.world import AmbiguousPlace

STATIC = Path(__file__).parent / "static"

# Windows takes these from its registry, which other programs set to what browsers refuse.
mimetypes.add_type("text/javascript", ".js")
mimetypes.add_type("text/css", ".css")


def create_app(site: Site) -> FastAPI:
    app = FastAPI(
        title="photolore",
        summary="Where, when, what and why of a library of photos.",
        version=version("photolore"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # both viewers load their scripts from a CDN
        redoc_url=None,
        default_response_class=Json,
        generate_unique_id_function=lambda route: route.name,
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # describes what Guard enforces
        exception_handlers={PhotoloreError: _explain, RequestValidationError: _explain_request},
    )
    app.state.site = site
    for routes in (search, photos, labels, exports, upkeep, maps):
        app.include_router(routes.router, prefix="/api")
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    app.add_middleware(Guard, access=site.access)
    return app


async def _explain(request: Request, error: PhotoloreError) -> Json:
    status = 404 if isinstance(error, NotInLibrary) else 409 if isinstance(error, Busy) else 400
    reply: dict[str, object] = {
        "detail": request.app.state.site.uploads.without_folders(str(error))
    }
    if isinstance(error, AmbiguousPlace):
        reply["places"] = [
            {"label": place.label, "spelling": spelling}
            for place, spelling in zip(error.candidates, error.spellings, strict=True)
        ]
    return Json(reply, status)


async def _explain_request(request: Request, error: RequestValidationError) -> Json:
    problems = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:5]]
    return Json({"detail": "; ".join(problems)}, 422)
