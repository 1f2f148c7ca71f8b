"""Labelled photos for QR-CLIP, from a sheet or a TARA file."""

import calendar
import contextlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from photolore.datasets.delimited import FileError, column_name
from photolore.datasets.sheets import SheetRow, read_sheet
from photolore.datasets.tara import TaraRow, read_tara
from photolore.metrics.hierarchy import Levels, place_levels, time_levels
from photolore.whereabouts.qrclip.settings import Task
from photolore.world import Period, PeriodError, Place, PlaceError, gazetteer, parse_period

log = logging.getLogger(__name__)

GROUP_COLUMNS = ("photographer", "group")


@dataclass(frozen=True)
class Example:
    """`labels` are ranked. `place` and `period` are the truth on the map and the calendar."""

    path: Path
    labels: Mapping[Task, Levels]
    place: Place | None
    period: Period | None
    group: str


@dataclass(frozen=True, eq=False)
class Labels:
    """One task's distinct labels in a set of examples."""

    task: Task
    candidates: list[Levels]
    rows: np.ndarray  # the examples that have a label
    truth: np.ndarray  # for each of `rows`, its index in `candidates`

    @classmethod
    def of(cls, examples: Sequence[Example], task: Task) -> "Labels":
        rows = [row for row, example in enumerate(examples) if task in example.labels]
        candidates = sorted({examples[row].labels[task] for row in rows})
        column = {levels: index for index, levels in enumerate(candidates)}
        truth = [column[examples[row].labels[task]] for row in rows]
        return cls(task, candidates, np.array(rows, np.int64), np.array(truth, np.int64))

    @property
    def prompts(self) -> list[str]:
        labels = [levels[0] for levels in self.candidates]
        phrases = labels if self.task == "place" else map(_time_in_words, labels)
        return [f"a photo taken in {phrase}." for phrase in phrases]


def read_examples(
    path: Path, photos: Path | None = None, group: str | None = None
) -> list[Example]:
    """A .jsonl file is TARA's, with its photos in `photos`. Any other file is a sheet.

    `group` names the sheet's column of photographers or collections.
    """
    if path.name.lower().removesuffix(".gz").endswith(".jsonl"):
        examples = [_from_tara(row) for row in read_tara(path, photos)]
    else:
        sheet = read_sheet(path)
        column = _group_column(sheet.rows, group, path)
        for notice in sheet.notices:
            if not (column and notice.startswith("Ignored columns")):
                log.warning("%s: %s", path.name, notice)
        if column:
            log.info("%s: grouped by %s; other spare columns are ignored.", path.name, column)
        examples = [_from_sheet(row, column) for row in sheet.rows if row.place or row.period]
    if not examples:
        raise FileError(f"{path} gives no photo a place or a date.")
    return examples


@cache
def place_named(label: str) -> Place | None:
    """The place of a label, or of its finest level that the gazetteer knows."""
    for level in place_levels(label):
        with contextlib.suppress(PlaceError):
            return gazetteer().find(level)
    return None


@cache
def period_named(label: str) -> Period | None:
    """None for a time before photography, or a day that no calendar has."""
    with contextlib.suppress(PeriodError):
        return parse_period(label)
    return None


def _from_tara(row: TaraRow) -> Example:
    place = place_named(row.place) if row.place else None
    period = period_named(row.time) if row.time else None
    return Example(row.path, _labels(row.place, row.time), place, period, str(row.path))


def _from_sheet(row: SheetRow, column: str | None) -> Example:
    place = _place_label(row.place) if row.place else None
    labels = _labels(place, _time_label(row.period) if row.period else None)
    group = row.other.get(column or "") or str(row.path)
    return Example(row.path, labels, row.place, row.period, group)


def _labels(place: str | None, time: str | None) -> dict[Task, Levels]:
    labels: dict[Task, Levels] = {}
    if place:
        labels["place"] = place_levels(place)
    if time:
        labels["time"] = time_levels(time)
    return labels


def _group_column(rows: Sequence[SheetRow], named: str | None, path: Path) -> str | None:
    columns = {column for row in rows for column in row.other}
    if named is None:
        return next((column for column in GROUP_COLUMNS if column in columns), None)
    if column_name(named) not in columns:
        others = ", ".join(sorted(columns)) or "none"
        raise FileError(f"{path} has no column {named!r} to group by; its spare columns: {others}")
    return column_name(named)


def _place_label(place: Place) -> str | None:
    label = place.label.removeprefix("near ")
    if not label.startswith("open sea"):
        return label
    country = gazetteer().area(place.country or "")
    return country.label if country else None


def _time_label(period: Period) -> str | None:
    """The year, decade or century that holds the period: a library's beliefs go no finer."""
    first, last = (time_levels(str(year)) for year in (period.first_year, period.last_year))
    return next((level for level in first if level in last), None)


def _time_in_words(label: str) -> str:
    if label.endswith("century"):
        return f"the {label[:2]}{'st' if label.startswith('21') else 'th'} century"
    if label.endswith("s"):
        return f"the {label}"
    year, *rest = label.split("-")
    if not rest or not 1 <= int(rest[0]) <= 12:
        return year
    return " ".join([calendar.month_name[int(rest[0])], *(f"{day}," for day in rest[1:]), year])
