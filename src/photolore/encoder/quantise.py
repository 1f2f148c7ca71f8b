"""Eight-bit weights and activations for the linear layers of an image tower.

The patch embedding, attention and the pooling head stay in float: they are a twentieth of the
work, and quantising them costs a point of accuracy.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import nn

from photolore.encoder.towers import ImageTower

# The share of each channel's range that moves from activations to weights (SmoothQuant's alpha).
SMOOTHING = 0.7


def _inputs(tower: ImageTower) -> Iterator[tuple[str, Any, list[str], nn.Module | None]]:
    """Each activation that feeds linear layers: its name, their parent and names, its maker."""
    for index, layer in enumerate(tower.trunk.encoder.layers):
        attention = layer.self_attn
        yield f"{index}.attention", attention, ["q_proj", "k_proj", "v_proj"], layer.layer_norm1
        yield f"{index}.attended", attention, ["out_proj"], None
        yield f"{index}.mlp", layer.mlp, ["fc1"], layer.layer_norm2
        yield f"{index}.hidden", layer.mlp, ["fc2"], None


def measure_ranges(tower: ImageTower, pixels: np.ndarray) -> dict[str, np.ndarray]:
    """For each activation, (3, channels): the lowest, mean and highest value of each channel."""
    seen: dict[str, list[torch.Tensor]] = {}

    def watch(name: str, layer: nn.Module) -> Any:
        def note(_layer: nn.Module, arguments: tuple[torch.Tensor]) -> None:
            values = arguments[0][0]  # (tokens, channels)
            seen.setdefault(name, []).append(
                torch.stack([values.amin(0), values.mean(0), values.amax(0)])
            )

        return layer.register_forward_pre_hook(note)

    hooks = [watch(name, getattr(parent, users[0])) for name, parent, users, _ in _inputs(tower)]
    with torch.inference_mode():
        for photo in pixels:
            tower(torch.tensor(photo[None]))
    for hook in hooks:
        hook.remove()
    return {name: _summary(torch.stack(rows).numpy()) for name, rows in seen.items()}


def _summary(photos: np.ndarray) -> np.ndarray:
    return np.stack([photos[:, 0].min(0), photos[:, 1].mean(0), photos[:, 2].max(0)])


class Int8Linear(nn.Module):
    """A linear layer in the form that OpenVINO runs with integer instructions."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor, ranges: torch.Tensor) -> None:
        super().__init__()
        low, high = min(ranges[0].min().item(), 0.0), ranges[2].max().item()
        self.step = (high - low) / 255
        self.zero = round(-low / self.step)
        scale = weight.abs().amax(1, keepdim=True).clamp_min(1e-12) / 127
        levels = (weight / scale).round()
        self.register_buffer("levels", levels.to(torch.int8))
        self.register_buffer("scale", scale)
        # Rounding the weights shifts each output by a known amount on average.
        self.register_buffer("bias", bias + (weight - levels * scale) @ ranges[1])

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        values = torch.fake_quantize_per_tensor_affine(values, self.step, self.zero, 0, 255)
        return nn.functional.linear(values, self.levels.float() * self.scale, self.bias)


class _Scale(nn.Module):
    def __init__(self, factors: torch.Tensor) -> None:
        super().__init__()
        self.register_buffer("factors", factors)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return values * self.factors


@torch.no_grad()
def quantise(tower: ImageTower, ranges: dict[str, np.ndarray]) -> None:
    """Replace the tower's linear layers, in place."""
    for name, parent, users, norm in _inputs(tower):
        seen = torch.tensor(ranges[name], dtype=torch.float32)
        layers = [getattr(parent, user) for user in users]
        # A layer norm can centre each channel for free, which narrows its range.
        centre = (seen[0] + seen[2]) / 2 if norm else torch.zeros_like(seen[0])
        reach = (seen - centre).abs().amax(0).clamp_min(1e-3)
        weight_reach = torch.cat([layer.weight for layer in layers]).abs().amax(0).clamp_min(1e-5)
        divisor = reach**SMOOTHING / weight_reach ** (1 - SMOOTHING)
        if norm:
            norm.weight.div_(divisor)
            norm.bias.sub_(centre).div_(divisor)
        for user, layer in zip(users, layers, strict=True):
            rounded = Int8Linear(
                layer.weight * divisor,
                layer.bias + layer.weight @ centre,
                (seen - centre) / divisor,
            )
            setattr(parent, user, rounded if norm else nn.Sequential(_Scale(1 / divisor), rounded))
