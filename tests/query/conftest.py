"""A library of 600 made-up photos, whose vectors lie between the label model's scenes."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from benchmarks.queries import fill
from photolore.encoder import unit
from photolore.facts.labels import LabelModel
from photolore.library import Library, choice
from photolore.photos import Recorded, Stated

SCENES = ("beach", "coast", "kitchen", "street", "baseball_field", "shopping_mall/indoor")
TOWNS = ((38.72, -9.14), (41.15, -8.61), (40.42, -3.70), (42.36, -71.06), (37.808, -122.417))
CAPTIONS = {3: "Grandma Rosé with her puppies", 6: "A rose for grandma", 9: "東京タワーの夜景"}
KEYWORDS = {3: ("Family",), 12: ("family reunion", "dogs")}


def _recorded(number):
    """Every third photo has a position and every fourth a day."""
    lat, lon = TOWNS[number // 3 % len(TOWNS)] if number % 3 == 0 else (None, None)
    taken = f"{1950 + number % 70}-{1 + number % 11:02}-15T10:30:00" if number % 4 == 0 else None
    return Recorded(Stated(taken, lat, lon, None, CAPTIONS.get(number), KEYWORDS.get(number, ())))


@pytest.fixture(scope="session")
def made_up(tmp_path_factory, encoder):
    """The library's file, and its photos' vectors by id. Photo 7 is /album/7/7.jpg."""
    model, random = LabelModel.default(encoder), np.random.default_rng(0)
    scenes = model.graph.feature_weights[[model.vocabulary.index("scene", x) for x in SCENES]]
    scenes = unit(scenes - model.graph.feature_weights[model.vocabulary.span("scene")].mean(axis=0))
    mixed = random.dirichlet([0.3] * len(SCENES), 601) @ scenes
    vectors = unit(model.centre + 0.2 * mixed + random.normal(0, 0.02, mixed.shape))
    path = tmp_path_factory.mktemp("made-up") / "library.sqlite"
    files = [(Path(f"/album/{x}/{x}.jpg"), _recorded(x)) for x in range(1, 601)]
    fill(path, encoder, files, vectors[1:].astype(np.float32))
    return path, vectors.astype(np.float16).astype(np.float32)


@pytest.fixture(scope="session")
def shelf(made_up, encoder):
    """The made-up library, for tests that change nothing."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(choice, "Encoder", lambda name: encoder)
        library = Library(made_up[0])
        library.vocabulary()
    with library:
        yield library


@pytest.fixture
def copy(made_up, library):
    """The made-up library, for one test to change."""
    shutil.copy(made_up[0], library.path)
    return library


@pytest.fixture(scope="session")
def chances():
    """By photo id, the probability of a rule's body, or of several rules' union."""

    def ask(library, *bodies, **options):
        results = library.find("".join(f"answer(P) :- {x}." for x in bodies), top=1000, **options)
        p = np.zeros(601)
        p[results.ids] = results.p
        return p

    return ask
