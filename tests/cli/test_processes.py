"""What only a fresh process shows: what it imports, where it connects, and how it survives."""

import json
import os
import random
import resource
import subprocess
import sys
import time

import pytest

from photolore import Library
from tests.facts_alike import assert_same_facts
from tests.pictures import save_photo

# Runs command lines, and reports each use of the network and each module that was loaded.
WATCHED = """
import json, sys
attempts = []
NETWORK = {"socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"}
def watch(event, arguments):
    if event in NETWORK or event == "os.fork":  # OpenVINO reports usage from a child process
        attempts.append(event)
        raise OSError("no network in this test")
sys.addaudithook(watch)
from photolore.cli import main
for arguments in json.loads(sys.argv[1]):
    if isinstance(arguments, str):
        exec(arguments)
    else:
        assert not main(arguments, standalone_mode=False), arguments
print(json.dumps({"network": attempts, "modules": sorted(sys.modules)}))
"""


def watched(*commands):
    # OpenVINO keeps quiet by itself in CI, and this process has opted out already.
    hidden = ("CI", "OPENVINO_TELEMETRY_OPTOUT", "HF_HUB_DISABLE_TELEMETRY", "HF_HUB_OFFLINE")
    done = subprocess.run(
        [sys.executable, "-c", WATCHED, json.dumps(commands, default=str)],
        env={name: value for name, value in os.environ.items() if name not in hidden},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_help_loads_no_model_library():
    heavy = {"numpy", "PIL", "torch", "transformers", "openvino", "numba", "fastapi"}
    assert heavy.isdisjoint(watched(["--help"], ["index", "--help"], ["ask", "--help"])["modules"])


def test_the_watcher_notices_a_connection():
    attempt = "import socket\ntry: socket.getaddrinfo('localhost', 80)\nexcept OSError: pass"
    assert watched(attempt)["network"] == ["socket.getaddrinfo"]


def test_with_the_model_cached_nothing_connects_and_torch_stays_out(library, folder, tmp_path):
    library.index(folder)
    library.find("a cat")
    (tmp_path / "notes.csv").write_text("title,text\nTagus,The river of Lisbon.\n")
    save_photo(folder / "new.jpg", "stars")
    seen = watched(
        ["index", folder],
        ["show", folder / "cat.jpg", save_photo(tmp_path / "outside.jpg", "astronaut")],
        ["find", "a cup of coffee in Lisbon"],
        ["label", folder / "cat.jpg", "--place", "Lisbon", "--attribute", "whiskered"],
        ["learn"],
        ["knowledge", "add", tmp_path / "notes.csv"],
        ["table", "add", "notes", tmp_path / "notes.csv"],
        ["export", "--format", "csv"],
        ["status"],
        ["prune"],
        ["backup", tmp_path / "copy.sqlite"],
        ["forget", folder],
    )
    assert seen["network"] == []
    assert {"torch", "transformers"}.isdisjoint(seen["modules"])


def test_ask_does_not_connect_either(library, folder):
    question = [folder / "cat.jpg", "What animal is this?"]
    assert library.ask(*question, ["A cat.", "A horse."]).answer == "A cat."
    assert (
        watched(["ask", *question, "--choice", "A cat.", "--choice", "A horse."])["network"] == []
    )


def start(*arguments):
    command = [sys.executable, "-m", "photolore", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


@pytest.fixture
def many(tmp_path):
    chance = random.Random(0)
    for number in range(240):
        name = chance.choice(["cat", "coffee", "rocket", "motorcycle"])
        taken = f"2008:05:{10 + number // 20} 12:{10 + number % 20}:00" if number % 3 else None
        save_photo(tmp_path / "many" / f"{number}.jpg", name, taken, crop=number)
    return tmp_path / "many"


def test_a_killed_run_is_readable_resumes_and_ends_like_an_undisturbed_one(library, many, tmp_path):
    indexing = start("index", many)
    while not library.status().place_sources:
        assert indexing.poll() is None
        time.sleep(0.05)
    indexing.kill()
    indexing.wait()
    kept = library.status().photos
    assert library._store.value("PRAGMA integrity_check") == "ok"
    assert library.index(many).encoded == 240 - kept
    # Two writers at once take turns.
    both = [start("index", many, "--library", tmp_path / "other.sqlite") for _ in range(2)]
    assert [process.wait() for process in both] == [0, 0]
    assert_same_facts(library, Library(tmp_path / "other.sqlite"))


def test_a_disk_that_fills_up_ends_the_run_clearly_and_loses_nothing(library, folder):
    library.index(folder)
    library.label(folder / "cat.jpg", date="1962")
    library.close()
    for number in range(1, 40):
        save_photo(folder / f"{number}.jpg", "motorcycle", crop=number)
    full = subprocess.run(
        [sys.executable, "-m", "photolore", "index"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000)),
        capture_output=True,
        text=True,
    )
    assert full.returncode == 1 and "finished work is kept" in full.stderr, full.stderr
    assert library._store.value("PRAGMA integrity_check") == "ok"
    library.index()
    assert library.status().photos == 42 and library.show(folder / "cat.jpg").when.date == "1962"
