"""A real Ray cluster of two nodes on loopback."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from photolore import Library, PhotoloreError
from tests.facts_alike import assert_same_facts
from tests.pictures import save_photo

# The head's API server is left out: even with usage reports off it asks which cloud it is in.
CLUSTER = """
import sys
from ray._private.node import Node
from ray.cluster_utils import Cluster
Node.start_api_server = lambda *_, **__: None
node = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 200_000_000}
node["node_ip_address"] = "127.0.0.1"
cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
cluster.add_node(**node)
print(cluster.address, flush=True)
sys.stdin.read()
cluster.shutdown()
"""
INDEX = """
import sys
from photolore import Library
from photolore.library import cluster
cluster.PARCEL = 4
def progress(stage, done, total):
    print("progress", done, flush=True)
print(Library(sys.argv[1], progress=progress).index(sys.argv[2], ray=sys.argv[3]).encoded)
"""
LOOPBACK = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


def python(script, *arguments):
    return subprocess.Popen(
        [sys.executable, "-c", script, *map(str, arguments)],
        env=os.environ | LOOPBACK,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def test_a_cluster_gives_one_machines_results_even_if_a_worker_is_killed(library, tmp_path):
    folder = tmp_path / "photos"
    for number in range(60):
        save_photo(folder / f"{number}.jpg", ("cat", "coffee", "rocket")[number % 3], crop=number)
    (folder / "broken.jpg").write_bytes(b"no photo")
    library.index(folder)
    with python(CLUSTER) as cluster:
        address = next(line.strip() for line in cluster.stdout if line.startswith("127."))
        with python(INDEX, tmp_path / "ray.sqlite", folder, address) as indexing:
            assert any(line.startswith("progress") for line in indexing.stdout)
            processes = psutil.Process(cluster.pid).children(recursive=True)
            workers = [process for process in processes if process.name().startswith("ray::MapW")]
            max(workers, key=lambda worker: worker.memory_info().rss).send_signal(signal.SIGKILL)
            assert indexing.stdout.read().splitlines()[-1] == "60"
    spread = Library(tmp_path / "ray.sqlite")
    assert_same_facts(spread, library)
    assert spread.status().skipped == library.status().skipped != []


def test_no_cluster_is_started_behind_the_users_back(library, folder):
    with pytest.raises(PhotoloreError, match="running cluster"):
        library.index(folder, ray="local")
