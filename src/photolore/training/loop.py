"""A seeded, resumable training loop that runs on a CPU, a GPU, or several under `torchrun`.

Every random draw of a step comes from (seed, step, process), so a checkpoint needs no generator
state, and a resumed run ends with the same weights as one that was never stopped.
"""

import json
import logging
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from accelerate.utils import send_to_device
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from photolore.errors import PhotoloreError

logger = logging.getLogger(__name__)

WEIGHTS = "weights.safetensors"
CHECKPOINT = "checkpoint.safetensors"

Figures = dict[str, float]
MakeBatch = Callable[[np.ndarray, np.random.Generator], Any]


class TrainingError(PhotoloreError):
    """A run cannot start, resume or go on."""


@dataclass(frozen=True)
class Schedule:
    """Adam with decoupled weight decay; the rate rises over the warm-up, then falls to zero."""

    epochs: int
    batch_size: int
    """Examples in a step, over all processes together."""
    learning_rate: float
    weight_decay: float = 0.0
    warmup_share: float = 0.05
    max_gradient_norm: float = 1.0
    bfloat16: bool = False
    seed: int = 0
    rates: Mapping[str, float] = field(default_factory=dict)
    """Other learning rates, for the parameters whose names start with a key."""

    def rate_factor(self, step: int, steps: int) -> float:
        warmup = max(1, round(self.warmup_share * steps))
        return min((step + 1) / warmup, 0.5 * (1 + math.cos(math.pi * step / steps)))


@dataclass(frozen=True)
class Job:
    """What to train, and on what."""

    model: nn.Module
    size: int
    """The number of training examples."""
    make_batch: MakeBatch
    """Example indexes and a generator to a batch: tensors, in any tuples, lists or dicts."""
    loss: Callable[[nn.Module, Any], Tensor]
    """The mean loss of a batch. It must call the module that it is given, once."""
    validate: Callable[[nn.Module], Figures]
    """Figures on held-out data. Runs after each epoch, in the main process only."""
    best_by: str
    """The figure whose highest value picks the weights to keep."""
    identity: Mapping[str, Any]
    """Settings and data digests, as JSON values. A checkpoint resumes only if they agree."""


def start_processes() -> Accelerator:
    """Join the process group, if any. Gives `device`, `is_main_process`, `main_process_first`."""
    return Accelerator(
        cpu=not torch.cuda.is_available(),
        kwargs_handlers=[
            DistributedDataParallelKwargs(find_unused_parameters=True),
            # The others wait while the main process fills a cache or validates.
            InitProcessGroupKwargs(backend=None, timeout=timedelta(hours=24)),
        ],
    )


def train(
    job: Job, schedule: Schedule, out: Path, *, workers: int = 0, save_every_s: float = 600
) -> list[Figures]:
    """Train, or resume from `out`, and return each epoch's figures (none in other processes).

    Leaves the best epoch's trainable weights and buffers in `out / WEIGHTS` and in the model.
    Seed torch before making the model, so that its first weights are repeatable too.
    """
    accelerator = start_processes()
    model = job.model.to(accelerator.device)
    optimizer = _optimizer(model, schedule)
    steps = _Steps(job, schedule, accelerator.process_index, accelerator.num_processes)
    checkpoint = _Checkpoint(out, {**job.identity, **asdict(schedule)}, model, optimizer)
    progress = checkpoint.restore()
    wrapped = accelerator.prepare(model).train()
    rates = [group["lr"] for group in optimizer.param_groups]

    remaining = range(progress.step, len(steps))
    # Workers are forked, since a job's functions cannot be pickled.
    forked = {"num_workers": workers, "multiprocessing_context": "fork"} if workers else {}
    batches = DataLoader(steps, batch_size=None, sampler=remaining, **forked)
    quiet = None if accelerator.is_main_process else True
    saved_at = time.monotonic()
    for batch, weight in tqdm(batches, "Training", unit="step", leave=False, disable=quiet):
        torch.manual_seed(int(steps.generator(progress.step, "dropout").integers(2**63)))
        for group, rate in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * schedule.rate_factor(progress.step, len(steps))
        with torch.autocast(accelerator.device.type, torch.bfloat16, enabled=schedule.bfloat16):
            loss = job.loss(wrapped, send_to_device(batch, accelerator.device)) * weight
        accelerator.backward(loss)
        if not accelerator.clip_grad_norm_(
            model.parameters(), schedule.max_gradient_norm
        ).isfinite():
            raise TrainingError(f"Training diverged at step {progress.step}. Lower the rate.")
        optimizer.step()
        optimizer.zero_grad()
        progress.step += 1
        progress.loss += accelerator.reduce(loss.detach(), "mean").item() / steps.per_epoch

        epoch_ended = progress.step % steps.per_epoch == 0
        if accelerator.is_main_process:
            if epoch_ended:
                _end_epoch(job, progress, out)
            if epoch_ended or time.monotonic() - saved_at >= save_every_s:
                checkpoint.save(progress)
                saved_at = time.monotonic()

    accelerator.wait_for_everyone()
    model.load_state_dict(load_file(out / WEIGHTS), strict=False)
    model.eval()
    return progress.history if accelerator.is_main_process else []


