"""How likely two photos are to share a place or a time."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from photolore.facts.hints import Hint
from photolore.whereabouts import OwnEvidence
from photolore.world import Period, Place

SCALES_KM = {"spot": 1, "town": 25, "region": 750}

_SAME_DAY = 0.25  # days apart, where the time of day is not known
_UNRELATED_LIKENESS = 0.45
_NEAR_COPY = 0.93
# Strangers share a place by chance too. Without times, only a clear link is worth the risk.
_WEAKEST_TIMED, _WEAKEST_UNTIMED = 0.15, 0.5
# Set by judgement, in log odds: the fitted albums have no devices, and random file names.
_SAME_DEVICE, _OTHER_DEVICE, _OTHER_FOLDER, _NEXT_NAME = 0.7, -0.7, -0.5, 0.7
_UNDATED_COPY = 6.0  # two scans of one print
_JOURNEY_DAYS = 30
_NUMBERED = re.compile(r"(\D*)(\d{1,8})\D*")

Matrix = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Member:
    """A photo as its album sees it. `place` and `period` are known, not guessed.

    `alone` is set when a person took it out of its album.
    """

    id: int
    folder: str
    name: str
    taken: datetime | date | None
    device: str | None
    vector: np.ndarray
    own: OwnEvidence
    place: Place | None = None
    period: Period | None = None
    hints: Sequence[Hint] = ()
    alone: bool = False
    views: np.ndarray | None = None


@dataclass(frozen=True)
class Pairs:
    """Rows of targets and of their neighbours, and what is known of each pair."""

    target: NDArray[np.intp]
    neighbour: NDArray[np.intp]
    timed: NDArray[np.bool_]
    features: Matrix  # (pairs, 6)
    offset: NDArray[np.float64]
    novelty: Matrix  # 1, or less for a near copy of the target or of another neighbour

    def probability(self, weights: Mapping[str, Sequence[float]], scale: str) -> Matrix:
        """That a pair lies within `SCALES_KM[scale]`, beyond what strangers do."""
        timed, untimed = (self.features @ weights[f"{scale} {x}"] for x in ("timed", "untimed"))
        p = (1 + np.tanh((np.where(self.timed, timed, untimed) + self.offset) / 2)) / 2
        weakest = np.where(self.timed, _WEAKEST_TIMED, _WEAKEST_UNTIMED)
        return np.clip((p - weakest) / (1 - weakest), 0, 0.99).astype(np.float32)


def pair_up(members: Sequence[Member], candidates: NDArray[np.bool_], targets: NDArray) -> Pairs:
    """`candidates` is (targets, members), and `targets` gives each row's own column."""
    vectors = np.array([member.vector for member in members], np.float32)
    likeness = vectors @ vectors.T
    mask = candidates.astype(np.float32)
    row, other = np.nonzero(candidates)
    own = targets[row]

    # An album is made of like photos throughout; a heap of unrelated ones is not. Copies would
    # make any heap seem an album.
    copies = np.clip((likeness - _NEAR_COPY) / 0.04, 0, 1)
    repeats = (mask @ copies)[row, other]
    novelty = (1 - copies[own, other]) / repeats
    mask[row, other] = novelty
    mask[np.arange(len(targets)), targets] = 1
    alike = ((mask @ ((likeness - _UNRELATED_LIKENESS) * (1 - copies))) * mask).sum(axis=1)
    coherence = alike / (((mask @ (1 - copies)) * mask).sum(axis=1) + 6)

    days, exact = np.array([_days(member.taken) for member in members]).T
    gap = np.abs(days[own] - days[other])
    by_day = np.maximum(np.abs(np.floor(days[own]) - np.floor(days[other])), _SAME_DAY)
    log_gap = np.nan_to_num(np.log(np.where(exact[own] * exact[other], gap, by_day) + 0.02))
    columns = (
        np.ones(len(row)),
        np.minimum(likeness[own, other], _NEAR_COPY) - _UNRELATED_LIKENESS,
        np.minimum(coherence[row], 0.25),
        log_gap,
        np.maximum(log_gap - np.log(3), 0),  # beyond a weekend
        np.maximum(log_gap - np.log(_JOURNEY_DAYS), 0),
    )
    timed = ~np.isnan(gap)
    offset = _judged(members, own, other, gap) + _UNDATED_COPY * copies[own, other] * ~timed
    return Pairs(row, other, timed, np.array(columns, np.float32).T, offset, novelty)


