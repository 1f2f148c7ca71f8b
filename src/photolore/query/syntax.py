"""A conjunctive query as data. `str` of any part is text that parses back to it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from photolore.errors import PhotoloreError

MAX_CHARACTERS = 20_000
MAX_RULES = 32
MAX_CLAUSES = 32  # in one rule

# The built-in predicates. Each takes a photo, then one of these lists of arguments.
PREDICATES: dict[str, list[tuple[str, ...]]] = {
    "photo": [()],
    "scene": [("name",)],
    "basic": [("name",)],
    "attribute": [("name",)],
    "affords": [("name",)],
    "shows": [("text",)],
    "like": [("example",)],
    "inside": [("place",)],
    "near": [("place",), ("place", "km"), ("lat", "lon", "km")],
    "country": [("code",)],
    "taken": [("date",), ("from", "to")],
    "before": [("date",)],
    "after": [("date",)],
    "year": [("year",)],
    "undated": [()],
    "unplaced": [()],
    "caption": [("words",)],
    "keyword": [("keyword",)],
    "folder": [("path",)],
}
LABEL_KINDS = {
    "scene": "scene",
    "basic": "basic",
    "attribute": "attribute",
    "affords": "affordance",
}


class Spot(NamedTuple):
    line: int
    column: int


class QueryError(PhotoloreError):
    """A query that cannot be read or answered. `line` and `column` count from 1, where known."""

    def __init__(self, problem: str, at: Spot | None = None) -> None:
        self.line = at.line if at else None
        self.column = at.column if at else None
        super().__init__(f"line {at.line}, column {at.column}: {problem}" if at else problem)


@dataclass(frozen=True)
class Variable:
    name: str

    def __str__(self) -> str:
        return self.name


ANY = Variable("_")
PHOTO = Variable("P")

Term = Variable | str | int | float


def written(term: Term) -> str:
    if isinstance(term, str):
        return '"' + term.replace("\\", "\\\\").replace('"', '\\"') + '"'
    return str(term)


@dataclass(frozen=True)
class Atom:
    """A predicate or table with its arguments, which `columns` names if they go by name."""

    name: str
    terms: tuple[Term, ...]
    negated: bool = False
    columns: tuple[str, ...] = ()
    at: Spot | None = field(default=None, compare=False)

    def __str__(self) -> str:
        prefixes = [f"{column}=" for column in self.columns] or [""] * len(self.terms)
        arguments = (prefix + written(x) for prefix, x in zip(prefixes, self.terms, strict=True))
        return f"{'not ' * self.negated}{self.name}({', '.join(arguments)})"


@dataclass(frozen=True)
class Comparison:
    operator: str
    terms: tuple[Term, Term]
    at: Spot | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return f" {self.operator} ".join(map(written, self.terms))


Clause = Atom | Comparison


def variables(clause: Clause) -> list[Variable]:
    return [term for term in clause.terms if isinstance(term, Variable) and term != ANY]


@dataclass(frozen=True)
class Rule:
    head: Atom
    body: tuple[Clause, ...]

    def __str__(self) -> str:
        return f"{self.head} :- {', '.join(map(str, self.body))}."

    def photo_atoms(self) -> Iterator[Atom]:
        """The atoms of built-in predicates."""
        return (x for x in self.body if isinstance(x, Atom) and x.name in PREDICATES)

    def table_atoms(self) -> Iterator[Atom]:
        return (x for x in self.body if isinstance(x, Atom) and x.name not in PREDICATES)

    def comparisons(self) -> Iterator[Comparison]:
        return (clause for clause in self.body if isinstance(clause, Comparison))


@dataclass(frozen=True)
class Query:
    """The union of rules with one head."""

    rules: tuple[Rule, ...]

    def __str__(self) -> str:
        return "\n".join(map(str, self.rules))


def check_length(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise QueryError(f"a query has at most {MAX_CHARACTERS:,} characters, not {len(text):,}")
