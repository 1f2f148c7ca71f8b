"""Reads a sentence from left to right into parts."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from photolore.facts.labels import Vocabulary
from photolore.query.english.labels import ARTICLES, Lexicon
from photolore.query.english.logic import Part, combine, kind
from photolore.query.english.phrases import PHOTO_WORDS, Phrases
from photolore.query.english.places import PlaceReader
from photolore.query.english.times import read_time
from photolore.query.english.tokens import Reading, Tokens, atom
from photolore.query.syntax import MAX_CLAUSES, PHOTO, Atom, Query, QueryError, Rule

MAX_WORDS = 100

_REQUESTS = (
    "please", "can you", "could you", "find", "find me", "show me", "show all", "give me", "get me",
    "list all", "search for", "look for", "looking for", "i want", "i need", "i'm looking for",
    "i am looking for", "are there", "is there", "which", "to see",
)  # fmt: skip
_OPENINGS = (*ARTICLES, *(f"{noun} of" for noun in PHOTO_WORDS))
_FILLERS = (
    "taken", "that", "which", "that are", "that is", "that were", "that was", "which are",
    "which were", "are", "is", "were", "still", "located", "yet", "only", "also", "who",
    "where there", "there is", "there are", "there's", "where there's", "in which",
)  # fmt: skip
_ABSENT = (
    "without", "with no", "no", "w/o", "lacking", "free of", "empty of", "devoid of", "minus", "-",
    "not with", "not showing", "not containing", "not including", "having no", "has no", "have no",
    *(
        f"{negation} {verb}"
        for negation in ("do not", "does not", "don't", "doesn't", "dont", "doesnt")
        for verb in ("have", "show", "contain", "include")
    ),
)  # fmt: skip
_NOT = (
    "not", "never", "non-", "except", "except for", "excluding", "other than", "apart from",
    "neither", "nor", "isn't", "aren't", "wasn't", "weren't", "anything but", "everything but",
    "don't", "doesn't", "do not", "does not", "didn't", "did not",
)  # fmt: skip
_NOBODY = ("nobody", "no one", "no-one", "noone", "without anyone", "without anybody")
_WITH = (
    "with", "showing", "containing", "including", "featuring", "has", "have", "having",
    "where there is", "where there are",
)  # fmt: skip
_IN_IT = ("in it", "in them", "in sight", "in view", "visible", "please")
_STATES = {
    "undated": ("undated", "date unknown", "unknown date"),
    "unplaced": ("unplaced", "unlocated", "ungeotagged", "unknown location"),
}
_OPPOSITES = {"undated": ("dated",), "unplaced": ("placed", "geotagged")}
_RECORDS = {"undated": ("date", "dates"), "unplaced": ("location", "locations", "gps", "position")}
_WHO = ("i", "you", "we", "one", "people", "kids", "children")
_CAN = tuple(
    x.format(who) for who in _WHO for x in ("where {} can", "where {} could", "where can {}")
)
_CANNOT = tuple(f"where {who} {no}" for who in _WHO for no in ("cannot", "can't", "can not"))
_FOR = ("for", "good for", "suitable for", "to", "where to")
_WORDED = {"captioned": "caption", "mentioning": "caption", "tagged": "keyword"}
_EXAMPLE = re.compile(r"#\d{1,15}|.+\.[A-Za-z]\w{1,4}")
_BREAKS = (",", ";", ".", "and", "&", "or", "but")


def translate(
    text: str, vocabulary: Callable[[], Vocabulary], tables: Mapping[str, Mapping[str, str]]
) -> tuple[Query, list[str]]:
    """The query that a sentence asks, and notices. What no rule reads becomes `shows`."""
    tokens = Tokens(text)
    if len(tokens) > MAX_WORDS:
        raise QueryError(f"a query in English has at most {MAX_WORDS} words, not {len(tokens):,}")
    reader = _Reader(tokens, Lexicon(vocabulary), tables)
    bodies = combine(reader.read())
    if text.strip() and not tokens:
        bodies = [(atom("shows", text.strip()),)]
    if max(map(len, bodies)) >= MAX_CLAUSES:
        raise QueryError(f"a query has fewer than {MAX_CLAUSES} parts")
    names = [{x.terms[0] for x in body if len(x.columns) > 1} for body in bodies]
    head = Atom("answer", (*(set.intersection(*names) or [PHOTO]),))
    rules = (Rule(head, body or (atom("photo"),)) for body in bodies)
    return Query(tuple(dict.fromkeys(rules))), list(dict.fromkeys(reader.notices))


class _Reader:
    def __init__(
        self, tokens: Tokens, lexicon: Lexicon, tables: Mapping[str, Mapping[str, str]]
    ) -> None:
        self._tokens, self._lexicon, self._phrases = tokens, lexicon, Phrases(lexicon, tables)
        self._places = PlaceReader(tokens, lexicon.is_label)
        self._parts: list[Part] = []
        self.notices: list[str] = []
        self._negated = False  # of the next part
        self._listing = False  # things that the photo has or lacks
        self._link = ""  # the word between the last part and the next
        self._last: Atom | None = None  # as it was before any negation
        self._last_negated = False

    def read(self) -> list[Part]:
        tokens = self._tokens
        at = tokens.skip(0, _REQUESTS)
        opened = tokens.skip(at, _OPENINGS)
        while opened > at and tokens[opened - 1] in ARTICLES:  # these belong to the next phrase
            opened -= 1
        at = opened
        while at < len(tokens):
            at = self._step(at)
        if self._negated and not self._link:  # a negation of nothing, as in "forget me not"
            return [Part((atom("shows", tokens.text(0, len(tokens))),))]
        return self._parts

    def _step(self, at: int) -> int:
        tokens = self._tokens
        if tokens[at] in _BREAKS:
            self._link = tokens[at]
            # A list goes on in the same sense: "without cars, buses or people".
            self._negated = self._last_negated and tokens[at] not in (";", ".", "but")
            self._listing &= tokens[at] not in (";", ".", "but")
            return at + 1
        if end := tokens.after(at, _NOBODY):
            self._negated, self._link = True, ""
            self._add(atom("shows", "people"))
            return end
        if end := tokens.after(at, (*_ABSENT, *_NOT)):
            twice = self._negated and not self._link and tokens[at] != "nor"
            self._negated, self._listing = not twice, bool(tokens.after(at, _ABSENT))
            self._link = "or" if self._link == "or" and not self._last_negated else ""
            return end
        if end := tokens.after(at, _WITH):
            self._negated, self._listing = self._negated and not self._link, True
            self._link = "or" if self._link == "or" else ""
            return end
        if end := tokens.after(at, (*_FILLERS, *_IN_IT)):
            return end
        if reading := self._listed(at) or self._clause(at) or self._bare_place(at):
            same = self._last is not None and kind(reading.atoms[0]) == kind(self._last)
            self._negated &= same or not self._link
            self._listing = False
            self._add(*reading.atoms)
            return reading.end
        return self._phrase(at)

    def _clause(self, at: int) -> Reading | None:
        """A part that announces itself by its first words."""
        own = self._state, self._example, self._worded, self._action
        for reader in (*own, partial(read_time, self._tokens), self._places.announced):
            if reading := reader(at):
                self.notices += reading.notices
                if reading.atoms:
                    return reading
        return None

    def _listed(self, at: int) -> Reading | None:
        """The next of a list of places or actions, which does not repeat the list's first words."""
        goes_on = self._link in (",", "and", "or") or self._tokens[at - 1] in ("nor", "not")
        if not goes_on or not self._last:
            return None
        reading = None
        if kind(self._last) == "place":
            reading = self._places.listed(at, self._last)
        elif self._last.name == "affords":
            reading = self._known_action(at)
        self.notices += reading.notices if reading else ()
        return reading

    def _bare_place(self, at: int) -> Reading | None:
        tokens = self._tokens
        reading = None if self._listing else self._places.bare(at)
        if reading:  # "Paris at night" and "Lisbon beaches", but not "Boston terrier"
            rest = tokens.text(reading.end, self._phrase_end(reading.end, reading.end))
            if tokens[reading.end] in ("at", "in", "by") or self._phrases.is_plain(rest):
                self.notices += reading.notices
                return reading
        return None

    def _state(self, at: int) -> Reading | None:
        tokens = self._tokens
        for predicate in _STATES:
            if end := tokens.after(at, _STATES[predicate]):
                return Reading((atom(predicate),), end)
            end = tokens.after(at, _OPPOSITES[predicate])
            if end and (tokens[end] in ("", *_BREAKS, *PHOTO_WORDS) or tokens[at] == "geotagged"):
                return Reading((atom(predicate, negated=True),), end)
            end = tokens.after(tokens.skip(at, (*ARTICLES, "known")), _RECORDS[predicate])
            if end and self._listing and self._ends_phrase(end):
                return Reading((atom(predicate, negated=True),), end)
        return None

    def _example(self, at: int) -> Reading | None:
        tokens = self._tokens
        end = tokens.after(at, ("like", "similar to", "resembling", "look like", "looks like"))
        if not end or not _EXAMPLE.fullmatch(
            name := tokens.text(end, end + 1) if tokens[end] else ""
        ):
            return None
        return Reading(
            (atom("like", int(name[1:]) if re.fullmatch(r"#\d+", name) else name),), end + 1
        )

    def _worded(self, at: int) -> Reading | None:
        tokens = self._tokens
        start = tokens.skip(at + 1, ("with", "as"))
        if tokens[at] not in _WORDED or not tokens[start]:
            return None
        end = start + 1 if tokens.is_quoted(start) else self._phrase_end(start, start + 1)
        text = tokens.text(start, end)
        return Reading((atom(_WORDED[tokens[at]], text),), end) if text else None

    def _action(self, at: int) -> Reading | None:
        tokens = self._tokens
        if not (start := tokens.after(at, (*_CAN, *_CANNOT, *_FOR))):
            return None
        cannot = bool(tokens.after(at, _CANNOT))
        if reading := self._known_action(start):
            return replace(reading, atoms=(replace(reading.atoms[0], negated=cannot),))
        if tokens[at] != "where" or not tokens[start]:
            return None
        action = tokens.text(start, end := self._phrase_end(start, start + 1))
        near = self._lexicon.near_actions(action)
        notice = f"No action {action!r} is known, so it was taken as what the photo shows."
        notice += f" Did you mean {' or '.join(near)}?" if near else ""
        return Reading((atom("shows", f"a place to {action}", negated=cannot),), end, (notice,))

    def _known_action(self, start: int) -> Reading | None:
        for end in range(min(start + 5, len(self._tokens)), start, -1):
            name = self._lexicon.action(self._tokens.text(start, end))
            if (
                name
                and self._tokens[end - 1] not in (*ARTICLES, *_BREAKS)
                and self._ends_phrase(end)
            ):
                return Reading((atom("affords", name),), end)
        return None

    def _ends_phrase(self, at: int) -> bool:
        tokens = self._tokens
        linking = tokens[at] in _BREAKS or tokens.after(at, _WITH)
        return bool(linking) or self._starts_part(at)

    def _starts_part(self, at: int) -> bool:
        tokens = self._tokens
        ahead = tokens.skip(at, _FILLERS)
        if ahead >= len(tokens) or tokens.after(ahead, (*_ABSENT, *_NOT, *_NOBODY, *_IN_IT)):
            return True
        return tokens[ahead] in (";", ".", "but", "or") or bool(self._clause(ahead))

    def _phrase_end(self, start: int, at: int) -> int:
        """Where the words from `start` stop being one thing to look for."""
        tokens, phrases = self._tokens, self._phrases
        while not self._starts_part(at):
            ahead = tokens.skip(at, _FILLERS)
            # "A man with a hat" and "black and white" stay whole, as the encoder reads those well.
            apart = self._listing or self._negated
            if tokens.after(ahead, _WITH) and phrases.is_plain(tokens.text(start, at)):
                break
            if tokens[at] in (",", "and", "&"):
                adjectives = all(map(self._lexicon.adjective, tokens.keys[at - 1 : at + 2 : 2]))
                next_part = self._starts_part(at + 1) or tokens.after(at + 1, _WITH)
                plain = phrases.is_plain(tokens.text(start, at))
                paired = tokens.keys[at - 1 : at + 2] == ["black", tokens[at], "white"]
                splits = tokens[at] == "," or apart or next_part or plain
                if splits and not paired and (apart or not adjectives):
                    break
            at += 1
        return at

    def _phrase(self, at: int) -> int:
        tokens, phrases = self._tokens, self._phrases
        quoted = tokens.is_quoted(at)
        end = at + 1 if quoted else self._phrase_end(at, at + 1)
        text = tokens.text(at, end)
        if self._listing:
            text = re.sub(r"^any ", "", text)
        if phrases.is_empty(text) and not (self._listing and text):
            return end
        if self._last and kind(self._last) in ("place", "time") and self._link:
            self._negated = False
        if quoted or self._listing:
            self._add(atom("shows", text))
        else:
            self._add(*([phrases.one_atom(text)] if self._negated else phrases.subject(text)))
        return end

    def _add(self, *atoms: Atom) -> None:
        self._last, self._last_negated = atoms[0], self._negated
        if self._negated:
            atoms = tuple(replace(x, negated=not x.negated) for x in atoms)
        self._parts.append(Part(atoms, self._negated, self._link))
        self._negated, self._link = False, ""
