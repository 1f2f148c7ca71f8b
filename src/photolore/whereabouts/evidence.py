"""What one photo says about its own place and year, and the lines that explain it."""

from dataclasses import dataclass
from typing import Literal, Self

from photolore.whereabouts.place_belief import PlaceBelief
from photolore.whereabouts.points import MIXTURE
from photolore.whereabouts.year_belief import YEARS, YearBelief


@dataclass(frozen=True)
class Evidence:
    """One reason for a guess. `weight` runs from 0 to 1. `photos` are the ids of any neighbours."""

    about: Literal["where", "when"]
    text: str
    weight: float
    photos: tuple[int, ...] = ()


@dataclass(frozen=True)
class OwnEvidence:
    """The beliefs from a photo's pixels alone. A cache, valid for the model that made it."""

    place: PlaceBelief
    year: YearBelief
    clues: bytes = b""  # packed `CLUE`s, so that albums need not search again

    def to_bytes(self) -> bytes:
        return self.place.packed + self.year.packed + self.clues

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        year_at, clues_at = MIXTURE.itemsize, MIXTURE.itemsize + len(YEARS)
        return cls(
            PlaceBelief(packed[:year_at]), YearBelief(packed[year_at:clues_at]), packed[clues_at:]
        )
