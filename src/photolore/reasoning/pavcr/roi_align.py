"""RoIAlign, as in Mask R-CNN: features of a box, read between the cells of a feature map."""

import torch
from torch import Tensor
from torch.nn import functional


def roi_align(features: Tensor, regions: Tensor, size: int, samples: int = 1) -> Tensor:
    """(channels, height, width) and (n, 4) fractional corners to (n, channels, size, size).

    Each output cell is the mean of `samples` by `samples` bilinear readings. Cell centres lie at
    half pixels, so the whole map at its own size comes back unchanged.
    """
    points = size * samples
    steps = (torch.arange(points, device=regions.device) + 0.5) / points
    x1, y1, x2, y2 = regions.float().unsqueeze(-1).unbind(1)
    x, y = x1 + (x2 - x1) * steps, y1 + (y2 - y1) * steps  # (n, points) each
    grid = torch.stack(torch.broadcast_tensors(x[:, None, :], y[:, :, None]), dim=-1)
    # The boxes' grids are stacked down one tall grid, so the map is not copied for each box.
    read = functional.grid_sample(
        features[None].float(),
        2 * grid.reshape(1, -1, points, 2) - 1,
        padding_mode="border",
        align_corners=False,
    )
    return functional.avg_pool2d(read[0].unflatten(1, (-1, points)).transpose(0, 1), samples)
