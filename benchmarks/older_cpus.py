"""The encoder with oneDNN held to older instruction sets, which stands in for older CPUs."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.fidelity import float_vectors
from benchmarks.harness import labelled, publish
from photolore.encoder import Encoder

PHOTOS = 40
SETS = {"AVX2": "no int8, no bfloat16", "AVX512_CORE_VNNI": "int8, no bfloat16"}
ENCODE = """
import sys
from pathlib import Path
import numpy as np
from photolore.encoder import Encoder
from photolore.photos import read_photo
np.save(sys.argv[1], Encoder().embed_images(read_photo(Path(p), 224).image for p in sys.argv[2:]))
"""


def main() -> None:
    exact = float_vectors(Encoder(), "places", 200)[:PHOTOS]
    paths, rows = [row["path"] for row in labelled("places")[:PHOTOS]], []
    for name, has in SETS.items():
        with tempfile.TemporaryDirectory() as cache:
            vectors = Path(cache, "vectors.npy")
            settings = os.environ | {"ONEDNN_MAX_CPU_ISA": name, "PHOTOLORE_CACHE": cache}
            subprocess.run(
                [sys.executable, "-c", ENCODE, vectors, *paths], env=settings, check=True
            )
            with np.load(next(Path(cache).glob("converted/*/check.npz"))) as check:
                chosen = "int8" if check["int8"] else "float"
            cosine = float((np.load(vectors) * exact).sum(axis=1).mean())
        rows.append({"instructions": name, "has": has, "chosen": chosen, "mean_cosine": cosine})
    publish("older_cpus", rows)


if __name__ == "__main__":
    main()
