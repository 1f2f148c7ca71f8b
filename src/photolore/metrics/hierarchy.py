"""TARA's labels of place and time, their coarser levels, and the scores of ranking them."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from photolore.metrics.whereabouts import Scores

Levels = tuple[str, ...]  # the label itself, then each coarser one

_TIME = re.compile(
    r"(?P<century>\d\d) century|(?P<decade>\d{3}0)s"
    r"|(?P<year>\d{4})(?:-(?P<month>\d\d?)(?:-(?P<day>\d\d?))?)?"
)


def place_levels(label: str) -> Levels:
    """Such as "Zurich, Switzerland, Europe", then "Switzerland, Europe" and "Europe".

    With over three parts, all but the last two count as one.
    """
    parts = label.split(", ")
    return (label, *(", ".join(parts[-count:]) for count in (2, 1) if count < len(parts)))


def time_levels(label: str) -> Levels:
    """Such as 2017-5-23, then 2017-5, 2017, 2010s and 21 century. Raises `ValueError`."""
    match = _TIME.fullmatch(label)
    if not match:
        raise ValueError(f"{label!r} is not like 2017-5-23, 2017-5, 2017, 2010s or 21 century")
    if match["century"]:
        return (label,)
    year = int(match["year"] or match["decade"])
    numbers = [str(int(part)) for part in match.group("year", "month", "day") if part]
    finer = ("-".join(numbers[:count]) for count in range(len(numbers), 0, -1))
    # 2000 lies in the 20th century, and a decade in the century of its first year.
    return (*finer, f"{year // 10 * 10}s", f"{(year + 99) // 100} century")


def ranking_scores(
    scores: NDArray[np.floating], truth: NDArray[np.intp], candidates: Sequence[Levels]
) -> Scores:
    """Each photo's accuracy, rank@5 and Example-F1 (equation 10) in percent.

    `scores` is (photos, candidates), and `truth` holds each photo's column.
    """
    leading = np.argsort(-scores, axis=1, kind="stable")[:, :5]
    shared, sizes = _overlaps(leading[:, 0], truth, candidates)
    return {
        "accuracy": 100.0 * (leading[:, 0] == truth),
        "rank_5": 100.0 * (leading == truth[:, None]).any(axis=1),
        "example_f1": 200 * shared / sizes,
    }


def f1_scores(
    guesses: NDArray[np.intp], truth: NDArray[np.intp], candidates: Sequence[Levels]
) -> dict[str, float]:
    """The mean F1 in percent over whole labels, and over the labels of every level."""
    return {
        "f1": _macro_f1(guesses, truth, [levels[:1] for levels in candidates]),
        "hierarchy_f1": _macro_f1(guesses, truth, candidates),
    }


def _overlaps(
    guesses: NDArray[np.intp], truth: NDArray[np.intp], candidates: Sequence[Levels]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    pairs = [(set(candidates[a]), set(candidates[b])) for a, b in zip(guesses, truth, strict=True)]
    return np.array([len(a & b) for a, b in pairs]), np.array([len(a) + len(b) for a, b in pairs])


def _macro_f1(
    guesses: NDArray[np.intp], truth: NDArray[np.intp], candidates: Sequence[Levels]
) -> float:
    right: Counter[str] = Counter()
    named: Counter[str] = Counter()
    for guess, true in zip(guesses, truth, strict=True):
        right.update(set(candidates[guess]) & set(candidates[true]))
        named.update((*candidates[guess], *candidates[true]))
    return float(np.mean([200 * right[label] / count for label, count in named.items()]))
