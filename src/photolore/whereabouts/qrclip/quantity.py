"""The Quantity module's network: views of photos, and vectors of the texts they are matched to."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from photolore.encoder import Encoder, batched
from photolore.encoder.towers import ImageTower, TextTower, load_model
from photolore.whereabouts.looks import SHIPPED_PROMPTS
from photolore.whereabouts.qrclip.settings import TASKS, Settings, Task, reads_tokens
from photolore.whereabouts.qrclip.views import ClassTokens, Probes, TrunkAndProbes

_ADAPTER_WIDTH = 32
_TEXTS_AT_ONCE = 256


class Quantity(nn.Module):
    """Until it is trained, the mean view is the encoder's own vector."""

    def __init__(self, encoder: Encoder, settings: Settings) -> None:
        super().__init__()
        self._encoder, dimension = encoder, encoder.dimension
        pretrained = load_model(encoder.folder).requires_grad_(settings.tuned != "views")
        tower = ImageTower(pretrained, encoder.checkpoint)
        self.viewer: nn.Module
        if reads_tokens(encoder, settings):
            self.viewer = Probes(tower.trunk.head, settings.views)
        elif pretrained.config.model_type == "siglip":
            self.viewer = TrunkAndProbes(tower, settings.views)
        else:
            self.viewer = ClassTokens(tower, settings.views)
        self.text = TextTower(pretrained) if settings.tuned == "all" else None
        # On a frozen trunk, this does what little a few layers of fine-tuning would.
        frozen = settings.tuned == "views"
        self.adapter = _silent_mlp(dimension, _ADAPTER_WIDTH, dimension) if frozen else None
        merged = settings.merge == "mlp"
        self.merger = _silent_mlp(settings.views * dimension, 256, dimension) if merged else None
        first_scale = torch.tensor(encoder.logit_scale).log()
        self.log_scales = nn.ParameterDict({task: first_scale.clone() for task in TASKS})

    def forward(
        self, inputs: Tensor, labels: Mapping[Task, Tensor]
    ) -> tuple[Tensor, dict[Task, Tensor]]:
        """The views, and each task's label vectors times its scale. See `text_inputs`."""
        keys = {task: self._keys(x) * self.log_scales[task].exp() for task, x in labels.items()}
        return self._views(inputs), keys

    def text_inputs(self, texts: Sequence[str]) -> Tensor:
        """Token ids if the text tower is tuned, or else the texts' fixed vectors."""
        encoder = self._encoder
        return torch.tensor(encoder.token_ids(texts) if self.text else encoder.embed_prompts(texts))

    @torch.no_grad()
    def look(self, batches: Iterable[np.ndarray]) -> np.ndarray:
        """(n, views, dimension) unit vectors, from batches of tokens or pixels."""
        views = [self._views(torch.tensor(batch, device=self._device)) for batch in batches]
        return torch.cat(views).cpu().numpy()

    @torch.no_grad()
    def embed_texts(self, texts: Sequence[str], keep: bool = True) -> np.ndarray:
        """Unit vectors in the views' space. With `keep`, those of a frozen tower are cached."""
        if not self.text:
            encoder = self._encoder
            return (
                encoder.embed_prompts(texts, SHIPPED_PROMPTS)
                if keep
                else encoder.embed_texts(texts)
            )
        batches = (self.text_inputs(some) for some in batched(texts, _TEXTS_AT_ONCE))
        return torch.cat([self._keys(ids.to(self._device)).cpu() for ids in batches]).numpy()

    def keys(self, task: Task, prompts: Sequence[str]) -> np.ndarray:
        """The labels' vectors, such that a view's product with one is a logit."""
        return self.scale(task) * self.embed_texts(prompts)

    def scale(self, task: Task) -> float:
        """What turns a cosine into a logit."""
        return self.log_scales[task].exp().item()

    @property
    def _device(self) -> torch.device:
        return self.log_scales["place"].device

    def _views(self, inputs: Tensor) -> Tensor:
        if inputs.is_floating_point():  # cached tokens are float16
            mixed = torch.is_autocast_enabled(inputs.device.type)
            inputs = inputs.to(torch.bfloat16 if mixed else torch.float32)
        views = functional.normalize(self.viewer(inputs).float(), dim=-1)
        size = views.shape[-1] ** 0.5  # of a vector whose entries are of the order of one
        if self.adapter:
            views = functional.normalize(views * size + self.adapter(views * size), dim=-1)
        if self.merger:
            merged = views.mean(dim=1) * size + self.merger(views.flatten(1) * size)
            views = functional.normalize(merged, dim=-1)[:, None]
        return views

    def _keys(self, labels: Tensor) -> Tensor:
        return functional.normalize(self.text(labels)[0].float(), dim=-1) if self.text else labels


def _silent_mlp(inputs: int, width: int, outputs: int) -> nn.Sequential:
    """Two layers whose output is zero until they are trained."""
    last = nn.Linear(width, outputs)
    nn.init.zeros_(last.weight)
    nn.init.zeros_(last.bias)
    return nn.Sequential(nn.Linear(inputs, width), nn.GELU(), last)
