"""The models of one edition of a library's facts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from photolore.encoder import Encoder
from photolore.facts.labels import LabelModel
from photolore.store import Edition, Statement, Store
from photolore.store.vectors import as_stored
from photolore.whereabouts import Whereabouts

# Raise this when the default label model, the ranking of sources or a packed form changes. A
# library then works out its facts again from its stored vectors.
RECIPE = 1


class Models:
    """Each loads on first use."""

    def __init__(self, store: Store, edition: Edition, encoder: Encoder) -> None:
        self._store, self.edition, self.encoder = store, edition, encoder

    @classmethod
    def named(cls, store: Store, encoder: Encoder, whereabouts: str | None) -> "Models":
        """Models as they ship, with nothing learned from a library."""
        models = cls(store, Edition("", encoder.name, whereabouts, ""), encoder)
        models.edition = replace(models.edition, recipe=models.recipe, space=models.space)
        return models

    @cached_property
    def recipe(self) -> str:
        return f"{RECIPE}/{Whereabouts.default(self.encoder).version}"

    @property
    def space(self) -> str:
        """Names the weights that make a photo's vectors."""
        return self.encoder.fingerprint + (f"+{self.qrclip.fingerprint}" if self.qrclip else "")

    @cached_property
    def qrclip(self) -> Any:
        if self.edition.whereabouts is None:
            return None
        from photolore.whereabouts.qrclip import load_trained

        return load_trained(self.edition.whereabouts, self.encoder)

    @cached_property
    def labels(self) -> LabelModel:
        stored = self.edition.label_model
        return LabelModel.from_bytes(stored) if stored else self.unlearned_labels()

    def unlearned_labels(self) -> LabelModel:
        rules = self.edition.rules
        return (
            LabelModel.from_rules(rules, self.encoder)
            if rules
            else LabelModel.default(self.encoder)
        )

    @cached_property
    def whereabouts(self) -> Whereabouts:
        fit = self.edition.whereabouts_fit
        return self.unlearned_whereabouts.from_bytes(fit) if fit else self.unlearned_whereabouts

    @cached_property
    def unlearned_whereabouts(self) -> Whereabouts:
        model = Whereabouts.default(self.encoder)
        if self.edition.sources:
            knowledge = self._store.knowledge.load(self.edition.sources, self.encoder.fingerprint)
            model = model.with_knowledge(*knowledge)
        return self.qrclip.guiding(model) if self.qrclip else model

    def look(self, images: Sequence[Image.Image]) -> np.ndarray:
        """(n, 1 + views, dimension): each photo's vector, then its views."""
        pixels = np.stack([self.encoder.prepare(image) for image in images])
        if self.qrclip:
            return as_stored(self.qrclip.look(pixels))
        return as_stored(self.encoder.encode(pixels).vectors[:, None])

    def known_labels(
        self, statements: Sequence[Statement], model: LabelModel | None = None
    ) -> np.ndarray:
        """(n, labels) of 1, 0, and -1 where no person has said."""
        vocabulary = (model or self.labels).vocabulary
        known = np.full((len(statements), len(vocabulary)), -1, np.int8)
        for row, said in zip(known, statements, strict=True):
            for kind, name, holds in said.labels():
                if (column := vocabulary.find(kind, name)) is not None:
                    row[column] = holds
        return known
