"""Finder: from the text of a query to its results."""

import os
import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from photolore.facts.models import Models
from photolore.photos import absolute
from photolore.query.answers import Answers, answer
from photolore.query.chips import in_words
from photolore.query.conditions.condition import Literal
from photolore.query.conditions.recorded import Among
from photolore.query.english import translate
from photolore.query.grounding import FREE, Grounder, Way
from photolore.query.meaning import Meanings
from photolore.query.results import Overview, Part, Results, Value
from photolore.query.snapshot import Snapshot
from photolore.query.syntax import PREDICATES, Atom, Query, QueryError, Rule, check_length
from photolore.query.tables import PhotoCell, Tables
from photolore.store import Store

MIN_P = 0.3

# Any sign of the query language, so that a slip in it is an error and is not read as English.
_FORMAL = re.compile(
    rf""":-|\w\(\s*(?:[A-Z_]\w*\s*,|[A-Z_]\s*\)|["“])|\b(?:answer|{"|".join(PREDICATES)})\((?!s\))"""
    r"""|\w\s+\(\s*[A-Z]\s*,\s*["“]|^\s*answer\s+\("""
)


class Finder:
    """Answers queries on one library. It keeps what it read in memory, and threads may share it."""

    def __init__(self, store: Store) -> None:
        self._store, self.tables = store, Tables(store)
        self._lock = threading.Lock()
        self._last: Snapshot | None = None

    def find(
        self,
        models: Models,
        query: str = "",
        top: int | None = None,
        min_p: float | None = None,
        *,
        explain: bool = False,
        guesses: bool = True,
        like: int | str | os.PathLike[str] | None = None,
        among: Iterable[int] | None = None,
        outside_files: bool = True,
    ) -> Results:
        """The answers to English or a conjunctive query; to "", every photo. See docs/queries.md.

        `top` keeps the best however unlikely, and `min_p` those at least so likely; with neither,
        `min_p` is `MIN_P`. Without `guesses`, only recorded and entered places and dates count.
        `like` adds an example photo, and `among` limits the search to some ids. Without
        `outside_files`, only `like` can name a file that is not in the library.
        """
        if top is not None and top < 1:
            raise QueryError(f"top must be at least 1, not {top}")
        if min_p is not None and not 0 <= min_p <= 1:
            raise QueryError(f"min_p is a probability from 0 to 1, not {min_p}")
        floor = (0 if top else MIN_P) if min_p is None else min_p
        check_length(query)
        notices: list[str] = []
        if english := not _FORMAL.search(query):
            parsed, notices = translate(
                query, lambda: models.labels.vocabulary, self.tables.kinds()
            )
        else:
            from photolore.query.parser import parse  # lark takes a while to load

            parsed = parse(query)
        example = like if like is None or isinstance(like, int) else str(absolute(like))
        if example is not None:
            parsed = Query(tuple(_with_example(rule, example) for rule in parsed.rules))

        with self._snapshot(models) as library:
            meanings = Meanings(library, guesses, lambda x: outside_files or str(x) == example)
            grounder = Grounder(library, self.tables, meanings)
            ways = grounder.ways(parsed.rules)
            if among is not None:
                ways = _restricted(ways, frozenset(map(int, among)))
            found = answer(ways, library, top, floor)
            parts = _parts(found, library) if explain else None
            if grounder.missing:
                notices.append(
                    f"Left out {len(grounder.missing):,} of the tables' photos that are not in "
                    f"the library, such as {min(grounder.missing)}."
                )
            notices += _verdict(found.p, floor)
            return Results(
                parsed, english, notices, found.photos, found.p, self._values(found), parts,
                self._store.files.paths, lambda ids, p: self._overview(models, ids, p),
            )  # fmt: skip

    @contextmanager
    def _snapshot(self, models: Models) -> Iterator[Snapshot]:
        store = self._store
        with self._lock, store.reading():
            if store.editions.current_id() != models.edition.id:  # it switched a moment ago
                edition = store.editions.current()
                if edition is None or edition.space != models.edition.space:
                    raise QueryError("the library has just changed its encoder; ask again")
                same = self._last and self._last.models.edition.id == edition.id
                models = (
                    self._last.models
                    if self._last and same
                    else Models(store, edition, models.encoder)
                )
            self._last = Snapshot(store, models, self._last)
            yield self._last

    def _overview(self, models: Models, ids: np.ndarray, p: np.ndarray) -> Overview:
        with self._snapshot(models) as library:
            return Overview.of(ids, p, library)

    def _values(self, found: Answers) -> list[tuple[Value, ...]] | None:
        if found.values is None:
            return None
        keys = {x.key for values in found.values for x in values if isinstance(x, PhotoCell)}
        paths: dict = self._store.files.paths(key for key in keys if isinstance(key, int))
        return [
            tuple(
                paths.get(x.key, Path(x.typed)) if isinstance(x, PhotoCell) else x for x in values
            )
            for values in found.values
        ]


def _with_example(rule: Rule, example: int | str) -> Rule:
    photo = next((atom.terms[0] for atom in rule.photo_atoms()), rule.head.terms[0])
    atom = Atom("like", (photo, example))
    kept = [x for x in rule.body if x not in (atom, Atom("photo", (photo,)))]
    return Rule(rule.head, (*kept, atom))


def _restricted(ways: Sequence[Way], ids: frozenset[int]) -> list[Way]:
    among, allowed = Literal(Among(ids)), {FREE, *map(PhotoCell, ids)}
    return [
        Way(values, tuple((x, (*each, among) if x is FREE else each) for x, each in photos))
        for values, photos in ways
        if allowed.issuperset(
            [x for x, _ in photos] or [x for x in values if isinstance(x, PhotoCell)]
        )
    ]


def _parts(found: Answers, library: Snapshot) -> list[tuple[Part, ...]]:
    """For each answer, how likely each part is of its best photo."""
    if len(found.reasons) == 1:
        shown = [_shown(found.reasons[0])] * len(found.p)
    else:
        shown = [_shown(conjunctions) for conjunctions in found.reasons]
    rows_by_parts = defaultdict(list)
    for row, literals in enumerate(shown):
        rows_by_parts[literals].append(row)
    parts: list[list[Part]] = [[] for _ in shown]
    for literals, rows in rows_by_parts.items():
        for atom, literal in literals:
            text, words = str(atom), in_words(atom)
            for start in range(0, len(rows), 4096):
                batch = rows[start : start + 4096]
                for row, p in zip(
                    batch, literal.p(library, found.photos[batch]).tolist(), strict=True
                ):
                    parts[row].append(Part(text, words, p))
    return list(map(tuple, parts))


def _shown(conjunctions: Iterable[Sequence[Literal]]) -> tuple[tuple[Atom, Literal], ...]:
    literals = (literal for conjunction in conjunctions for literal in conjunction)
    return tuple({x.atom: x for x in literals if x.atom and x.atom.name != "photo"}.items())


def _verdict(p: np.ndarray, floor: float) -> list[str]:
    if not len(p):
        if floor > MIN_P:
            return [f"No answer reaches {floor * 100:g}%."]
        return ["Nothing is likely." + f" No answer reaches {floor * 100:g}%." * (floor > 0)]
    if p[0] < MIN_P:
        return [f"Nothing is likely. The best has {'under 1%' if p[0] < 0.01 else f'{p[0]:.0%}'}."]
    return []
