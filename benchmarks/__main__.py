"""Run every benchmark, each in its own process. It takes some hours on two cores.

NUMBSKULL_PYTHON names an interpreter that has numbskull, which needs an environment of its own.
"""

import os
import subprocess
import sys

from photolore.encoder import cache_folder

LIBRARIES = cache_folder() / "benchmarks" / "libraries"
MILLION = LIBRARIES / "1000000.sqlite"
RUNS = [
    ["indexing"], ["fidelity"], ["older_cpus"], ["decoding"], ["gazetteer"],
    ["whereabouts"], ["whereabouts_speed"], ["qrclip"], ["qrclip", "gpt2"],
    ["scenes"], ["affordances"], ["uai"], ["label_learning"], ["queries"],
    ["pavcr"], ["generated_scenes"], ["ask"], ["ask", "speed"], ["why"],
    ["web"], ["export"], ["scale", LIBRARIES], ["query_scale", MILLION], ["kills"],
]  # fmt: skip


def main() -> None:
    runs = RUNS
    if numbskull := os.environ.get("NUMBSKULL_PYTHON"):
        runs = [*RUNS, ["sampler", numbskull]]
    else:
        print("Not run: sampler, which needs NUMBSKULL_PYTHON.")
    failed = [
        name
        for name, *arguments in runs
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments]).returncode
    ]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
