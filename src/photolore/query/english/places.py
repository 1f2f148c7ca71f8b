"""Places in a sentence, told apart from words that only happen to be towns too."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from photolore.query.english.tokens import Reading, Tokens, atom
from photolore.query.syntax import Atom, Term
from photolore.world import AmbiguousPlace, Place, PlaceError, gazetteer
from photolore.world.dates import MONTHS, SEASONS
from photolore.world.lookup import Candidate
from photolore.world.mentions import is_ordinary
from photolore.world.names import Usage

_INSIDE = ("in", "inside", "at", "from", "on", "across", "throughout", "over", "to")
_WEAK = ("on", "over", "to")  # "on Sunday" and "to Rose" are no villages
_NEAR = ("near", "near to", "nearby", "close to", "around", "next to")
_OUTSIDE = ("outside", "outside of", "away from")
_DISTANCE = re.compile(
    r"within (\d{1,5}(?:\.\d+)?) ?(km|kilomet\w+|m|met\w+|mi|miles?) (?:of|from) "
)
_NEVER_FIRST = {"", ",", "a", "an", "my", "our", "some", "front", *MONTHS, *SEASONS}
_NEVER_LAST = {",", "in", "the", "near", "and", "of", "on", "at", "to", "a"}
_NEVER_WITHIN = {
    "", ";", ".", "with", "without", "where", "not", "no", "but", "or", "before", "after", "since",
}  # fmt: skip
_LONGEST = 8  # words
_KNOWN, _WELL_KNOWN = 3e4, 3e5  # weights, in people
_AT_LANDMARK_KM = 1


@dataclass(frozen=True)
class _Role:
    """How the words before a name speak of it. With no `lead`, the name stands alone."""

    lead: str = ""
    km: Term | None = None

    def atom(self, name: str, place: Place) -> Atom:
        if self.km:
            return atom("near", name, self.km)
        if self.lead in _NEAR and place.kind not in ("country", "continent", "region"):
            return atom("near", name)
        if place.kind in ("landmark", "point") and place.radius_km <= _AT_LANDMARK_KM:
            return atom("near", name, _AT_LANDMARK_KM)  # outside the Louvre is still at it
        return atom("inside", name, negated=self.lead in _OUTSIDE)


class PlaceReader:
    def __init__(self, tokens: Tokens, is_label: Callable[[str], bool]) -> None:
        self._tokens, self._is_label = tokens, is_label

    def announced(self, start: int) -> Reading | None:
        """Such as "in Boston", "within 5 miles of Bath" or "outside Spain"."""
        tokens = self._tokens
        if match := _DISTANCE.match(" ".join(tokens.keys[start : start + 5]) + " "):
            unit = 1 if match[2][0] == "k" else 1.609344 if match[2].startswith("mi") else 0.001
            km = round(float(match[1]) * unit, 3)
            at, role = start + len(match[0].split()), _Role("near", int(km) if km % 1 == 0 else km)
        elif end := tokens.after(start, (*_INSIDE, *_NEAR, *_OUTSIDE)):
            at, role = end, _Role(" ".join(tokens.keys[start:end]))
        else:
            return None
        return self._named(at, role) or self._unknown(at, role)

    def bare(self, start: int) -> Reading | None:
        """A well-known town or country with no word before it, as in "Lisbon 1962"."""
        return self._named(start, _Role())

    def listed(self, start: int, previous: Atom) -> Reading | None:
        """A further place in a list, in the role of the one before it."""
        if previous.name == "near":
            return self._named(start, _Role("near", *previous.terms[2:]))
        return self._named(start, _Role("outside" if previous.negated else "in"))

    def _named(self, at: int, role: _Role) -> Reading | None:
        tokens = self._tokens
        start = at + (tokens[at] == "the")
        if tokens[start] in _NEVER_FIRST and not tokens.text(start + 1, start + 2).istitle():
            return None
        limit = start
        while limit < start + _LONGEST and tokens[limit] not in _NEVER_WITHIN:
            limit += 1
        for end in range(limit, start, -1):
            name = tokens.text(start, end)
            ranked = [] if tokens[end - 1] in _NEVER_LAST else gazetteer().ranked(name)
            marked = name[:1].isupper() or tokens.is_quoted(start)
            if ranked and self._is_meant(name, ranked[0], role, marked):
                return _resolved(name, end, role)
        return None

    def _is_meant(self, name: str, best: Candidate, role: _Role, marked: bool) -> bool:
        """`marked` names have a capital or quotes."""
        kind, everyday = best.place.kind, self._is_label(name) or is_ordinary(name)
        if name.lower() in _NEVER_FIRST:
            return False
        if not role.lead:
            famous = best.weight >= _WELL_KNOWN and best.usage == Usage.USUAL
            distinct = not everyday or (marked and kind == "country")
            return famous and distinct and kind not in ("landmark", "point")
        if kind == "point" or (marked and role.lead not in _WEAK):
            return True
        if everyday and (not marked or best.weight < _WELL_KNOWN):
            return False
        if kind == "landmark" and " " in name:
            return marked or not all(map(is_ordinary, best.place.name.split()))
        return best.weight >= (_KNOWN if best.usage == Usage.USUAL else _WELL_KNOWN)

    def _unknown(self, at: int, role: _Role) -> Reading | None:
        """A notice with suggestions, if what follows looks like a name."""
        tokens = self._tokens
        end = start = at + (tokens[at] == "the")
        while end < len(tokens) and tokens.typed[end][0].isupper() and tokens[end] != "i":
            end += 1
        if end == start or tokens[start] in _NEVER_FIRST or role.lead in _WEAK:
            return None
        try:
            gazetteer().find(name := tokens.text(start, end))
        except PlaceError as error:
            suggestions = getattr(error, "suggestions", ())
            meant = f" Did you mean {' or '.join(suggestions)}?" if suggestions else ""
            notice = f"No place called {name} is known, so it was taken as what the photo shows."
            return Reading((), at, (notice + meant,))
        return None


def _resolved(name: str, end: int, role: _Role) -> Reading:
    try:
        return Reading((role.atom(name, gazetteer().find(name)),), end)
    except AmbiguousPlace as error:
        first, others = error.spellings[0], (place.label for place in error.candidates[1:4])
        notice = f"Took {name} as {error.candidates[0].label}. Others: {'; '.join(others)}."
        return Reading((role.atom(first, gazetteer().find(first)),), end, (notice,))
