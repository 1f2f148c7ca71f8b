"""The two starting points of `train pavcr`. Light to import, so that `--help` can list them."""

from dataclasses import dataclass

from photolore.reasoning.pavcr.settings import Settings


@dataclass(frozen=True)
class Recipe:
    settings: Settings
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float = 0.0
    resnet_rate: float = 1e-4
    seed: int = 0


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
        ),
        epochs=4,
        batch_size=32,
        learning_rate=1e-3,
        weight_decay=0.05,
    ),
    "paper": Recipe(Settings(), epochs=20, batch_size=96, learning_rate=2e-4),
}
