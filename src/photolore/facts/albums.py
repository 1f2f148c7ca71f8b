"""Photos taken together share a place and a time.

A photo hears only from its candidates, and only what they show or are known to be, never what they
heard in turn. So no guess confirms itself, and the order of indexing cannot matter.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from photolore.facts.album_places import album_places
from photolore.facts.album_years import album_years
from photolore.facts.links import Album, Member, link
from photolore.whereabouts import Evidence, PlaceBelief, Whereabouts, YearBelief

__all__ = ["WINDOW", "Conclusion", "Links", "Member", "conclude", "links"]

WINDOW = 32  # the candidates on each side of a photo, in each sort order
_MEMBERS_AT_ONCE = 448

Source = Literal["album", "model"]


@dataclass(frozen=True)
class Conclusion:
    """Beliefs that already agree with the photo's own known place and period."""

    place: PlaceBelief
    place_source: Source
    year: YearBelief
    year_source: Source
    evidence: tuple[Evidence, ...]


@dataclass(frozen=True)
class Links:
    """Pairs of indexes into the members, and the probabilities that they share a town or a time."""

    target: NDArray[np.intp]
    neighbour: NDArray[np.intp]
    place: NDArray[np.float32]
    year: NDArray[np.float32]


def conclude(
    model: Whereabouts, members: Sequence[Member], candidates: Mapping[int, Sequence[int]]
) -> list[Conclusion]:
    """A conclusion for each key of `candidates`, which maps indexes of members to others'."""
    found = {}
    for indexes, album in _albums(model, members, candidates):
        places, years = album_places(model, album), album_years(album)
        for target, (place, where), (year, when) in zip(album.targets, places, years, strict=True):
            found[indexes[target]] = Conclusion(
                place, "album" if where else "model", year, "album" if when else "model",
                (*where, *when),
            )  # fmt: skip
    return [found[index] for index in candidates]


def links(
    model: Whereabouts, members: Sequence[Member], candidates: Mapping[int, Sequence[int]]
) -> Links:
    """The links that `conclude` would use."""
    parts = [(np.empty(0, np.intp),) * 2 + (np.empty(0, np.float32),) * 2]
    for indexes, album in _albums(model, members, candidates):
        at = row, other = np.nonzero(album.region)
        pairs = np.take(indexes, album.targets[row]), np.take(indexes, other)
        parts.append((*pairs, album.town[at], album.region[at]))
    return Links(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _albums(
    model: Whereabouts, members: Sequence[Member], candidates: Mapping[int, Sequence[int]]
) -> Iterator[tuple[list[int], Album]]:
    """Runs of targets with all their candidates, and those members' indexes."""

    def album(targets: list[int], needed: set[int]) -> tuple[list[int], Album]:
        indexes = sorted(needed)
        mask = np.zeros((len(targets), len(indexes)), bool)
        for row, target in zip(mask, targets, strict=True):
            row[np.searchsorted(indexes, heard[target])] = True
        run, columns = [members[index] for index in indexes], np.searchsorted(indexes, targets)
        return indexes, link(run, mask, columns, model.parts.weights.links)

    heard = worth_hearing(members, candidates)
    targets: list[int] = []
    needed: set[int] = set()
    for target in sorted(candidates, key=lambda index: _order(members[index])):
        if len(needed) >= _MEMBERS_AT_ONCE:
            yield album(targets, needed)
            targets, needed = [], set()
        targets.append(target)
        needed.update([target], heard[target])
    if targets:
        yield album(targets, needed)


def worth_hearing(
    members: Sequence[Member], candidates: Mapping[int, Sequence[int]]
) -> dict[int, list[int]]:
    """For a dated photo, only the nearest in time, and undated photos with a known place.

    The rest are next to it by name alone. They tell little, and as they lie all over the order of
    time, hearing them would multiply the work.
    """
    by_time = sorted(
        (index for index, member in enumerate(members) if member.taken),
        key=lambda index: (_order(members[index])[1], members[index].name),
    )
    ranks = np.full(len(members), -1)
    ranks[by_time] = np.arange(len(by_time))
    placed = np.array([member.place is not None for member in members])
    heard = {}
    for target, listed in candidates.items():
        others = np.array(sorted(set(listed) - {target}), np.intp)
        if ranks[target] >= 0 and len(others):
            dated = np.sort(ranks[others][ranks[others] >= 0])
            at = np.searchsorted(dated, ranks[target])
            nearest = [by_time[rank] for rank in dated[max(at - WINDOW, 0) : at + WINDOW].tolist()]
            heard[target] = nearest + others[(ranks[others] < 0) & placed[others]].tolist()
        else:
            heard[target] = others.tolist()
    return heard


def _order(member: Member) -> tuple[str, str, str]:
    """Photos that are next to each other in this order have most candidates in common."""
    return member.folder, member.taken.isoformat() if member.taken else "", member.name
