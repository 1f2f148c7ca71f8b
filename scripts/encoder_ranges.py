"""Measure the default encoder's activation ranges, which fix its int8 form on every machine."""

import random

import numpy as np
from PIL import Image

from benchmarks.harness import labelled
from photolore.encoder import Encoder
from photolore.encoder.convert import DEFAULT_RANGES
from photolore.encoder.quantise import measure_ranges
from photolore.encoder.towers import ImageTower, load_model

# Sharp, tiny and old photos, from none of the sets on which fidelity is scored.
PHOTOS = {"cities": 32, "objects": 16, "dates/us_government": 16}


def main() -> None:
    encoder, chance = Encoder(), random.Random(0)
    rows = [row for name, count in PHOTOS.items() for row in chance.sample(labelled(name), count)]
    pixels = np.stack([encoder.prepare(Image.open(row["path"]).convert("RGB")) for row in rows])
    ranges = measure_ranges(ImageTower(load_model(encoder.folder), encoder.checkpoint), pixels)
    np.savez_compressed(DEFAULT_RANGES, **{k: v.astype(np.float16) for k, v in ranges.items()})


if __name__ == "__main__":
    main()
