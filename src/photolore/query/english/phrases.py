"""What a noun phrase asks of a photo: labels where it is made of them, and else free text."""

import re
from collections.abc import Mapping

from photolore.query.english.labels import ARTICLES, Lexicon, singulars
from photolore.query.english.tokens import atom
from photolore.query.syntax import PHOTO, Atom, Variable
from photolore.query.tables import PHOTO as PHOTO_KIND

PHOTO_WORDS = tuple(
    noun + ending
    for noun in ("photo", "photograph", "picture", "pic", "image", "shot", "snapshot", "scan")
    for ending in ("", "s")
)
ANYWHERE = (
    *PHOTO_WORDS,
    "place",
    "places",
    "spot",
    "spots",
    "somewhere",
    "scene",
    "scenes",
    "ones",
)

# After one of these, the words before it are a whole noun phrase.
_PREPOSITIONS = {"at", "in", "on", "under", "by", "during", "covered", "full", "filled"}
_LOOKING = re.compile(r"\b\w+[- ]looking\b", re.IGNORECASE)
_NOTHING = {*ARTICLES, *ANYWHERE, "of", "everything", "anything", "anywhere", "very"}


class Phrases:
    def __init__(self, lexicon: Lexicon, tables: Mapping[str, Mapping[str, str]]) -> None:
        self._lexicon = lexicon
        self._tables = {
            name: kinds for name, kinds in tables.items() if PHOTO_KIND in kinds.values()
        }

    def is_empty(self, text: str) -> bool:
        return all(word in _NOTHING for word in text.lower().split())

    def is_plain(self, text: str) -> bool:
        """Whether it needs no free text, so that what follows it can be weighed apart."""
        return all(x.name != "shows" for x in self.subject(text))

    def subject(self, text: str) -> list[Atom]:
        """What holds of a photo of this: "sunny beaches", "a modern looking mall"."""
        words = [word for word in _LOOKING.sub(" ", text).split() if word.lower() not in _NOTHING]
        if self.is_empty(text):
            return []
        if label := self._label(" ".join(words)):
            return [label, *[atom("shows", text)] * bool(_LOOKING.search(text))]
        adjectives = []
        while words and (name := self._lexicon.adjective(words[0])):
            adjectives.append(atom("attribute", name))
            del words[0]
            if len(words) > 1 and words[0].lower() in ("and", ","):
                del words[0]
        cut = next((at for at, x in enumerate(words) if x.lower() in _PREPOSITIONS), len(words))
        noun = self._label(" ".join(words[:cut]))
        if not noun and words:
            return [atom("shows", text)]
        # The text keeps its noun: "at night" or "modern looking" alone tells the encoder little.
        more = cut < len(words) or bool(_LOOKING.search(text))
        return [*filter(None, [noun]), *adjectives, *[atom("shows", text)] * more]

    def one_atom(self, text: str) -> Atom:
        """The phrase as a single condition, so that it can be negated."""
        atoms = self.subject(text)
        single = len(atoms) == 1 and not atoms[0].columns
        return atoms[0] if single else atom("shows", text)

    def _label(self, phrase: str) -> Atom | None:
        key = phrase.lower().replace(" ", "_")
        for name, kinds in self._tables.items():
            if set(singulars(name)) & set(singulars(key)):
                return _table_atom(name, kinds)
        if scene := self._lexicon.scene(phrase):
            return atom("scene", scene)
        # "Swimming" as an attribute is a place for it; as a search, it is someone doing it.
        attribute = not key.endswith("ing") and self._lexicon.name("attribute", phrase)
        return atom("attribute", attribute) if attribute else None


def _table_atom(table: str, kinds: Mapping[str, str]) -> Atom:
    """A table joined by its photos, with its name column to answer with."""
    photo = next(column for column, kind in kinds.items() if kind == PHOTO_KIND)
    named = sorted(
        (x for x, kind in kinds.items() if kind != PHOTO_KIND), key=lambda x: x != "name"
    )
    named = [column for column in named if column.isidentifier()][:1]
    terms = (*[Variable("Name")] * len(named), PHOTO)
    return Atom(table, terms, columns=(*named, photo))
