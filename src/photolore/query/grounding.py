"""From a rule to the ways in which it can hold: values for its head, and conditions on photos."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from photolore.photos import absolute
from photolore.query.conditions.condition import Conjunction, Literal
from photolore.query.conditions.recorded import Among
from photolore.query.joins import (
    MAX_JOINED,
    Relation,
    Row,
    TableReader,
    check_kinds,
    join,
    kind_of,
    unbound,
)
from photolore.query.meaning import Meanings, domain
from photolore.query.snapshot import Snapshot
from photolore.query.syntax import Atom, Clause, QueryError, Rule, Term, Variable, variables
from photolore.query.tables import PHOTO, PhotoCell, Tables, photo_at

FREE = PhotoCell(0)  # stands for each photo of the library in turn


class Way(NamedTuple):
    """The head has these values if each photo meets its conjunction."""

    values: Row
    photos: tuple[tuple[PhotoCell, Conjunction], ...]


class Grounder:
    def __init__(self, library: Snapshot, tables: Tables, meanings: Meanings) -> None:
        self._library, self._meanings = library, meanings
        self._tables = TableReader(tables, self._photo_cell)
        self.missing: set[str] = set()  # paths in tables that would have been weighed

    def ways(self, rules: Sequence[Rule]) -> list[Way]:
        ways: list[Way] = []
        for rule in rules:
            ways += self._ways(self._with_year_ranges(rule))
            if len(ways) > MAX_JOINED:
                raise QueryError(f"the rules join over {MAX_JOINED:,} rows in all", rule.head.at)
        return ways

    def _ways(self, rule: Rule) -> Iterator[Way]:
        relation = self._joined(rule)
        free = _free_photo(rule, relation)
        exclusions = []
        for atom in (atom for atom in rule.table_atoms() if atom.negated):
            excluded = self._tables.relation(atom)
            if loose := [x for x in excluded.kinds if x not in relation.kinds and x != free]:
                raise QueryError(f"write _ for {loose[0]}, which only a negation uses", atom.at)
            if free and free in excluded.kinds:
                exclusions.append(_exclusion(relation, excluded, free, atom))
            else:
                relation = relation.without(excluded, atom)

        def reader(term: Term) -> Callable[[Row], object]:
            return (lambda row: FREE) if term == free else relation.reader(term)

        head = [reader(term) for term in rule.head.terms]
        conditions = defaultdict(list)
        for atom in rule.photo_atoms():
            conditions[atom.terms[0]].append(self._literal_reader(atom, relation))
        if free:
            conditions[free] += exclusions
        about = [(reader(photo), readers) for photo, readers in conditions.items()]
        for row in relation.rows:
            photos = [(photo(row), tuple([x(row) for x in readers])) for photo, readers in about]
            if all(self._is_weighable(photo, literals) for photo, literals in photos):
                yield Way(tuple([value(row) for value in head]), tuple(photos))  # type: ignore[arg-type]

    def _is_weighable(self, photo: object, literals: Sequence[Literal | None]) -> bool:
        if not isinstance(photo, PhotoCell) or any(literal is None for literal in literals):
            return False
        if photo is FREE or (isinstance(photo.key, int) and self._library.has(photo.key)):
            return True
        self.missing.add(photo.typed)
        return False

    def _joined(self, rule: Rule) -> Relation:
        parts: list[tuple[Clause, Relation]] = [
            (atom, self._tables.relation(atom)) for atom in rule.table_atoms() if not atom.negated
        ]
        for atom in sorted(rule.photo_atoms(), key=lambda atom: atom.negated):
            for term in atom.terms[1:]:
                if isinstance(term, Variable) and not any(term in x.kinds for _, x in parts):
                    values = None if atom.negated else self._domain(atom.name)
                    if not values:
                        raise unbound(term, atom)
                    parts.append(
                        (atom, Relation({term: kind_of(values[0])}, [(x,) for x in values]))
                    )
        return join(parts, list(rule.comparisons()))

    def _domain(self, predicate: str) -> Sequence[Term] | None:
        return domain(predicate, lambda: self._library.models.labels.vocabulary)

    def _literal_reader(self, atom: Atom, relation: Relation) -> Callable[[Row], Literal | None]:
        """From a row to the atom's literal; None where a cell that it needs is empty."""

        @cache
        def literal(*values: object) -> Literal | None:
            if None in values:
                return None
            terms = [(x.key if isinstance(x, PhotoCell) else x) for x in values]
            return self._meanings.literal(replace(atom, terms=(atom.terms[0], *terms)))  # type: ignore[arg-type]

        readers = [relation.reader(term) for term in atom.terms[1:]]
        if len(variables(atom)) == 1:
            fixed = literal(*atom.terms[1:])  # now, so that a mistake shows even with no rows
            return lambda row: fixed
        return lambda row: literal(*[value(row) for value in readers])

    def _with_year_ranges(self, rule: Rule) -> Rule:
        """`year(P, Y), Y < 1950` is one range of years, and not a way for each year."""
        for atom in rule.photo_atoms():
            year = atom.terms[-1]
            if atom.name != "year" or atom.negated or not isinstance(year, Variable):
                continue
            comparisons = [x for x in rule.comparisons() if set(variables(x)) == {year}]
            rest = tuple(x for x in rule.body if x is not atom and x not in comparisons)
            if year == atom.terms[0] or any(year in x.terms for x in (rule.head, *rest)):
                continue
            years = Relation({year: kind_of(0)}, [(x,) for x in self._domain("year") or ()])
            allowed = [row[0] for row in join([(atom, years)], comparisons).rows]
            if allowed and allowed[-1] - allowed[0] == len(allowed) - 1:
                taken = replace(atom, name="taken", terms=(atom.terms[0], allowed[0], allowed[-1]))
                return self._with_year_ranges(Rule(rule.head, (*rest, taken)))
        return rule

    def _photo_cell(self, path: str) -> PhotoCell:
        known = "\0" not in path and photo_at(self._library.store, absolute(path))
        return PhotoCell(known or str(absolute(path)))


def _free_photo(rule: Rule, relation: Relation) -> Variable | None:
    """The variable that ranges over the whole library, if there is one."""
    subjects = {x.terms[0]: x for x in rule.photo_atoms() if isinstance(x.terms[0], Variable)}
    for photo, atom in subjects.items():
        if relation.kinds.get(photo, PHOTO) != PHOTO:
            advice = "a table's column of photos must be called path, or name indexed files"
            raise QueryError(f"{photo} is no photo here; {advice}", atom.at)
    free = [photo for photo in subjects if photo not in relation.kinds]
    if free and len(subjects) > 1:
        raise QueryError(
            f"{free[-1]} would pair every photo with others; in a rule about several photos, "
            "each must come from a table",
            subjects[free[-1]].at,
        )
    for variable in variables(rule.head):
        if variable not in relation.kinds and variable not in free:
            raise QueryError(f"nothing in the rule says what {variable} is", rule.head.at)
    return free[0] if free else None


def _exclusion(
    relation: Relation, excluded: Relation, free: Variable, atom: Atom
) -> Callable[[Row], Literal | None]:
    """From a row to the condition that the free photo is not in a negated table."""
    check_kinds(free, PHOTO, excluded.kinds[free], atom)
    shared = relation.shared_with(excluded, atom)
    key, photos = relation.picker(shared), excluded.grouped(shared, [free])

    @cache
    def literal(values: Row) -> Literal:
        keys = (cell.key for (cell,) in photos.get(values, ()) if cell)
        return Literal(Among(frozenset(x for x in keys if isinstance(x, int))), holds=False)

    return lambda row: literal(key(row))
