"""Real photos that are on every install, because scikit-image ships them."""

from importlib.util import find_spec
from pathlib import Path

NAMES = (
    "astronaut.png", "brick.png", "camera.png", "chelsea.png", "clock_motion.png", "coffee.png",
    "coins.png", "grass.png", "hubble_deep_field.jpg", "motorcycle_left.png", "rocket.jpg",
    "text.png",
)  # fmt: skip


def sample_photos() -> list[Path]:
    package = find_spec("skimage")
    assert package and package.origin
    return [Path(package.origin).parent / "data" / name for name in NAMES]
