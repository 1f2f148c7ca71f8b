"""Turns a transformers model into OpenVINO files, checked against the original."""

import logging
import warnings
from pathlib import Path

import numpy as np
import openvino
import torch
from PIL import Image

from photolore.encoder.checkpoint import DEFAULT_FINGERPRINT, Checkpoint
from photolore.encoder.cpu import OpenVinoRunner, Tower
from photolore.encoder.hub import ModelError
from photolore.encoder.quantise import measure_ranges, quantise
from photolore.encoder.samples import sample_photos
from photolore.encoder.towers import ImageTower, TextTower, TorchRunner, load_model
from photolore.encoder.vectors import unit

log = logging.getLogger(__name__)

DEFAULT_RANGES = Path(__file__).parent / "default_ranges.npz"
MIN_COSINE = 0.99


def convert(folder: Path, checkpoint: Checkpoint, tower: Tower, target: Path) -> None:
    """Write the fastest form of a tower that stays faithful on this CPU."""
    log.info("Converting the %s encoder for this CPU. This happens once.", tower)
    model = load_model(folder)
    if tower == "text":
        # Any ids will do; the highest is CLIP's end of text, where it pools.
        last = model.config.text_config.vocab_size - 1
        ids = np.random.default_rng(0).integers(last, size=(4, checkpoint.text_length))
        ids[:, -1] = last
        text = TextTower(model)
        faithful = _export(text, ids, TorchRunner(text)(ids)[0], target, int8=False)
    else:
        images = [Image.open(path).convert("RGB") for path in sample_photos()]
        pixels = np.stack([checkpoint.prepare(image) for image in images])
        image = ImageTower(model, checkpoint)
        if checkpoint.fingerprint == DEFAULT_FINGERPRINT:
            ranges = dict(np.load(DEFAULT_RANGES))
        else:  # the check must not use the photos that set the ranges
            ranges, pixels = measure_ranges(image, pixels[::2]), pixels[1::2]
        expected = TorchRunner(image)(pixels)[0]
        quantise(image, ranges)
        faithful = _export(image, pixels, expected, target, int8=True) or _export(
            ImageTower(load_model(folder), checkpoint), pixels, expected, target, int8=False
        )
    if not faithful:
        raise ModelError(f"OpenVINO does not reproduce the {tower} tower of {folder}.")


def _export(
    tower: torch.nn.Module, inputs: np.ndarray, expected: np.ndarray, target: Path, int8: bool
) -> bool:
    with warnings.catch_warnings(action="ignore"):  # the tracer's, about shapes that are fixed
        graph = openvino.convert_model(
            tower.eval(), example_input=torch.tensor(inputs[:2]), input=[-1, *inputs.shape[1:]]
        )
    openvino.save_model(graph, target / "model.xml", compress_to_fp16=not int8)
    for exact in (False, True):
        try:
            runner = OpenVinoRunner(target, exact)
        except RuntimeError as error:  # a CPU may claim a precision that it has no kernels for
            log.debug("int8=%s, exact=%s: %s", int8, exact, error)
            continue
        cosine = float((unit(runner(inputs)[0]) * unit(expected)).sum(axis=1).mean())
        if cosine >= MIN_COSINE:
            runner.certify(inputs[:1], int8=int8, cosine=cosine)
            return True
        log.debug("int8=%s, exact=%s: the cosine to float32 is only %.4f", int8, exact, cosine)
    return False
