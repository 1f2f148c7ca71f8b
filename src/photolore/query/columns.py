"""A library's facts as arrays in memory, indexed by photo id. Each column loads when first used."""

import json
import re
from abc import ABC, abstractmethod
from array import array
from collections import defaultdict
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np

from photolore.facts.models import Models
from photolore.store.vectors import STORED
from photolore.whereabouts.points import MIXTURE, POINT, rest_of
from photolore.whereabouts.year_belief import COVERAGE, YEARS, curves_of
from photolore.world import Place, parse_period
from photolore.world.names import fold

SOURCES = ("person", "sidecar", "camera", "album", "model")
FIRST_GUESS = SOURCES.index("album")


class Column(ABC):
    fields: ClassVar[tuple[str, ...]] = ()  # as `store.columns` names them
    revision: int | None = None  # of the library, when the column last caught up

    @abstractmethod
    def __init__(self, size: int, models: Models) -> None: ...

    @abstractmethod
    def put(self, photos: np.ndarray, *values: Any, **named: Any) -> None:
        """Take in some photos, with a tuple of values for each of `fields`."""


def _stacked(blobs: tuple[bytes, ...], dtype: Any) -> np.ndarray:
    return np.frombuffer(b"".join(blobs), dtype).reshape(len(blobs), -1)


def _bytes_above(shares: np.ndarray) -> np.ndarray:
    """Probabilities in 255ths, rounded up."""
    return np.minimum(np.ceil(shares * 255), 255).astype(np.uint8)


def selected(records: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """`records[mask]`, copied whole: NumPy would copy each record field by field."""
    return records.view(f"V{records.itemsize}")[mask].view(records.dtype)


class Listed(Column):
    """Which ids are photos that have facts. Other columns hold stale values for the rest."""

    def __init__(self, size: int, models: Models) -> None:
        self.mask = np.zeros(size, bool)

    def put(self, photos: np.ndarray) -> None:
        self.mask[photos] = True


class Sources(Column):
    """Indexes into `SOURCES`."""

    fields = ("place_source", "date_source")

    def __init__(self, size: int, models: Models) -> None:
        self.place, self.date = np.zeros((2, size), np.uint8)

    def put(self, photos: np.ndarray, places: tuple[str, ...], dates: tuple[str, ...]) -> None:
        self.place[photos] = list(map(SOURCES.index, places))
        self.date[photos] = list(map(SOURCES.index, dates))


class Labels(Column):
    """Packed marginals, (labels, photos), so that one label's lie together."""

    fields = ("labels",)

    def __init__(self, size: int, models: Models) -> None:
        self.codes = np.zeros((len(models.labels.vocabulary), size), np.uint8)

    def put(self, photos: np.ndarray, blobs: tuple[bytes, ...]) -> None:
        for label, codes in zip(self.codes, _stacked(blobs, np.uint8).T, strict=True):
            label[photos] = codes


class Vectors(Column):
    """Each vector as `centre + step * levels`, in a byte a dimension."""

    fields = ("vector",)

    def __init__(self, size: int, models: Models) -> None:
        dimension = models.encoder.dimension
        self.levels = np.zeros((size, dimension), np.int8)
        self.steps = np.zeros(size, np.float32)
        self.centre = np.zeros(dimension, np.float32)
        self.largest_step = 0.0

    def put(self, photos: np.ndarray, blobs: tuple[bytes, ...]) -> None:
        vectors = _stacked(blobs, STORED)[:, : len(self.centre)].astype(np.float32)
        if not self.largest_step:  # all vectors share a few large components
            self.centre = vectors.mean(axis=0)
        vectors -= self.centre
        steps = np.maximum(np.abs(vectors).max(axis=1), 1e-9) / 127
        self.levels[photos], self.steps[photos] = np.rint(vectors / steps[:, None]), steps
        self.largest_step = max(self.largest_step, float(steps.max()))


class Places(Column):
    """Place beliefs, with the probability of each country as a cheap bound on any place."""

    fields = ("place", "area")
    SITE_KM = 80  # no point is further from its site, which lies on whole degrees

    def __init__(self, size: int, models: Models) -> None:
        self.mixtures = np.zeros(size, MIXTURE)
        self.countries: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(size, np.uint8))
        self.rest = np.zeros(size, np.uint8)
        self.area = np.zeros(size, np.int32)  # index into `areas`
        self.areas: list[Place | None] = [None]  # that photos are known to lie in
        self._area_index: dict[str | None, int] = {None: 0}
        self._site_keys = np.empty(0, np.int64)
        self.sites = np.empty(0, POINT)  # coarse stand-ins for every point seen

    def put(self, photos: np.ndarray, blobs: tuple[bytes, ...], areas: tuple[str, ...]) -> None:
        self.mixtures[photos] = mixtures = _stacked(blobs, MIXTURE)[:, 0]
        p = mixtures["points"]["p"].astype(np.float32)
        self.rest[photos] = _bytes_above(rest_of(p))
        rows, points = np.nonzero(p)[0], selected(mixtures["points"], p > 0)
        self._note_sites(points)
        keys = np.unique(self.sites["country"])
        slots = np.zeros(2**16, np.intp)
        slots[keys] = np.arange(len(keys))
        cells = slots[points["country"]] * len(photos) + rows
        shares = np.bincount(cells, p[p > 0], len(keys) * len(photos)).reshape(len(keys), -1)
        for key, share in zip(keys.tolist(), _bytes_above(shares), strict=True):
            self.countries[key][photos] = share
        for text in set(areas) - self._area_index.keys():
            self._area_index[text] = len(self.areas)
            self.areas.append(Place.from_json(json.loads(text)))
        self.area[photos] = [self._area_index[text] for text in areas]

    def _note_sites(self, points: np.ndarray) -> None:
        shape = (2**16, 181, 361, 16)
        octave = np.frexp(np.maximum(points["spread_km"].astype(np.float32), 8))[1]
        lat, lon = (np.rint(points[axis]).astype(np.intp) for axis in ("lat", "lon"))
        keys = np.ravel_multi_index((points["country"], lat + 90, lon + 180, octave), shape)
        keys = np.sort(keys)
        keys = keys[np.diff(keys, prepend=-1) > 0]
        if len(new := keys[~np.isin(keys, self._site_keys, assume_unique=True)]):
            self._site_keys = np.append(self._site_keys, new)
            country, lat, lon, octave = np.unravel_index(new, shape)
            sites = np.zeros((2, len(new)), POINT)  # the least and the most spread of the octave
            sites["country"], sites["lat"], sites["lon"] = country, lat - 90, lon - 180
            sites["spread_km"] = 2.0 ** (octave - [[1], [0]])
            self.sites = np.append(self.sites, sites)


