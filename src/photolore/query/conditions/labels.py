"""Scenes, attributes and affordances."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from photolore.facts.labels import unpack
from photolore.query.columns import Labels
from photolore.query.conditions.condition import Condition, Joint, Sieve
from photolore.query.snapshot import Snapshot
from photolore.query.syntax import QueryError
from photolore.store import Statement

MAX_BOOLEANS = 12
MAX_WORLDS = 8192

_LEVELS = unpack(np.arange(256)).astype(float)


@dataclass(frozen=True)
class Labelled(Condition):
    """One of the labels holds. There are several only for scenes, which exclude each other."""

    columns: tuple[int, ...]
    is_scene: bool

    @property
    def group(self) -> Hashable:
        return Labelled

    def sift(self, library: Snapshot) -> Sieve:
        first, *others = (library.column(Labels).codes[column] for column in self.columns)
        for codes in others:
            first = np.maximum(first, codes)
        return Sieve(first, _LEVELS, np.minimum(_LEVELS * len(self.columns), 1))

    def p(self, library: Snapshot, photos: np.ndarray) -> np.ndarray:
        codes = library.column(Labels).codes
        each = np.array([_LEVELS[codes[column][photos]] for column in self.columns])
        # Rounded marginals must not add up to a certainty.
        return np.minimum(each.sum(axis=0), np.maximum(each.max(axis=0), _LEVELS[-2]))

    @classmethod
    def joint(cls, group: Sequence[Self], library: Snapshot, photos: np.ndarray) -> Joint:
        if len(group) == 1:
            return super().joint(group, library, photos)
        columns = sorted({column for condition in group for column in condition.columns})
        if all(condition.is_scene for condition in group):
            # One variable, so its stored marginals are its whole distribution.
            worlds = np.eye(len(columns) + 1, len(columns), dtype=bool)
            p = _LEVELS[library.column(Labels).codes[columns, photos[:, None]]]
            p = np.column_stack([p, np.maximum(1 - p.sum(axis=1), 0)])
            p /= p.sum(axis=1, keepdims=True)
        else:
            check_size(group)
            models, said = library.models, library.store.entries.of(photos.tolist())
            statements = [said.get(photo, _SILENCE) for photo in photos.tolist()]
            known = models.known_labels(statements) if said else None
            worlds, p = models.labels.joint(library.vectors(photos), known, columns)
        holds = [worlds[:, np.searchsorted(columns, x.columns)].any(axis=1) for x in group]
        return np.column_stack(holds), p


_SILENCE = Statement()


def check_size(group: Sequence[Labelled]) -> None:
    booleans = sum(not condition.is_scene for condition in group)
    scenes = len({column for x in group if x.is_scene for column in x.columns})
    if booleans > MAX_BOOLEANS or (scenes + 1) * 2**booleans > MAX_WORLDS:
        raise QueryError(
            f"{scenes} scenes and {booleans} other labels are too many to weigh together. The most "
            f"is {MAX_BOOLEANS} other labels, and {MAX_WORLDS:,} combinations with the scenes."
        )
