"""Passages of outside knowledge from JSONL, CSV and WIT files, tied to places and years."""

import html
import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from photolore.datasets.delimited import BLANKS, FileError, column_name, read_delimited, read_lines
from photolore.errors import PhotoloreError
from photolore.world import Passage, Period, Place, distance_km, gazetteer
from photolore.world.coordinates import parse_lat_lon
from photolore.world.date_mentions import date_mentions
from photolore.world.dates import DateStyle, parse_period
from photolore.world.lookup import dominant, lies_in
from photolore.world.mentions import is_ordinary, place_mentions
from photolore.world.names import fold
from photolore.world.period import FIRST_YEAR, OutsidePhotography
from photolore.world.place import EARTH_RADIUS_KM, PlaceError

MAX_TEXT_LENGTH = 4000  # encoders read far less; the rest of a passage is dropped

# Each field, and the columns that may hold it, the first that is filled winning.
_FIELDS = {
    "title": ("title", "page_title", "name"),
    "text": ("text", "passage", "body", "content", "description", "summary", "caption"),
    "url": ("url", "page_url"),
    "lat": ("lat", "latitude"),
    "lon": ("lon", "lng", "long", "longitude"),
    "radius_km": ("radius_km",),
    "place": ("place", "location"),
    "country": ("country_iso2", "country"),
    "date": ("date", "year"),
    "first_year": ("first_year", "year_min"),
    "last_year": ("last_year", "year_max"),
    "links": ("links",),
}
_WIT_TEXTS = (
    "caption_reference_description",
    "context_page_description",
    "context_section_description",
    "caption_attribution_description",
)
_COLUMNS = frozenset(column for columns in _FIELDS.values() for column in columns).union(_WIT_TEXTS)
_DATE_COLUMNS = (*_FIELDS["date"], *_FIELDS["first_year"], *_FIELDS["last_year"])
_BATCH = 2000
_POSITION_RADIUS_KM = 10.0
_MENTION_TRUST = 0.6
_MAX_MENTIONED_YEARS = 20  # a text that ranges wider is a history, not about one time

Record = dict[str, str]


def read_passages(path: Path | str) -> Iterator[Passage]:
    """Stream a file's passages. A row without title and text is skipped; a bad one is an error."""
    path = Path(path)
    is_json = path.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson", ".json"))
    records = _json_records(path) if is_json else _delimited_records(path)
    count = 0
    while batch := list(islice(records, _BATCH)):
        style = DateStyle.of(record.get(x, "") for _, record in batch for x in _DATE_COLUMNS)
        passages = []
        for line, record in batch:
            try:
                if passage := _passage(record, style):
                    passages.append(passage)
            except PhotoloreError as error:
                raise FileError(f"{path}, line {line}: {error}") from error
        count += len(passages)
        yield from _with_countries(passages)
    if not count:
        raise FileError(f"{path} holds no passage; each needs a field called text or title")


def _delimited_records(path: Path) -> Iterator[tuple[int, Record]]:
    return ((row.line, row.cells) for row in read_delimited(path, _COLUMNS, None).rows)


def _json_records(path: Path) -> Iterator[tuple[int, Record]]:
    for line, text in enumerate(read_lines(path), 1):
        if not text.strip():
            continue
        try:
            fields = json.loads(text)
            if not isinstance(fields, dict):
                raise ValueError("it is not an object")
        except (ValueError, RecursionError) as error:
            raise FileError(
                f"{path}, line {line}: cannot read {text.strip()[:40]!r} ({error}); write one JSON "
                'object a line, such as {"title": "...", "text": "..."}'
            ) from error
        yield line, {column_name(key): _as_cell(value) for key, value in fields.items()}


def _as_cell(value: Any) -> str:
    text = ";".join(map(str, value)) if isinstance(value, list) else str(value)
    # JSON can spell half a surrogate pair, which nothing can store.
    return "" if value is None else text.encode(errors="replace").decode().strip()


def _passage(record: Record, style: DateStyle) -> Passage | None:
    fields = {
        name: next((record[x] for x in columns if _is_filled(record.get(x, ""), name)), "")
        for name, columns in _FIELDS.items()
    }
    if "context_page_description" in record:
        parts = dict.fromkeys(record.get(column, "") for column in _WIT_TEXTS)
        fields["text"], fields["title"] = map(html.unescape, (" ".join(parts), fields["title"]))
    title = " ".join(fields["title"].split())[:MAX_TEXT_LENGTH]
    text = " ".join(fields["text"].split())[:MAX_TEXT_LENGTH] or title
    if not text:
        return None
    passage = _placed(Passage(title, text, fields["url"] or None), fields)
    if any(column in record for column in _DATE_COLUMNS):  # left empty, they say "of no one time"
        years = _stated_years(fields, style)
    else:
        years = _mentioned_years(title) or _mentioned_years(text)
    return replace(passage, first_year=years[0], last_year=years[1]) if years else passage


