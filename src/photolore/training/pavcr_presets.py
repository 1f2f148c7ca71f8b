"""The two starting points of `train pavcr`."""

import math
from dataclasses import dataclass

from photolore.reasoning.pavcr.settings import Settings

MAX_EPOCHS = 40


@dataclass(frozen=True)
class Recipe:
    settings: Settings
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float = 0.0
    resnet_rate: float = 1e-4
    seed: int = 0
    min_steps: int = 0
    """A small data set gets more epochs, up to `MAX_EPOCHS`, to reach this many steps."""

    def epochs_for(self, tasks: int) -> int:
        needed = math.ceil(self.min_steps / math.ceil(tasks / self.batch_size))
        return max(self.epochs, min(needed, MAX_EPOCHS))


PRESETS = {
    "small": Recipe(
        Settings(
            features="siglip",
            text_model="sentence-transformers/all-MiniLM-L6-v2",
            tune_resnet=False,
            augment=False,
            width=128,
            heads=4,
            blocks=2,
            product=True,
        ),
        epochs=4,
        batch_size=32,
        learning_rate=1e-3,
        weight_decay=0.05,
        min_steps=500,
    ),
    "paper": Recipe(Settings(), epochs=20, batch_size=96, learning_rate=2e-4),
}
