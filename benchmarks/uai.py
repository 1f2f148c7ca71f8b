"""The sampler's error on seven networks of the UAI 2014 competition, against exact marginals."""

import time

import numpy as np

from benchmarks.harness import DATA, publish
from photolore.datasets.uai import read_marginals, read_network
from photolore.graph.gibbs import Schedule
from photolore.graph.inference import Inference

SCHEDULES = {
    "single-site": Schedule(draws=4000, burn_in=2000, spacing=4, block_moves=False),
    "tempered": Schedule(draws=4000, burn_in=2000, spacing=4, temperatures=24, block_moves=False),
}


def main() -> None:
    rows = []
    for path in sorted((DATA / "uai").glob("*.uai")):
        network, exact = read_network(path), read_marginals(path.with_suffix(".uai.MAR"))
        for name, schedule in SCHEDULES.items():
            start = time.process_time()
            sample = next(Inference(network.graph, [schedule]).sample(np.zeros((1, 0))))
            found = network.by_variable(sample.worlds.mean(axis=0))
            # Total variation: for a two-state variable, the error of either probability.
            errors = [np.abs(a - b).sum() / 2 for a, b in zip(found, exact, strict=True)]
            rows.append(
                {
                    "network": path.stem,
                    "sampling": name,
                    "mean_error": float(np.mean(errors)),
                    "max_error": float(np.max(errors)),
                    "r_hat": sample.r_hat,
                    "mixed": sample.mixed,
                    "cpu_s": time.process_time() - start,
                }
            )
    publish("uai", rows)


if __name__ == "__main__":
    main()