class Dates(Column):
    """Year beliefs and known periods, with the probability of each decade as a cheap bound."""

    fields = ("date", "years")
    DECADES = np.unique(YEARS // 10, return_index=True)[1]  # where each starts in `YEARS`

    def __init__(self, size: int, models: Models) -> None:
        self.packed = np.zeros((size, len(YEARS)), np.uint8)
        self.decades = np.zeros((len(self.DECADES), size), np.uint8)
        self.quantiles = np.zeros((size, 3), np.int16)  # earliest, likeliest and latest year
        # The days from 1970 in which each was certainly taken, `end` not included.
        self.start, self.end = np.zeros((2, size), np.int32)
        self.seconds = np.zeros(size, np.int32)  # of the day

    def put(self, photos: np.ndarray, dates: tuple[str, ...], blobs: tuple[bytes, ...]) -> None:
        self.packed[photos] = _stacked(blobs, np.uint8)
        curves = curves_of(blobs)
        self.decades[:, photos] = _bytes_above(np.add.reduceat(curves, self.DECADES, axis=1)).T
        totals, tail = curves.cumsum(axis=1), (1 - COVERAGE) / 2
        for column, share in enumerate((tail - 1e-5, 0.5, 1 - tail + 1e-5)):
            self.quantiles[photos, column] = YEARS[(totals >= share).argmax(axis=1)]
        days = [_days(date and date.partition("T")[0]) for date in dates]
        self.start[photos], self.end[photos] = zip(*days, strict=True)
        moments = [date[:19] if date and "T" in date else 0 for date in dates]
        self.seconds[photos] = np.array(moments, "datetime64[s]").astype(np.int64) % 86_400


def day_number(date: object) -> int:
    return int(np.datetime64(str(date), "D").astype(np.int64))


@lru_cache(maxsize=100_000)
def _days(edtf: str | None) -> tuple[int, int]:
    if edtf is None:
        return day_number(YEARS[0]), day_number(YEARS[-1] + 1)
    period = parse_period(edtf).widened
    return day_number(period.first), day_number(period.last) + 1


# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]+")
_PLURAL = re.compile(r"(?<=\w\w[^s\s])s\b")
_LAST_LETTERS = re.compile(r"(?<=\w\w\w)(?:ie|y|e)\b")


def stems(text: str) -> list[str]:
    """A text's words without articles, case, accents or the endings that plurals change."""
    words = (word for word in _WORD.findall(fold(text)) if word not in ("a", "an", "the"))
    return _LAST_LETTERS.sub("", _PLURAL.sub("", " ".join(words))).split()


class Words(Column):
    """Recorded captions and keywords, with an index from each stem to its photos."""

    fields = ("words",)

    def __init__(self, size: int, models: Models) -> None:
        self._texts: dict[int, str] = {}  # stems, as "| caption | caption # keyword # keyword #"
        self._photos: dict[str, array[int]] = defaultdict(lambda: array("i"))

    def put(self, photos: np.ndarray, recorded: tuple[str, ...]) -> None:
        for photo, files in zip(photos.tolist(), recorded, strict=True):
            before = self._texts.pop(photo, "")
            if files != "[]":
                self._texts[photo] = text = _searchable(files)
                for stem in set(text.split()) - set(before.split()):
                    self._photos[stem].append(photo)

    def matching(self, text: str, whole_keyword: bool = False) -> np.ndarray:
        """The photos with these words in this order in a caption or keyword."""
        if not (wanted := stems(text)):
            return np.empty(0, np.intp)
        phrase = f"# {' '.join(wanted)} #" if whole_keyword else f" {' '.join(wanted)} "
        fewest = min((self._photos.get(stem, ()) for stem in wanted), key=len)
        return np.array(
            [photo for photo in fewest if phrase in self._texts.get(photo, "")], np.intp
        )


@lru_cache(maxsize=1024)
def _searchable(files: str) -> str:
    captions = {text for file in json.loads(files) for text in file[:2] if text}
    keywords = {text for file in json.loads(files) for texts in file[2:] for text in texts or ()}
    return "".join(
        [
            *(f"| {' '.join(stems(caption))} " for caption in captions),
            *(f"# {' '.join(stems(keyword))} " for keyword in keywords),
            "#",
        ]
    )
