"""A photo's facts as `show` gives them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from photolore.facts.albums import WINDOW, Conclusion
from photolore.facts.dossier import Dossier, contradict, load_dossiers
from photolore.facts.labels import unpack
from photolore.facts.models import Models
from photolore.facts.precedence import Conflict, Source
from photolore.facts.refresh import judge, packed_labels
from photolore.store import File, Statement, Store
from photolore.whereabouts import Evidence, PlaceBelief, YearBelief
from photolore.world import Period, Place, gazetteer

ORIGINS = {"person": "entered by a person", "sidecar": "from a sidecar", "camera": "in the file"}


@dataclass(frozen=True)
class Alternative:
    label: str
    p: float
    lat: float
    lon: float


@dataclass(frozen=True)
class Where:
    """The best guess, and a radius around it that holds the truth 80% of the time."""

    lat: float
    lon: float
    label: str
    country: str | None
    radius_km: float
    source: Source
    alternatives: list[Alternative]
    likely: Alternative | None  # the finest place that is more likely than not
    known: Place | None  # what `source` states, where that is not a guess
    belief: PlaceBelief = field(repr=False)


@dataclass(frozen=True)
class When:
    """The best guess, and the years that hold the truth 80% of the time."""

    date: str
    year: int
    earliest: int
    latest: int
    source: Source
    time: str | None
    known: Period | None  # what `source` states, where that is not a guess
    belief: YearBelief = field(repr=False)


@dataclass(frozen=True)
class Record:
    path: Path
    id: int | None  # None for a file outside the library
    width: int
    height: int
    where: Where
    when: When
    scene: dict[str, float]
    basic: dict[str, float]
    attributes: dict[str, float]
    affordances: dict[str, float]
    evidence: list[Evidence]
    conflicts: list[Conflict]
    caption: str | None
    keywords: list[str]
    copies: list[Path]
    entered: Statement

    def to_json(self) -> dict[str, Any]:
        where, when = self.where, self.when
        return vars(self) | {
            "path": str(self.path),
            "where": _without_belief(where)
            | {
                "alternatives": [vars(other) for other in where.alternatives],
                "likely": where.likely and vars(where.likely),
                "known": where.known and where.known.label,
            },
            "when": _without_belief(when) | {"known": when.known and when.known.edtf},
            "evidence": [vars(e) | {"weight": round(e.weight, 4)} for e in self.evidence],
            "conflicts": [vars(conflict) for conflict in self.conflicts],
            "copies": [str(path) for path in self.copies],
            "entered": self.entered.to_json(),
        }


def _without_belief(part: Where | When) -> dict[str, Any]:
    return {name: value for name, value in vars(part).items() if name != "belief"}


def library_records(
    store: Store, models: Models, photos: Sequence[int], asked: dict[int, File] | None = None
) -> dict[int, Record]:
    """The records of photos in the library, each under its listed path or the one asked for."""
    with store.reading():
        neighbours = store.orders.neighbours(photos, WINDOW)
        dossiers = load_dossiers(store, models, set(photos).union(*neighbours.values()), asked)
        sizes = store.files.sizes(photos)
        stale = store.editions.stale(models.edition.id, photos)
    changed = {photo for photo, mark in stale.items() if mark.changed}
    return records(models, dossiers, neighbours, sizes, changed)


def records(
    models: Models,
    dossiers: Mapping[int, Dossier],
    neighbours: Mapping[int, Sequence[int]],
    sizes: Mapping[int, tuple[int, int]],
    changed: set[int],
) -> dict[int, Record]:
    conclusions = judge(models, dossiers, neighbours)
    labels = packed_labels(models, [dossiers[photo] for photo in conclusions], changed)
    return {
        photo: _record(models, dossiers[photo], conclusion, labels[photo], sizes[photo])
        for photo, conclusion in conclusions.items()
    }


def _record(
    models: Models, dossier: Dossier, conclusion: Conclusion, labels: bytes, size: tuple[int, int]
) -> Record:
    vocabulary = models.labels.vocabulary
    p = unpack(np.frombuffer(labels, np.uint8)).astype(float).round(6).tolist()
    scene, basic, attributes, affordances = (
        dict(zip(vocabulary.names(kind), p[vocabulary.span(kind)], strict=True))
        for kind in ("scene", "basic", "attribute", "affordance")
    )
    file = dossier.file
    words = file.recorded.sidecar.over(file.recorded.camera)
    return Record(
        path=file.path,
        id=dossier.photo or None,
        width=size[0],
        height=size[1],
        where=_where(dossier, conclusion),
        when=_when(dossier, conclusion),
        scene=scene,
        basic=basic,
        attributes=attributes,
        affordances=affordances,
        evidence=_evidence(models, dossier, conclusion),
        conflicts=[*dossier.known.conflicts, *_copy_conflicts(dossier)],
        caption=words.caption,
        keywords=list(words.keywords),
        copies=[copy.path for copy in dossier.copies if copy.path != file.path],
        entered=dossier.said,
    )


def _alternative(place: Place, p: float) -> Alternative:
    return Alternative(place.label, round(p, 4), place.lat, place.lon)


def _where(dossier: Dossier, conclusion: Conclusion) -> Where:
    known, belief = dossier.known.place, conclusion.place
    source = dossier.known.place_source or conclusion.place_source
    if known and known.kind in ("point", "landmark", "town"):
        sure = _alternative(known, 1.0)
        return Where(
            known.lat, known.lon, known.label, known.country, known.radius_km, source, [], sure,
            known, belief,
        )  # fmt: skip
    likely = belief.likely()
    # Under a stated country the label stays the country: its source never said more.
    named = known or gazetteer().describe(belief.lat, belief.lon)
    return Where(
        lat=belief.lat,
        lon=belief.lon,
        label=named.label,
        country=named.country or belief.country,
        radius_km=round(belief.radius_km, 1),
        source=source,
        alternatives=[_alternative(*other) for other in belief.alternatives()],
        likely=_alternative(*likely) if likely else None,
        known=known,
        belief=belief,
    )


def _when(dossier: Dossier, conclusion: Conclusion) -> When:
    known, belief = dossier.known.period, conclusion.year
    one_year = known and known.first_year == known.last_year
    date = known.iso if known and one_year else str(belief.year)
    year = int(date[:4])
    return When(
        date=date,
        year=year,
        earliest=min(belief.earliest, year),
        latest=max(belief.latest, year),
        source=dossier.known.date_source or conclusion.year_source,
        time=known.time.isoformat() if known and known.time else None,
        known=known,
        belief=belief,
    )


def _evidence(models: Models, dossier: Dossier, conclusion: Conclusion) -> list[Evidence]:
    """What was stated, then the reasons for whatever that leaves to guess."""
    known, vectors = dossier.known, dossier.vectors
    stated, settled = [], set()
    if known.place:
        stated.append(
            Evidence("where", f"{known.place.label}: {ORIGINS[str(known.place_source)]}", 1.0)
        )
        if known.place.kind in ("point", "landmark", "town"):
            settled.add("where")
    if known.period:
        stated.append(
            Evidence("when", f"{known.period.edtf}: {ORIGINS[str(known.date_source)]}", 1.0)
        )
        if known.period.widened.first_year == known.period.widened.last_year:
            settled.add("when")
    if len(settled) == 2:
        return stated
    seen = models.whereabouts.explain(vectors[0], vectors[1:] if len(vectors) > 1 else None)
    return stated + [line for line in (*conclusion.evidence, *seen) if line.about not in settled]


def _copy_conflicts(dossier: Dossier) -> list[Conflict]:
    if not contradict([copy.recorded for copy in dossier.copies]):
        return []
    own, conflicts = dossier.file.recorded.sidecar, []
    for copy in dossier.copies:
        other = copy.recorded.sidecar
        if other.lat is not None and (other.lat, other.lon) != (own.lat, own.lon):
            position = f"{other.lat:.4f}, {other.lon:.4f}"
            conflicts.append(Conflict("where", "a copy's sidecar", position, "this file"))
        if other.taken and other.taken != own.taken:
            conflicts.append(Conflict("when", "a copy's sidecar", other.taken, "this file"))
    return conflicts
