"""Which models a library is opened with, and who may rebuild it."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from photolore.encoder import DEFAULT_ENCODER, Encoder, ModelError
from photolore.facts.models import Models
from photolore.facts.refresh import Progress, settle
from photolore.library import revising
from photolore.photos import absolute
from photolore.store import Edition, Store, StoreError

log = logging.getLogger(__name__)

DEFAULT = "default"  # as a model's name: go back to the one that ships


def model_name(name: str | os.PathLike[str] | None) -> str | None:
    """A folder is remembered by its full path, so that it is found from anywhere."""
    if name is None:
        return None
    return str(absolute(name)) if name != DEFAULT and absolute(name).is_dir() else os.fspath(name)


class ModelChoice:
    def __init__(
        self, store: Store, encoder: str | None, whereabouts: str | None, progress: Progress
    ) -> None:
        self.store, self.progress = store, progress
        self._encoder, self._whereabouts = encoder, whereabouts
        self._encoders: dict[str, Encoder] = {}
        self._current: Models | None = None
        self._asked: Models | None = None

    def current(self) -> Models | None:
        """The models of the library's current edition, if it has one."""
        store = self.store
        if not store.exists() or (edition_id := store.editions.current_id()) is None:
            return None
        if self._current is None or self._current.edition.id != edition_id:
            edition = store.editions.current()
            assert edition
            # The same weights may go by another name, or have moved to another folder.
            name, whereabouts = self._names(edition)
            edition = replace(edition, encoder=name, whereabouts=whereabouts)
            self._current = Models(store, edition, self._encoder_named(name))
        return self._current

    def asked(self) -> Models:
        """The current models, unless the caller named others or their weights have changed."""
        current = self.current()
        name, whereabouts = self._names(current.edition if current else None)
        if current and current.space == current.edition.space:
            return current
        asked = self._asked
        if not asked or (asked.edition.encoder, asked.edition.whereabouts) != (name, whereabouts):
            asked = self._asked = Models.named(self.store, self._encoder_named(name), whereabouts)
        return asked

    def ready(self) -> Models:
        """The current models, with facts that are up to date unless a long job is at work."""
        models = self.current()
        if models is None:
            raise StoreError(f"There is no library at {self.store.path}. Index a folder first.")
        if self.asked() is not models:
            indexed = self.store.editions.current() or models.edition
            names = " and ".join(filter(None, [indexed.encoder, indexed.whereabouts]))
            raise ModelError(
                f"This library was indexed with {names}, and its vectors do not fit other weights. "
                "Leave the option out, or run `photolore index` with it to encode the photos again."
            )
        if models.edition.recipe != models.recipe:
            with self.alone():
                models = self.current() or models
                if models.edition.recipe != models.recipe:
                    log.info("Working out the facts again for this release of photolore.")
                    revising.revise(self.store, models, models.edition, self.progress)
            return self.ready()
        if self.store.editions.any_stale(models.edition.id) and not self._is_busy():
            settle(self.store, models, self.progress)  # what a killed run left
        return models

    def encoder(self) -> Encoder:
        """The encoder in use, without loading anything."""
        current = self.current()
        return self._encoder_named(self._names(current.edition if current else None)[0])

    def begin_switch(self) -> Models:
        """Start an edition for the models asked for. Fits do not carry over to other vectors."""
        asked, current = self.asked(), self.current()
        edition = asked.edition
        if current:
            edition = replace(edition, sources=current.edition.sources, rules=current.edition.rules)
            if current.edition.label_model or current.edition.whereabouts_fit:
                log.warning("Run `photolore learn` afterwards to fit the new model to your labels.")
        start = Models(self.store, edition, asked.encoder).unlearned_labels()
        labels = revising.with_names(start, revising.all_statements(self.store).values(), asked)
        if labels is not start or edition.rules:
            edition = replace(edition, label_model=labels.to_bytes())
        return revising.begin(self.store, asked, edition, self.progress)

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Long jobs take turns. Reading and labelling go on beside them."""
        try:
            self._lock.acquire(timeout=1)
        except Timeout:
            log.info("Waiting for another job on this library to finish.")
            self._lock.acquire()
        try:
            yield
        finally:
            self._lock.release()

    @contextmanager
    def job(self) -> Iterator[Models]:
        """A long job's turn, with the models as the job before it left them."""
        self.ready()  # a missing library must fail before a lock file is made for it
        with self.alone():
            yield self.ready()

    def _is_busy(self) -> bool:
        try:
            with self._lock.acquire(timeout=0):
                return False
        except Timeout:
            return True

    @cached_property
    def _lock(self) -> FileLock:
        return FileLock(Path(f"{self.store.path.resolve()}.lock"), mode=0o600)

    def _names(self, edition: Edition | None) -> tuple[str, str | None]:
        encoder = self._encoder or (edition.encoder if edition else DEFAULT)
        whereabouts = self._whereabouts or (edition.whereabouts if edition else None)
        return (
            DEFAULT_ENCODER if encoder == DEFAULT else encoder,
            None if whereabouts == DEFAULT else whereabouts,
        )

    def _encoder_named(self, name: str) -> Encoder:
        return self._encoders.setdefault(name, Encoder(name))
