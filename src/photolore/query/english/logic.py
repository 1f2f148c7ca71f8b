"""How "or", "and" and commas join the parts of a sentence."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from photolore.query.syntax import MAX_RULES, Atom, QueryError

Alternatives = list[tuple[Atom, ...]]  # a union of conjunctions


class Part(NamedTuple):
    atoms: tuple[Atom, ...]
    negated: bool = False  # by a word such as "not"; the atoms already are
    link: str = ""  # the word that joins it to the part before


def kind(atom: Atom) -> str:
    if atom.name in ("inside", "near"):
        return "place"
    if atom.name in ("taken", "before", "after"):
        return "time"
    return "state" if atom.name in ("undated", "unplaced") else "thing"


def combine(parts: Sequence[Part]) -> Alternatives:
    """The bodies of the rules.

    "Or" joins neighbours of one kind. Between others it reaches back to the last part of the kind
    that follows it: "beaches in Spain or lakes in Italy".
    """
    kinds = [kind(part.atoms[0]) for part in parts]
    for at, part in enumerate(parts):
        if part.link == "or" and kinds[at] != kinds[at - 1] and kinds[at] in kinds[:at]:
            start = max(index for index in range(at) if kinds[index] == kinds[at])
            while start and parts[start].link in ("or", ",") and kinds[start - 1] == kinds[at]:
                start -= 1
            # A later part of a kind that the first branch lacks speaks of both.
            later = (x for x in range(at, len(parts)) if kinds[x] not in kinds[start:at])
            end = next(later, len(parts))
            either = combine(parts[start:at]) + combine(parts[at:end])
            return _product([combine(parts[:start]), either, combine(parts[end:])])
    return _product(_lists(parts))


def _lists(parts: Sequence[Part]) -> list[Alternatives]:
    result: list[Alternatives] = []
    commas = 0  # earlier parts that an "or" would draw in: "Spain, France or Italy"
    for before, part in zip([None, *parts], parts, strict=False):
        same = before is not None and kind(before.atoms[0]) == kind(part.atoms[0])
        if before and _is_alternative(before, part, same):
            count = commas * same + 1
            result[-count:] = [[*itertools.chain(*result[-count:]), part.atoms]]
            commas = 0
        else:
            commas = (commas + 1) * (same and part.link == "," and not part.negated)
            result.append([part.atoms])
    return result


def _is_alternative(before: Part, part: Part, same_kind: bool) -> bool:
    first, second = before.atoms[0], part.atoms[0]
    if before.negated and part.negated:  # "without cars or buses" lacks both
        return False
    if same_kind and kind(first) == "place" and first.negated and second.negated:
        return False
    # No photo is in two places or years, so a list of those means any of them.
    exclusive = all(
        x.name in ("inside", "near", "taken") and not x.negated for x in (first, second)
    )
    return part.link == "or" or (same_kind and exclusive and part.link in (",", "and"))


def _product(factors: Sequence[Alternatives]) -> Alternatives:
    if math.prod(map(len, factors)) > MAX_RULES:
        raise QueryError(f"the alternatives make over {MAX_RULES} combinations; use fewer")
    choices = itertools.product(*factors)
    return [tuple(dict.fromkeys(itertools.chain(*choice))) for choice in choices]
