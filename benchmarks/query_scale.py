"""Warm top-50 queries on a large library, beside a float32 NumPy scan of the same vectors.

    python -m benchmarks.query_scale FILE [PHOTOS]

FILE is built first if it is missing, which takes minutes and 5 GB for the default million photos.
On a busy machine, set CPU_TIME=1, and OMP_NUM_THREADS, OPENBLAS_NUM_THREADS and NUMBA_NUM_THREADS
to 1.
"""

import os
import resource
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from benchmarks.harness import labelled, photo_vectors, publish
from photolore.encoder import Encoder, unit
from photolore.facts.labels import pack, unpack
from photolore.facts.models import Models
from photolore.query import Finder, calibration
from photolore.query.columns import Column
from photolore.query.conditions.looks import sigmoid
from photolore.store import Store
from photolore.store.columns import Columns
from photolore.store.database import REVISION
from photolore.store.vectors import STORED
from photolore.whereabouts import PlaceBelief, YearBelief, p_between, p_inside, p_near
from photolore.world import Period, gazetteer

CLOCK = time.process_time if os.environ.get("CPU_TIME") else time.perf_counter
TOP = 50
ALBUM = 40
REPEATS = 10  # photos that share one set of stored marginals, and differ only a little
GEOTAGGED, DATED = 0.45, 0.65  # shares of the albums; the others are guessed


@dataclass(frozen=True)
class Asked:
    """A conjunction. A label is (predicate, name), with "not " before the predicate if denied."""

    labels: tuple[tuple[str, str], ...]
    place: str
    years: tuple[int, int]
    km: int | None = None
    text: str | None = None

    def __str__(self) -> str:
        parts = [f'{predicate}(P, "{name}")' for predicate, name in self.labels]
        parts.append(
            f'near(P, "{self.place}", {self.km})' if self.km else f'inside(P, "{self.place}")'
        )
        parts.append(f"taken(P, {self.years[0]}, {self.years[1]})")
        parts += [f'shows(P, "{self.text}")'] * bool(self.text)
        return f"answer(P) :- {', '.join(parts)}."


SUNNY, BEACH = ("attribute", "sunny"), ("scene", "beach")
MIXED = [
    Asked((BEACH, SUNNY), "Portugal", (1960, 1969)),
    Asked((BEACH, SUNNY), "United States", (2005, 2015)),
    Asked((("affords", "playing baseball"),), "Boston", (1950, 2020)),
    Asked((SUNNY,), "Europe", (2010, 2019)),
    Asked((("scene", "street"), ("not attribute", "sunny")), "London", (2000, 2012)),
    Asked((("scene", "mountain"), ("affords", "hiking")), "Asia", (1990, 2024)),
    Asked((("attribute", "trees"), ("attribute", "grass")), "California", (2008, 2009)),
    Asked((("affords", "shopping"), ("attribute", "glossy")), "San Francisco", (2000, 2024), 20),
    Asked((("scene", "skyscraper"),), "New York City", (1920, 1949), 30),
    Asked((("attribute", "snow"), ("not attribute", "man-made")), "Canada", (1995, 2020)),
    Asked((("scene", "kitchen"),), "France", (2012, 2012)),
    Asked((("affords", "sightseeing"), SUNNY, ("attribute", "clouds")), "Italy", (2003, 2018)),
]
TEXTS = ("a dog", "a red car", "a boat at sunset", "a wooden bench", "children playing", "a flag")
WITH_TEXT = [
    Asked(asked.labels[:1], asked.place, asked.years, asked.km, text)
    for asked, text in zip(MIXED[1::2], TEXTS, strict=True)
]


