"""How a QR-CLIP model is trained."""

from dataclasses import dataclass, field

from photolore.whereabouts.qrclip.settings import TASKS, Settings, Task


@dataclass(frozen=True)
class Recipe:
    settings: Settings = field(default_factory=Settings)
    tasks: tuple[Task, ...] = TASKS
    """Those of them for which both sets have labels are trained, on the same views."""
    epochs: int = 5
    relevance_epochs: int = 5
    language_epochs: int = 1
    batch_size: int = 32
    learning_rate: float = 1e-3
    """Of the weights that QR-CLIP adds."""
    trunk_rate: float = 1e-6
    """Of the encoder's own weights, as in the paper."""
    language_rate: float = 2e-5
    strength: float | None = None
    """How much a library heeds the model; None has the validation photos choose."""
    seed: int = 0
