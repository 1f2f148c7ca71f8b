"""Turns what a person typed, or a sheet holds, into statements, and enters them."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from photolore.datasets.sheets import parse_label, parse_labels, read_sheet
from photolore.errors import PhotoloreError
from photolore.facts.labels import Vocabulary
from photolore.facts.models import Models
from photolore.facts.refresh import settle, touch
from photolore.library import revising
from photolore.library.choice import ModelChoice
from photolore.library.sighting import NotInLibrary, photos_named, spellings
from photolore.photos import absolute
from photolore.store import Batch, Statement, Store
from photolore.world import Period, Place, gazetteer, parse_period

log = logging.getLogger(__name__)

MAX_NOTICES = 10


def statement(
    place: str | Place | None,
    date: str | Period | None,
    scene: str | None,
    attributes: Iterable[str],
    affordances: Iterable[str],
    alone: bool | None,
    note: str | None,
) -> Statement:
    unknown = isinstance(date, str) and date.strip().lower() == "unknown"
    said = Statement(
        place=gazetteer().find(place) if isinstance(place, str) else place,
        period=None if unknown else parse_period(date) if isinstance(date, str) else date,
        date_unknown=unknown,
        scene=parse_label(scene or "") or None,
        attributes=_listed(attributes),
        affordances=_listed(affordances),
        alone=alone,
        note=note or None,
    )
    if said == Statement():
        raise PhotoloreError("Nothing to record: give a place, a date, a label or a note.")
    return said


def _listed(labels: Iterable[str]) -> dict[str, bool]:
    return parse_labels(labels if isinstance(labels, str) else ";".join(labels))


def sheet_statements(
    store: Store, models: Models, path: Path, complete: bool, note: str | None
) -> list[tuple[int, Statement]]:
    sheet = read_sheet(path, complete)
    for notice in sheet.notices:
        log.warning("%s", notice)
    statements, unknown = [], []
    by_folded: dict[Path, dict[str, list[int]]] = {}
    for row in sheet.rows:
        try:
            photos = photos_named(store, models, row.path)
        except PhotoloreError:
            photos = _in_any_case(store, absolute(row.path), by_folded)
        if not photos:
            unknown.append(f"line {row.line}: {row.path}")
        said = Statement(
            row.place, row.period, row.date_unknown, row.scene,
            dict(row.attributes), dict(row.affordances), note=row.note,
        )  # fmt: skip
        if said != Statement():
            statements += [(photo, replace(said, note=said.note or note)) for photo in photos]
    if unknown:
        lines = "\n".join(unknown[:MAX_NOTICES])
        problem = f"{len(unknown):,} of {len(sheet.rows):,} rows name no indexed photo:\n{lines}"
        if len(unknown) == len(sheet.rows):
            raise NotInLibrary(
                f"{problem}\nPaths are relative to the sheet. Index the photos first."
            )
        log.warning("%s\nThe other rows were recorded.", problem)
    return statements


def _in_any_case(store: Store, path: Path, known: dict[Path, dict[str, list[int]]]) -> list[int]:
    """A sheet typed on Windows may say "scan1.TIF" for "Scan1.tif"."""
    if path.parent not in known:
        names = known[path.parent] = {}
        for folder in spellings(path.parent):
            for file, photo, _ in store.files.states(folder):
                if file.parent == folder:
                    names.setdefault(file.name.casefold(), []).append(photo)
    photos = set(known[path.parent].get(path.name.casefold(), []))
    return list(photos) if len(photos) == 1 and not path.exists() else []


def enter(choice: ModelChoice, statements: list[tuple[int, Statement]]) -> Batch:
    """Record (photo, statement) pairs as one batch. New label names extend the vocabulary first."""
    store, models = choice.store, choice.ready()
    said = [statement for _, statement in statements]
    if any(models.labels.vocabulary.find(*x[:2]) is None for s in said for x in s.labels()):
        with choice.job() as models:
            extended = revising.with_names(models.labels, said, models)
            _announce_new_names(models.labels.vocabulary, extended.vocabulary)
            edition = replace(models.edition, label_model=extended.to_bytes())
            revising.revise(store, models, edition, choice.progress)
        models = choice.ready()
    vocabulary = models.labels.vocabulary
    statements = [(photo, _in_vocabulary(s, vocabulary)) for photo, s in statements]
    with store.writing(durable=True):
        batch = store.entries.add(statements)
        touch(store, {photo for photo, _ in statements})
        revision = store.revision
    settle(store, models, choice.progress, since=revision)
    return store.entries.history(batch)[0]


def undo(choice: ModelChoice, batch: int | None) -> Batch:
    store, models = choice.store, choice.ready()
    with store.writing(durable=True):
        batch, photos = store.entries.undo(batch)
        touch(store, photos)
        revision = store.revision
    settle(store, models, choice.progress, since=revision)
    return store.entries.history(batch)[0]


def _in_vocabulary(said: Statement, vocabulary: Vocabulary) -> Statement:
    """The statement with each label under the vocabulary's own spelling."""

    def name_of(kind: str, name: str) -> str:
        return vocabulary.labels[vocabulary.index(kind, name)].name

    def renamed(kind: str, labels: Mapping[str, bool]) -> dict[str, bool]:
        return {name_of(kind, name): holds for name, holds in labels.items()}

    return replace(
        said,
        scene=said.scene and name_of("scene", said.scene),
        attributes=renamed("attribute", said.attributes),
        affordances=renamed("affordance", said.affordances),
    )


def _announce_new_names(before: Vocabulary, after: Vocabulary) -> None:
    new = [label for label in after.labels if before.find(*label) is None]
    for kind, name in new[:MAX_NOTICES]:
        near = before.suggestions(kind, name)
        log.warning("New %s %r%s.", kind, name, f"; near matches: {', '.join(near)}" * bool(near))
    if len(new) > MAX_NOTICES:
        log.warning("And %d more new label names.", len(new) - MAX_NOTICES)
