"""How much the converted encoder differs from float32, in vectors and in scene accuracy."""

from pathlib import Path

import numpy as np
import openvino
import torch

from benchmarks.harness import labelled, photo_vectors, publish
from photolore.encoder import Encoder, batched, cache_folder, unit
from photolore.encoder.towers import ImageTower, load_model
from photolore.photos import read_photo


def float_vectors(encoder: Encoder, name: str, count: int) -> np.ndarray:
    kept = cache_folder() / "benchmarks" / encoder.fingerprint / f"{name}-{count}-float32.npy"
    if not kept.exists():
        # torch takes three times as long over the same float32 arithmetic.
        tower = ImageTower(load_model(encoder.folder), encoder.checkpoint).eval()
        example = torch.zeros(2, encoder.image_size, encoder.image_size, 3, dtype=torch.uint8)
        graph = openvino.convert_model(tower, example_input=example, input=[-1, *example.shape[1:]])
        run = openvino.compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
        photos = (
            read_photo(Path(row["path"]), encoder.image_size) for row in labelled(name)[:count]
        )
        batches = batched((encoder.prepare(photo.image) for photo in photos), 8)
        np.save(kept, unit(np.concatenate([run(np.stack(batch))[0] for batch in batches])))
    return np.load(kept)


def main() -> None:
    encoder, rows = Encoder(), []
    for name, count in (("scenes", 2500), ("places", 200)):
        converted = photo_vectors(name, encoder)[:count]
        exact = float_vectors(encoder, name, count)
        cosines = (converted * exact).sum(axis=1)
        row = {"data": name, "photos": count, "mean_cosine": float(cosines.mean())}
        row["least_cosine"] = float(cosines.min())
        if name == "scenes":
            scenes, truth = np.unique([row["scene"] for row in labelled(name)], return_inverse=True)
            words = [" ".join(reversed(scene.replace("_", " ").split("/"))) for scene in scenes]
            prompts = encoder.embed_texts([f"a photo of a {scene}." for scene in words])
            for which, vectors in (("converted", converted), ("float32", exact)):
                right = (vectors @ prompts.T).argmax(axis=1) == truth
                row[f"accuracy_{which}"] = 100 * float(right.mean())
        rows.append(row)
    publish("fidelity", rows)


if __name__ == "__main__":
    main()
