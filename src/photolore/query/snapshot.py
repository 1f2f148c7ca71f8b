"""One moment of a library, as a query sees it."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from photolore.facts.models import Models
from photolore.query.columns import Column, Listed
from photolore.store import Store
from photolore.store.columns import Columns

Kind = TypeVar("Kind", bound=Column)
Result = TypeVar("Result")

_SPARE_ROWS = 4096
_REMEMBERED = 128  # arrays of a byte a photo


class Snapshot:
    """Make and use it inside one `store.reading()`. It takes over an earlier one's columns."""

    def __init__(self, store: Store, models: Models, earlier: "Snapshot | None" = None) -> None:
        self.store, self.models = store, models
        self._reader = Columns(store)
        self._revision = store.revision
        self._remembered: OrderedDict[Hashable, Any] = OrderedDict()
        ids = self._reader.last_photo() + 1
        # A library that outgrows its spare eighth is read afresh: a copy would double the memory.
        self.size: int = ids + ids // 8 + _SPARE_ROWS
        self._columns: dict[type[Column], Any] = {}
        if (
            earlier
            and earlier.models.edition.id == models.edition.id
            and earlier._revision <= self._revision
            and ids <= earlier.size
        ):
            self.size, self._columns = earlier.size, earlier._columns
            listed = self._columns.get(Listed)
            if listed and (listed.revision or 0) < store.editions.last_removal():
                del self._columns[Listed]

    def column(self, kind: type[Kind]) -> Kind:
        """A column, caught up with this moment."""
        if kind not in self._columns:
            self._columns[kind] = kind(self.size, self.models)
        column = self._columns[kind]
        if column.revision != self._revision:
            changes = self._reader.changed(self.models.edition, kind.fields, column.revision)
            for photos, values in changes:
                column.put(photos, *values)
            column.revision = self._revision
        return column

    @property
    def listed(self) -> np.ndarray:
        return self.column(Listed).mask

    def has(self, photo: int) -> bool:
        return 0 <= photo < self.size and bool(self.listed[photo])

    def vectors(self, photos: np.ndarray) -> np.ndarray:
        """The stored vectors, which are finer than those in memory."""
        ids, models = photos.tolist(), self.models
        found = self.store.vectors.of(ids, models.edition.space, models.encoder.dimension)
        return np.array([found[photo][0] for photo in ids])

    def remembered(self, key: Hashable, make: Callable[[], Result]) -> Result:
        """What `make` returns, worked out once for all the parts of a query that need it."""
        if key not in self._remembered:
            self._remembered[key] = make()
            if len(self._remembered) > _REMEMBERED:
                self._remembered.popitem(last=False)
        self._remembered.move_to_end(key)
        return self._remembered[key]
