"""What `find` returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, overload

import numpy as np

from photolore.query.chips import Chip, chips
from photolore.query.columns import SOURCES, Dates, Places, Sources
from photolore.query.snapshot import Snapshot
from photolore.query.syntax import Query

Value = int | float | str | Path | None

_PAGE = 1024  # paths looked up at once


@dataclass(frozen=True)
class Part:
    """One part of a query, and how likely it is on its own."""

    text: str
    words: str
    p: float


@dataclass(frozen=True)
class Hit:
    """An answer. If it is not just a photo it has `values`, and the photo is its best one.

    An answer that rests on tables alone has no photo. Nor has one whose photo has left the library
    since the search a `path`.
    """

    path: Path | None
    p: float
    photo: int | None
    values: tuple[Value, ...] = ()
    parts: tuple[Part, ...] = ()

    def to_json(self) -> dict[str, Any]:
        record: dict[str, Any] = {"path": _plain(self.path), "p": self.p}
        if self.values:
            record["values"] = [_plain(value) for value in self.values]
        if self.parts:
            record["parts"] = [vars(part) for part in self.parts]
        return record


def _plain(value: Value) -> int | float | str | None:
    return str(value) if isinstance(value, Path) else value


@dataclass(frozen=True, eq=False)
class Overview:
    """The place and date of each hit's photo, as arrays in the order of the hits."""

    SOURCES: ClassVar[tuple[str, ...]] = SOURCES

    ids: np.ndarray
    p: np.ndarray
    lat: np.ndarray  # NaN for an answer with no photo
    lon: np.ndarray
    radius_km: np.ndarray
    earliest: np.ndarray
    year: np.ndarray
    latest: np.ndarray
    date: np.ndarray  # datetime64[s]: the known moment, or else the middle of `year`'s known days
    place_source: np.ndarray  # indexes into SOURCES
    date_source: np.ndarray

    @classmethod
    def of(cls, ids: np.ndarray, p: np.ndarray, library: Snapshot) -> "Overview":
        rows = np.where(ids < library.size, ids, 0)
        mixtures, dates = library.column(Places).mixtures, library.column(Dates)
        sources = library.column(Sources)
        best = mixtures["points"][rows, mixtures["best"][rows]]
        lat, lon = (np.where(rows > 0, best[axis], np.nan) for axis in ("lat", "lon"))
        earliest, year, latest = dates.quantiles[rows].T
        new_years = (np.array([year, year + 1]) - 1970).astype("datetime64[Y]")
        start, end = new_years.astype("datetime64[D]").astype(np.int64)
        day = (np.maximum(start, dates.start[rows]) + np.minimum(end, dates.end[rows]) - 1) // 2
        date = (day * 86_400 + dates.seconds[rows]).astype("datetime64[s]")
        return cls(
            ids, p, lat, lon, mixtures["radius_km"][rows], earliest, year, latest, date,
            sources.place[rows], sources.date[rows],
        )  # fmt: skip


class Results(Sequence[Hit]):
    """Hits, best first, with the query as it was understood.

    `ids` and `p` are arrays over the hits; an id is 0 where there is no photo. `columns` names the
    hits' `values`. `english` says whether `text` was compiled from English.
    """

    def __init__(
        self,
        query: Query,
        english: bool,
        notices: Sequence[str],
        ids: np.ndarray,
        p: np.ndarray,
        values: Sequence[tuple[Value, ...]] | None,
        parts: Sequence[tuple[Part, ...]] | None,
        paths: Callable[[list[int]], Mapping[int, Path]],
        overview: Callable[[np.ndarray, np.ndarray], Overview],
    ) -> None:
        self.text, self.english, self.notices = str(query), english, tuple(notices)
        self.columns = () if values is None else tuple(map(str, query.rules[0].head.terms))
        self.ids, self.p = ids, p
        self._query, self._values, self._parts = query, values, parts
        self._look_up, self._overview = paths, overview
        self._pages = {0: paths(ids[:_PAGE].tolist())}

    @property
    def chips(self) -> tuple[Chip, ...]:
        return chips(self._query)

    def overview(self) -> Overview:
        """Places and dates as they are now, with no path looked up."""
        return self._overview(self.ids, self.p)

    def __len__(self) -> int:
        return len(self.ids)

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> list[Hit]: ...
    def __getitem__(self, index: int | slice) -> Hit | list[Hit]:
        at = range(len(self))[index]
        if isinstance(at, range):
            return [self[each] for each in at]
        start, photo = at - at % _PAGE, int(self.ids[at])
        if start not in self._pages:
            self._pages[start] = self._look_up(self.ids[start : start + _PAGE].tolist())
        return Hit(
            self._pages[start].get(photo),
            float(self.p[at]),
            photo or None,
            self._values[at] if self._values else (),
            self._parts[at] if self._parts else (),
        )

    def __repr__(self) -> str:
        return f"<Results: {len(self):,} hits for {self.text}>"
