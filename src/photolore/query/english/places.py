"""Places in a sentence, told apart from words that only happen to be towns too."""

import re
from collections.abc import Callable

from photolore.query.english.tokens import Reading, Tokens, atom
from photolore.query.syntax import Atom
from photolore.world import AmbiguousPlace, Place, PlaceError, gazetteer
from photolore.world.dates import MONTHS, SEASONS
from photolore.world.lookup import Candidate
from photolore.world.mentions import is_ordinary
from photolore.world.names import Usage

_INSIDE = ("in", "inside", "at", "from", "on", "across", "throughout", "over")
_NEAR = ("near", "near to", "nearby", "close to", "around", "next to")
_OUTSIDE = ("outside", "outside of", "away from")
_DISTANCE = re.compile(
    r"within (\d{1,5}(?:\.\d+)?) ?(km|kilomet\w+|m|met\w+|mi|miles?) (?:of|from) "
)
_STOPS = {
    "with",
    "without",
    "where",
    "not",
    "no",
    "but",
    "or",
    "before",
    "after",
    "since",
    ";",
    ".",
}
_LONGEST = 8  # words
_KNOWN, _WELL_KNOWN = 3e4, 3e5  # weights, in people
_AT_LANDMARK_KM = 1


def read_place(tokens: Tokens, start: int, is_label: Callable[[str], bool]) -> Reading | None:
    """ "in Boston", "near Fisherman's Wharf", "within 5 miles of Bath" or "outside Spain"."""
    km = None
    if match := _DISTANCE.match(" ".join(tokens.keys[start : start + 5]) + " "):
        unit = 1 if match[2][0] == "k" else 1.609344 if match[2].startswith("mi") else 0.001
        km, at = round(float(match[1]) * unit, 3), start + len(match[0].split())
        km = int(km) if km.is_integer() else km
    elif not (at := tokens.after(start, (*_INSIDE, *_NEAR, *_OUTSIDE)) or 0):
        return None
    lead = " ".join(tokens.keys[start:at])
    weak = lead in ("over", "on")  # "on Sunday" is no village
    reading = _named(tokens, at, is_label, lambda *named: _atom(*named, lead, km), weak)
    return reading or _unknown(tokens, start, at, weak or lead in ("at", "from"))


def read_bare_place(tokens: Tokens, start: int, is_label: Callable[[str], bool]) -> Reading | None:
    """A well-known town or country that stands alone, as in "Lisbon 1962" or "Spain or Italy"."""
    return _named(tokens, start, is_label, lambda name, place: atom("inside", name), bare=True)


def read_listed_place(
    tokens: Tokens, start: int, is_label: Callable[[str], bool], like: Atom
) -> Reading | None:
    """A further place in a list, in the role of the one before it."""
    lead, km = ("near", like.terms[2:]) if like.name == "near" else ("in", ())
    return _named(tokens, start, is_label, lambda *named: _atom(*named, lead, *km))  # type: ignore[arg-type]


def _named(
    tokens: Tokens,
    at: int,
    is_label: Callable[[str], bool],
    meaning: Callable[[str, Place], Atom],
    weak: bool = False,
    bare: bool = False,
) -> Reading | None:
    if tokens[at] in ("", "a", "an", "my", "our", "some", "front", ",") or tokens[at] in MONTHS:
        return None
    start = at + (tokens[at] == "the")
    limit = next(
        (x for x in range(start, start + _LONGEST) if tokens[x] in (*_STOPS, "")), start + _LONGEST
    )
    for end in range(limit, start, -1):
        name = tokens.text(start, end)
        if tokens[end - 1] in (",", "in", "the", "near", "and", "of", "on", "at", "to", "a"):
            continue
        deliberate = not bare and (name[:1].isupper() or tokens.is_quoted(start))
        single = end == start + 1
        if not deliberate and (is_label(name) or (single and is_ordinary(name))):
            if not (bare and name[:1].isupper() and not is_label(name) and _is_country(name)):
                continue
        ranked = gazetteer().ranked(name)
        if ranked and _is_meant(ranked[0], deliberate and not weak, bare, single):
            return _resolved(name, end, meaning)
    return None


def _is_country(name: str) -> bool:
    ranked = gazetteer().ranked(name)
    return bool(ranked) and ranked[0].place.kind == "country"


def _is_meant(best: Candidate, deliberate: bool, bare: bool, single: bool) -> bool:
    if bare:
        return (
            best.weight >= _WELL_KNOWN
            and best.place.kind not in ("landmark", "point")
            and best.usage == Usage.USUAL
        )
    if deliberate or best.place.kind == "point":
        return True
    if best.place.kind == "landmark" and not single:
        return not all(map(is_ordinary, best.place.name.split()))
    return best.weight >= (_KNOWN if best.usage == Usage.USUAL else _WELL_KNOWN)


def _resolved(name: str, end: int, meaning: Callable[[str, Place], Atom]) -> Reading:
    try:
        return Reading((meaning(name, gazetteer().find(name)),), end)
    except AmbiguousPlace as error:
        first, *others = error.spellings[:4]
        notice = f"Took {name} as {error.candidates[0].label}. Others: {'; '.join(others)}."
        return Reading((meaning(first, gazetteer().find(first)),), end, (notice,))


def _atom(name: str, place: Place, lead: str, km: float | None = None) -> Atom:
    outside = lead in _OUTSIDE
    if km:
        return atom("near", name, km)
    if lead in _NEAR and place.kind not in ("country", "continent", "region"):
        return atom("near", name)
    if place.kind in ("landmark", "point") and place.radius_km <= _AT_LANDMARK_KM:
        return atom("near", name, _AT_LANDMARK_KM)  # outside the Louvre is still at it
    return atom("inside", name, negated=outside)


def _unknown(tokens: Tokens, start: int, at: int, weak: bool) -> Reading | None:
    """A notice with suggestions, if what follows looks like a name."""
    at += tokens[at] == "the"
    end = at
    while end < len(tokens) and tokens.typed[end][0].isupper() and tokens[end] != "i":
        end += 1
    if end == at or tokens[at] in (*MONTHS, *SEASONS):
        return None
    try:
        gazetteer().find(name := tokens.text(at, end))
    except PlaceError as error:
        suggestions = getattr(error, "suggestions", ())
        if suggestions or not weak:
            meant = f" Did you mean {' or '.join(suggestions)}?" if suggestions else ""
            notice = f"No place called {name} is known, so it was taken as what the photo shows."
            return Reading((), start, (notice + meant,))
    return None
