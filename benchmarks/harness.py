"""What every benchmark and fitting script shares: the data, its vectors and the result files."""

import csv
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from photolore.encoder import Encoder, cache_folder

DATA = Path(os.environ.get("PHOTOLORE_DATA", Path(__file__).parents[2] / "shared" / "data"))
RESULTS = Path(__file__).parent / "results"


def labelled(name: str) -> list[dict[str, str]]:
    """The rows of a data set's labels.csv, with `path` made absolute."""
    with (DATA / name / "labels.csv").open(encoding="utf-8", newline="") as file:
        return [row | {"path": str(DATA / name / row["path"])} for row in csv.DictReader(file)]


def photo_vectors(name: str, encoder: Encoder) -> np.ndarray:
    """One vector for each row of `labelled(name)`, as `index` makes it. Kept between runs."""
    from photolore.photos import read_photo

    kept = cache_folder() / "benchmarks" / encoder.fingerprint / f"{name.replace('/', '-')}.npy"
    if not kept.exists():
        photos = (read_photo(Path(row["path"]), encoder.image_size) for row in labelled(name))
        vectors = encoder.embed_images(photo.image for photo in photos)
        kept.parent.mkdir(parents=True, exist_ok=True)
        np.save(kept, vectors)
    return np.load(kept)


def publish(name: str, rows: Sequence[Mapping[str, object]]) -> None:
    """Write results/NAME.csv and print it."""
    path = RESULTS / f"{name}.csv"
    columns = list(dict.fromkeys(column for row in rows for column in row))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        for row in rows:
            writer.writerow({k: f"{v:.4g}" if isinstance(v, float) else v for k, v in row.items()})
    print(path.read_text(encoding="utf-8"))


# A child starts from its parent's peak memory, so a small process stands between the two.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def timed_command(*arguments: object) -> tuple[float, float]:
    """Seconds and peak gigabytes of `python ARGUMENTS` in a fresh process."""
    command = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e9
