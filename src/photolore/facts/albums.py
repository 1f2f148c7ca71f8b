"""Photos taken together share a place and a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal

import numpy as np

from photolore.whereabouts import Evidence, OwnEvidence, PlaceBelief, Whereabouts, YearBelief
from photolore.world import Period, Place

WINDOW = 32


@dataclass(frozen=True, eq=False)
class Member:
    id: int
    folder: str
    name: str
    taken: datetime | date | None
    device: str | None
    vector: np.ndarray
    own: OwnEvidence
    place: Place | None = None
    period: Period | None = None
    hints: Any = ()
    alone: bool = False


@dataclass(frozen=True)
class Conclusion:
    place: PlaceBelief
    place_source: Literal["album", "model"]
    year: YearBelief
    year_source: Literal["album", "model"]
    evidence: tuple[Evidence, ...]


def conclude(
    model: Whereabouts, members: Sequence[Member], candidates: Mapping[int, Sequence[int]]
) -> list[Conclusion]:
    owns = (members[index].own for index in candidates)
    return [Conclusion(own.place, "model", own.year, "model", ()) for own in owns]
