"""Equations 3 to 7. Both modules train with them."""

import torch
from torch import Tensor
from torch.nn import functional

from photolore.whereabouts.qrclip.settings import Settings


def view_losses(logits: Tensor, truth: Tensor) -> Tensor:
    """Equation 3 for each view, from (photos, views, labels) logits."""
    targets = truth[:, None].expand(logits.shape[:2])
    return functional.cross_entropy(logits.mT, targets, reduction="none").mean(dim=0)


def view_cosine(views: Tensor) -> Tensor:
    """Equation 4: the mean cosine between two views of one photo; zero for a single view."""
    count = views.shape[1]
    # The square of a sum of unit vectors holds each pair twice, and each vector once with itself.
    total = functional.normalize(views, dim=-1).sum(dim=1).square().sum(dim=-1)
    return (total - count).mean() / max(count * (count - 1), 1)


def dynamic_weights(logits: Tensor, truth: Tensor) -> Tensor:
    """Equation 5: more weight for the views that are less often right on this batch."""
    accuracy = (logits.argmax(dim=-1) == truth[:, None]).float().mean(dim=0)
    return (1 - accuracy).softmax(dim=0)


def total_loss(views: Tensor, keys: Tensor, truth: Tensor, settings: Settings) -> Tensor:
    """The loss of (photos, views, dimension) against the batch's distinct, scaled label vectors.

    The other labels are a photo's negatives. Being distinct, none of them equals its own.
    """
    # Cosines differ in their third digit, which bfloat16 does not have.
    with torch.autocast(views.device.type, enabled=False):
        logits = views.float() @ keys.float().T
        contrastive = dynamic_weights(logits, truth) @ view_losses(logits, truth)
        local = contrastive + settings.spreading * view_cosine(views)  # equation 6
        whole = functional.cross_entropy(logits.mean(dim=1), truth)  # equation 7
    return {"local": local, "global": whole, "both": local + whole}[settings.losses]
