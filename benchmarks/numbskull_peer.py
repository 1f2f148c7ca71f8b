"""Times numbskull on the graph in an .npz file, for benchmarks/sampler.py. Prints JSON.

It imports nothing of photolore, so that numbskull can live in an environment of its own.
"""

import json
import os
import sys
import time

import numpy as np
from numbskull import NumbSkull
from numbskull.inference import FACTORS
from numbskull.numbskulltypes import Factor, FactorToVar, Variable, Weight


def main(path: str, sweeps: int) -> None:
    with np.load(path) as graph:
        fields, links = graph["fields"], graph["links"]
    photos, labels = fields.shape
    first, second = np.triu_indices(labels, 1)
    pairs = np.arange(photos)[:, None, None] * labels + np.stack([first, second], axis=1)
    singles, doubles = fields.size, photos * len(first)

    weights = np.zeros(singles + len(first), Weight)
    # Its factors are 1 or -1, where ours are 1 or 0.
    weights["initialValue"] = np.concatenate([fields.ravel(), links[first, second]]) / 2
    variables = np.zeros(singles, Variable)
    variables["cardinality"] = 2
    factors = np.zeros(singles + doubles, Factor)
    factors["factorFunction"] = np.repeat([FACTORS["ISTRUE"], FACTORS["AND"]], [singles, doubles])
    tied = singles + np.tile(np.arange(len(first)), photos)
    factors["weightId"] = np.concatenate([np.arange(singles), tied])
    factors["featureValue"] = 1
    factors["arity"] = np.repeat([1, 2], [singles, doubles])
    factors["ftv_offset"] = np.cumsum(factors["arity"]) - factors["arity"]
    edges = np.zeros(singles + 2 * doubles, FactorToVar)
    edges["vid"] = np.concatenate([np.arange(singles), pairs.ravel()])

    peer = NumbSkull(nthreads=os.cpu_count(), quiet=True)
    peer.loadFactorGraph(weights, variables, factors, edges, np.zeros(singles, bool), len(edges))
    graph = peer.factorGraphs[0]
    graph.burnIn(5, sample_evidence=False)  # compiles
    start = time.perf_counter()
    graph.inference(0, sweeps)
    rate = singles * sweeps / (time.perf_counter() - start)
    print(json.dumps({"updates_per_s": rate, "marginals": graph.marginals.tolist()}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
