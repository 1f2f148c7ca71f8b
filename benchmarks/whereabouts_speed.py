"""What places, dates, albums, passage search and queries cost, beside encoding a photo.

Times are processor time. Run it with OMP_NUM_THREADS=1, or idle BLAS threads count too.
"""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.harness import labelled, publish
from benchmarks.whereabouts_data import candidates_of, knowledge, members_of, placed
from photolore.encoder import Encoder, unit
from photolore.facts.albums import conclude
from photolore.photos import read_photo
from photolore.whereabouts import Whereabouts, p_between, p_inside, p_near
from photolore.whereabouts.search import VectorSearch
from photolore.world import gazetteer

PAPER_PASSAGES, VIEWS, SEARCHED_PHOTOS = 122_408, 6, 64
_BLOCK = 50_000


def seconds(work: Callable[[], object], rounds: int = 2) -> float:
    times = []
    for _ in range(rounds):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def passages_like(real: np.ndarray, count: int) -> np.ndarray:
    """The real vectors, then copies moved by the difference of two others.

    Encoding a million passages takes hours. These have the real ones' covariance, and many near
    ties, which make recall harder.
    """
    generator, vectors = np.random.default_rng(0), np.empty((count, real.shape[1]), np.float16)
    for start in range(0, count, _BLOCK):
        base, plus, minus = generator.integers(len(real), size=(3, min(_BLOCK, count - start)))
        vectors[start : start + _BLOCK] = unit(real[base] + 0.4 * (real[plus] - real[minus]))
    vectors[: len(real)] = real
    return vectors


def search_row(vectors: np.ndarray, queries: np.ndarray) -> dict[str, float]:
    search = VectorSearch(vectors)
    taken = seconds(lambda: search.search(queries, 2))
    best, rows, exact_seconds = np.full(len(queries), -np.inf), np.zeros(len(queries), int), 0.0
    for start in range(0, len(vectors), _BLOCK):
        block = vectors[start : start + _BLOCK].astype(np.float32)
        began = time.process_time()
        scores = queries @ block.T
        columns = scores.argmax(axis=1)
        exact_seconds += time.process_time() - began
        top = scores[np.arange(len(queries)), columns]
        rows, best = np.where(top > best, start + columns, rows), np.maximum(top, best)
    return {
        "ms": 1000 * taken * VIEWS / len(queries),
        "exact_ms": 1000 * exact_seconds * VIEWS / len(queries),
        "recall_of_the_best": float((search.search(queries, 2)[0][:, 0] == rows).mean()),
    }


def main() -> None:
    encoder = Encoder()
    photos, model = placed(encoder), Whereabouts.default(encoder)
    count = len(photos.vectors)
    images = [
        read_photo(Path(x["path"]), encoder.image_size).image for x in labelled("places")[:64]
    ]
    encoding_ms = 1000 * seconds(lambda: encoder.embed_images(images)) / len(images)
    load = seconds(lambda: Whereabouts.default(encoder).evidence(photos.vectors[:1]))
    own = model.evidence(photos.vectors)
    members = members_of(photos, own, by_photographer=True, timed=True)
    candidates = candidates_of(members)

    costs = {
        "encoding a photo": {"ms": encoding_ms},
        "a photo alone": {"ms": 1000 * seconds(lambda: model.evidence(photos.vectors)) / count},
        "its album": {"ms": 1000 * seconds(lambda: conclude(model, members, candidates)) / count},
    }
    # Other photos' vectors stand in for a checkpoint's views, which lie in the same space.
    queries = model.parts.scaled(photos.vectors[: VIEWS * SEARCHED_PHOTOS]) - model.parts.mean_photo
    real = knowledge(encoder)[1]
    costs[f"six views, {len(real)} real passages"] = search_row(real, queries)
    for size in (PAPER_PASSAGES, 10 * PAPER_PASSAGES):
        costs[f"six views, {size} passages"] = search_row(passages_like(real, size), queries)
    rows = [
        {"work": name, **cost, "percent_of_encoding": 100 * cost["ms"] / encoding_ms}
        for name, cost in costs.items()
    ]

    repeats = -(-1_000_000 // count)
    places, years = [x.place.packed for x in own] * repeats, [x.year.packed for x in own] * repeats
    italy = gazetteer().find("Italy")
    queries_of_a_million = {
        "inside a country": lambda: p_inside(places, italy),
        "near a point": lambda: p_near(places, 51.5, -0.12, 25),
        "between two years": lambda: p_between(years, 1950, 1969),
    }
    rows.append({"work": "loading the model and judging one photo", "ms": 1000 * load})
    rows += [
        {"work": f"a million beliefs: {name}", "ms": 1000 * seconds(work, 1)}
        for name, work in queries_of_a_million.items()
    ]
    publish("whereabouts_speed", rows)


if __name__ == "__main__":
    main()
