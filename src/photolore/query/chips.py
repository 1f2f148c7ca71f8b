"""A query's parts in plain words, each with the query that editing it gives."""

from dataclasses import dataclass, replace
from pathlib import PurePath

from photolore.query.syntax import PREDICATES, Atom, Clause, Query, Rule, Variable, variables

_WORDS = {
    ("photo", 0): "any photo",
    ("scene", 1): "{}",
    ("basic", 1): "{}",
    ("attribute", 1): "{}",
    ("affords", 1): "good for {}",
    ("shows", 1): "showing {}",
    ("like", 1): "like photo {}",
    ("inside", 1): "in {}",
    ("near", 1): "near {}",
    ("near", 2): "within {1} km of {0}",
    ("near", 3): "within {2} km of {0}, {1}",
    ("country", 1): "in {}",
    ("taken", 1): "taken {}",
    ("taken", 2): "taken {} to {}",
    ("before", 1): "before {}",
    ("after", 1): "after {}",
    ("year", 1): "taken {}",
    ("undated", 0): "undated",
    ("unplaced", 0): "unplaced",
    ("caption", 1): "captioned {}",
    ("keyword", 1): "tagged {}",
    ("folder", 1): "in folder {}",
}


@dataclass(frozen=True)
class Chip:
    """`without` and `flipped` are the query with this part removed or negated, if it can be."""

    text: str
    words: str
    negated: bool
    without: str | None
    flipped: str | None


def in_words(clause: Clause) -> str:
    if not _is_simple(clause):
        return str(clause)
    assert isinstance(clause, Atom)
    values = [str(term) for term in clause.terms[1:]]
    if clause.name == "like":
        values = [PurePath(values[0]).name]
    if clause.name == "scene":
        values = [values[0].replace("_", " ")]
    return "not " * clause.negated + _WORDS[clause.name, len(values)].format(*values)


def chips(query: Query) -> tuple[Chip, ...]:
    clauses = dict.fromkeys(clause for rule in query.rules for clause in rule.body)
    return tuple(
        _chip(query, x) for x in clauses if not (isinstance(x, Atom) and x.name == "photo")
    )


def _is_simple(clause: Clause) -> bool:
    """Whether it says something of a photo, and binds no other variable."""
    return isinstance(clause, Atom) and clause.name in PREDICATES and len(variables(clause)) == 1


def _chip(query: Query, clause: Clause) -> Chip:
    negated = isinstance(clause, Atom) and clause.negated
    if not isinstance(clause, Atom) or not _is_simple(clause):
        return Chip(str(clause), in_words(clause), negated, None, None)
    opposite = replace(clause, negated=not negated)
    flipped = [
        Rule(rule.head, tuple(opposite if x == clause else x for x in rule.body))
        for rule in query.rules
    ]
    # Removing one of several alternatives leaves the others, and does not let every photo in.
    without = [rule for rule in query.rules if clause not in rule.body] or [
        _without(rule, clause) for rule in query.rules
    ]
    texts = (str(Query(tuple(dict.fromkeys(rules)))) for rules in (without, flipped))
    return Chip(str(clause), in_words(clause), negated, *texts)


def _without(rule: Rule, atom: Atom) -> Rule:
    photo = atom.terms[0]
    assert isinstance(photo, Variable)
    body = tuple(clause for clause in rule.body if clause != atom)
    still_bound = any(
        isinstance(x, Atom) and photo in x.terms and (x.name in PREDICATES or not x.negated)
        for x in body
    )
    return Rule(rule.head, body if still_bound else (Atom("photo", (photo,)), *body))
