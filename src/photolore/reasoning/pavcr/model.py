"""A PAVCR model: its features and its network, saved in and loaded from a folder."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from accelerate.utils import send_to_device
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from photolore.encoder import Encoder
from photolore.reasoning.pavcr.features import Batch, Features, Task
from photolore.reasoning.pavcr.network import Network, Prediction
from photolore.reasoning.pavcr.settings import PavcrError, Settings
from photolore.reasoning.pretrained import best_device

DESCRIPTION = "pavcr.json"
WEIGHTS = "weights.safetensors"
BATCH_SIZE = 32


@dataclass(frozen=True)
class Judgement:
    probabilities: np.ndarray  # (choices,)
    attention: np.ndarray | None  # (choices, regions): the whole photo, then each box or quarter


class Pavcr(nn.Module):
    def __init__(self, features: Features, knows_rationales: bool) -> None:
        super().__init__()
        self.features, self.knows_rationales = features, knows_rationales
        self.network = Network(features.settings, features.words.width, features.objects.width)
        self.resnet = features.objects if features.settings.tune_resnet else None

    def forward(self, batch: Batch) -> Prediction:
        if self.training and isinstance(self.resnet, nn.Module):
            batch = batch._replace(objects=self.resnet(torch.stack(batch.objects), batch.regions))
        return self.network(batch)

    @torch.no_grad()
    def judge(self, tasks: Sequence[Task], batch_size: int = BATCH_SIZE) -> list[Judgement]:
        """The probabilities of each task's choices. They do not depend on the other tasks."""
        self.eval()
        device = next(self.parameters()).device
        judgements = []
        for start in range(0, len(tasks), batch_size):
            some = tasks[start : start + batch_size]
            self.features.prepare([task.question for task in some])
            batch = self.features.batch(some)
            logits, attention = send_to_device(self(send_to_device(batch, device)), "cpu")
            for index, task in enumerate(some):
                probabilities = logits[index, : len(task.responses)].double().softmax(dim=0)
                own = batch.owners == index, slice(len(batch.regions[index]))
                looked = None if attention is None else attention[own].numpy()
                judgements.append(Judgement(probabilities.numpy(), looked))
        return judgements

    def describe(self, folder: Path) -> None:
        """Write what `load` needs besides the weights."""
        description = {
            "settings": asdict(self.features.settings),
            "fingerprints": self.features.fingerprints,
            "knows_rationales": self.knows_rationales,
        }
        (folder / DESCRIPTION).write_text(json.dumps(description, indent=2), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, encoder: Encoder | None = None, keep: bool = False) -> "Pavcr":
        """`encoder` is shared if it is the one that the model was trained with."""
        try:
            description = json.loads((folder / DESCRIPTION).read_bytes())
            settings = Settings(**description["settings"])
            fingerprints, rationales = description["fingerprints"], description["knows_rationales"]
            weights = load_file(folder / WEIGHTS)
        except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
            raise PavcrError(
                f"{folder} holds no usable PAVCR model ({error}). "
                "Name the --out folder of `photolore train pavcr`."
            ) from error
        features = Features(settings, encoder, keep)
        if features.fingerprints != fingerprints:
            raise PavcrError(
                f"A pretrained model named in {folder / DESCRIPTION} has changed since training. "
                "Name the original there, or train again."
            )
        model = cls(features, rationales)
        frozen = {name for name, weight in model.named_parameters() if not weight.requires_grad}
        try:
            model.load_state_dict({name: model.get_parameter(name) for name in frozen} | weights)
        except RuntimeError as error:
            raise PavcrError(f"The weights in {folder} do not fit its {DESCRIPTION}.") from error
        return model.to(best_device()).eval()
