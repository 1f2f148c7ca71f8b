"""The passages that users brought, and their vectors."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from photolore.store.database import LIST, Database, listed
from photolore.store.files import as_path
from photolore.store.vectors import STORED
from photolore.world import Passage


@dataclass(frozen=True)
class Source:
    id: int
    path: Path
    passages: int


class Knowledge:
    """A source counts only once an edition names it."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def add_source(self, path: Path) -> int:
        with self._db.writing():
            return self._db.value("INSERT INTO sources (name) VALUES (?) RETURNING id", bytes(path))

    def add(self, source: int, passages: Iterable[Passage]) -> None:
        self._db.run_many(
            "INSERT INTO passages (source, passage) VALUES (?, ?)",
            [(source, json.dumps(vars(passage))) for passage in passages],
        )

    def sources(self, ids: Sequence[int]) -> list[Source]:
        rows = self._db.all(
            "SELECT id, name, (SELECT count(*) FROM passages WHERE source = sources.id) "
            f"FROM sources WHERE id IN {LIST}",
            listed(ids),
        )
        return [Source(source, as_path(name), count) for source, name, count in rows]

    def unencoded(self, sources: Sequence[int], space: str) -> list[int]:
        return self._db.column(
            f"SELECT id FROM passages WHERE source IN {LIST} AND NOT EXISTS "
            "(SELECT 1 FROM passage_vectors WHERE passage_vectors.passage = id AND space = ?)",
            listed(sources), space,
        )  # fmt: skip

    def passages(self, ids: Sequence[int]) -> dict[int, Passage]:
        rows = self._db.all(f"SELECT id, passage FROM passages WHERE id IN {LIST}", listed(ids))
        return {passage: Passage(**json.loads(text)) for passage, text in rows}

    def put_vectors(self, passages: Iterable[int], space: str, vectors: np.ndarray) -> None:
        rows = zip(passages, vectors.astype(STORED), strict=True)
        self._db.run_many(
            "INSERT OR REPLACE INTO passage_vectors VALUES (?, ?, ?)",
            [(passage, space, vector.tobytes()) for passage, vector in rows],
        )

    def load(self, sources: Sequence[int], space: str) -> tuple[list[Passage], np.ndarray]:
        """The sources' passages and their (n, dimension) float16 vectors."""
        passages, vectors = [], bytearray()
        for text, vector in self._db.each(
            "SELECT passages.passage, vector FROM passages JOIN passage_vectors "
            f"ON passage_vectors.passage = id WHERE source IN {LIST} AND space = ? ORDER BY id",
            listed(sources), space,
        ):  # fmt: skip
            passages.append(Passage(**json.loads(text)))
            vectors += vector
        return passages, np.frombuffer(vectors, STORED).reshape(len(passages), -1)

    def keep_only(self, sources: Sequence[int], space: str) -> None:
        self._db.run(f"DELETE FROM sources WHERE id NOT IN {LIST}", listed(sources))
        self._db.run("DELETE FROM passage_vectors WHERE space != ?", space)
