"""Gibbs updates a second on one dense graph of 329 Boolean labels, beside NumPy and numbskull.

Usage: python -m benchmarks.sampler PYTHON, an interpreter that has numbskull 0.1.1 and future.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import publish
from photolore.graph.gibbs import Sampler, Schedule
from photolore.graph.graph import Graph

LABELS, SWEEPS = 329, 200
SHARED_PHOTOS = 2  # the first rows, on which the samplers' marginals are compared


def ours(fields: np.ndarray, links: np.ndarray) -> tuple[float, np.ndarray]:
    graph = Graph((), np.zeros(LABELS, np.float32), np.zeros((LABELS, 0), np.float32), links)
    sampler, evidence = Sampler(graph), graph.evidence(None, len(fields))
    schedule = Schedule(draws=SWEEPS, burn_in=0, block_moves=False)
    start = time.perf_counter()
    draws = sampler.run(fields, evidence, sampler.scatter(evidence, 0), schedule, 0)
    return fields.size * SWEEPS / (time.perf_counter() - start), draws[:SHARED_PHOTOS].mean(axis=1)


def batched_numpy(fields: np.ndarray, links: np.ndarray, sweeps: int) -> tuple[float, np.ndarray]:
    """One label of all photos at a time."""
    random = np.random.default_rng(0)
    fields = np.ascontiguousarray(fields.T)
    world, counts = np.zeros((2, *fields.shape), np.float32)
    start = time.perf_counter()
    for _ in range(sweeps):
        uniform = random.random(fields.shape, np.float32).clip(1e-9)
        thresholds = np.log(uniform / (1 - uniform)) - fields
        for label in range(LABELS):
            world[label] = links[label] @ world > thresholds[label]
        counts += world
    return fields.size * sweeps / (time.perf_counter() - start), counts.T[:SHARED_PHOTOS] / sweeps


def best_numpy(fields: np.ndarray, links: np.ndarray) -> tuple[float, np.ndarray]:
    """The best of several batch sizes, with BLAS's threads or with a batch on each core."""
    rates, cores = [], os.cpu_count() or 1
    for size in (256, 512, 1024, 4096):
        rates.append(batched_numpy(fields[:size], links, 10)[0])
        with threadpool_limits(1), ThreadPoolExecutor(cores) as pool:
            start = time.perf_counter()
            list(pool.map(batched_numpy, [fields[:size]] * cores, [links] * cores, [10] * cores))
            rates.append(cores * size * LABELS * 10 / (time.perf_counter() - start))
    return max(rates), batched_numpy(fields[:SHARED_PHOTOS], links, SWEEPS)[1]


def numbskull(python: str, fields: np.ndarray, links: np.ndarray) -> tuple[float, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "graph.npz"
        np.savez(path, fields=fields[:SHARED_PHOTOS], links=links)
        command = [python, Path(__file__).with_name("numbskull_peer.py"), path, str(SWEEPS)]
        result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return result["updates_per_s"], np.reshape(result["marginals"], (SHARED_PHOTOS, LABELS))


def main(python: str) -> None:
    random = np.random.default_rng(0)
    links = np.triu(random.normal(0, 0.1, (LABELS, LABELS)), 1).astype(np.float32)
    links += links.T
    rows = []
    # Our cost grows with how often a label flips, so even odds are our worst case.
    for case, mean_field in (("most labels rare", -3.0), ("even odds", 0.0)):
        fields = random.normal(mean_field, 1, (4096, LABELS)).astype(np.float32)
        ours(fields[:2], links)  # compiles
        rate, marginals = max((ours(fields, links) for _ in range(3)), key=lambda run: run[0])
        runs = {
            "photolore": (rate, marginals),
            "batched NumPy": best_numpy(fields, links),
            "numbskull": numbskull(python, fields, links),
        }
        rows += [
            {
                "case": case,
                "sampler": name,
                "million_updates_per_s": their_rate / 1e6,
                "photolore_times_faster": rate / their_rate,
                "mean_marginal_difference": float(np.abs(theirs - marginals).mean()),
            }
            for name, (their_rate, theirs) in runs.items()
        ]
    publish("sampler", rows)


if __name__ == "__main__":
    main(sys.argv[1])