def build(store: Store, encoder: Encoder, photos: int) -> None:
    """Blends of real vectors with their real marginals, in albums with real beliefs and places."""
    random, models = np.random.default_rng(0), Models.named(store, encoder, None)
    sets = ("places", "scenes", "objects", "dates/new_york")
    real = np.vstack([photo_vectors(name, encoder) for name in sets])
    guesses = models.whereabouts.evidence(real)
    first, second = random.integers(len(real), size=(2, photos // REPEATS))
    noise = random.standard_normal((len(real), real.shape[1]), np.float32) / real.shape[1] ** 0.5
    blends = unit(real[first] + 0.25 * real[second] + 0.1 * noise[np.roll(second, 1)])
    marginals = np.vstack([pack(models.labels.marginals(x)) for x in np.array_split(blends, 50)])

    albums = photos // ALBUM + 1
    positions = np.array([(float(row["lat"]), float(row["lon"])) for row in labelled("places")])
    positions = random.choice(positions, albums) + random.normal(0, 0.05, (albums, 2))
    places = PlaceBelief.from_places(gazetteer().describe_all(*positions.T))
    days = [date(2002, 1, 1) + timedelta(int(day)) for day in random.integers(8000, size=albums)]
    years = {year: YearBelief.from_period(Period.years(year)).packed for year in range(2002, 2025)}
    known = random.random(albums)

    def facts(photo: int, blend: int) -> tuple[object, ...]:
        album, guess = photo // ALBUM, guesses[first[blend]]
        placed, dated = known[album] < GEOTAGGED, known[album] < DATED
        return (
            photo, edition.id, "camera" if placed else "model", "camera" if dated else "model",
            f"{days[album]}T12:{photo % ALBUM:02}:00" if dated else None,
            places[album].packed if placed else guess.place.packed,
            years[days[album].year] if dated else guess.year.packed,
            marginals[blend].tobytes(), guess.to_bytes(),
        )  # fmt: skip

    store.create()
    edition = store.editions.begin(models.edition)
    store.editions.switch_to(edition)
    for start in range(1, photos + 1, 10_000):
        ids = range(start, min(start + 10_000, photos + 1))
        chosen = random.integers(len(blends), size=len(ids))
        vectors = (blends[chosen] + 0.002 * random.choice(noise, len(ids))).astype(STORED)
        with store.writing():
            store.run_many(
                "INSERT INTO photos (id, pixel_hash, width, height, folder, name) "
                "VALUES (?, x'', 4000, 3000, ?, ?)",
                [(x, b"/photos/%06d" % (x // ALBUM), b"%07d.jpg" % x) for x in ids],
            )
            store.run_many(
                "INSERT INTO files (path, photo, stamp, recorded) VALUES (?, ?, '', '{}')",
                [(b"/photos/%06d/%07d.jpg" % (x // ALBUM, x), x) for x in ids],
            )
            rows = [(x, edition.space, v.tobytes()) for x, v in zip(ids, vectors, strict=True)]
            store.run_many("INSERT INTO vectors VALUES (?, ?, ?)", rows)
            store.run_many(
                "INSERT INTO facts (photo, edition, revision, place_source, date_source, date, "
                f"place, years, labels, evidence) VALUES (?, ?, {REVISION}, ?, ?, ?, ?, ?, ?, ?)",
                map(facts, ids, chosen),
            )
    store.compact()


class Plain:
    """Every photo weighed with the models' own functions, and no sieve."""

    def __init__(self, store: Store, models: Models, photos: int) -> None:
        self.models = models
        self.vectors = np.zeros((photos + 1, models.encoder.dimension), np.float32)
        self.labels = np.zeros((photos + 1, len(models.labels.vocabulary)), np.uint8)
        self.places: dict[bytes, int] = {}
        self.years: dict[bytes, int] = {}
        self.place, self.year = np.zeros((2, photos + 1), int)
        fields = ("vector", "labels", "place", "years")
        for ids, (vectors, labels, places, years) in Columns(store).changed(
            models.edition, fields, None
        ):
            self.vectors[ids] = np.frombuffer(b"".join(vectors), STORED).reshape(len(ids), -1)
            self.labels[ids] = np.frombuffer(b"".join(labels), np.uint8).reshape(len(ids), -1)
            self.place[ids] = [self.places.setdefault(x, len(self.places)) for x in places]
            self.year[ids] = [self.years.setdefault(x, len(self.years)) for x in years]

    def scan(self, direction: np.ndarray) -> np.ndarray:
        scores = self.vectors @ direction
        return np.argpartition(scores, -TOP)[-TOP:]

    def recall(self, asked: Asked, found: np.ndarray) -> float:
        place, beliefs = gazetteer().find(asked.place), list(self.places)
        inside = (
            p_near(beliefs, place.lat, place.lon, asked.km)
            if asked.km
            else p_inside(beliefs, place)
        )
        p = inside[self.place] * p_between(list(self.years), *asked.years)[self.year].astype(float)
        if asked.text:
            direction, offset = calibration.text_odds(asked.text, self.models.encoder)
            p *= sigmoid(self.vectors @ direction.astype(np.float32) + offset)
        kinds = [x.removeprefix("not ").replace("affords", "affordance") for x, _ in asked.labels]
        names = [name for _, name in asked.labels]
        columns = list(map(self.models.labels.vocabulary.index, kinds, names))
        holds = np.array([not predicate.startswith("not ") for predicate, _ in asked.labels])

        def exact(ids: np.ndarray) -> np.ndarray:
            worlds, joint = self.models.labels.joint(self.vectors[ids], None, columns)
            return p[ids] * joint[:, (worlds == holds).all(axis=1)].sum(axis=1)

        # A photo can beat the worst one found only if each of its labels can, rounding allowed for.
        codes = self.labels[:, columns].astype(int)
        most = np.where(holds, unpack((codes + 1).clip(max=255)), 1 - unpack((codes - 1).clip(0)))
        ours = exact(found)
        rivals = np.setdiff1d(np.flatnonzero(p * most.min(axis=1) > ours.min()), [0, *found])
        last = np.sort(np.append(ours, exact(rivals) if len(rivals) else []))[-TOP]
        return float(np.mean(ours >= last))


def milliseconds(work: Callable[[], object], runs: int = 3) -> float:
    times = []
    for _ in range(runs):
        start = CLOCK()
        work()
        times.append(1000 * (CLOCK() - start))
    return float(np.median(times))


def measure(store: Store, models: Models, photos: int) -> list[dict[str, object]]:
    finder, encoder = Finder(store), models.encoder

    def find(query: object) -> np.ndarray:
        calibration._embedded.cache_clear()  # a text is encoded anew each time
        results = finder.find(models, str(query), TOP)
        list(results)
        return results.ids

    first = Asked((BEACH, SUNNY), "Spain", (2000, 2020), text="a kite")
    rows: list[dict[str, object]] = [
        {"query": "first, which loads every column", "ms": milliseconds(lambda: find(first), 1)}
    ]
    timed = [
        (asked, milliseconds(lambda x=asked: find(x)), find(asked)) for asked in MIXED + WITH_TEXT
    ]

    def catch_up() -> None:
        store.run(f"UPDATE facts SET revision = {REVISION} WHERE photo = 7")
        with finder._snapshot(models) as library:
            for kind in Column.__subclasses__():
                library.column(kind)

    catch_up()
    rows.append({"query": "change one photo and catch up", "ms": milliseconds(catch_up, 7)})
    everything = milliseconds(lambda: finder.find(models, "", 100_000).overview())
    rows.append({"query": "arrays of 100,000 hits", "ms": everything})
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    rows.append(
        {"query": "peak memory", "gb": peak * (1 if sys.platform == "darwin" else 1024) / 1e9}
    )

    finder = Finder(store)  # frees the columns
    plain = Plain(store, models, photos)
    scan = milliseconds(lambda: plain.scan(plain.vectors[1]), 9)
    encoding = milliseconds(lambda: encoder.embed_texts(["a photo of a dog."]), 9)
    for asked, ms, found in timed:
        peer = scan + encoding * bool(asked.text)
        recall = plain.recall(asked, found)
        rows.append(
            {"query": str(asked), "ms": ms, "peer_ms": peer, "speedup": peer / ms, "recall": recall}
        )
    return [{"photos": photos, "clock": CLOCK.__name__, **row} for row in rows]


def main() -> None:
    store, encoder = Store(Path(sys.argv[1])), Encoder()
    if not store.exists():
        build(store, encoder, int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000)
        print("Built the library. Run this again to measure it in a fresh process.")
        return
    edition = store.editions.current()
    assert edition
    publish(
        "query_scale", measure(store, Models(store, edition, encoder), store.files.count_photos())
    )


if __name__ == "__main__":
    main()