@dataclass
class _Progress:
    step: int = 0
    loss: float = 0.0
    history: list[Figures] = field(default_factory=list)


def _end_epoch(job: Job, progress: _Progress, out: Path) -> None:
    with torch.no_grad():
        figures = job.validate(job.model.eval())
    job.model.train()
    if all(figures[job.best_by] >= earlier[job.best_by] for earlier in progress.history):
        _write(_learned(job.model), out / WEIGHTS)
    progress.history.append({"epoch": len(progress.history) + 1, "loss": progress.loss, **figures})
    progress.loss = 0.0
    logger.info(", ".join(f"{name} {value:.4g}" for name, value in progress.history[-1].items()))


class _Steps(Dataset):
    """Step number to this process's share of that step's batch, and the weight of its loss."""

    def __init__(self, job: Job, schedule: Schedule, process: int, processes: int) -> None:
        self.size, self.make_batch, self.schedule = job.size, job.make_batch, schedule
        self.process, self.processes = process, processes
        self.per_epoch = math.ceil(job.size / schedule.batch_size)
        if not job.size or job.size // self.per_epoch < processes:
            raise TrainingError(
                f"{job.size} examples in batches of {schedule.batch_size} leave one of the "
                f"{processes} process(es) with nothing. Use more examples or larger batches."
            )
        self.epoch = -1
        self.batches: list[np.ndarray] = []

    def __len__(self) -> int:
        return self.per_epoch * self.schedule.epochs

    def generator(self, step: int, purpose: str) -> np.random.Generator:
        return np.random.default_rng([self.schedule.seed, step, self.process, *purpose.encode()])

    def __getitem__(self, step: int) -> tuple[Any, float]:
        epoch, position = divmod(step, self.per_epoch)
        if epoch != self.epoch:
            order = np.random.default_rng([self.schedule.seed, epoch]).permutation(self.size)
            self.epoch, self.batches = epoch, np.array_split(order, self.per_epoch)
        whole = self.batches[position]
        share = whole[self.process :: self.processes]
        # Gradients are averaged over processes, whose shares can differ by one example.
        weight = len(share) * self.processes / len(whole)
        return self.make_batch(share, self.generator(step, "batch")), weight


def _optimizer(model: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            special = (rate for prefix, rate in schedule.rates.items() if name.startswith(prefix))
            decay = schedule.weight_decay if parameter.ndim > 1 else 0.0  # not biases or gains
            groups.setdefault((next(special, schedule.learning_rate), decay), []).append(parameter)
    return torch.optim.AdamW(
        [{"params": p, "lr": rate, "weight_decay": decay} for (rate, decay), p in groups.items()],
        fused=True,
    )


def _learned(model: nn.Module) -> dict[str, Tensor]:
    frozen = {name for name, parameter in model.named_parameters() if not parameter.requires_grad}
    return {name: tensor for name, tensor in model.state_dict().items() if name not in frozen}


def _write(tensors: Mapping[str, Tensor], path: Path, notes: dict[str, str] | None = None) -> None:
    """Replace the file at once, so that a run stopped while saving keeps its last checkpoint."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    save_file({name: t.detach().cpu().contiguous() for name, t in tensors.items()}, partial, notes)
    partial.replace(path)


class _Checkpoint:
    """Weights, Adam's moments and the progress of a run, in one file."""

    def __init__(
        self,
        out: Path,
        identity: Mapping[str, Any],
        model: nn.Module,
        optimizer: torch.optim.Optimizer,
    ) -> None:
        self.path, self.model, self.optimizer = out / CHECKPOINT, model, optimizer
        self.identity = json.loads(json.dumps(identity))

    def save(self, progress: _Progress) -> None:
        tensors = {f"model/{name}": tensor for name, tensor in _learned(self.model).items()}
        for index, moments in self.optimizer.state_dict()["state"].items():
            tensors |= {f"adam/{index}/{name}": tensor for name, tensor in moments.items()}
        notes = {"identity": json.dumps(self.identity), "progress": json.dumps(asdict(progress))}
        _write(tensors, self.path, notes)

    def restore(self) -> _Progress:
        if not self.path.exists():
            return _Progress()
        with safe_open(self.path, "pt") as file:
            notes = file.metadata()
        if changed := _differing(json.loads(notes["identity"]), self.identity):
            raise TrainingError(
                f"{self.path.parent} holds a run that differs in {', '.join(changed)}. "
                "Repeat that run's command to resume it, or name another folder."
            )
        weights = {}
        state: dict[int, dict[str, Tensor]] = {}
        for key, tensor in load_file(self.path).items():
            match key.split("/"):
                case ["model", name]:
                    weights[name] = tensor
                case ["adam", index, name]:
                    state.setdefault(int(index), {})[name] = tensor
        self.model.load_state_dict(weights, strict=False)
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": state})
        progress = _Progress(**json.loads(notes["progress"]))
        logger.info("Resuming %s after step %d", self.path.parent, progress.step)
        return progress


def _differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name))
