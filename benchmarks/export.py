"""Seconds for each format per 1,000 photos, and how much of that is working out the facts."""

import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import labelled, publish
from photolore.export import lines, report, write_file, write_sidecars
from photolore.library import Library

PHOTOS, REPORTS = 200, 20


def measure(library: Library, scratch: Path) -> list[dict[str, object]]:
    records = list(library.records())  # also loads the models and the gazetteer
    folders, jpeg = [scratch / "photos"], library.preview(records[0].path)
    rows = []

    def step(name: str, work: Callable[[], object], photos: int = len(records)) -> None:
        start, processor_start = time.perf_counter(), time.process_time()
        work()
        seconds, processor = time.perf_counter() - start, time.process_time() - processor_start
        scale = 1000 / photos
        rows.append(
            {
                "step": name,
                "photos": photos,
                "seconds_per_1000": seconds * scale,
                "processor_seconds_per_1000": processor * scale,
            }
        )

    step("facts, which every format needs", lambda: list(library.records()))
    for name in ("jsonl", "csv", "geojson"):
        step(name, lambda name=name: write_file(scratch / name, lines(name, records)))
    for name in ("xmp, new", "xmp, up to date"):
        step(name, lambda: write_sidecars(records, folders, scratch / "xmp"))
    step("report", lambda: [report(record, jpeg) for record in records[:REPORTS]], REPORTS)
    return rows


def main() -> None:
    with tempfile.TemporaryDirectory() as name, Library(Path(name) / "library.sqlite") as library:
        photos = Path(name) / "photos"
        photos.mkdir()
        for row in labelled("places")[:PHOTOS]:
            shutil.copy(row["path"], photos)
        library.index(photos)
        publish("export", measure(library, Path(name)))


if __name__ == "__main__":
    main()
