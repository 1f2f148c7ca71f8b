"""From names to places."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

from photolore.world.coordinates import parse_position
from photolore.world.globe import Globe
from photolore.world.names import Usage, fold
from photolore.world.place import Place, PlaceError, area_codes, distance_km

MAX_NAME_LENGTH = 300
DOMINANCE = 5  # a candidate wins if it weighs this many times as much as the next
_OTHER_NAME_WEIGHT = 0.1
_SAME_PLACE_KM = 15
_OUTSKIRTS_KM = 30
_LISTED = 8
_SUGGESTED_TOWNS = 30_000
# What `describe` puts before a label.
_LEAD_IN = re.compile(r"^\s*near\s+", re.IGNORECASE)


class UnknownPlace(PlaceError):
    """A name that the gazetteer does not hold. `suggestions` are texts that it can find."""

    def __init__(self, text: str, suggestions: Sequence[str] = ()) -> None:
        self.text, self.suggestions = text, tuple(suggestions)
        meant = f" Did you mean {' or '.join(map(repr, suggestions))}?" if suggestions else ""
        super().__init__(
            f"no place called {text[:MAX_NAME_LENGTH]!r} is known.{meant} "
            "A nearby town will do, or a position such as '47.37, 8.54'."
        )


class AmbiguousPlace(PlaceError):
    """A name of several places. `spellings[i]` is a text that finds `candidates[i]`."""

    def __init__(self, text: str, candidates: Sequence[Place], spellings: Sequence[str]) -> None:
        self.text, self.candidates, self.spellings = text, tuple(candidates), tuple(spellings)
        choices = "; ".join(
            repr(spelling) if spelling == place.label else f"{spelling!r} for {place.label}"
            for place, spelling in zip(candidates, spellings, strict=True)
        )
        super().__init__(f"{text!r} names several places. Write one of: {choices}")


@dataclass(frozen=True)
class Candidate:
    """A place that bears a name. `weight` is in people: its population and its fame."""

    place: Place
    weight: float
    usage: Usage


class Gazetteer(Globe):
    """Every place that photolore can name. Use the shared instance, `gazetteer()`."""

    def __init__(self) -> None:
        super().__init__()
        self.named = lru_cache(maxsize=20_000)(self._named)

    def find(self, text: str) -> Place:
        """The one place that a text names; raises `UnknownPlace` or `AmbiguousPlace`."""
        ranked = self.ranked(text)
        if not ranked:
            raise UnknownPlace(text, self._suggestions(text))
        if (place := dominant(ranked)) is None:
            places = [candidate.place for candidate in ranked[:_LISTED]]
            raise AmbiguousPlace(text, places, [self._spelling(place) for place in places])
        return place

    def candidates(self, text: str) -> list[Place]:
        """Every place that a text may name, the likeliest first."""
        return [candidate.place for candidate in self.ranked(text)]

    def ranked(self, text: str) -> list[Candidate]:
        """`candidates` with their weights."""
        if len(text) > MAX_NAME_LENGTH:
            return []
        if position := parse_position(text):
            return [Candidate(self.describe(*position), 1, Usage.USUAL)]
        found = self._qualified(fold(text).split())
        if not found and text.isupper():  # a bare code: "PT", "TX"
            found = list(self.named(fold(text)))
        if not found:  # "near Lisbon", or the widest first: "Italy, Rome"
            parts = re.split(r"[,/>|]", _LEAD_IN.sub("", text))
            found = self._qualified(fold(" ".join(parts)).split()) or self._qualified(
                fold(" ".join(reversed(parts))).split()
            )
        exact = [candidate for candidate in found if candidate.place.label == text]
        # A label means its own place, unless it is a bare name that others bear too.
        return exact if exact and "," in text else distinct(found)

    def is_named(self, key: str) -> bool:
        """Whether any place bears a folded name; quicker than `named`."""
        return any(part.index.rows(key) for part in (self.towns, self.areas, self.sights))

    def _named(self, key: str) -> tuple[Candidate, ...]:
        fame = self._sight_arrays["town_fame"]
        found = [
            (self.town(row), max(self.towns.population[row], 500) + fame[row], usage)
            for row, usage in self.towns.index.rows(key)
        ]
        for entries in (self.areas, self.sights):
            found += [
                (entries[row], entries.weight[row], use) for row, use in entries.index.rows(key)
            ]
        candidates = (
            Candidate(place, float(weight) * (_OTHER_NAME_WEIGHT if use == Usage.OTHER else 1), use)
            for place, weight, use in found
        )
        return tuple(sorted(candidates, key=lambda candidate: -candidate.weight))

    def _qualified(self, words: list[str]) -> list[Candidate]:
        """Places named by the first words that lie in all the places named by the rest."""
        for length in range(len(words), 0, -1):
            named = self.named(" ".join(words[:length]))
            found = [candidate for candidate in named if candidate.usage != Usage.QUALIFIER]
            if found := self._narrowed(found, words[length:]):
                return found
        return []

    def _narrowed(self, found: list[Candidate], words: list[str]) -> list[Candidate]:
        while found and words:
            for length in range(len(words), 0, -1):
                around = [outer.place for outer in self.named(" ".join(words[:length]))]
                if kept := [x for x in found if any(lies_in(x.place, outer) for outer in around)]:
                    found, words = kept, words[length:]
                    break
            else:
                if words[0] not in ("in", "near", "the") or len(words) == 1:
                    return []
                words = words[1:]
        return found

    def _spelling(self, place: Place) -> str:
        if dominant(self.ranked(place.label)) == place:
            return place.label
        return f"{place.lat:.4f}, {place.lon:.4f}"

    @cached_property
    def _well_known(self) -> dict[str, str]:
        names = [*self.towns.name[:_SUGGESTED_TOWNS]]
        names += [part[row].name for part in (self.sights, self.areas) for row in range(len(part))]
        return {fold(name): name for name in names}

    def _suggestions(self, text: str) -> list[str]:
        head = text[:MAX_NAME_LENGTH].split(",")[0]
        if namesakes := self.candidates(head):
            return [place.label for place in namesakes[:3]]
        key = fold(head)
        longer = [name for name in self._well_known if len(key) > 3 and f" {key} " in f" {name} "]
        close = sorted(longer, key=len)[:3]
        close = close or difflib.get_close_matches(key, self._well_known, n=3, cutoff=0.75)
        return [self._well_known[key] for key in close]


def dominant(ranked: Sequence[Candidate]) -> Place | None:
    """The first candidate's place, if it clearly outweighs the others."""
    if ranked and (len(ranked) == 1 or ranked[0].weight >= DOMINANCE * ranked[1].weight):
        return ranked[0].place
    return None


