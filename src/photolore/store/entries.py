"""What people entered, with its history."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from photolore.store.database import LIST, Database, StoreError, listed
from photolore.world import Period, Place, parse_period

STANDING = "entries JOIN batches ON batches.id = batch AND undone_at IS NULL"


@dataclass(frozen=True)
class Statement:
    """What a person says of a photo. What it leaves out stays as it was."""

    place: Place | None = None
    period: Period | None = None
    date_unknown: bool = False  # sets the recorded date aside
    scene: str | None = None
    attributes: Mapping[str, bool] = field(default_factory=dict)
    affordances: Mapping[str, bool] = field(default_factory=dict)
    alone: bool | None = None  # True takes the photo out of its album
    note: str | None = None

    def then(self, later: "Statement") -> "Statement":
        """Both together; the later one wins where they speak of the same thing."""
        dated = later if later.period or later.date_unknown else self
        return Statement(
            place=later.place or self.place,
            period=dated.period,
            date_unknown=later.date_unknown or self.date_unknown,
            scene=later.scene or self.scene,
            attributes={**self.attributes, **later.attributes},
            affordances={**self.affordances, **later.affordances},
            alone=self.alone if later.alone is None else later.alone,
            note="; ".join(dict.fromkeys(filter(None, [self.note, later.note]))) or None,
        )

    def labels(self) -> list[tuple[str, str, bool]]:
        """The kind and name of each label spoken of, and whether it holds."""
        return [
            *([("scene", self.scene, True)] if self.scene else []),
            *(("attribute", name, holds) for name, holds in self.attributes.items()),
            *(("affordance", name, holds) for name, holds in self.affordances.items()),
        ]

    def to_json(self) -> dict[str, Any]:
        fields = vars(self) | {
            "place": self.place and self.place.to_json(),
            "period": self.period and self.period.edtf,
        }
        return {name: value for name, value in fields.items() if value != _BLANK[name]}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Statement":
        place, period = fields.pop("place", None), fields.pop("period", None)
        return cls(place and Place.from_json(place), period and parse_period(period), **fields)


_BLANK = vars(Statement())


@dataclass(frozen=True)
class Batch:
    """One act of labelling, which is undone as a whole."""

    id: int
    entered_at: str
    undone_at: str | None
    photos: int
    example: Statement


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Entries:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, statements: Iterable[tuple[int, Statement]]) -> int:
        """Enter one batch of (photo, statement) and return its id."""
        with self._db.writing(durable=True):
            sql = "INSERT INTO batches (entered_at) VALUES (?) RETURNING id"
            batch = self._db.value(sql, _now())
            self._db.run_many(
                "INSERT INTO entries (batch, photo, statement) VALUES (?, ?, ?)",
                ((batch, photo, json.dumps(said.to_json())) for photo, said in statements),
            )
        return batch

    def undo(self, batch: int | None) -> tuple[int, list[int]]:
        """Take back a batch, by default the last one standing. Returns it and its photos."""
        with self._db.writing(durable=True):
            found = self._db.value(
                f"SELECT batch FROM {STANDING} WHERE batch = ifnull(?, batch) "
                "ORDER BY batch DESC LIMIT 1",
                batch,
            )
            if found is None:
                which = "labels" if batch is None else f"batch {batch}"
                raise StoreError(f"Nothing to undo: no {which} standing. See `label --history`.")
            self._db.run("UPDATE batches SET undone_at = ? WHERE id = ?", _now(), found)
            sql = "SELECT DISTINCT photo FROM entries WHERE batch = ?"
            return found, self._db.column(sql, found)

    def of(self, photos: Iterable[int]) -> dict[int, Statement]:
        """All that stands about each photo, as one statement."""
        said: dict[int, Statement] = defaultdict(Statement)
        for photo, text in self._db.all(
            f"SELECT photo, statement FROM {STANDING} WHERE photo IN {LIST} ORDER BY entries.id",
            listed(photos),
        ):
            said[photo] = said[photo].then(Statement.from_json(json.loads(text)))
        return dict(said)

    def photos(self) -> list[int]:
        """The photos about which something stands."""
        return self._db.column(f"SELECT DISTINCT photo FROM {STANDING} ORDER BY photo")

    def history(self, batch: int | None = None) -> list[Batch]:
        """Newest first; only the one asked for, if any."""
        which = "" if batch is None else f"WHERE batch = {batch:d}"
        rows = self._db.all(
            "SELECT batch, entered_at, undone_at, count(DISTINCT photo), min(statement) "
            f"FROM entries JOIN batches ON batches.id = batch {which} "
            "GROUP BY batch ORDER BY batch DESC"
        )
        return [Batch(*row[:4], example=Statement.from_json(json.loads(row[4]))) for row in rows]  # type: ignore[misc]

    def move(self, photo: int, successor: int) -> None:
        self._db.run("UPDATE entries SET photo = ? WHERE photo = ?", successor, photo)
