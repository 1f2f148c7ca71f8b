"""Everything on file about a photo, from which its facts are worked out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path, PurePath

import numpy as np

from photolore.facts.albums import Member
from photolore.facts.hints import hints
from photolore.facts.models import Models
from photolore.facts.precedence import Known, know
from photolore.photos import Recorded, Stated
from photolore.store import Facts, File, Folder, State, Statement, Store
from photolore.whereabouts import OwnEvidence
from photolore.world import Period

OUTSIDE = 0  # the id of a photo that is not in the library


@dataclass(frozen=True, eq=False)
class Dossier:
    photo: int
    file: File
    copies: Sequence[File]
    said: Statement
    known: Known
    vectors: np.ndarray  # (1 + views, dimension)
    stored: Facts | None
    member: Member


class Folders:
    """The indexed folders, which may lie inside each other."""

    def __init__(self, folders: Iterable[Folder]) -> None:
        self._by_path = {folder.path: folder for folder in folders}
        self._around: dict[Path, list[Folder]] = {}

    def around(self, directory: Path) -> list[Folder]:
        """Those that hold a directory, the nearest first."""
        if directory not in self._around:
            paths = (directory, *directory.parents)
            self._around[directory] = [self._by_path[p] for p in paths if p in self._by_path]
        return self._around[directory]

    def believed(self, file: File) -> File:
        around = self.around(file.path.parent)
        return (
            replace(file, recorded=file.recorded.as_scan()) if around and around[0].scans else file
        )

    def telling_part(self, path: Path) -> PurePath:
        """The part of a path that may say something of the photo: not "/home/victoria"."""
        around = self.around(path.parent)
        return PurePath(*path.parts[len(around[-1].path.parts) - 1 if around else -1 :])


def principal(copies: Sequence[File], folders: Folders, asked: File | None = None) -> File:
    """The file that stands for a photo, or the one asked for, with all that its copies record.

    Copies whose sidecars contradict each other each keep their own.
    """
    copies = [copy for copy in copies if copy.state != State.DELETED] or copies
    if len(copies) == 1 and asked is None:
        return folders.believed(copies[0])
    chosen = asked or min(copies, key=lambda copy: (copy.state, copy.recorded.sidecar == Stated()))
    recorded = folders.believed(chosen).recorded
    others = [folders.believed(copy).recorded for copy in copies if copy.path != chosen.path]
    if others and not contradict([recorded, *others]):
        sidecar = recorded.sidecar
        for other in others:
            sidecar = sidecar.over(other.sidecar)
        recorded = replace(recorded, sidecar=sidecar)
    return replace(chosen, recorded=recorded)


def contradict(records: Sequence[Recorded]) -> bool:
    dates = {record.sidecar.taken for record in records} - {None}
    positions = {(record.sidecar.lat, record.sidecar.lon) for record in records} - {(None, None)}
    return len(dates) > 1 or len(positions) > 1


def moment(period: Period | None) -> datetime | date | None:
    """The time or day of a period that is no longer than one."""
    if period is None or period.days > 1 or period.approximate:
        return None
    return datetime.combine(period.first, period.time, None) if period.time else period.first


def load_dossiers(
    store: Store, models: Models, photos: Iterable[int], asked: dict[int, File] | None = None
) -> dict[int, Dossier]:
    """The dossiers of those photos that have a file and a vector."""
    photos, edition = list(photos), models.edition
    copies = store.files.of(photos)
    vectors = store.vectors.of(photos, edition.space, models.encoder.dimension)
    said = store.entries.of(photos)
    stored = store.editions.facts(edition.id, photos)
    folders = Folders(store.files.folders())
    asked = asked or {}
    return _compile(
        models,
        folders,
        [
            _Papers(
                photo,
                principal(copies.get(photo, []), folders, asked.get(photo)),
                copies.get(photo, []),
                said.get(photo, _SILENCE),
                vectors[photo],
                stored.get(photo),
            )
            for photo in photos
            if photo in vectors and (photo in copies or photo in asked)
        ],
    )


def lone_dossier(models: Models, file: File, vectors: np.ndarray, folders: Folders) -> Dossier:
    """For a photo outside the library."""
    papers = _Papers(OUTSIDE, folders.believed(file), [], _SILENCE, vectors, None)
    return _compile(models, folders, [papers])[OUTSIDE]


_SILENCE = Statement()


@dataclass(frozen=True)
class _Papers:
    photo: int
    file: File
    copies: Sequence[File]
    said: Statement
    vectors: np.ndarray
    stored: Facts | None


def _compile(models: Models, folders: Folders, batch: list[_Papers]) -> dict[int, Dossier]:
    own = {p.photo: OwnEvidence.from_bytes(p.stored.evidence) for p in batch if p.stored}
    if unseen := [papers for papers in batch if papers.stored is None]:
        vectors = np.stack([papers.vectors for papers in unseen])
        views = vectors[:, 1:] if vectors.shape[1] > 1 else None
        evidence = models.whereabouts.evidence(vectors[:, 0], views)
        own.update(zip((papers.photo for papers in unseen), evidence, strict=True))
    dossiers = {}
    for papers, known in zip(batch, know([(p.said, p.file.recorded) for p in batch]), strict=True):
        path, recorded = papers.file.path, papers.file.recorded
        words = recorded.sidecar.over(recorded.camera)
        member = Member(
            id=papers.photo,
            folder=str(path.parent),
            name=path.name,
            taken=moment(known.period),
            device=recorded.device,
            vector=papers.vectors[0],
            own=own[papers.photo],
            place=known.place,
            period=known.period,
            hints=hints(folders.telling_part(path), words.caption, words.keywords),
            alone=bool(papers.said.alone),
            views=papers.vectors[1:] if len(papers.vectors) > 1 else None,
        )
        dossiers[papers.photo] = Dossier(**vars(papers), known=known, member=member)
    return dossiers
