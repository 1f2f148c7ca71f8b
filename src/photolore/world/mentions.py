"""Places that a free text mentions, told apart from ordinary words that are also towns."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from photolore.world.dates import MONTHS
from photolore.world.lookup import Candidate, distinct, gazetteer, lies_in
from photolore.world.names import Usage, fold, table_rows
from photolore.world.place import Place

MAX_WORDS = 400  # of a text; the rest is not read

_WORD = re.compile(r"(?:[^\W\d_]\.){2,}|[^\W\d_]+(?:['’][^\W\d_]+)*|\d+")
_CAMEL_CASE = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_LONGEST_NAME, _LONGEST_LOWER_CASE_NAME = 6, 3  # words
_NAMESAKES = 10  # the rest weigh too little to matter
_ARTICLES = frozenset({"la", "le", "les", "las", "los", "el", "san"})
# Weights in people, as the gazetteer ranks its places.
_WORLD_KNOWN, _WELL_KNOWN, _KNOWN = 1e6, 2e5, 3e4
_LEADS_TO_PLACE = frozenset({"in", "near", "at", "to", "around", "outside", "visiting"})
# After these, a name is that of a person or a thing.
_TITLES = frozenset(
    {"aunt", "auntie", "uncle", "cousin", "mr", "mrs", "ms", "miss", "dr", "sir", "baby", "uss"}
    | {"grandma", "grandpa", "president", "hms", "ss", "by", "hotel", "cafe", "restaurant", "with"}
)
# Before these, a name is that of a street or a thing somewhere else.
_BORROWERS = frozenset(
    {"street", "st", "road", "rd", "avenue", "ave", "lane", "boulevard", "drive", "restaurant"}
    | {"cafe", "embassy", "airlines", "style", "pavilion", "terrier", "ferry", "cheese"}
)


@dataclass(frozen=True)
class Mention:
    """`trust` is a rough probability that the words mean this place."""

    place: Place
    text: str
    trust: float


@cache
def _words(*kinds: str) -> frozenset[str]:
    rows = table_rows(Path(__file__).parent / "words.txt")
    listed = (words.split() for kind, words in rows if not kinds or kind in kinds)
    return frozenset(fold(word) for words in listed for word in words).union(
        () if kinds else MONTHS
    )


def is_ordinary(name: str) -> bool:
    """Whether a name is an everyday word or a person's name, as well as any place's."""
    return fold(name) in _words()


@lru_cache(maxsize=200_000)
def _is_named(key: str) -> bool:
    return gazetteer().is_named(key)


_fold = lru_cache(maxsize=100_000)(fold)


def place_mentions(text: str, within: Sequence[Place] = ()) -> list[Mention]:
    """The places named in a text, in its order.

    An ambiguous name gives its likely places, which share its trust. Places that lie in one of
    `within` are preferred, as "Cambridge" is in a folder called "Massachusetts".
    """
    text = unicodedata.normalize("NFC", text[: MAX_WORDS * 20])  # macOS splits off accents
    words = _WORD.findall(_CAMEL_CASE.sub(" ", text))[:MAX_WORDS]
    keys = [_fold(word) for word in words]
    alone_length = sum(not key.isdigit() and key not in MONTHS for key in keys)
    narrowest_first = sorted(within, key=lambda place: place.radius_km)
    mentions, start = [], 0
    while start < len(words):
        length, named = _longest_name(words, keys, start)
        found = [candidate for candidate in named if candidate.usage != Usage.QUALIFIER]
        if not found:
            start += 1
            continue
        end = start + length
        found, qualified_end = _qualify(found, words, keys, end)
        narrowed = ([x for x in found if lies_in(x.place, outer)] for outer in narrowest_first)
        inner = next(filter(None, narrowed), [])
        found = inner or found
        trust = _trust(found[0], words, keys, start, end, alone_length == length)
        if words[start][0].isupper() or length > 1 or keys[start] not in _words():
            if qualified_end > end and (trust or keys[start] not in _words("others")):
                trust = 0.95 if trust or "," in text or found[0].weight >= _KNOWN else 0.6
            elif inner and (trust or alone_length == length):
                trust = max(trust, 0.8 if keys[start] not in _words() else min(3 * trust, 0.8))
        if not trust:
            start += 1
            continue
        found = distinct(found[:_NAMESAKES])
        total = sum(candidate.weight for candidate in found)
        said = " ".join(words[start:qualified_end])
        mentions += [
            Mention(candidate.place, said, round(trust * candidate.weight / total, 3))
            for candidate in found[:3]
            if trust * candidate.weight / total >= 0.1
        ]
        start = qualified_end
    return mentions


def _longest_name(
    words: list[str], keys: list[str], start: int
) -> tuple[int, tuple[Candidate, ...]]:
    small_words, capital = _words("others"), not words[start].islower()
    first = keys[start]
    if first.isdigit() or (first in small_words and first not in _ARTICLES and not capital):
        return 0, ()
    longest = _LONGEST_NAME if capital else _LONGEST_LOWER_CASE_NAME
    for end in range(min(start + longest, len(keys)), start, -1):
        last = keys[end - 1]
        if last.isdigit() or (last in small_words and words[end - 1].islower()):
            continue
        if _is_named(key := " ".join(keys[start:end])):
            return end - start, gazetteer().named(key)
    return 0, ()


def _qualify(
    found: list[Candidate], words: list[str], keys: list[str], end: int
) -> tuple[list[Candidate], int]:
    """Narrow the candidates by the names that follow, as in "Paris Texas"."""
    while end < len(keys):
        length, named = _longest_name(words, keys, end)
        # "Portland OR" is qualified; "Portland or Seattle" is not.
        around = [
            outer.place
            for outer in named
            if words[end].isupper() or (outer.usage == Usage.USUAL and outer.weight >= _WELL_KNOWN)
        ]
        kept = [x for x in found if any(lies_in(x.place, outer) for outer in around)]
        if not kept:
            break
        found, end = kept, end + length
    return found, end


def _trust(
    best: Candidate, words: list[str], keys: list[str], start: int, end: int, alone: bool
) -> float:
    """How likely it is that the words are meant as a place at all."""
    before, after = keys[start - 1] if start else "", keys[end] if end < len(keys) else ""
    word, weight = words[start], best.weight
    led_to = before in _LEADS_TO_PLACE and word[0].isupper()
    if before in _TITLES or after in _BORROWERS:
        return 0
    if end - start > 1:
        if all(key in _words() for key in keys[start:end]):  # "Old Town", but "Central Park"
            if best.usage != Usage.USUAL:
                return 0
            if weight >= _WELL_KNOWN and word[0].isupper():
                return 0.9 if weight >= _WORLD_KNOWN else 0.4
            return 0.2 if weight >= _KNOWN else 0
        if weight >= _KNOWN:
            return 0.9
        return 0.5 if best.usage == Usage.USUAL and word[0].isupper() else 0
    if keys[start] in _words():
        if keys[start] in _words("others", "makers") or not word[0].isupper():
            return 0
        if led_to and weight >= _WELL_KNOWN:
            return 0.7
        if alone and weight >= _WORLD_KNOWN:  # "1962 Turkey", "Florence"
            return 0.25 if keys[start] in _words("first names", "surnames") else 0.5
        return 0.2 if alone and weight >= _WELL_KNOWN else 0
    if len(keys[start]) <= 3 and keys[start].isascii():  # "NYC" and "Rio", but no random letters
        known = weight >= _WORLD_KNOWN and best.usage == Usage.USUAL
        return 0.8 if known and (alone or word[0].isupper()) else 0
    if before in _words("first names") and words[start - 1][0].isupper():  # "Jack London"
        return 0.1
    if weight >= _WELL_KNOWN:
        return 0.9 if word[0].isupper() or alone else 0.7
    if best.place.kind == "landmark":  # "The Wave", "The Baths"
        return 0.25 if word[0].isupper() and (alone or led_to) else 0
    if weight >= _KNOWN:
        return 0.7 if led_to or (alone and word[0].isupper()) else 0.4 if word[0].isupper() else 0.2
    if best.usage == Usage.USUAL and word.istitle() and len(word) > 4:
        return 0.5 if led_to else 0.25 if alone else 0
    return 0
