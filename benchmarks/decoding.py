"""Processor time to get a file's picture for the encoder, beside a plain decode with Pillow."""

import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pillow_heif
from PIL import Image, ImageOps

from benchmarks.harness import DATA, publish
from photolore.photos import read_photo, walk

SIDE = 224
FILES = 20_000


def processor_ms(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(1000 * (time.process_time() - start))
    return statistics.median(times)


def plain(path: Path) -> Image.Image:
    with Image.open(path) as image:
        return ImageOps.exif_transpose(image).convert("RGB").resize((SIDE, SIDE))


def reduced(path: Path) -> Image.Image:
    return read_photo(path, SIDE, sidecars=()).image.resize((SIDE, SIDE))


def main() -> None:
    pillow_heif.register_heif_opener()
    heic = DATA / "formats" / "immich-test-assets" / "IMG_2682.heic"
    bare_heic = DATA / "formats" / "metadata-extractor-images" / "exif-at-eof.heic"
    rows: list[dict[str, object]] = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        Image.open(heic).save(folder / "photo.jpg", quality=92)
        for case, path in {
            "12 MP JPEG": folder / "photo.jpg",
            "12 MP HEIC with a thumbnail": heic,
            "12 MP HEIC without": bare_heic,
        }.items():
            ours, theirs = (processor_ms(partial(read, path)) for read in (reduced, plain))
            rows.append({"case": case, "photolore_ms": ours, "pillow_ms": theirs})
        for number in range(FILES):
            (folder / f"IMG_{number}.jpg").touch()
        listing_ms = processor_ms(lambda: sum(1 for _ in walk(folder)))
        rows.append({"case": "listing, a file", "photolore_ms": listing_ms / FILES})
    publish("decoding", rows)


if __name__ == "__main__":
    main()
