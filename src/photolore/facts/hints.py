"""Soft evidence of place and date from folder names, file names, captions and keywords."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath
from typing import Literal

from photolore.world import Period, Place
from photolore.world.date_mentions import date_mentions, speaks_of_copying
from photolore.world.lookup import lies_in
from photolore.world.mentions import Mention, place_mentions

Origin = Literal["folder", "file name", "caption", "keyword"]

MAX_KEYWORDS = 50

# The chance that a place or date which is really meant is that of the photo.
_RELEVANCE: dict[Origin, float] = {
    "folder": 0.9,
    "file name": 0.95,
    "caption": 0.85,
    "keyword": 0.9,
}
_SURE = 0.5  # a place this trusted settles the ambiguous names below it
# What cameras, phones and their makers call files: "IMG_1962", "DSC01962", "_MG_1962", "P1010962".
_COUNTER_NAME = re.compile(r"[_\W]*(?:[A-Z]{1,4}|[a-z]{1,3})?[-_ ]?\d{1,7}(?:[-_ (]+\d{1,3}\)?)?")
_DATE_NAME = re.compile(r"(?:18|19|20)\d\d[-_ ]|(?:c|ca|NYC|USA|UK|(?i:may|jun|jul))[-_ ]?\d")


@dataclass(frozen=True)
class Hint:
    """A place or a period, never both.

    `text` is the name or caption that it was read from, and `trust` a rough probability that it
    is true of the photo. Hints of one kind with the same text and origin are alternatives.
    """

    place: Place | None
    period: Period | None
    text: str
    origin: Origin
    trust: float


def hints(
    relative_path: PurePath, caption: str | None = None, keywords: Sequence[str] = ()
) -> tuple[Hint, ...]:
    """What a photo's names and words suggest. The path is relative to the folder indexed."""
    folders = relative_path.parts[:-1]
    found = list(_folder_hints(folders))
    within, name = _settled_places(found), relative_path.stem
    if not _COUNTER_NAME.fullmatch(name) or _DATE_NAME.match(name):
        found += _text_hints(name, "file name", within, _under_scans(folders))
    if caption:
        found += _text_hints(caption, "caption", within, False)
    if keywords := keywords[:MAX_KEYWORDS]:
        # Programs store a place as one keyword a level: "Paris", "Texas", "USA".
        first = [hint for word in keywords for hint in _text_hints(word, "keyword", within, False)]
        within += _settled_places(first)
        found += [hint for word in keywords for hint in _text_hints(word, "keyword", within, False)]
    return _strongest(found)


@lru_cache(maxsize=4096)
def _folder_hints(folders: tuple[str, ...]) -> tuple[Hint, ...]:
    if not folders:
        return ()
    outer = _folder_hints(folders[:-1])
    copied = _under_scans(folders[:-1])
    own = _text_hints(folders[-1], "folder", _settled_places(outer), copied)
    # Photo managers file by "2014/05/02" or "2014/May".
    for depth in (2, 3):
        parts = folders[-depth:]
        if len(parts) == depth and re.fullmatch(r"\d{4}", parts[0]) and outer:
            joined = date_mentions("/".join(parts), copied)
            if joined and joined[0].period.days <= (31 if depth == 2 else 1):
                trust = round(joined[0].trust * _RELEVANCE["folder"], 3)
                own += (Hint(None, joined[0].period, "/".join(parts), "folder", trust),)
    return (*(hint for hint in outer if not any(_refines(x, hint) for x in own)), *own)


@lru_cache(maxsize=4096)
def _under_scans(folders: tuple[str, ...]) -> bool:
    """Whether recent dates below these folders are likely to be those of scanning.

    A backup keeps its photos' names and folders, so only its own name is in doubt.
    """
    return any("scan" in name.lower() and speaks_of_copying(name) for name in folders)


@lru_cache(maxsize=20_000)
def _text_hints(
    text: str, origin: Origin, within: tuple[Place, ...], copied: bool
) -> tuple[Hint, ...]:
    shown = text if len(text) <= 120 else f"{text[:117]}..."
    places, dates = place_mentions(text, within), date_mentions(text, copied)
    # "Paris and Rome" is true of each photo for only one of them; "Rome, Italy" is one place.
    places = [x for x in places if not any(_narrows(y, x) for y in places)]
    place_share = _RELEVANCE[origin] / max(sum(mention.trust for mention in places), 1)
    date_share = _RELEVANCE[origin] / max(sum(mention.trust for mention in dates), 1)
    return (
        *(Hint(x.place, None, shown, origin, round(x.trust * place_share, 3)) for x in places),
        *(Hint(None, x.period, shown, origin, round(x.trust * date_share, 3)) for x in dates),
    )


def _narrows(inner: Mention, outer: Mention) -> bool:
    wider = outer.place.radius_km > inner.place.radius_km and inner.text != outer.text
    return wider and inner.trust >= _SURE and lies_in(inner.place, outer.place)


def _refines(inner: Hint, outer: Hint) -> bool:
    """Whether a folder's date only repeats that of one above it, in more detail."""
    return bool(inner.period and outer.period and inner.period.within(outer.period))


def _settled_places(found: Sequence[Hint]) -> tuple[Place, ...]:
    return tuple(hint.place for hint in found if hint.place and hint.trust >= _SURE)


def _strongest(found: list[Hint]) -> tuple[Hint, ...]:
    """One hint for each place or period: one person wrote them all, so repeats add nothing."""
    best: dict[Place | Period | None, Hint] = {}
    for hint in found:
        key = hint.place or hint.period
        if key not in best or hint.trust > best[key].trust:
            best[key] = hint
    return tuple(best.values())
