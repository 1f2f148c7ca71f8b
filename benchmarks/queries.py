"""English "scene with object" and "scene without object" through `find`, on `objects`.

    python -m benchmarks.queries

A query is every pair of a scene and an object with at least 20 photos each way. Wording and
penalties were chosen on the half of the objects called "tuning". The corrections for objects are
refitted here, so that no photo is scored by weights that saw it.
"""

import tempfile
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.harness import labelled, photo_vectors, publish
from photolore.encoder import Encoder
from photolore.facts.models import Models
from photolore.facts.refresh import settle, touch
from photolore.library import Library
from photolore.photos import Recorded
from photolore.query import calibration
from photolore.query.conditions.looks import sigmoid
from photolore.store import File, Store

MIN_PHOTOS = 20
FOLDS = 3
TOP = 10


def fill(
    path: Path, encoder: Encoder, files: Sequence[tuple[Path, Recorded]], vectors: np.ndarray
) -> None:
    """Make a library of photos that are encoded already. Their ids count from 1."""
    store = Store(path)
    store.create()
    edition = store.editions.begin(Models.named(store, encoder, None).edition)
    store.editions.switch_to(edition)
    with store.writing():
        for (file, recorded), vector in zip(files, vectors, strict=True):
            photo = store.files.add_photo(bytes(file), 128, 128, None)
            store.files.put_file(File(file, recorded), photo, bytes(file), "")
            store.vectors.put(photo, edition.space, vector[None])
        touch(store, range(1, len(files) + 1))
    settle(store, Models(store, edition, encoder))
    store.close()


def is_tuning(name: str) -> bool:
    return zlib.crc32(name.encode()) % 2 == 0


def calibration_error(p: np.ndarray, truth: np.ndarray) -> float:
    """Over ten bins, among the pairs of text and photo with a probability of at least 0.1."""
    p, truth = p[p >= 0.1], truth[p >= 0.1]
    return float(np.abs(np.bincount((p * 10).astype(int), p - truth)).sum() / len(p))


def main() -> None:
    from scripts import query_calibration as fitting

    encoder, rows = Encoder(), labelled("objects")
    vectors, scenes = photo_vectors("objects", encoder), np.array([row["scene"] for row in rows])
    outlines = [set(row["objects"].split(";")) - {""} for row in rows]
    counts = Counter((scene, x) for scene, xs in zip(scenes, outlines, strict=True) for x in xs)
    sizes = Counter(scenes)
    pairs = sorted(x for x, n in counts.items() if min(n, sizes[x[0]] - n) >= MIN_PHOTOS)
    queries = {
        f"{fitting.with_article(fitting.scene_words(scene))} {word} {fitting.with_article(name)}": (
            word,
            is_tuning(name),
            (scenes == scene) & np.array([(name in x) == (word == "with") for x in outlines]),
        )
        for scene, name in pairs
        for word in ("with", "without")
    }

    things, background = fitting.objects(encoder), fitting.background_photos(encoder)
    places = fitting.scenes(encoder)
    fold, everything = np.arange(len(things.vectors)) % FOLDS, set(things.names)
    tuning = set(filter(is_tuning, things.names))

    def refitted(names: set[str]) -> list[calibration.Calibration]:
        parts = (things.only(fold != number, names) for number in range(FOLDS))
        return [
            fitting.corrected(fitting.fit_plain(part, places, background), part, background)
            for part in parts
        ]

    fits = refitted(everything)
    sentences = encoder.embed_prompts(list(queries))
    scores = {"one sentence vector": dict(zip(queries, sentences @ vectors.T, strict=True))}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "library.sqlite")
        files = [(Path(f"/objects/{x}/photo.jpg"), Recorded()) for x in range(len(rows))]
        fill(path, encoder, files, vectors)
        with Library(path) as library:
            for method, each in (
                ("find", fits),
                ("find, fitted to tuning objects only", refitted(tuning)),
            ):
                scores[method] = {query: np.zeros(len(rows)) for query in queries}
                for number, fitted in enumerate(each):
                    among = (np.flatnonzero(fold[: len(rows)] == number) + 1).tolist()
                    with patch.object(calibration, "shipped", lambda fitted=fitted: fitted):
                        for query in queries:
                            found = library.find(query, TOP, among=among)
                            scores[method][query][found.ids - 1] = found.p

    results: list[dict[str, object]] = []
    for method, by_query in scores.items():
        for half, tuned in (("held out", False), ("tuning", True)):
            row: dict[str, object] = {"method": method, "objects": half}
            for wanted in ("with", "without"):
                precisions = [
                    truth[np.argsort(-by_query[query])[:TOP]].mean()
                    for query, (word, in_tuning, truth) in queries.items()
                    if (word, in_tuning) == (wanted, tuned)
                ]
                row |= {"queries": len(precisions), f"{wanted}_p10": float(np.mean(precisions))}
            results.append(row)
    p = np.zeros(things.truth.shape)
    for number, fitted in enumerate(fits):
        directions, offsets = zip(*map(fitted.text_odds, things.texts), strict=True)
        p[fold == number] = sigmoid(
            things.vectors[fold == number] @ np.array(directions).T + offsets
        )
    outlined, people = slice(len(rows)), (slice(len(rows), None), things.names.index("people"))
    error = calibration_error(p[outlined], things.truth[outlined] > 0)
    results.append({"method": "shows, all objects", "calibration_error": error})
    truth = things.truth[people] > 0
    results.append(
        {
            "method": "shows people, against DETR on places",
            "calibration_error": calibration_error(p[people], truth),
            "accuracy": float(np.mean((p[people] > 0.5) == truth)),
        }
    )
    publish("queries", results)


if __name__ == "__main__":
    main()
