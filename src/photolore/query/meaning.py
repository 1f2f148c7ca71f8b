"""What the built-in predicates mean: from an atom without variables to a condition."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from photolore.errors import PhotoloreError
from photolore.facts.labels import Vocabulary
from photolore.facts.labels.vocabulary import spelling
from photolore.photos import absolute
from photolore.query import calibration
from photolore.query.columns import day_number
from photolore.query.conditions.condition import Condition, Literal
from photolore.query.conditions.dates import BEGINNING, END, Taken
from photolore.query.conditions.labels import Labelled
from photolore.query.conditions.looks import Looks
from photolore.query.conditions.places import Located
from photolore.query.conditions.recorded import Among, Anything, Guessed, Says, Stated
from photolore.query.snapshot import Snapshot
from photolore.query.syntax import LABEL_KINDS, Atom, QueryError, Term, written
from photolore.query.tables import photo_at
from photolore.whereabouts.year_belief import YEARS, this_year
from photolore.world import Place, gazetteer, parse_period
from photolore.world.period import OutsidePhotography
from photolore.world.place import check_position

MAX_CONDITIONS = 2000
MAX_TEXTS = 200  # free texts and example photos, each of which runs the encoder
NEAR_KM = 2  # beyond the edge of a place, if no distance is given


def scene_families(vocabulary: Vocabulary) -> dict[str, list[int]]:
    """By spelling, the scenes whose names share what stands before the slash."""
    families: dict[str, list[int]] = {}
    for column, name in enumerate(vocabulary.names("scene"), vocabulary.span("scene").start):
        families.setdefault(spelling(name.partition("/")[0]), []).append(column)
    return families


def domain(predicate: str, vocabulary: Callable[[], Vocabulary]) -> Sequence[Term] | None:
    """The values over which a variable in the predicate ranges, if it may stand unbound."""
    if predicate in LABEL_KINDS:
        return vocabulary().names(LABEL_KINDS[predicate])
    if predicate == "year":
        return range(int(YEARS[0]), this_year() + 1)
    return sorted(gazetteer().countries) if predicate == "country" else None


class Meanings:
    """For one query. `may_read` says whether a file outside the library may serve as an example."""

    def __init__(self, library: Snapshot, guesses: bool, may_read: Callable[[Path], bool]) -> None:
        self._library, self._guesses, self._may_read = library, guesses, may_read
        self._conditions: dict[tuple[str, tuple[Term, ...]], Condition] = {}
        self._texts = 0
        self._families = cache(lambda: scene_families(library.models.labels.vocabulary))

    def literal(self, atom: Atom) -> Literal:
        key = atom.name, atom.terms[1:]
        if key not in self._conditions:
            self._texts += atom.name in ("shows", "like")
            if len(self._conditions) >= MAX_CONDITIONS or self._texts > MAX_TEXTS:
                raise QueryError(
                    f"a query can make at most {MAX_CONDITIONS:,} different conditions from its "
                    f"tables, {MAX_TEXTS} of them `shows` or `like`; select fewer rows",
                    atom.at,
                )
            try:
                self._conditions[key] = self._condition(atom.name, *key[1])
            except PhotoloreError as error:
                raise QueryError(str(error), atom.at) from error
        condition = self._conditions[key]
        if not self._guesses and isinstance(condition, Located | Taken):
            about = "place" if isinstance(condition, Located) else "date"
            return Literal(Stated(condition, not atom.negated, about), True, atom)
        return Literal(condition, not atom.negated, atom)

    def _condition(self, predicate: str, *terms: Any) -> Condition:
        match predicate, terms:
            case "undated", ():
                return Guessed("date")
            case "unplaced", ():
                return Guessed("place")
            case "photo", ():
                return Anything()
            case _, (name,) if predicate in LABEL_KINDS:
                return self._label(LABEL_KINDS[predicate], _text(name))
            case "shows", (text,):
                text = _text(text)
                odds = calibration.text_odds(text, self._library.models.encoder)
                return Looks(text.lower(), *odds, words=text.lower())
            case "like", (example,):
                name, vector = self._example(example)
                return Looks(name, *calibration.likeness_odds(vector, self._library.models.encoder))
            case "inside", (name,):
                place = _place(name)
                if place.kind == "point":
                    raise QueryError("nothing is inside a position; use near(P, lat, lon, km)")
                return Located(place)
            case "country", (code,):
                place = gazetteer().countries.get(_text(code).upper()) or _place(code)
                if place.kind != "country":
                    raise QueryError(f"{written(code)} is no country; use inside(P, place)")
                return Located(place)
            case "near", (name,):
                place = _place(name)
                return Located(place, 2 * place.radius_km + NEAR_KM)
            case "near", (name, km):
                return Located(_place(name), _distance(km))
            case "near", (lat, lon, km):
                check_position(_number(lat), _number(lon))
                return Located(Place("", "", "point", lat, lon, 0), _distance(km))
            case "before", (date,):
                return Taken(BEGINNING, _days(date)[0])
            case "after", (date,):
                return Taken(_days(date)[1], END)
            case "taken" | "year", _:
                start, end = _days(terms[0])[0], _days(terms[-1])[1]
                if end <= start:
                    raise QueryError(f"{terms[-1]} is before {terms[0]}; put the earlier first")
                return Taken(start, end)
            case "folder", (path,):
                paths = {_path(path), Path(os.path.realpath(_path(path)))}
                files = [file for x in paths for file in self._library.store.files.states(x)]
                if not files:
                    raise QueryError(f"the library has no photos under {_path(path)}")
                return Among(frozenset(photo for _, photo, _ in files))
        return Says(_text(str(terms[0])), whole_keyword=predicate == "keyword")

    def _label(self, kind: str, name: str) -> Labelled:
        vocabulary = self._library.models.labels.vocabulary
        unnamed = kind == "scene" and vocabulary.find(kind, name) is None
        if unnamed and (family := self._families().get(spelling(name))):
            return Labelled(tuple(family), is_scene=True)
        return Labelled((vocabulary.index(kind, name),), is_scene=kind == "scene")

    def _example(self, example: Term) -> tuple[int | Path, np.ndarray]:
        library = self._library
        if isinstance(example, int):
            if not library.has(example):
                raise QueryError(f"the library has no photo {example}")
            return example, library.vectors(np.array([example]))[0]
        path = _path(example)
        if (photo := photo_at(library.store, path)) and library.has(photo):
            return self._example(photo)
        if not self._may_read(path):
            raise QueryError(f"{path} is not in the library")
        from photolore.photos import read_photo

        image = read_photo(path, library.models.encoder.image_size).image
        return path, library.models.look([image])[0, 0]


def _path(term: Term) -> Path:
    text = _text(term)
    if "\0" in text:
        raise QueryError(f"{text!r} is no path")
    return absolute(text)


def _text(term: Term) -> str:
    if not isinstance(term, str) or not term.strip():
        raise QueryError(f"expected text in quotes, not {written(term)}")
    return term


def _number(term: Term) -> float:
    if not isinstance(term, int | float):
        raise QueryError(f"expected a number, not {written(term)}")
    return term


def _distance(term: Term) -> float:
    if _number(term) <= 0:
        raise QueryError(f"a distance must be over 0 km, not {term}")
    return min(max(_number(term), 1e-3), 21_000)


def _place(name: Term) -> Place:
    return gazetteer().find(_text(name))


def _days(date: Term) -> tuple[int, int]:
    """The first day of a year or a written date, and the day after its last."""
    if isinstance(date, str) and date.strip().isdecimal() and len(date.strip()) == 4:
        date = int(date)
    if isinstance(date, str):
        try:
            period = parse_period(date).widened
        except OutsidePhotography as error:
            raise QueryError(f"{error}. For an open end, use `before` or `after`") from error
        return day_number(period.first), day_number(period.last) + 1
    if not 1000 <= _number(date) <= 9000 or date != int(_number(date)):
        raise QueryError(f"{date} is no year; write all four digits, or a date in quotes")
    return day_number(int(_number(date))), day_number(int(_number(date)) + 1)
