"""Photos in a few words each, from stored facts alone: quick enough for a scrolling grid."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from photolore.facts.models import Models
from photolore.facts.wording import WIDEST_YEARS
from photolore.store import Facts, Store
from photolore.whereabouts import PlaceBelief, YearBelief
from photolore.world import Period, gazetteer

GUESSED = ("album", "model")


@dataclass(frozen=True)
class Glance:
    """`place` and `date` are None where nothing is known or likely."""

    id: int
    name: str
    place: str | None
    place_source: str
    date: str | None  # EDTF; of a guess, the years that hold the truth 80% of the time
    date_source: str


def glances(store: Store, models: Models, photos: Sequence[int]) -> list[Glance]:
    with store.reading():
        paths, facts = store.files.paths(photos), store.editions.facts(models.edition.id, photos)
    return [
        Glance(
            photo,
            paths[photo].name,
            _place(facts[photo]),
            facts[photo].place_source,
            _date(facts[photo]),
            facts[photo].date_source,
        )
        for photo in photos
        if photo in facts and photo in paths
    ]


def _place(facts: Facts) -> str | None:
    if facts.area:
        return json.loads(facts.area)["name"]
    belief = PlaceBelief.from_bytes(facts.place)
    if facts.place_source not in GUESSED:
        return gazetteer().describe(belief.lat, belief.lon).name
    likely = belief.likely()
    return likely[0].name if likely else None


def _date(facts: Facts) -> str | None:
    if facts.date:
        return facts.date
    belief = YearBelief.from_bytes(facts.years)
    if belief.latest - belief.earliest > WIDEST_YEARS:
        return None
    return Period.years(belief.earliest, belief.latest).edtf
