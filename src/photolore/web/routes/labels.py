"""What people enter: corrections, accepted guesses, undo, and what to ask them next."""

import logging
import threading
from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from photolore.facts.labels import KINDS
from photolore.store import Batch
from photolore.web.site import WRITES, Body, Json, PhotoId, TheSite

router = APIRouter(tags=["labels"])

MAX_ACCEPTED = 5_000
Text = Annotated[str, Field(max_length=2_000)]


class Labels(Body):
    photos: list[PhotoId] = Field(min_length=1)
    place: Text | None = Field(None, description='A name, or a position such as "47.37, 8.54".')
    date: Text | None = Field(None, description='Such as "1930s"; "unknown" drops a wrong one.')
    scene: Text | None = None
    attributes: list[Text] = Field([], max_length=100, description='"sunny", "not sunny"')
    affordances: list[Text] = Field([], max_length=100)
    alone: bool | None = Field(None, description="True takes the photos out of their album.")
    note: Text | None = None


class Accepted(Body):
    photos: list[PhotoId] = Field(min_length=1, max_length=MAX_ACCEPTED)
    about: set[Literal["place", "date", "scene"]] = Field(min_length=1)


class Undo(Body):
    batch: PhotoId | None = Field(None, description="By default the last that stands.")


class Skipped(Body):
    top: int = Field(20, ge=1, le=100)
    skip: list[PhotoId] = Field([], description="Photos that the person cannot answer for.")


@router.post("/label", dependencies=WRITES)
def label(site: TheSite, labels: Labels) -> Json:
    """Record what a person knows. When this returns, the photos' albums have followed."""
    said = labels.model_dump(exclude={"photos"})
    return _entered(lambda: site.library.label(*labels.photos, **said))


@router.post("/accept", dependencies=WRITES)
def accept(site: TheSite, accepted: Accepted) -> Json:
    """Make each photo's own guess a person's word, as one batch."""
    return _entered(lambda: site.library.accept(accepted.photos, accepted.about))


@router.post("/undo", dependencies=WRITES)
def undo(site: TheSite, which: Undo) -> Json:
    """Take back a batch. It stays in the history."""
    return _entered(lambda: site.library.undo(which.batch))


@router.get("/history")
def history(site: TheSite, limit: Annotated[int, Query(ge=1)] = 200) -> Json:
    """The batches of labels, the newest first."""
    batches = site.library.history() if site.library.revision else []
    return Json([_batch(batch) for batch in batches[:limit]])


@router.post("/review")
def review(site: TheSite, asked: Skipped) -> Json:
    """The photos whose answer would settle the most others."""
    queue = site.library.review(asked.top, asked.skip) if site.library.revision else []
    return Json([asdict(doubt) for doubt in queue])


@router.get("/vocabulary")
def vocabulary(site: TheSite) -> Json:
    """The names of the labels, by kind."""
    known = site.library.vocabulary()
    return Json({kind: known.names(kind) for kind in KINDS})


def _batch(batch: Batch) -> dict[str, Any]:
    return vars(batch) | {"example": batch.example.to_json()}


def _entered(enter: Callable[[], Batch]) -> Json:
    """The batch, with the notices that a terminal would have shown, such as a new label's name."""
    log, notices = logging.getLogger("photolore"), _Notices()
    log.addHandler(notices)
    try:
        return Json(_batch(enter()) | {"notices": notices.lines})
    finally:
        log.removeHandler(notices)


class _Notices(logging.Handler):
    """The warnings of the thread that made it."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.lines: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.lines.append(record.getMessage())
