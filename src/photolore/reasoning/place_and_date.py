"""Recognises questions of geographic place and calendar date, and answers them from the facts.

"Where is the cat?" and a choice between "In a kitchen" and "At a zoo" are no such questions.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from photolore.datasets.questions import Question
from photolore.reasoning.answer import Answer, Pick
from photolore.world import Period, PeriodError, Place, distance_km, gazetteer, parse_period
from photolore.world.dates import MONTHS
from photolore.world.names import fold

Topic = Literal["where", "when"]
Record = Mapping[str, Any]

_UNITS: dict[Topic, str] = {
    "where": r"country|city|town|village|continent|region|province|part of the world",
    "when": r"year|decade|century|date|month|era|(?:time )?period",
}
_ASKS: dict[Topic, str] = {
    "where": r"\b(?:where(?:abouts)?|location|coordinates|(?:what|which) (?:place|state))\b",
    "when": r"\b(?:when|how old|how long ago|(?:what|which) day)\b",
}
# A question made of these alone is about the photo itself, not about a thing in it.
_PHOTO_WORDS = re.compile(
    r"\b(?:where|whereabouts|when|what|which|how|old|long|ago|location|coordinates|gps|place|state"
    r"|day|and|or|was|is|s|were|are|did|do|does|could|might|would|can|have|has|been|be|this|that"
    r"|the|it|my|our|i|we|you|me|think|tell|know|please|photo|photograph|picture|pic|image|scan"
    r"|print|shot|snapshot|scene|one|taken|take|taking|photographed|captured|made|happen|happening"
    r"|located|from|of|in|on|at|earth|world|exactly|roughly|approximately|about|probably|likely)\b"
)
# These ask where or when a thing comes from or leads to, which the photo's facts do not say.
_ELSEWHERE = re.compile(
    r"\b(?:from|flags?|going|go|heading|headed|destination|bound|built|made|born|founded|invented"
    r"|originate[sd]?|origin|native|belongs?|represents?|written|printed|says?|sign|model|next"
    r"|expires?|released?|famous|associated|calendar|manufactured)\b"
)
_WAS_IT = re.compile(
    r"^(?:was|is) (?:this|that|it|the)(?: photo\w*| picture| image)?(?: taken| shot)?"
    r"(?: (?:in|at|on|near|from|before|after|around|during) | (?-i:(?=[A-Z\d])))(.+?)\W*$",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(r"^(?:(?:in|at|on|near|during|the)\s+)+", re.IGNORECASE)
_YEAR = re.compile(r"\d{4}|\d0'?s|century")
_NAME = re.compile(r"\b(?:in|at|of|near) (?:the )?([A-Z][\w'-]+(?: [A-Z][\w'-]+)*)")
# Some village bears almost every word. A name counts from this many people, or as much fame.
MIN_PLACE_WEIGHT = 20_000
# Relative to a choice that agrees with the facts.
NEAR_MISS = 0.25
NEITHER = 0.02

_SUBJECTS = {"where": "place", "when": "date"}
_SOURCES = {
    "person": "A person entered the {}.",
    "sidecar": "A sidecar file records the {}.",
    "camera": "The file records the {}.",
    "album": "The {} is inferred from photos taken with this one.",
    "model": "The {} is estimated from how the photo looks.",
}


def topics(question: Question) -> list[Topic]:
    """What the question asks of the photo's facts, if anything."""
    if question.tags:
        return []
    text = question.text.lower()
    if claim := _WAS_IT.match(question.text.strip()):
        return [topic for topic in _ASKS if not question.choices and _READERS[topic](claim[1])]
    asked = _asked(text)
    if question.choices:
        return [topic for topic in asked if _mostly(question.choices, _READERS[topic])][:1]
    return [topic for topic in asked if _of_photo(text) or _names_unit(topic, text)]


def topics_of_reply(question: str, reply: str) -> list[Topic]:
    """What a written reply claims that is for the facts to say: "The church is in Rome"."""
    names = [reply, *_NAME.findall(reply)]
    claims = {
        "where": any(name[:1].isupper() and _place(name) for name in names),
        "when": bool(_YEAR.search(reply)),
    }
    return [topic for topic in _asked(question.lower()) if claims[topic]]


def _asked(text: str) -> list[Topic]:
    if text.lstrip().startswith("why") or (_ELSEWHERE.search(text) and not _of_photo(text)):
        return []
    return [topic for topic in _ASKS if re.search(_ASKS[topic], text) or _names_unit(topic, text)]


