"""The place and date model."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from photolore.encoder import Encoder
from photolore.whereabouts.evidence import Evidence, OwnEvidence
from photolore.whereabouts.place_belief import PlaceBelief
from photolore.whereabouts.points import POINTS, make_points
from photolore.whereabouts.year_belief import YEARS, YearBelief, this_year
from photolore.world import Passage, Period, Place, gazetteer


@dataclass(frozen=True)
class LearnReport:
    """How one fit fared on held-out groups. `before` and `after` are in `measure`."""

    about: str
    photos: int
    kept: bool
    measure: str
    before: float | None
    after: float | None
    reason: str


def passage_text(passage: Passage) -> str:
    """The text whose vector `with_knowledge` takes."""
    return f"{passage.title}. {passage.text}"


@dataclass(frozen=True)
class Whereabouts:
    encoder: Encoder

    @classmethod
    def default(cls, encoder: Encoder) -> Self:
        return cls(encoder)

    @property
    def version(self) -> str:
        return "0"

    @cached_property
    def _prompts(self) -> tuple[list[Place], np.ndarray, np.ndarray]:
        towns = [gazetteer().town(row) for row in range(200)]
        places = self.encoder.embed_prompts([f"a photo taken in {t.name}." for t in towns])
        years = self.encoder.embed_prompts([f"a photo taken in {year}." for year in YEARS])
        return towns, places, years

    def evidence(self, vectors: np.ndarray, views: np.ndarray | None = None) -> list[OwnEvidence]:
        towns, places, years = self._prompts
        columns = ("lat", "lon", "radius_km", "country", "region")
        points = make_points(*([getattr(town, name) for town in towns] for name in columns))
        p = np.exp(80 * vectors @ places.T)
        top = np.argsort(-p)[:, :POINTS]
        points = points[top]
        points["p"] = np.take_along_axis(p, top, 1) / p.sum(axis=1, keepdims=True)
        curves = np.exp(80 * vectors @ years.T) * (this_year() >= YEARS)
        beliefs = PlaceBelief.from_points(points), YearBelief.from_curves(curves)
        return [OwnEvidence(*pair) for pair in zip(*beliefs, strict=True)]

    def explain(self, vector: np.ndarray, views: np.ndarray | None = None) -> list[Evidence]:
        named = self.evidence(vector[None])[0].place.alternatives(3)
        return [Evidence("where", f"looks like {place.name}", p) for place, p in named]

    def with_knowledge(self, passages: Sequence[Passage], vectors: np.ndarray) -> Self:
        return self

    def learn(
        self,
        vectors: np.ndarray,
        places: Sequence[Place | None],
        periods: Sequence[Period | None],
        groups: Sequence[Hashable],
    ) -> tuple[Self, list[LearnReport]]:
        return self, []

    def to_bytes(self) -> bytes:
        return b""

    def from_bytes(self, packed: bytes) -> Self:
        return self