def _is_filled(cell: str, field: str) -> bool:
    return cell.lower() not in BLANKS or (field, cell) == ("country", "NA")  # Namibia


def _placed(passage: Passage, fields: Record) -> Passage:
    country = _country(fields["country"])
    passage = replace(passage, country=country.country if country else None)
    position = parse_lat_lon(fields["lat"], fields["lon"])
    if position and position != (0, 0):
        radius_km = _stated_radius_km(fields) or _radius_km(passage.title, *position)
        return replace(passage, lat=position[0], lon=position[1], radius_km=radius_km)
    place: Place | None
    if fields["place"]:
        place = _named(fields["place"], country) or gazetteer().find(fields["place"])
    else:
        place = _subject(passage, fields["links"], country) or country
    if place is None:
        return passage
    radius_km = _stated_radius_km(fields) or place.radius_km or _POSITION_RADIUS_KM
    return replace(
        passage, lat=place.lat, lon=place.lon, radius_km=radius_km, country=place.country
    )


def _country(text: str) -> Place | None:
    """The country of a code or name. Several, or one that is no more, give none."""
    if len(text) == 2 and (place := gazetteer().countries.get(text.upper())):
        return place
    places = gazetteer().candidates(text) if text else []
    return next((place for place in places if place.kind == "country"), None)


def _stated_radius_km(fields: Record) -> float | None:
    if not fields["radius_km"]:
        return None
    if not re.fullmatch(r"\d+([.,]\d+)?", fields["radius_km"]):
        raise PlaceError(f"the radius {fields['radius_km'][:40]!r} is not a number of kilometres")
    return min(float(fields["radius_km"].replace(",", ".")), math.pi * EARTH_RADIUS_KM)


def _radius_km(title: str, lat: float, lon: float) -> float:
    """A page about a country or a city has a position, but speaks of all its extent."""
    for candidate in gazetteer().named(fold(title))[:3]:
        place = candidate.place
        if distance_km(lat, lon, place.lat, place.lon) <= 2 * place.radius_km:
            return place.radius_km
    return _POSITION_RADIUS_KM


def _named(text: str, country: Place | None) -> Place | None:
    ranked = gazetteer().ranked(text)
    return dominant([x for x in ranked if not country or x.place.country == country.country])


def _subject(passage: Passage, links: str, country: Place | None) -> Place | None:
    """The place that the title names, or else the first in the links or text, at its finest."""
    if not is_ordinary(passage.title) and (place := _named(passage.title, country)):
        return place
    within = [country] if country else []
    for texts in ([passage.title], [*links.split(";")[:50], passage.text]):
        mentions = (mention for text in texts for mention in place_mentions(text, within))
        places = [
            mention.place
            for mention in mentions
            if mention.trust >= _MENTION_TRUST and mention.place.kind != "continent"
            if not country or mention.place.country == country.country
        ]
        if places:
            inner = [place for place in places if lies_in(place, places[0])]
            return min([places[0], *inner], key=lambda place: place.radius_km)
    return None


def _stated_years(fields: Record, style: DateStyle) -> tuple[int, int] | None:
    first, last = fields["first_year"], fields["last_year"]
    if fields["date"] or not (first or last):
        first = last = fields["date"]
    if not (first or last) or _is_ancient(last):
        return None
    try:
        end = parse_period(last or f"since {first}", style)
    except OutsidePhotography:
        return None  # knowledge may be of any age, but then it dates no photo
    try:
        start = parse_period(first, style) if first and not _is_ancient(first) else None
    except OutsidePhotography:
        start = None
    period = Period.years(start.widened.first_year if start else FIRST_YEAR, end.widened.last_year)
    return period.first_year, period.last_year


def _is_ancient(text: str) -> bool:
    return bool(re.fullmatch(r"(?i)-\d+|\d{3}|\d+ ?(bce?|ad|ce)", text))


def _mentioned_years(text: str) -> tuple[int, int] | None:
    if periods := [mention.period for mention in date_mentions(text)]:
        first, last = min(x.first_year for x in periods), max(x.last_year for x in periods)
        if last - first <= _MAX_MENTIONED_YEARS:
            return first, last
    return None


def _with_countries(passages: list[Passage]) -> list[Passage]:
    rows = [at for at, x in enumerate(passages) if x.lat is not None and x.country is None]
    if rows:
        lat, lon = np.array([(passages[at].lat, passages[at].lon) for at in rows]).T
        for at, country in zip(rows, gazetteer().locate(lat, lon).country.tolist(), strict=True):
            passages[at] = replace(passages[at], country=country or None)
    return passages
