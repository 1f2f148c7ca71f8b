"""The orders in which photos stand next to each other. Albums are drawn from near neighbours.

Only a fixed number on each side count, so a change touches as few photos in a large library as in
a small one. The keys come from the photos alone, so the order of indexing does not matter.
"""

from collections.abc import Iterable
from dataclasses import astuple, dataclass

from photolore.store.database import LIST, Database, listed

# The column that neighbours share, the columns that sort them, and the one that must be known.
ORDERS = (
    ("folder", ("name",), "folder"),
    ("folder", ("taken", "name"), "taken"),
    ("device", ("taken", "folder", "name"), "device"),
)


@dataclass(frozen=True)
class Position:
    folder: bytes | None = None
    name: bytes | None = None
    taken: str | None = None  # to the day or finer
    device: str | None = None  # only with `taken`


_PARAMETERS = {"folder": "?1", "name": "?2", "taken": "?3", "device": "?4"}


def _side(shared: str, keys: tuple[str, ...], needed: str, before: bool) -> str:
    own = ", ".join(_PARAMETERS[key] for key in keys)
    return (
        f"SELECT * FROM (SELECT id FROM photos WHERE {needed} IS NOT NULL "
        f"AND {shared} = {_PARAMETERS[shared]} "
        f"AND ({', '.join(keys)}) {'<' if before else '>'} ({own}) "
        f"ORDER BY {', '.join(key + ' DESC' * before for key in keys)} LIMIT ?5)"
    )


_NEIGHBOURS = " UNION ".join(
    _side(shared, keys, needed, before)
    for shared, keys, needed in ORDERS
    for before in (True, False)
)


class Orders:
    def __init__(self, database: Database) -> None:
        self._db = database

    def positions(self, photos: Iterable[int]) -> dict[int, Position]:
        sql = f"SELECT id, folder, name, taken, device FROM photos WHERE id IN {LIST}"
        return {photo: Position(*keys) for photo, *keys in self._db.all(sql, listed(photos))}

    def move(self, photo: int, position: Position) -> None:
        sql = "UPDATE photos SET folder = ?, name = ?, taken = ?, device = ? WHERE id = ?"
        self._db.run(sql, *astuple(position), photo)

    def neighbours(self, photos: Iterable[int], width: int) -> dict[int, list[int]]:
        """For each photo, the `width` photos before and after it in each order."""
        return {
            photo: self._db.column(_NEIGHBOURS, at.folder, at.name, at.taken, at.device, width)
            for photo, at in self.positions(photos).items()
        }
