"""Every verb on libraries of growing size, through Python and the command line.

    python -m benchmarks.scale [FOLDER [PHOTOS...]]

The libraries are those of `query_scale`, kept in FOLDER between runs. Half of each, up to 50,000
photos, is one album. `learn` works out every fact again, so it runs only up to `LEARN_UP_TO`.
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import labelled, publish, timed_command
from benchmarks.query_scale import build
from photolore import Library
from photolore.encoder import Encoder
from photolore.store import Store

SIZES = (10_000, 100_000, 1_000_000)
LARGE_ALBUM = 50_000
LEARN_UP_TO = 10_000
QUERY = "sunny beaches in Portugal in the 1960s"


def library_of(photos: int, folder: Path) -> Path:
    store = Store(folder / f"{photos}.sqlite")
    if not store.exists():
        build(store, Encoder(), photos)
    last = min(LARGE_ALBUM, photos // 2)
    with store.writing():
        store.run("UPDATE photos SET folder = ? WHERE id <= ?", b"/photos/large", last)
        store.run_many(
            "UPDATE files SET path = ? WHERE photo = ?",
            [(b"/photos/large/%07d.jpg" % photo, photo) for photo in range(1, last + 1)],
        )
    store.compact()
    return store.path


def measure(path: Path, photos: int, work: Path) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    new = work / f"new{photos}"
    new.mkdir()
    real = iter(labelled("cities"))

    def python(verb: str, call: Callable[[], object], runs: int = 3) -> None:
        seconds = []
        for _ in range(runs):
            start = time.perf_counter()
            call()
            seconds.append(time.perf_counter() - start)
        rows.append({"verb": verb, "through": "Python", "seconds": sorted(seconds)[runs // 2]})

    def command(verb: str, *arguments: object) -> None:
        seconds, peak_gb = timed_command("-m", "photolore", "--library", path, *arguments)
        rows.append({"verb": verb, "through": "CLI", "seconds": seconds, "peak_gb": peak_gb})

    def add_one() -> Path:
        shutil.copy(next(real)["path"], new)
        return new

    rows.append({"verb": "on disk", "kb_a_photo": path.stat().st_size / photos / 1000})
    with Library(path) as library:
        middle, small = iter(range(2000, photos, 200)), iter(range(photos - 5, 0, -80))
        python("index one photo", lambda: library.index(add_one()))
        python("show", lambda: library.show(next(middle)))
        python("label, large album", lambda: library.label(next(middle), place="Lisbon"))
        python("undo", library.undo)
        python("label, small album", lambda: library.label(next(small), date="1962"))
        python("find", lambda: library.find(QUERY, top=50))
        python("review", library.review)
        python("export 100", lambda: list(library.export("csv", photos=range(1, 101))), 1)
        python("status", library.status, 1)
        if photos <= LEARN_UP_TO:
            library.label(*range(1, 200), attributes=["sunny"])
            python("learn", library.learn, 1)
    photo = "/photos/large/0001000.jpg"
    command("index one photo", "index", add_one())
    command("show", "show", photo)
    command("label, large album", "label", photo, "--place", "Lisbon")
    command("find", "find", QUERY, "--top", 50)
    command("prune", "prune")
    command("forget", "forget", new)
    command("backup", "backup", work / "backup.sqlite")
    (work / "backup.sqlite").unlink()
    return [{"photos": photos} | row for row in rows]


def main() -> None:
    with tempfile.TemporaryDirectory() as work:
        folder = Path(sys.argv[1] if len(sys.argv) > 1 else work)
        sizes = [int(size) for size in sys.argv[2:]] or SIZES
        rows = [row for n in sizes for row in measure(library_of(n, folder), n, Path(work))]
    publish("scale", rows)


if __name__ == "__main__":
    main()
