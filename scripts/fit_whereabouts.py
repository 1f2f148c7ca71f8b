"""Rebuild the place and date model's assets: its prompt vectors and both files of weights."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from benchmarks.whereabouts_data import Placed, dated, placed
from photolore.encoder import Encoder, ship_prompts
from photolore.whereabouts import Whereabouts
from photolore.whereabouts.chart import Chart
from photolore.whereabouts.dating import Dating
from photolore.whereabouts.levels import group_spots
from photolore.whereabouts.looks import SHIPPED_PROMPTS
from photolore.whereabouts.model import Parts
from photolore.whereabouts.spots import list_spots
from photolore.whereabouts.terms import list_terms
from photolore.whereabouts.weights import DEFAULT_WEIGHTS, PORTABLE_WEIGHTS, Weights
from scripts import whereabouts_fits as fits

FITTED_A_PHOTOGRAPHER = 40


class Workshop:
    """The spots and their terms, from which models with other weights are made."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder, self.texts = encoder, []
        self.shipped = Weights.read(DEFAULT_WEIGHTS)  # where each descent starts
        self.spots, self.levels = group_spots(list_spots())
        self.terms = list_terms(self.spots, self.levels, self._embed)
        self.dating = Dating.build(self._embed, self.shipped.dating)

    def _embed(self, texts: Sequence[str]) -> np.ndarray:
        self.texts += texts
        return self.encoder.embed_prompts(texts, SHIPPED_PROMPTS)

    def fit_places(
        self, photos: Placed, without: Collection[str] = (), allowed: np.ndarray | None = None
    ) -> Whereabouts:
        """A model with the spots' weights fitted. "mean photo" may be among the terms left out."""
        parts, photos = Parts(self.encoder), photos.capped(FITTED_A_PHOTOGRAPHER)
        mean = None if "mean photo" in without else (photos.weights @ photos.vectors).tolist()
        parts.weights, parts.dating = replace(self.shipped, mean_photo=mean), self.dating
        scale, start = self.encoder.logit_scale, self.shipped.spots
        spots = fits.fit_spots(
            self.terms, self.levels, photos, scale, parts.mean_photo, start, without, allowed
        )
        parts.weights = replace(parts.weights, spots=spots)
        arrays = Chart.build(self.spots, self.levels, self.terms, spots, parts.mean_photo)
        if allowed is not None:
            arrays["bias"][~allowed] -= 30
        parts.chart = Chart(arrays)
        return Whereabouts(parts)


def fit_albums(model: Whereabouts, photos: Placed) -> None:
    photos = photos.capped(FITTED_A_PHOTOGRAPHER)
    fits.reweighted(model, links=fits.fit_links(model, photos))
    fits.reweighted(model, pooling=fits.fit_pooling(model, photos))


def main() -> None:
    encoder = Encoder()
    workshop, photos = Workshop(encoder), placed(encoder)
    ship_prompts(encoder, workshop.texts, SHIPPED_PROMPTS)
    dating = fits.fit_dating(workshop.dating, [*dated(encoder).values()], encoder.logit_scale)
    model, portable = workshop.fit_places(photos), workshop.fit_places(photos, ["mean photo"])
    fit_albums(model, photos)
    shared = {name: getattr(model.parts.weights, name) for name in ("links", "pooling")}
    for fitted, path in ((model, DEFAULT_WEIGHTS), (portable, PORTABLE_WEIGHTS)):
        replace(fitted.parts.weights, dating=dating, **shared).write(path)


if __name__ == "__main__":
    main()
