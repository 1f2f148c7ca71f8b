"""Facts and vectors in bulk, for readers that keep them in memory and fetch only what changed."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from photolore.store.database import Database
from photolore.store.editions import Edition

BATCH = 4096

_FIELDS = {
    "vector": "(SELECT vector FROM vectors WHERE vectors.photo = facts.photo AND space = ?3)",
    # JSON: for each of the photo's files, its two captions and its two lists of keywords.
    "words": "(SELECT json_group_array(json_extract(recorded, '$.camera.caption', "
    "'$.sidecar.caption', '$.camera.keywords', '$.sidecar.keywords')) FROM files "
    """WHERE files.photo = facts.photo AND (instr(recorded, '"caption"') """
    """OR instr(recorded, '"keywords"')))""",
}


class Columns:
    """Call these inside one `reading`, so that they agree with the revision seen."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def last_photo(self) -> int:
        return self._db.value("SELECT max(id) FROM photos") or 0

    def changed(
        self, edition: Edition, fields: Sequence[str], since: int | None
    ) -> Iterator[tuple[np.ndarray, list[tuple[Any, ...]]]]:
        """Batches of the photos whose facts were written after a revision, or of all with None.

        Each is the ids, and a tuple for each field: a column of `facts`, "vector" or "words".
        """
        chosen = ", ".join(["photo", *(_FIELDS.get(field, field) for field in fields)])
        # With the plus, SQLite reads in the order of the file and leaves the index alone.
        which = "+edition = ?1" if since is None else "edition = ?1 AND revision > ?2"
        sql = f"SELECT {chosen} FROM facts WHERE {which} AND ?3 NOTNULL"
        rows = self._db.each(sql, edition.id, since, edition.space)
        while batch := list(islice(rows, BATCH)):
            photos, *values = zip(*batch, strict=True)
            yield np.array(photos), values
