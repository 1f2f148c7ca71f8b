"""The probability that any of several conjunctions holds, when they share conditions."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import accumulate
from operator import or_
from typing import NamedTuple

import numpy as np

from photolore.query.conditions.condition import Conjunction, Literal
from photolore.query.snapshot import Snapshot
from photolore.query.syntax import QueryError

MAX_STATES = 4096


class Factor(NamedTuple):
    """One independent group of conditions. Conjunctions are bits of an integer."""

    touches: int
    outcomes: dict[int, np.ndarray]  # the conjunctions refuted, and each photo's chance of that


def factors(
    conjunctions: Iterable[tuple[int, Conjunction]], library: Snapshot, photos: np.ndarray
) -> Iterator[Factor]:
    """The factors of numbered conjunctions that all speak of the same photo."""
    groups: dict[Hashable, list[tuple[int, Literal]]] = defaultdict(list)
    for number, conjunction in conjunctions:
        for literal in conjunction:
            groups[literal.condition.group].append((number, literal))
    for literals in groups.values():
        group = list(dict.fromkeys(literal.condition for _, literal in literals))
        worlds, p = type(group[0]).joint(group, library, photos)
        refuted = np.zeros(len(worlds), object)
        for number, literal in literals:
            refuted[worlds[:, group.index(literal.condition)] != literal.holds] |= 1 << number
        outcomes = {mask: p[:, refuted == mask].sum(axis=1) for mask in dict.fromkeys(refuted)}
        yield Factor(sum({1 << number for number, _ in literals}), outcomes)


def p_any(independent: Iterable[Factor], count: int, size: int) -> np.ndarray:
    """For each of `size` photos, the probability that one of `count` conjunctions is not refuted.

    Shannon expansion over the factors. A state is the set of conjunctions that still stand; one
    that stands after its last factor holds.
    """
    ordered = sorted(independent, key=lambda x: (x.touches & -x.touches, -x.touches.bit_count()))
    pending = list(accumulate((x.touches for x in reversed(ordered)), or_, initial=0))
    everything = (1 << count) - 1
    if everything & ~pending.pop():  # one has no conditions
        return np.ones(size)
    states, held, failed = {everything: np.ones(size)}, np.zeros(size), np.zeros(size)
    for factor in ordered:
        later = pending.pop()
        following: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(size))
        for standing, p in states.items():
            for refuted, q in factor.outcomes.items():
                left = standing & ~refuted
                total = held if left & ~later else following[left] if left else failed
                total += p * q
            if len(following) > MAX_STATES:
                raise QueryError(
                    "the rules share their conditions in too many ways to weigh exactly; "
                    "use fewer rules, or fewer rows for one answer"
                )
        states = following
    return held / (held + failed)  # the division makes a certainty exactly 1
