"""The library's SQLite file. All SQL lives in this package."""

from pathlib import Path

from photolore.store.database import Database, StoreError
from photolore.store.editions import Edition, Editions, Facts
from photolore.store.entries import Batch, Entries, Statement
from photolore.store.files import File, Files, Folder, Skipped, State
from photolore.store.knowledge import Knowledge, Source
from photolore.store.orders import Orders, Position
from photolore.store.vectors import Vectors

__all__ = [
    "Batch",
    "Edition",
    "Facts",
    "File",
    "Folder",
    "Position",
    "Skipped",
    "Source",
    "State",
    "Statement",
    "Store",
    "StoreError",
]


class Store(Database):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.files = Files(self)
        self.entries = Entries(self)
        self.orders = Orders(self)
        self.vectors = Vectors(self)
        self.editions = Editions(self)
        self.knowledge = Knowledge(self)

    def setting(self, name: str) -> str | None:
        return self.value("SELECT value FROM settings WHERE name = ?", name)

    def put_setting(self, name: str, value: str) -> None:
        self.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)
