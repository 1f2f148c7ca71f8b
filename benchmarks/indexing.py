"""`photolore index` and a cold `find`, beside ONNX Runtime and stock transformers.

photolore is timed as a whole command: start-up, hashing, metadata, thumbnails, facts, albums and
the database. The peers only decode and encode, and their loading is not counted.
"""

import shutil
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import pillow_heif
import psutil
import torch
from PIL import Image, ImageOps
from transformers import AutoModel, SiglipImageProcessorPil

from benchmarks.harness import DATA, labelled, publish, timed_command
from photolore.encoder import Encoder, batched, cache_folder, unit

PEER_BATCH = 8
STOCK_QUERY = """
import sys, torch
from transformers import AutoModel, AutoTokenizer
model = AutoModel.from_pretrained(sys.argv[1])
tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
ids = tokenizer(["a dog on a beach"], padding="max_length", max_length=64, return_tensors="pt")
with torch.inference_mode():
    model.get_text_features(**ids)
"""

Embed = Callable[[list[Path]], np.ndarray]


def peers(encoder: Encoder) -> dict[str, Embed]:
    pillow_heif.register_heif_opener()
    processor = SiglipImageProcessorPil.from_pretrained(encoder.folder)
    vision = AutoModel.from_pretrained(encoder.folder).vision_model.eval()
    exported = cache_folder() / "benchmarks" / encoder.fingerprint / "vision.onnx"
    if not exported.exists():
        exported.parent.mkdir(parents=True, exist_ok=True)
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                vision, (torch.zeros(2, 3, 224, 224),), exported, dynamo=False,
                input_names=["pixels"], dynamic_axes={"pixels": {0: "batch"}},
            )  # fmt: skip
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = psutil.cpu_count(logical=False)
    session = onnxruntime.InferenceSession(exported, options)

    def embedding(model: Callable[[np.ndarray], np.ndarray]) -> Embed:
        def embed(paths: list[Path]) -> np.ndarray:
            images = (ImageOps.exif_transpose(Image.open(path)).convert("RGB") for path in paths)
            batches = (processor(b, return_tensors="np") for b in batched(images, PEER_BATCH))
            return unit(np.concatenate([model(batch["pixel_values"]) for batch in batches]))

        return embed

    @torch.inference_mode()
    def stock(pixels: np.ndarray) -> np.ndarray:
        return vision(torch.from_numpy(pixels)).pooler_output.numpy()

    return {
        "onnxruntime_float32": embedding(lambda pixels: session.run(None, {"pixels": pixels})[1]),
        "transformers_float32": embedding(stock),
    }


def distinct_copies(source: Path, folder: Path, count: int) -> list[Path]:
    """Copies that differ in a trailing box, which decoders pass over, so that each is encoded."""
    folder.mkdir()
    content = source.read_bytes()
    for number in range(count):
        tail = b"\0\0\0\x0cfree" + number.to_bytes(4)
        (folder / f"{number}{source.suffix}").write_bytes(content + tail)
    return sorted(folder.iterdir())


def cases(work: Path) -> dict[str, tuple[list[Path], int]]:
    """By name, a folder's photos and how many of them the slower peers get."""
    heic = DATA / "formats" / "immich-test-assets" / "IMG_2682.heic"
    bare = DATA / "formats" / "metadata-extractor-images" / "exif-at-eof.heic"
    Image.open(heic).save(work / "large.jpg", quality=92)
    places = [Path(row["path"]) for row in labelled("places")]
    return {
        "384 px JPEG": (sorted(places), 96),
        "12 MP JPEG": (distinct_copies(work / "large.jpg", work / "jpeg", 240), 24),
        "12 MP HEIC with a thumbnail": (distinct_copies(heic, work / "heic", 240), 16),
        "12 MP HEIC without one": (distinct_copies(bare, work / "bare", 48), 16),
    }


def main() -> None:
    encoder, work = Encoder(), Path(tempfile.mkdtemp())
    rivals, rows = peers(encoder), []

    def photolore(library: str, *arguments: object) -> tuple[float, float]:
        return timed_command("-m", "photolore", *arguments, "--library", work / library)

    shutil.copytree(DATA / "formats" / "exif-orientation-examples", work / "warm")
    photolore("warm.sqlite", "index", work / "warm")  # converts and compiles, where that is due
    photolore("warm.sqlite", "find", "a dog")
    for name, (paths, count) in cases(work).items():
        seconds, peak_gb = photolore(f"{name}.sqlite", "index", paths[0].parent)
        rate = len(paths) / seconds
        row = {"photos": name, "count": len(paths), "seconds": seconds, "photolore_per_s": rate}
        for peer, embed in rivals.items():
            embed(paths[:2])
            start = time.perf_counter()
            embed(paths[:count])
            peer_rate = count / (time.perf_counter() - start)
            row |= {f"{peer}_per_s": peer_rate, f"times_{peer}": rate / peer_rate}
        rows.append(row | {"peak_gb": peak_gb})
    publish("indexing", rows)

    def median(run: Callable[[], tuple[float, float]]) -> float:
        return float(np.median([run()[0] for _ in range(3)]))

    library, folder = "384 px JPEG.sqlite", DATA / "places" / "photos"
    starts = {
        "index, first run": rows[0]["seconds"],
        "index, unchanged": median(lambda: photolore(library, "index", folder)),
        "index, unchanged, 7 photos (start-up)": median(lambda: photolore("warm.sqlite", "index")),
        "find, free text": median(lambda: photolore(library, "find", "a dog wearing a red scarf")),
        "transformers, one query": median(lambda: timed_command("-c", STOCK_QUERY, encoder.folder)),
        "show": median(lambda: photolore(library, "show", min(folder.iterdir()))),
        "--help": median(lambda: timed_command("-m", "photolore", "--help")),
    }
    publish("cold_starts", [{"command": name, "seconds": value} for name, value in starts.items()])
    shutil.rmtree(work)


if __name__ == "__main__":
    main()
