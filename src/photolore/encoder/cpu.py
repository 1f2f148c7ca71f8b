"""Runs a converted tower with OpenVINO, without torch."""

import contextlib
import logging
import shutil
import threading
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import numpy as np
import openvino

from photolore.encoder.checkpoint import Checkpoint
from photolore.encoder.hub import built_once, cache_folder
from photolore.encoder.vectors import unit

log = logging.getLogger(__name__)

Tower = Literal["image", "text"]
# Raise this when conversion changes, so that cached conversions are made again.
RECIPE = 1
# Each stream holds its own activations, and more than this no longer fit the memory bus.
MAX_STREAMS = 16


class OpenVinoRunner:
    """Callable from several threads. An input's result does not depend on its batch."""

    def __init__(self, folder: Path, exact: bool) -> None:
        """`exact` computes in float32 where the CPU would choose bfloat16 or float16."""
        self._folder, self._exact = folder, exact
        core = openvino.Core()
        cores = core.get_property("CPU", "RANGE_FOR_STREAMS")[1]
        self.streams = min(cores, MAX_STREAMS)
        # Whole batches side by side beat cores that wait for each other within one.
        settings = {"NUM_STREAMS": self.streams, "ENABLE_CPU_PINNING": False}
        if exact:
            settings["INFERENCE_PRECISION_HINT"] = "f32"
        self._model = core.compile_model(folder / "model.xml", "CPU", settings)
        self._thread = threading.local()

    def __call__(self, batch: np.ndarray, outputs: int = 1) -> list[np.ndarray]:
        if not hasattr(self._thread, "request"):
            self._thread.request = self._model.create_infer_request()
        results = self._thread.request.infer(batch, share_outputs=True)
        return [results[index].copy() for index in range(outputs)]

    def certify(self, example: np.ndarray, int8: bool, cosine: float) -> None:
        """Keep one result, by which later runs notice a damaged file or a different CPU."""
        np.savez(
            self._folder / "check.npz",
            example=example,
            result=unit(self(example)[0])[0],
            exact=self._exact,
            int8=int8,
            cosine=cosine,
        )


def converted_folder(checkpoint: Checkpoint, tower: Tower) -> Path:
    name = f"{checkpoint.fingerprint}-{tower}-{RECIPE}-openvino{version('openvino')}"
    return cache_folder() / "converted" / name


def cpu_runner(folder: Path, checkpoint: Checkpoint, tower: Tower) -> OpenVinoRunner:
    """The tower, converted first if it never was or no longer gives its recorded result."""

    def build(target: Path) -> None:
        from photolore.encoder.convert import convert

        convert(folder, checkpoint, tower, target)

    converted = built_once(converted_folder(checkpoint, tower), build)
    with contextlib.suppress(Exception), np.load(converted / "check.npz") as check:
        runner = OpenVinoRunner(converted, bool(check["exact"]))
        if unit(runner(check["example"])[0])[0] @ check["result"] > 0.999:
            return runner
    log.warning("The converted %s encoder is damaged or was made for another CPU.", tower)
    shutil.rmtree(converted, ignore_errors=True)
    with np.load(built_once(converted, build) / "check.npz") as check:
        return OpenVinoRunner(converted, bool(check["exact"]))
