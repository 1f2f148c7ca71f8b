"""The certain part of a rule: joins to tables, comparisons and negated tables."""

import operator
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from photolore.query.syntax import (
    ANY,
    PREDICATES,
    Atom,
    Clause,
    Comparison,
    QueryError,
    Term,
    Variable,
    variables,
    written,
)
from photolore.query.tables import NUMBER, PHOTO, TEXT, PhotoCell, Tables, near_names

MAX_JOINED = 1_000_000  # rows at any step of a join

OPERATORS = {
    "=": operator.eq, "!=": operator.ne, "<": operator.lt,
    "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_KINDS = {NUMBER: "numbers", TEXT: "text", PHOTO: "photos"}

Row = tuple[Any, ...]


@dataclass(frozen=True)
class Relation:
    """Distinct rows of values for some variables. An empty cell is None, and equals nothing."""

    kinds: dict[Variable, str]
    rows: Sequence[Row]

    def picker(self, wanted: Sequence[Variable]) -> Callable[[Row], Row]:
        positions = [list(self.kinds).index(variable) for variable in wanted]
        return lambda row: tuple([row[at] for at in positions])

    def grouped(self, by: Sequence[Variable], rest: Sequence[Variable]) -> dict[Row, list[Row]]:
        key, value, groups = self.picker(by), self.picker(rest), defaultdict(list)
        for row in self.rows:
            if None not in (shared := key(row)):
                groups[shared].append(value(row))
        return dict(groups)

    def shared_with(self, other: "Relation", clause: Clause) -> list[Variable]:
        shared = [variable for variable in other.kinds if variable in self.kinds]
        for variable in shared:
            check_kinds(variable, self.kinds[variable], other.kinds[variable], clause)
        return shared

    def joined(self, other: "Relation", clause: Clause) -> "Relation":
        shared = self.shared_with(other, clause)
        matches = other.grouped(shared, [x for x in other.kinds if x not in shared])
        found = [matches.get(key, ()) for key in map(self.picker(shared), self.rows)]
        if (size := sum(map(len, found))) > MAX_JOINED:
            raise QueryError(
                f"this join gives {size:,} rows, and the most is {MAX_JOINED:,}; "
                "let the tables share a variable, or select fewer rows",
                clause.at,
            )
        rows = [row + more for row, each in zip(self.rows, found, strict=True) for more in each]
        return Relation(self.kinds | other.kinds, rows)

    def without(self, other: "Relation", clause: Clause) -> "Relation":
        shared = self.shared_with(other, clause)
        key, present = self.picker(shared), other.grouped(shared, [])
        return Relation(self.kinds, [row for row in self.rows if key(row) not in present])

    def where(self, comparison: Comparison) -> "Relation":
        left, right = comparison.terms
        kinds = [self.kinds[x] if isinstance(x, Variable) else kind_of(x) for x in (left, right)]
        check_kinds(comparison, kinds[0], kinds[1], comparison)
        if PHOTO in kinds and comparison.operator not in ("=", "!="):
            raise QueryError("photos have no order; compare them with = or !=", comparison.at)
        holds, first, second = OPERATORS[comparison.operator], *map(self.reader, (left, right))
        pairs = ((row, first(row), second(row)) for row in self.rows)
        rows = [row for row, a, b in pairs if a is not None and b is not None and holds(a, b)]
        return Relation(self.kinds, rows)

    def reader(self, term: Term) -> Callable[[Row], Any]:
        """From a row to the term's value. A variable that the relation lacks stays itself."""
        if isinstance(term, Variable) and term in self.kinds:
            return operator.itemgetter(list(self.kinds).index(term))
        return lambda row: term


UNIT = Relation({}, [()])


def kind_of(constant: Term) -> str:
    return TEXT if isinstance(constant, str) else NUMBER


def check_kinds(subject: object, one: str, other: str, clause: Clause) -> None:
    if one != other:
        raise QueryError(f"{subject} would compare {_KINDS[one]} with {_KINDS[other]}", clause.at)


class TableReader:
    """For one query. `photo` gives the cell that a path in the query stands for."""

    def __init__(self, tables: Tables, photo: Callable[[str], PhotoCell]) -> None:
        self._kinds, self._rows, self._photo = cache(tables.kinds), cache(tables.rows), photo

    def relation(self, atom: Atom) -> Relation:
        """The rows of a table that fit an atom, as values for its variables."""
        kinds = self._columns(atom)
        rows = self._rows(atom.name)
        first: dict[Variable, int] = {}  # the column in which each first stands
        variable_kinds: dict[Variable, str] = {}
        for column, term in zip(atom.columns or kinds, atom.terms, strict=True):
            at, kind = list(kinds).index(column), kinds[column]
            if not isinstance(term, Variable):
                value = self._photo(term) if kind == PHOTO and isinstance(term, str) else term
                if not isinstance(value, PhotoCell):
                    check_kinds(f"{column}={written(term)}", kind, kind_of(term), atom)
                rows = [row for row in rows if row[at] == value]
            elif term in first:
                check_kinds(term, variable_kinds[term], kind, atom)
                rows = [row for row in rows if row[at] is not None and row[at] == row[first[term]]]
            elif term != ANY:
                first[term], variable_kinds[term] = at, kind
        positions = list(first.values())
        distinct = dict.fromkeys(tuple([row[at] for at in positions]) for row in rows)
        return Relation(variable_kinds, list(distinct))

    def _columns(self, atom: Atom) -> dict[str, str]:
        if (kinds := self._kinds().get(atom.name)) is None:
            hint = near_names(atom.name, [*PREDICATES, *self._kinds()]) or "; see `table list`"
            raise QueryError(f"there is no predicate or table {atom.name}{hint}", atom.at)
        usage = f"{atom.name} has the columns {', '.join(kinds)}"
        if unknown := [column for column in atom.columns if column not in kinds]:
            raise QueryError(f"{usage}, and no {unknown[0]}", atom.at)
        if not atom.columns and len(atom.terms) != len(kinds):
            advice = f"give one argument for each, or name them: {atom.name}({next(iter(kinds))}=X)"
            raise QueryError(f"{usage}; {advice}", atom.at)
        return kinds


def join(parts: list[tuple[Clause, Relation]], comparisons: Sequence[Comparison]) -> Relation:
    """Join relations, connected ones first, and compare as soon as the values are there."""
    bound = {variable for _, relation in parts for variable in relation.kinds}
    for comparison in comparisons:
        if loose := [x for x in comparison.terms if isinstance(x, Variable) and x not in bound]:
            raise unbound(loose[0], comparison)

    def compared(relation: Relation, before: Sequence[Relation] = ()) -> Relation:
        for comparison in comparisons:
            needed = set(variables(comparison))
            if needed <= relation.kinds.keys() and not any(
                needed <= x.kinds.keys() for x in before
            ):
                relation = relation.where(comparison)
        return relation

    result, pending = compared(UNIT), [(clause, compared(part, [UNIT])) for clause, part in parts]
    while pending:
        costs = [(result.kinds.keys().isdisjoint(x.kinds), len(x.rows)) for _, x in pending]
        clause, part = pending.pop(costs.index(min(costs)))
        result = compared(result.joined(part, clause), [result, part])
    return result


def unbound(variable: Variable, clause: Clause) -> QueryError:
    return QueryError(
        f"nothing gives {variable} a value; take it from a table, or put text in quotes", clause.at
    )
