"""What is known of a photo's place and date, once its sources are ranked.

A person outranks a sidecar, which outranks the camera. A coarse statement keeps a finer one from a
lower source if the two agree; one that disagrees is reported as a conflict.
"""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Literal, TypeVar

from photolore.photos import Recorded, Stated
from photolore.store import Statement
from photolore.world import (
    Period,
    PeriodError,
    Place,
    PlaceError,
    distance_km,
    gazetteer,
    parse_period,
)

Source = Literal["person", "sidecar", "camera", "album", "model"]
Value = TypeVar("Value", Place, Period)

# People name the town that they stayed in for a photo taken just outside it.
TOWN_SLACK_KM = 10
SAME_POSITION_KM = 0.1


@dataclass(frozen=True)
class Conflict:
    about: Literal["where", "when"]
    source: str
    says: str
    overruled_by: str


@dataclass(frozen=True)
class Known:
    place: Place | None = None
    place_source: Source | None = None
    period: Period | None = None
    date_source: Source | None = None
    conflicts: tuple[Conflict, ...] = ()


def know(cases: Sequence[tuple[Statement, Recorded]]) -> list[Known]:
    """Rank the sources of each photo. Positions are named in one batch, which is far quicker."""
    positions = list(
        {
            (stated.lat, stated.lon)
            for _, recorded in cases
            for stated in (recorded.sidecar, recorded.camera)
            if stated.lat is not None
        }
    )
    named = gazetteer().describe_all(*zip(*positions, strict=True)) if positions else []
    points = dict(zip(positions, named, strict=True))
    return [_known(said, recorded, points) for said, recorded in cases]


def known_period(said: Statement, recorded: Recorded) -> Period | None:
    return _rank("when", _periods(said, recorded), Period.agrees, _finer_period)[0]


def _known(said: Statement, recorded: Recorded, points: dict) -> Known:
    sources = _by_rank(recorded)
    places: list[tuple[Source, Place | None]] = [("person", said.place)]
    places += [(source, points.get((stated.lat, stated.lon))) for source, stated in sources]
    # A recorded name can be misread and a position cannot, so names come after all positions.
    places += [(source, _named(stated.place)) for source, stated in sources if stated.place]
    place, place_source, elsewhere = _rank("where", places, _places_agree, _finer_place)
    period, date_source, other = _rank(
        "when", _periods(said, recorded), Period.agrees, _finer_period
    )
    return Known(place, place_source, period, date_source, (*elsewhere, *other))


def _by_rank(recorded: Recorded) -> list[tuple[Source, Stated]]:
    return [("sidecar", recorded.sidecar), ("camera", recorded.camera)]


def _periods(said: Statement, recorded: Recorded) -> Iterator[tuple[Source, Period | None]]:
    yield "person", said.period
    if not said.date_unknown:
        for source, stated in _by_rank(recorded):
            yield source, _period(stated.taken) if stated.taken else None


def _rank(
    about: Literal["where", "when"],
    statements: Iterable[tuple[Source, Value | None]],
    agree: Callable[[Value, Value], bool],
    finer: Callable[[Value, Value], bool],
) -> tuple[Value | None, Source | None, list[Conflict]]:
    best: Value | None = None
    best_source, conflicts = None, []
    for source, value in statements:
        if value is None:
            continue
        if best is not None and not agree(best, value):
            says = value.label if isinstance(value, Place) else value.edtf
            conflicts.append(Conflict(about, source, says, str(best_source)))
        elif best is None or finer(value, best):
            best, best_source = value, source
    return best, best_source, conflicts


def _finer_period(period: Period, than: Period) -> bool:
    return period.within(than) and period.widened.days < than.widened.days


def _finer_place(place: Place, than: Place) -> bool:
    return than.kind != "point" and (place.kind == "point" or place.radius_km < than.radius_km)


def _places_agree(one: Place, other: Place) -> bool:
    fine, coarse = (one, other) if _finer_place(one, other) else (other, one)
    apart_km = float(distance_km(fine.lat, fine.lon, coarse.lat, coarse.lon))
    if coarse.kind == "point":
        return apart_km <= SAME_POSITION_KM
    if coarse.kind == "town" and apart_km <= coarse.radius_km + TOWN_SLACK_KM:
        return True
    return bool(gazetteer().contains(coarse, [fine.lat], [fine.lon])[0])


def _period(taken: str) -> Period | None:
    if "T" in taken:
        return Period.at(datetime.fromisoformat(taken))
    with contextlib.suppress(PeriodError):
        return parse_period(taken)
    return None


@lru_cache(maxsize=4096)
def _named(names: str) -> Place | None:
    """The finest place in "Alfama, Lisbon, Portugal" that the gazetteer knows."""
    parts = names.split(", ")
    for start in range(len(parts)):
        with contextlib.suppress(PlaceError):
            return gazetteer().find(", ".join(parts[start:]))
    return None