def lies_in(place: Place, outer: Place) -> bool:
    """Whether a place may be said to be in another, as in "Paris, Texas"."""
    if outer.kind == "continent":
        return place.label.endswith(outer.name)
    if codes := area_codes(outer):
        own = (place.region or "").split("+")
        return place.country in codes or all(code in codes for code in own)
    if outer.country not in (None, place.country) or area_codes(place) or outer.kind == "landmark":
        return False
    return _apart_km(place, outer) <= outer.radius_km + _OUTSKIRTS_KM and place != outer


def distinct(ranked: Sequence[Candidate]) -> list[Candidate]:
    """One candidate for each real place: a town that is also an atlas entry counts once."""
    kept: list[Candidate] = []
    for candidate in ranked:
        # Only the leaders decide a name, so comparing with them keeps this linear.
        for at, better in enumerate(kept[:_LISTED]):
            if _same_place(candidate, better):
                if _precedence(candidate) < _precedence(better):
                    kept[at] = Candidate(candidate.place, better.weight, candidate.usage)
                break
        else:
            kept.append(candidate)
    return kept


def _same_place(one: Candidate, other: Candidate) -> bool:
    first, second = one.place, other.place
    if "continent" in (first.kind, second.kind):
        return False
    if area_codes(first) or area_codes(second):
        return lies_in(first, second) or lies_in(second, first)
    return _apart_km(first, second) <= max(first.radius_km, second.radius_km, _SAME_PLACE_KM)


def _precedence(candidate: Candidate) -> tuple[bool, bool]:
    """Of two entries for one place, the one under its usual name, then the one with borders."""
    return candidate.usage != Usage.USUAL, not area_codes(candidate.place)


@lru_cache(maxsize=50_000)
def _apart_km(place: Place, other: Place) -> float:
    return float(distance_km(place.lat, place.lon, other.lat, other.lon))


@cache
def gazetteer() -> Gazetteer:
    """The shared gazetteer. Its first use on a machine takes some seconds."""
    return Gazetteer()