def _judged(
    members: Sequence[Member], own: NDArray, other: NDArray, gap_days: NDArray[np.float64]
) -> NDArray[np.float64]:
    def same(values: list[str]) -> NDArray[np.bool_]:
        numbers = np.unique(np.array(values, object), return_inverse=True)[1]
        return numbers[own] == numbers[other]

    timed = ~np.isnan(gap_days)
    has_device = np.array([member.device is not None for member in members])
    devices = has_device[own] & has_device[other]
    one_device = devices & same([member.device or "" for member in members])
    one_folder = same([member.folder for member in members])
    names = [_NUMBERED.fullmatch(member.name) for member in members]
    numbers = np.array([int(name[2]) if name else np.nan for name in names])
    in_series = same([name[1] if name else "" for name in names])
    in_series &= one_folder & (np.abs(numbers[own] - numbers[other]) <= 3)
    offset = (
        _SAME_DEVICE * (one_device & timed)
        + _OTHER_DEVICE * (devices & ~one_device)
        + _OTHER_FOLDER * ~one_folder
        + _NEXT_NAME * (in_series & ~timed)
        - np.log(np.fmax(gap_days / 365, 1))
    )
    # Beyond a journey, all that links two photos is that one person tends to stay near home.
    strangers = devices & ~one_device & (gap_days > _JOURNEY_DAYS)
    return np.where((one_folder & ~strangers) | (one_device & timed), offset, -np.inf)


def _days(taken: datetime | date | None) -> tuple[float, bool]:
    """A day number with the time of day as its fraction, and whether that time is known."""
    if isinstance(taken, datetime):
        return taken.toordinal() + (
            taken.hour * 3600 + taken.minute * 60 + taken.second
        ) / 86400, True
    return (taken.toordinal() if taken else np.nan), False


@dataclass(frozen=True)
class Album:
    """A run of members. `targets` are the columns of those to conclude; the matrices are
    (targets, members): the probability of sharing each scale of place, and `Pairs.novelty`.

    Sharing a region stands for sharing a time too, where one of the two photos has no date.
    """

    members: Sequence[Member]
    targets: NDArray[np.intp]
    spot: Matrix
    town: Matrix
    region: Matrix
    novelty: Matrix

    def strongest(self, links: Matrix, count: int = 4) -> tuple[int, ...]:
        """The ids of the members with the strongest of a target's links."""
        columns = np.flatnonzero(links)
        columns = columns[np.argsort(-links[columns], kind="stable")[:count]]
        return tuple(self.members[column].id for column in columns.tolist())

    def hints(self, row: int) -> list[tuple[Hint, float, Member | None]]:
        """A target's hints and its neighbours', with the probability that each is true of it."""
        target = self.members[self.targets[row]]
        found: list[tuple[Hint, float, Member | None]] = [
            (hint, hint.trust, None)
            for hint in target.hints
            if not (target.alone and hint.origin == "folder")
        ]
        for column in self._hinted[self.town[row, self._hinted] > 0].tolist():
            other, link = self.members[column], float(self.town[row, column])
            found += [
                (hint, hint.trust * link, other)
                for hint in other.hints
                if hint.origin != "folder" or other.folder != target.folder
            ]
        return found

    @cached_property
    def _hinted(self) -> NDArray[np.intp]:
        return np.flatnonzero([bool(member.hints) for member in self.members])


def link(
    members: Sequence[Member],
    candidates: NDArray[np.bool_],
    targets: NDArray[np.intp],
    weights: Mapping[str, Sequence[float]],
) -> Album:
    together = np.array([not member.alone for member in members])
    candidates = candidates & together & together[targets, None]
    candidates[np.arange(len(targets)), targets] = False
    matrices = np.zeros((4, *candidates.shape), np.float32)
    if candidates.any():
        pairs = pair_up(members, candidates, targets)
        nested = np.maximum.accumulate([pairs.probability(weights, scale) for scale in SCALES_KM])
        matrices[:, pairs.target, pairs.neighbour] = [*nested, pairs.novelty]
    return Album(members, targets, *matrices)


def some_photos(links: Matrix) -> str:
    count = np.count_nonzero(links)
    return "a photo" if count == 1 else f"{count} photos"


def odds_of(p: float) -> float:
    return p / max(1 - p, 0.01)


def quoted(hint: Hint, owner: Member | None) -> str:
    whose = f"the {hint.origin} of {owner.name}, taken with it," if owner else f"its {hint.origin}"
    return f'{whose} says "{hint.text[:120]}"'
