"""Keeps a library's stored facts in step with its files, entries and models."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import numpy as np

from photolore.encoder import batched
from photolore.facts.albums import WINDOW, Conclusion, conclude
from photolore.facts.dossier import Dossier, Folders, load_dossiers, moment, principal
from photolore.facts.labels import pack
from photolore.facts.models import Models
from photolore.facts.precedence import known_period
from photolore.store import Facts, File, Position, State, Statement, Store

BATCH = 2048

# Called with what is being done, how much of it is finished, and how much there is if known.
Progress = Callable[[str, int, int | None], None]


def quietly(stage: str, done: int, total: int | None) -> None:
    """The progress of a caller who does not ask for it."""


def touch(store: Store, photos: Collection[int]) -> None:
    """Note that photos' files or entries changed. Call it in the transaction that changed them."""
    folders = Folders(store.files.folders())
    for batch in batched(photos, BATCH):
        copies, said = store.files.of(batch), store.entries.of(batch)
        now = {
            photo: _position(copies.get(photo, []), said.get(photo, Statement()), folders)
            for photo in batch
        }
        moved = [photo for photo, at in store.orders.positions(batch).items() if at != now[photo]]
        _queue_neighbours(store, moved)  # the old ones; the new ones follow in `settle`
        for photo in moved:
            store.orders.move(photo, now[photo])
        store.editions.drop_facts(photo for photo in moved if now[photo].folder is None)
        store.editions.mark(batch, changed=True)


def sketch(store: Store, models: Models, photos: Iterable[int]) -> None:
    """Give queued photos facts without their albums, so that they can be found at once."""
    for batch in batched(photos, BATCH):
        _work_out(store, models, batch, with_albums=False)


def settle(store: Store, models: Models, progress: Progress = quietly, since: int = 0) -> None:
    """Work out the facts that went stale since a revision. Other writers may do the same."""
    edition = models.edition.id
    spreading = store.editions.any_stale(edition)
    while spreading:
        with store.writing():
            changed = store.editions.take_spreading(edition, since, BATCH)
            _queue_neighbours(store, changed)
        spreading = len(changed) == BATCH
    # A photo's own evidence is computed once, not once for each batch that it borders.
    new = store.editions.without_facts(edition, since)
    for number, batch in enumerate(batched(new if len(new) > BATCH else [], BATCH)):
        progress("Working out facts", number * BATCH, len(new))
        sketch(store, models, batch)
    queued = store.editions.queued(edition, since)
    for number, batch in enumerate(batched(queued, BATCH)):
        progress("Linking albums", number * BATCH, len(queued))
        _work_out(store, models, batch, with_albums=True)


def judge(
    models: Models, dossiers: Mapping[int, Dossier], neighbours: Mapping[int, Sequence[int]]
) -> dict[int, Conclusion]:
    """The place and date of each photo in `neighbours` that has a dossier."""
    # Sums of floats depend on their order, so it must not come from the order of indexing.
    members = sorted((d.member for d in dossiers.values()), key=lambda m: (m.folder, m.name))
    row = {member.id: index for index, member in enumerate(members)}
    candidates = {
        row[photo]: sorted(row[other] for other in others if other in row)
        for photo, others in neighbours.items()
        if photo in row
    }
    conclusions = conclude(models.whereabouts, members, candidates) if candidates else []
    return {members[i].id: found for i, found in zip(candidates, conclusions, strict=True)}


def packed_labels(
    models: Models, dossiers: Sequence[Dossier], changed: Collection[int]
) -> dict[int, bytes]:
    """Each photo's marginals: the stored ones, unless it has none or has changed."""
    labels = {d.photo: d.stored.labels for d in dossiers if d.stored and d.photo not in changed}
    if rest := [dossier for dossier in dossiers if dossier.photo not in labels]:
        vectors = np.stack([dossier.vectors[0] for dossier in rest])
        known = models.known_labels([dossier.said for dossier in rest])
        rows = pack(models.labels.marginals(vectors, known))
        labels |= {dossier.photo: row.tobytes() for dossier, row in zip(rest, rows, strict=True)}
    return labels


def _work_out(store: Store, models: Models, photos: list[int], with_albums: bool) -> None:
    edition = models.edition.id
    with store.reading():
        stale = store.editions.stale(edition, photos)
        listed = list(store.files.paths(stale))
        neighbours = (
            store.orders.neighbours(listed, WINDOW) if with_albums else {p: [] for p in listed}
        )
        dossiers = load_dossiers(store, models, set(listed).union(*neighbours.values()))
    conclusions = judge(models, dossiers, neighbours)
    changed = {photo for photo, mark in stale.items() if mark.changed}
    labels = packed_labels(models, [dossiers[photo] for photo in conclusions], changed)
    facts = {p: _facts(dossiers[p], found, labels[p]) for p, found in conclusions.items()}
    store.editions.put_facts(edition, facts, stale, final=with_albums)


def _facts(dossier: Dossier, conclusion: Conclusion, labels: bytes) -> Facts:
    known = dossier.known
    area = known.place if known.place and known.place.kind != "point" else None
    return Facts(
        place_source=known.place_source or conclusion.place_source,
        date_source=known.date_source or conclusion.year_source,
        date=known.period.edtf if known.period else None,
        place=conclusion.place.to_bytes(),
        years=conclusion.year.to_bytes(),
        labels=labels,
        evidence=dossier.member.own.to_bytes(),
        area=json.dumps(area.to_json()) if area else None,
    )


def _queue_neighbours(store: Store, photos: Sequence[int]) -> None:
    neighbours = store.orders.neighbours(photos, WINDOW).values()
    store.editions.mark(set().union(*neighbours), changed=False)


def _position(copies: Sequence[File], said: Statement, folders: Folders) -> Position:
    if all(copy.state == State.DELETED for copy in copies):
        return Position()
    file = principal(copies, folders)
    taken = moment(known_period(said, file.recorded))
    return Position(
        bytes(file.path.parent),
        bytes(file.path.relative_to(file.path.parent)),
        taken.isoformat() if taken else None,
        file.recorded.device if taken else None,
    )
