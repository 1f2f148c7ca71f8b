"""Users' tables: bringing them in, and tying their rows to photos."""

import difflib
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from photolore.errors import PhotoloreError
from photolore.query.syntax import PREDICATES
from photolore.store import Store
from photolore.store.tables import UserTables

MAX_ROWS = 1_000_000
NUMBER, TEXT, PHOTO = "number", "text", "photo"  # the kinds of columns

_NAME = re.compile(r"[a-z][a-z0-9_]{0,63}")
_RESERVED = {*PREDICATES, "answer", "not"}
_SAMPLED = 50  # cells of a column, to tell whether it names photos


class TableError(PhotoloreError):
    """A table cannot be added or found."""


@dataclass(frozen=True)
class TableInfo:
    """`kinds` says of each column whether it holds numbers, text or photos."""

    name: str
    columns: tuple[str, ...]
    kinds: tuple[str, ...]
    rows: int
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class PhotoCell:
    """A photo's id, or the path of a file that is not in the library."""

    key: int | str
    typed: str = field(default="", compare=False)


def photo_at(store: Store, path: Path) -> int | None:
    spellings = dict.fromkeys([path, Path(os.path.realpath(path))])
    return next(filter(None, map(store.files.photo_at, spellings)), None)


def near_names(name: str, names: Iterable[str]) -> str:
    """A suggestion to end a message with, or nothing."""
    near = difflib.get_close_matches(name, list(names), n=2)
    return f"; did you mean {' or '.join(near)}?" if near else ""


class Tables:
    """A cell that names a photo is stored as its path and id, so it follows a photo that moves."""

    def __init__(self, store: Store) -> None:
        self._store, self._stored = store, UserTables(store)

    def add(self, name: str, file: Path) -> TableInfo:
        """Bring a CSV file, in place of any table of that name."""
        from photolore.datasets.tables import read_table

        name = name.lower()
        if not _NAME.fullmatch(name):
            raise TableError(
                f"{name[:70]!r} cannot name a table. Use up to 64 letters, digits and underscores, "
                "and start with a letter."
            )
        if name in _RESERVED:
            raise TableError(f"Queries already use the name {name}. Choose another for the table.")
        replaced = name in self.kinds()
        table = read_table(file)
        if len(table.rows) > MAX_ROWS:
            raise TableError(f"{file} has {len(table.rows):,} rows; the most is {MAX_ROWS:,}.")
        notices = [*table.notices, *[f"Replaced the table {name}."] * replaced]
        kinds, columns = {}, []
        for at, column in enumerate(table.columns):
            cells = [row[at] for row in table.rows]
            kinds[column] = self._kind(column, cells, file.absolute().parent)
            if kinds[column] == PHOTO:
                cells = self._photos(cells, file.absolute().parent, notices)
            columns.append(cells)
        self._stored.put(name, kinds, list(zip(*columns, strict=True)))
        return TableInfo(
            name, table.columns, tuple(kinds.values()), len(table.rows), tuple(notices)
        )

    def link(self) -> None:
        """Tie cells to the photos that were indexed after their table was added."""
        for name in [name for name, kinds in self.kinds().items() if PHOTO in kinds.values()]:
            with self._store.writing(durable=True):
                if kinds := self.kinds().get(name):
                    rows = self._stored.rows(name)
                    if self._link(kinds, rows):
                        self._stored.put(name, kinds, rows)

    def remove(self, name: str) -> None:
        if name.lower() not in (names := self.kinds()):
            raise TableError(f"There is no table {name}{near_names(name, names) or '.'}")
        self._stored.drop(name.lower())

    def kinds(self) -> dict[str, dict[str, str]]:
        """By table, the kind of each column."""
        return self._stored.columns()

    def rows(self, name: str) -> Sequence[tuple[Any, ...]]:
        """A table's rows, with a `PhotoCell` for each photo."""
        rows = self._stored.rows(name)
        self._link(self.kinds()[name], rows)
        return [
            tuple(PhotoCell(x[1] or x[0], x[0]) if isinstance(x, list) else x for x in row)
            for row in rows
        ]

    def _link(self, kinds: dict[str, str], rows: Sequence[Sequence[Any]]) -> bool:
        """Look up the path of each cell whose photo is not listed. Says whether one changed."""
        columns = [at for at, kind in enumerate(kinds.values()) if kind == PHOTO]
        cells = [row[at] for row in rows for at in columns if row[at]]
        listed = self._store.orders.positions({photo for _, photo in cells if photo})
        changed = False
        for cell in cells:
            if cell[1] not in listed or listed[cell[1]].folder is None:
                photo = photo_at(self._store, Path(cell[0])) or cell[1]
                changed, cell[1] = changed or photo != cell[1], photo
        return changed

    def _kind(self, column: str, cells: Sequence[Any], folder: Path) -> str:
        filled = [cell for cell in cells if cell is not None]
        if column == "path":
            return PHOTO
        if filled and not isinstance(filled[0], str):
            return NUMBER
        sample = [cell for cell in filled[:: len(filled) // _SAMPLED + 1] if "." in cell]
        paths = (Path(os.path.normpath(folder / cell.replace("\\", "/"))) for cell in sample)
        return PHOTO if any(photo_at(self._store, path) for path in paths) else TEXT

    def _photos(self, cells: Sequence[Any], folder: Path, notices: list[str]) -> list[Any]:
        from photolore.datasets.delimited import photo_path

        paths = {cell: photo_path(cell, folder) for cell in cells if cell}
        linked = {cell: (str(path), photo_at(self._store, path)) for cell, path in paths.items()}
        if missing := [path for path, photo in linked.values() if photo is None]:
            notices.append(
                f"{len(missing):,} of {len(linked):,} paths are not in the library, such as "
                f"{missing[0]}. Paths are relative to the table's file."
            )
        return [linked.get(cell) for cell in cells]

    def list(self) -> Sequence[TableInfo]:
        with self._store.reading():
            return [
                TableInfo(name, tuple(kinds), tuple(kinds.values()), self._stored.count(name))
                for name, kinds in self.kinds().items()
            ]
