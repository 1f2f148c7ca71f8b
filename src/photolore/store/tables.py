"""The tables that users brought for queries to join."""

import json
from collections.abc import Sequence
from typing import Any

from photolore.store.database import Database

Rows = Sequence[Sequence[Any]]


class UserTables:
    """Columns are a map from name to kind, in order. Cells are whatever JSON holds."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def put(self, name: str, columns: dict[str, str], rows: Rows) -> None:
        with self._db.writing(durable=True):
            sql = "INSERT OR REPLACE INTO user_tables VALUES (?, ?, ?)"
            self._db.run(sql, name, json.dumps(columns), json.dumps(rows))

    def columns(self) -> dict[str, dict[str, str]]:
        """Each table's columns, in order of name."""
        rows = self._db.all("SELECT name, columns FROM user_tables ORDER BY name")
        return {name: json.loads(columns) for name, columns in rows}

    def count(self, name: str) -> int:
        return self._db.value(
            "SELECT json_array_length(rows) FROM user_tables WHERE name = ?", name
        )

    def rows(self, name: str) -> list[list[Any]]:
        return json.loads(self._db.value("SELECT rows FROM user_tables WHERE name = ?", name))

    def drop(self, name: str) -> None:
        with self._db.writing(durable=True):
            self._db.run("DELETE FROM user_tables WHERE name = ?", name)
