"""Each photo's vector, and its views, under the name of the model that made them."""

from collections.abc import Iterable

import numpy as np

from photolore.store.database import LIST, Database, listed

STORED = np.dtype("<f2")


def as_stored(vectors: np.ndarray) -> np.ndarray:
    """Rounded as the store rounds them, so that a photo is judged alike in and out of it."""
    return vectors.astype(STORED).astype(np.float32)


class Vectors:
    def __init__(self, database: Database) -> None:
        self._db = database

    def put(self, photo: int, space: str, vectors: np.ndarray) -> None:
        """`vectors` is (1 + views, dimension)."""
        sql = "INSERT OR REPLACE INTO vectors SELECT id, ?, ? FROM photos WHERE id = ?"
        self._db.run(sql, space, vectors.astype(STORED).tobytes(), photo)

    def has(self, photo: int, space: str) -> bool:
        sql = "SELECT 1 FROM vectors WHERE photo = ? AND space = ?"
        return bool(self._db.value(sql, photo, space))

    def of(self, photos: Iterable[int], space: str, dimension: int) -> dict[int, np.ndarray]:
        """By photo, (1 + views, dimension) float32."""
        sql = f"SELECT photo, vector FROM vectors WHERE photo IN {LIST} AND space = ?"
        return {
            photo: np.frombuffer(vector, STORED).astype(np.float32).reshape(-1, dimension)
            for photo, vector in self._db.all(sql, listed(photos), space)
        }

    def encoded_hashes(self, space: str) -> set[bytes]:
        """The content hashes of the photos that have a vector in a space."""
        sql = "SELECT content_hash FROM hashes JOIN vectors USING (photo) WHERE space = ?"
        return set(self._db.column(sql, space))

    def lacking(self, space: str) -> list[int]:
        """The listed photos with no vector in a space."""
        return self._db.column(
            "SELECT id FROM photos WHERE folder IS NOT NULL AND NOT EXISTS "
            "(SELECT 1 FROM vectors WHERE photo = id AND space = ?) ORDER BY folder, name",
            space,
        )

    def keep_only(self, space: str) -> None:
        self._db.run("DELETE FROM vectors WHERE space != ?", space)
