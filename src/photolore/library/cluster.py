"""Spreads reading and encoding over a Ray cluster. The caller stays the only writer."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from photolore.encoder import Encoder, ModelError, batched
from photolore.errors import PhotoloreError
from photolore.facts.models import Models
from photolore.library.reading import Outcome, Reader, reader
from photolore.photos import Found
from photolore.store import Store

# What one call reads, and so what is read again if its worker dies.
PARCEL = 64


class ClusterError(PhotoloreError):
    """The Ray cluster cannot be reached or used."""


class Worker:
    """Reads parcels of files with all the cores, or one GPU, of a node."""

    def __init__(self, encoder: str, whereabouts: str | None, space: str, encoded: Any) -> None:
        import ray

        self._names, self._space = (Encoder(encoder), whereabouts), space
        self._encoded: set[bytes] = ray.get(encoded)
        self._read: Reader | None = None

    def __call__(self, batch: dict[str, np.ndarray]) -> dict[str, list[bytes]]:
        from ray import cloudpickle

        if self._read is None:  # not in __init__, where Ray would hide the error and retry
            models = Models.named(Store(Path(os.devnull)), *self._names)
            if models.space != self._space:
                raise ModelError(
                    f"A worker has other weights under the name {models.encoder.name}."
                )
            self._read = reader(models, lambda _path, digest, _pixels: digest in self._encoded)
        parcels = (self._read(cloudpickle.loads(parcel)) for parcel in batch["parcel"])
        return {"outcomes": [cloudpickle.dumps([o for part in p for o in part]) for p in parcels]}


@contextmanager
def cluster_reader(address: str, store: Store, models: Models) -> Iterator[Reader]:
    """A Reader on a running cluster, whose nodes see the photos under the same paths."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ImportError as error:
        raise ClusterError("--ray needs the `ray` extra: pip install '.[ray]'") from error
    if address == "local":
        # A new head node would ask the network which cloud it is in.
        raise ClusterError("Name a running cluster. One machine is quicker without --ray.")

    def read(files: Sequence[Found]) -> Iterator[list[Outcome]]:
        if not files:
            return
        edition = models.edition
        encoded = ray.put(store.vectors.encoded_hashes(edition.space))
        parcels = [{"parcel": ray.cloudpickle.dumps(part)} for part in batched(files, PARCEL)]
        workers, resources = _pool([node["Resources"] for node in ray.nodes() if node["Alive"]])
        outcomes = ray.data.from_items(parcels, override_num_blocks=len(parcels)).map_batches(
            Worker,
            fn_constructor_args=(edition.encoder, edition.whereabouts, edition.space, encoded),
            batch_size=1,
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers),
            **resources,
        )
        try:
            for row in outcomes.iter_rows():
                yield ray.cloudpickle.loads(row["outcomes"])
        except ray.exceptions.RayError as error:
            reason = str(error).strip().splitlines()[-1]
            raise ClusterError(f"The cluster failed; finished work is kept. {reason}") from error

    ours = not ray.is_initialized()
    try:
        if ours:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise ClusterError(f"Cannot reach a Ray cluster at {address}: {error}") from error
    try:
        ray.data.DataContext.get_current().enable_progress_bars = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        yield read
    finally:
        if ours:
            ray.shutdown()


def _pool(nodes: list[dict[str, float]]) -> tuple[int, dict[str, float]]:
    """How many workers fit, and what each takes: a GPU if there are any, else a whole node."""
    if gpus := int(sum(node.get("GPU", 0) for node in nodes)):
        return gpus, {"num_gpus": 1}
    cores = [node["CPU"] for node in nodes if node.get("CPU")]
    if not cores:
        raise ClusterError("The cluster has no node with CPUs.")
    return len(cores), {"num_cpus": min(cores)}