def _names_unit(topic: Topic, text: str) -> bool:
    asks = rf"\b(?:(?:what|which)(?:'s the| is the| was the)?|name the) (?:{_UNITS[topic]})\b"
    return bool(re.search(asks, text))


def _of_photo(text: str) -> bool:
    units = rf"\b(?:{'|'.join(_UNITS.values())})\b"
    return not re.search(r"\w", _PHOTO_WORDS.sub("", re.sub(units, "", text)))


def _mostly(choices: Sequence[str], read: Callable[[str], object]) -> bool:
    return 2 * sum(read(choice) is not None for choice in choices) > len(choices)


def _bare(text: str) -> str:
    return _LEAD_IN.sub("", text.strip(" .!"))


def _place(text: str) -> Place | None:
    # "In the city" and "the bath" are not places; "the Netherlands" and a typed "paris" are.
    if re.search(r"\b(?:[Tt]he|[Aa]n?) [a-z]", text):
        return None
    for found in gazetteer().ranked(_bare(text))[:1]:
        if found.weight >= MIN_PLACE_WEIGHT or "," in text:
            return found.place
    return None


def _date(text: str) -> Period | int | None:
    """A period, or a month of any year."""
    if not _YEAR.search(text.lower()):
        return MONTHS.get(_bare(text).lower())
    try:
        return parse_period(_bare(text))
    except PeriodError:
        return None


_READERS: dict[Topic, Callable[[str], object]] = {"where": _place, "when": _date}


def answer_from_facts(question: Question, asked: Sequence[Topic], record: Record) -> Answer | None:
    """None if the facts cannot tell the choices apart: months, say, when only a year is known."""
    statement = "; ".join(_state(topic, record[topic]) for topic in asked)
    reasons = [_SOURCES[record[topic]["source"]].format(_SUBJECTS[topic]) for topic in asked]
    evidence = [item for item in record["evidence"] if item["about"] in asked]
    text, pick = statement, None
    if question.choices:
        [topic] = asked
        fit = _place_fit if topic == "where" else _date_fit
        weights = [fit(choice, record[topic]) for choice in question.choices]
        if len(set(weights)) == 1:
            return None
        pick = Pick.among(question.choices, (weight / sum(weights) for weight in weights))
        text = question.choices[pick.index]
        reasons.insert(0, f"{statement}.")
        if max(weights) < 1:
            reasons.append("No choice names it; this one fits best.")
    stated = {"about": asked[0], "text": statement, "weight": 1.0}
    return Answer(text, "facts", (*evidence,) or (stated,), " ".join(reasons), answer_pick=pick)


def _state(topic: Topic, fact: Record) -> str:
    guessed = fact["source"] in ("model", "album")
    if topic == "when":
        span = f"{fact['earliest']} to {fact['latest']}"
        if fact["earliest"] == fact["latest"]:
            return f"Probably {fact['date']}" if guessed else fact["date"]
        return f"{'Probably' if guessed else 'From'} {span}, best guess {fact['date']}"
    if not guessed:
        return fact["label"]
    best = f"best guess {fact['label']}, to within {fact['radius_km']:,.0f} km"
    if likely := fact.get("likely"):
        return f"Probably {likely['label']} ({best})"
    return f"Cannot tell ({best})"


def _place_fit(choice: str, where: Record) -> float:
    if (place := _place(choice)) is None:
        return NEITHER
    named = fold(place.name) in map(fold, where["label"].removeprefix("near ").split(", "))
    apart_km = float(distance_km(place.lat, place.lon, where["lat"], where["lon"]))
    if place.kind == "country":
        agrees = place.country == where["country"]
    else:
        agrees = named and place.country in (None, where["country"])
    gap_km = max(apart_km - place.radius_km, 0)
    return 1.0 if agrees else NEAR_MISS / (1 + (gap_km / max(where["radius_km"], 25)) ** 2)


def _date_fit(choice: str, when: Record) -> float:
    period, best = _date(choice), parse_period(when["date"])
    if not isinstance(period, Period):
        return 1.0 if best.first.month == best.last.month == period else NEITHER
    if period.agrees(best):
        return 1.0
    gap_days = max(period.first - best.last, best.first - period.last).days
    spread_days = Period.years(when["earliest"], when["latest"]).days / 2
    return NEAR_MISS / (1 + (gap_days / spread_days) ** 2)
