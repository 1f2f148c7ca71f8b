"""Kill `index`, `label`, `learn` and `export` at random, then check that nothing was lost."""

import csv
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from defusedxml import ElementTree

from benchmarks.harness import labelled, publish
from photolore import Library
from photolore.store import Store
from tests.facts_alike import assert_same_facts

KILLS = 100
PHOTOS = 240


def run(library: Path, arguments: list[object], seconds: float | None) -> bool:
    """Whether the command finished before it was killed."""
    command = [sys.executable, "-m", "photolore", "--library", library, *arguments]
    try:
        subprocess.run([*map(str, command)], capture_output=True, timeout=seconds, check=True)
    except subprocess.TimeoutExpired:
        return False
    return True


def main() -> None:
    chance, work = random.Random(0), Path(tempfile.mkdtemp())
    folder, path = work / "photos", work / "killed.sqlite"
    waiting = [Path(row["path"]) for row in labelled("dates/new_york")[:PHOTOS]]
    library, folder_size = Library(path), 0
    folder.mkdir()

    def command(verb: str, number: int) -> list[object]:
        nonlocal folder_size
        if verb == "index":
            for photo in waiting[folder_size : folder_size + 6]:
                shutil.copy(photo, folder)
            folder_size += 6
            return ["index", folder]
        if verb == "label":
            photo = chance.choice(sorted(library.paths(range(PHOTOS + 1)).values()))
            said = ["--date", 1920 + number % 30, "--attribute", "sunny", "--note", f"#{number}#"]
            return ["label", photo, *said]
        return (
            ["learn"] if verb == "learn" else ["export", "--format", "xmp", "--out", work / "xmp"]
        )

    # Kills fall in the later part of a run, where it writes; the rest is start-up.
    seconds, kills, acknowledged, number = {}, Counter[str](), [], 0
    while kills.total() < KILLS:
        verbs = ["index", "label", "learn", "export"]
        verb = verbs[number] if number < len(verbs) else chance.choices(verbs, [4, 4, 1, 1])[0]
        # Runs grow longer with the library, so some are left to finish and set the time anew.
        spared = verb not in seconds or chance.random() < 0.25
        limit = None if spared else seconds[verb] * chance.uniform(0.5, 1.05)
        start = time.perf_counter()
        if run(path, command(verb, number), limit):
            seconds[verb] = time.perf_counter() - start
            acknowledged += [f"#{number}#"] * (verb == "label")
        else:
            kills[verb] += 1
        number += 1

    store = Store(path)
    assert store.value("PRAGMA integrity_check") == "ok" and not store.all(
        "PRAGMA foreign_key_check"
    )
    standing = {batch.example.note for batch in library.history()}
    assert standing >= set(acknowledged)
    sidecars = [ElementTree.parse(sidecar) for sidecar in (work / "xmp").rglob("*.xmp")]
    library.index(folder)
    library.learn()
    undisturbed = Library(work / "undisturbed.sqlite")
    undisturbed.index(folder)
    with (work / "sheet.csv").open("w", newline="") as file:
        dated = [r for r in library.records() if r.entered.period]
        rows = [(record.path, record.when.date, "sunny") for record in dated]
        csv.writer(file).writerows([("path", "date", "attributes"), *rows])
    undisturbed.label_from(work / "sheet.csv")
    undisturbed.learn()
    assert_same_facts(library, undisturbed)
    counts = {f"{verb}_kills": count for verb, count in sorted(kills.items())}
    found = {"acknowledged_labels": len(acknowledged), "stored_labels": len(standing)}
    publish(
        "kills",
        [counts | found | {"whole_sidecars": len(sidecars), "photos": library.status().photos}],
    )
    shutil.rmtree(work)


if __name__ == "__main__":
    main()
