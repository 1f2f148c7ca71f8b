"""A sentence as words that remember how they were typed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from photolore.query.syntax import PHOTO, Atom, Term

_TOKEN = re.compile(
    r""""[^"]*"|“[^”]*”"""  # quoted
    r"|(?<![^\s(])(?:-|non-)(?=[^\W\d])"  # a sign of negation before a word
    r"|[^\s,;!?()]*[^\s,;!?().:]"
    r"|[,;]|\.(?=\s+\S)(?<=\w{4}\.)"  # a full stop, but not that of "St." or "c."
)


@dataclass(frozen=True)
class Reading:
    """What some words mean: any one of the atoms, and the index of the word after them."""

    atoms: tuple[Atom, ...]
    end: int
    notices: tuple[str, ...] = ()


def atom(predicate: str, *terms: Term, negated: bool = False) -> Atom:
    return Atom(predicate, (PHOTO, *terms), negated)


class Tokens:
    def __init__(self, text: str) -> None:
        self._text = text
        self._spans = [match.span() for match in _TOKEN.finditer(text)]
        self.typed = [text[start:end] for start, end in self._spans]
        self.keys = [word.lower().replace("’", "'") for word in self.typed]

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, at: int) -> str:
        """The word in lower case; "" beyond the end."""
        return self.keys[at] if 0 <= at < len(self.keys) else ""

    def text(self, start: int, end: int) -> str:
        """Some words as typed, without the quotes around them."""
        if (end := min(end, len(self))) <= start:
            return ""
        text = " ".join(self._text[self._spans[start][0] : self._spans[end - 1][1]].split())
        return text[1:-1].strip() if end == start + 1 and self.is_quoted(start) else text

    def is_quoted(self, at: int) -> bool:
        return len(self[at]) > 1 and self[at][0] + self[at][-1] in ('""', "“”")

    def after(self, at: int, phrases: Iterable[str]) -> int | None:
        """The end of the longest of the phrases that starts here."""
        ends = [
            at + len(words)
            for words in map(str.split, phrases)
            if self.keys[at : at + len(words)] == words
        ]
        return max(ends, default=None)

    def skip(self, at: int, phrases: Iterable[str]) -> int:
        """Past as many of the phrases as follow each other from here."""
        while end := self.after(at, phrases):
            at = end
        return at
