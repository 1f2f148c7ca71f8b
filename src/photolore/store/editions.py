"""Editions, their facts, and the queue of facts that are out of date."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from photolore.store.database import LIST, REVISION, Database, listed


@dataclass(frozen=True)
class Edition:
    """The models and knowledge from which facts are worked out."""

    recipe: str  # which release's shipped models and packed forms
    encoder: str
    whereabouts: str | None  # a QR-CLIP checkpoint
    space: str
    sources: tuple[int, ...] = ()  # of passages
    rules: str | None = None  # the user's own rule file
    label_model: bytes | None = None  # None: as shipped
    whereabouts_fit: bytes | None = None
    id: int = 0


class Facts(NamedTuple):
    place_source: str
    date_source: str
    date: str | None
    place: bytes
    years: bytes
    labels: bytes
    evidence: bytes
    area: str | None = None


class Stale(NamedTuple):
    revision: int
    changed: bool


_EDITION = "recipe, encoder, whereabouts, space, sources, rules, label_model, whereabouts_fit"
_FACTS = ", ".join(Facts._fields)


class Editions:
    def __init__(self, database: Database) -> None:
        self._db = database

    def current_id(self) -> int | None:
        return self._db.value("SELECT id FROM editions WHERE current")

    def current(self) -> Edition | None:
        rows = self._db.all(f"SELECT {_EDITION}, id FROM editions WHERE current")
        if not rows:
            return None
        edition = Edition(*rows[0])
        return replace(edition, sources=tuple(json.loads(rows[0][4])))

    def begin(self, edition: Edition) -> Edition:
        """Add an edition beside the current one, with the facts of every photo still to do."""
        values = [*vars(edition).values()][:-1]
        values[4] = json.dumps(edition.sources)
        with self._db.writing():
            self.drop_others()
            new = self._db.value(
                f"INSERT INTO editions (current, {_EDITION}) VALUES (0{', ?' * len(values)}) "
                "RETURNING id",
                *values,
            )
            sql = f"INSERT INTO stale SELECT ?, id, {REVISION}, 1, 0 FROM photos"
            self._db.run(f"{sql} WHERE folder IS NOT NULL", new)
        return replace(edition, id=new)

    def switch_to(self, edition: Edition) -> None:
        with self._db.writing(durable=True):
            self._db.run("UPDATE editions SET current = (id = ?)", edition.id)

    def remember_names(self, edition: Edition) -> None:
        sql = "UPDATE editions SET encoder = ?, whereabouts = ? WHERE id = ?"
        self._db.run(sql, edition.encoder, edition.whereabouts, edition.id)

    def drop_others(self) -> None:
        self._db.run("DELETE FROM editions WHERE NOT current")

    def mark(self, photos: Iterable[int], changed: bool) -> None:
        """Queue photos in every edition. A changed photo's neighbours will be queued after it."""
        self._db.run(
            f"INSERT INTO stale SELECT editions.id, photos.id, {REVISION}, ?1, ?1 "
            f"FROM photos, editions WHERE photos.id IN {LIST} ON CONFLICT DO UPDATE SET "
            "revision = excluded.revision, changed = max(changed, ?1), spread = max(spread, ?1)",
            changed, listed(photos),
        )  # fmt: skip

    def take_spreading(self, edition: int, since: int, limit: int) -> list[int]:
        """Changed photos whose neighbours the caller must queue in the same transaction."""
        with self._db.writing():
            return self._db.column(
                "UPDATE stale SET spread = 0 WHERE edition = ?1 AND photo IN (SELECT photo "
                "FROM stale INDEXED BY stale_to_spread WHERE edition = ?1 AND spread "
                "AND revision >= ?2 LIMIT ?3) RETURNING photo",
                edition, since, limit,
            )  # fmt: skip

    def queued(self, edition: int, since: int) -> list[int]:
        """The photos queued since a revision, with neighbours close together."""
        return self._db.column(
            "SELECT photo FROM stale CROSS JOIN photos ON id = photo WHERE edition = ? "
            "AND revision >= ? ORDER BY folder, taken, name",
            edition, since,
        )  # fmt: skip

    def without_facts(self, edition: int, since: int) -> list[int]:
        return self._db.column(
            "SELECT photo FROM stale WHERE edition = ?1 AND revision >= ?2 AND NOT EXISTS "
            "(SELECT 1 FROM facts WHERE facts.photo = stale.photo AND facts.edition = ?1)",
            edition, since,
        )  # fmt: skip

    def any_stale(self, edition: int) -> bool:
        return bool(self._db.value("SELECT 1 FROM stale WHERE edition = ? LIMIT 1", edition))

    def stale(self, edition: int, photos: Iterable[int]) -> dict[int, Stale]:
        sql = f"SELECT photo, revision, changed FROM stale WHERE edition = ? AND photo IN {LIST}"
        return {photo: Stale(*rest) for photo, *rest in self._db.all(sql, edition, listed(photos))}

    def facts(self, edition: int, photos: Iterable[int]) -> dict[int, Facts]:
        sql = f"SELECT photo, {_FACTS} FROM facts WHERE photo IN {LIST} AND +edition = ?"
        return {photo: Facts(*rest) for photo, *rest in self._db.all(sql, listed(photos), edition)}

    def put_facts(
        self, edition: int, facts: Mapping[int, Facts], seen: Mapping[int, Stale], final: bool
    ) -> None:
        """Store what was worked out for the photos in `seen`, unless they were queued again since.

        Facts that are not `final` leave a photo in the queue.
        """
        with self._db.writing():
            now = self.stale(edition, seen)
            valid = [photo for photo in seen if now.get(photo) == seen[photo]]
            self._db.run_many(
                f"INSERT OR REPLACE INTO facts (photo, edition, revision, {_FACTS}) "
                f"VALUES (?, ?, {REVISION}{', ?' * len(Facts._fields)})",
                [(photo, edition, *facts[photo]) for photo in valid if photo in facts],
            )
            where = f"WHERE edition = ? AND photo IN {LIST}"
            self._db.run(f"UPDATE stale SET changed = 0 {where}", edition, listed(valid))
            if final:
                self._db.run(f"DELETE FROM stale {where} AND NOT spread", edition, listed(valid))

    def drop_facts(self, photos: Iterable[int]) -> None:
        """Take photos out of every edition, and let readers know (`last_removal`)."""
        if self._db.run(f"DELETE FROM facts WHERE photo IN {LIST}", listed(photos)):
            self._db.run(f"INSERT OR REPLACE INTO settings VALUES ('removal', {REVISION})")

    def last_removal(self) -> int:
        """The revision at which some photo last lost its facts."""
        return self._db.value("SELECT value FROM settings WHERE name = 'removal'") or 0

    def stated(self, edition: int) -> list[int]:
        """The photos whose place or date is not a guess."""
        return self._db.column(
            "SELECT photo FROM facts WHERE +edition = ? "
            "AND (date IS NOT NULL OR place_source NOT IN ('album', 'model'))",
            edition,
        )

    def count_sources(self, edition: int) -> list[tuple[str, str, int]]:
        """How many photos have each pair of sources for place and date."""
        return self._db.all(
            "SELECT place_source, date_source, count(*) FROM facts "
            "WHERE +edition = ? GROUP BY 1, 2",
            edition,
        )
