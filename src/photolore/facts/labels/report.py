"""What `LabelModel.learn` tells its caller."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LearningReport:
    photos: int  # that have a label
    labels: int  # that were given for some photo
    kept: bool
    loss_before: float | None = None  # log loss a held-out answer; None if none could be held out
    loss_after: float | None = None

    def __str__(self) -> str:
        if self.loss_before is None or self.loss_after is None:
            return "The label model is unchanged: learning needs at least two labelled photos."
        fit = f"{self.labels} label{'s' * (self.labels != 1)} on {self.photos} photos"
        losses = f"held-out log loss {self.loss_before:.3f} before, {self.loss_after:.3f} after"
        if self.kept:
            return f"Learned {fit} ({losses})."
        return f"The label model is unchanged: learning {fit} did not help ({losses})."
