"""The gazetteer's start-up and batch speed, its countries, and the cost of hints."""

import gzip
import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import PurePath
from statistics import median

import numpy as np

from benchmarks.harness import DATA, publish
from photolore.datasets.knowledge import read_passages
from photolore.facts.hints import hints
from photolore.world import gazetteer

COLD = """
import time
from photolore.world import gazetteer
start = time.process_time()
gazetteer().{}
print(time.process_time() - start)
"""
NAMES = {
    "a counter": "IMG_{}",
    "a time": "IMG_20140502_1{:05}",
    "words": "day in Sintra with Ann {}",
}


def cold_seconds(call: str) -> float:
    command = [sys.executable, "-c", COLD.format(call)]
    return median(float(subprocess.check_output(command)) for _ in range(5))


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def hint_ms(name: str, count: int = 5000) -> float:
    paths = [PurePath(f"{1950 + n // 100} Lisbon", f"{name.format(n)}.jpg") for n in range(count)]
    return seconds(lambda: list(map(hints, paths))) * 1000 / count


def main() -> None:
    world, random = gazetteer(), np.random.default_rng(0)
    world.find("Lisbon")
    rows = random.integers(0, 30_000, 100_000)
    lat = world.towns.lat[rows] + random.normal(0, 0.1, len(rows))
    lon = np.clip(world.towns.lon[rows] + random.normal(0, 0.1, len(rows)), -180, 180)
    with gzip.open(DATA / "knowledge" / "wikivoyage.jsonl.gz") as file:
        pages = [json.loads(line) for line in file]
    located = world.locate([page["lat"] for page in pages], [page["lon"] for page in pages])
    right = located.country == [page["country_iso2"] for page in pages]
    events = DATA / "knowledge" / "wikipedia_events.jsonl.gz"
    figures = {
        "first find in a process, s": cold_seconds("find('Lisbon')"),
        "first describe in a process, s": cold_seconds("describe(47.37, 8.54)"),
        "describe 100,000 positions, s": seconds(lambda: world.describe_all(lat, lon)),
        "country right for Wikivoyage places, %": 100 * right.mean(),
        "read and place 13,222 events, s": seconds(lambda: list(read_passages(events))),
        **{f"hints, file named by {kind}, ms": hint_ms(name) for kind, name in NAMES.items()},
    }
    publish("gazetteer", [{"measure": x, "value": round(y, 3)} for x, y in figures.items()])


if __name__ == "__main__":
    main()
