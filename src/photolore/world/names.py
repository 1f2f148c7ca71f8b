"""Place names in one spelling, and a compact index from names to rows."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from pathlib import Path

import numpy as np

from photolore.world.stored import Arrays

_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i", "ħ": "h"}
)
_ACCENTS = re.compile("[\u0300-\u036f]")
_SILENT = re.compile(r"['’‘`ʻʼ]|(?<=\b[^\W\d])\.")  # apostrophes, and the dots of "U.S.A."
_WORD = re.compile(r"[^\W_]+")
_SHORT_FORMS = {"saint": "st", "sankt": "st", "sainte": "ste", "mount": "mt", "fort": "ft"}


def without_accents(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text))


def fold(name: str) -> str:
    """The name without case, accents, punctuation or a leading "the"."""
    name = name.casefold()
    if not name.isascii():
        name = without_accents(name).translate(_PLAIN_LETTERS)
    if name.isalpha():
        return _SHORT_FORMS.get(name, name)
    words = _WORD.findall(_SILENT.sub("", name).replace("&", " and "))
    if len(words) > 1 and words[0] == "the":
        del words[0]
    return " ".join([_SHORT_FORMS.get(word, word) for word in words])


def table_rows(path: Path) -> Iterator[list[str]]:
    """The rows below the header of one of the package's own `|`-separated tables."""
    lines = path.read_text("utf-8").splitlines()
    return (line.split("|") for line in [x for x in lines if x.strip() and x[0] != "#"][1:])


class Usage(IntEnum):
    """How a name is used for its place."""

    USUAL = 0
    OTHER = 1  # in another language, or in the past
    QUALIFIER = 2  # only after another name: the "MA" of "Boston, MA"


def _digest(key: str) -> bytes:
    return hashlib.blake2b(key.encode(errors="replace"), digest_size=8).digest()


class NameIndex:
    """Sorted 64-bit digests of folded names, so that a look-up reads only a few pages."""

    def __init__(self, arrays: Arrays) -> None:
        self._digests, self._rows = arrays["name_digest"], arrays["name_row"]
        self._usages = arrays["name_usage"]

    @staticmethod
    def build(names_by_row: Iterable[Sequence[tuple[str, Usage]]]) -> Arrays:
        """Where two names of a row fold alike, the first one's usage holds."""
        digests, rows, usages = bytearray(), [], []
        for row, names in enumerate(names_by_row):
            for key, usage in {fold(name): usage for name, usage in reversed(names)}.items():
                if key:
                    digests += _digest(key)
                    rows.append(row)
                    usages.append(usage)
        numbers = np.frombuffer(digests, "<u8")
        order = numbers.argsort(kind="stable")
        return {
            "name_digest": numbers[order],
            "name_row": np.array(rows, np.int32)[order],
            "name_usage": np.array(usages, np.uint8)[order],
        }

    def rows(self, key: str) -> list[tuple[int, Usage]]:
        """The rows that bear a folded name."""
        digest = np.uint64(int.from_bytes(_digest(key), "little"))
        at, found = int(self._digests.searchsorted(digest)), []
        while at < len(self._digests) and self._digests[at] == digest:
            found.append((int(self._rows[at]), Usage(int(self._usages[at]))))
            at += 1
        return found
