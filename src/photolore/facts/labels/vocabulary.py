"""The names of the labels, in the order of a model's columns."""

import difflib
import re
import unicodedata
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from photolore.errors import PhotoloreError
from photolore.graph.rules import Rules, Term

KINDS = ("scene", "basic", "attribute", "affordance")
_MINOR_WORDS = {"a", "an", "and", "at", "for", "in", "of", "on", "or", "the", "to", "with"}


class UnknownLabelError(PhotoloreError):
    """A name is not in the vocabulary."""


class Label(NamedTuple):
    kind: str
    name: str


def spelling(name: str) -> str:
    """A name's words in lower case: "Market/Outdoor" and "market_outdoor" have the same."""
    plain = re.sub("['’]", "", unicodedata.normalize("NFKC", name).casefold())
    return " ".join(re.sub(r"[_/,.()-]", " ", plain).split())


class Vocabulary:
    """Labels by kind and name. Each kind's labels are neighbouring columns."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self.labels = tuple(
            Label(kind.name, value.name) for kind in rules.kinds for value in kind.values
        )

    def __len__(self) -> int:
        return len(self.labels)

    def span(self, kind: str) -> slice:
        """The columns of a kind; none if the model lacks it."""
        return self._rules.span(Term(kind))

    def names(self, kind: str) -> list[str]:
        return [label.name for label in self.labels[self.span(kind)]]

    def spellings(self, kind: str) -> Mapping[str, int]:
        """The column of each accepted `spelling`, aliases included."""
        return self._spellings.get(kind, {})

    def find(self, kind: str, name: str) -> int | None:
        """A label's column, whatever its case and separators, or None."""
        return self.spellings(kind).get(spelling(name))

    def index(self, kind: str, name: str) -> int:
        """Like `find`, but a missing label is an error that suggests others."""
        column = self.find(kind, name)
        if column is not None:
            return column
        hints = [repr(near) for near in self.suggestions(kind, name)]
        hints += [f"the {other} {name!r}" for other in KINDS if self.find(other, name) is not None]
        hint = f"; did you mean {' or '.join(hints)}?" if hints else ""
        raise UnknownLabelError(f"there is no {kind} {name!r}{hint}")

    def suggestions(self, kind: str, name: str, limit: int = 3) -> list[str]:
        """Names that are spelled nearly the same or hold all the same words, closest first."""
        typed, spellings = spelling(name), self.spellings(kind)
        words = set(typed.split()) - _MINOR_WORDS
        holding = [other for other in spellings if words and words <= set(other.split())]
        near = sorted(holding, key=len) + difflib.get_close_matches(typed, spellings, limit, 0.7)
        return list(dict.fromkeys(self.labels[spellings[other]].name for other in near))[:limit]

    @cached_property
    def _spellings(self) -> dict[str, dict[str, int]]:
        result = {}
        for kind in self._rules.kinds:
            columns = list(enumerate(kind.values, self.span(kind.name).start))
            # Later entries win, so a name outranks an alias, and that a turned name.
            names = [(" ".join(reversed(v.name.split("/"))), column) for column, v in columns]
            names += [(alias, column) for column, value in columns for alias in value.aliases]
            names += [(value.name, column) for column, value in columns]
            result[kind.name] = {spelling(name): column for name, column in names}
        return result
