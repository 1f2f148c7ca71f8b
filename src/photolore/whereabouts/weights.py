"""The few fitted numbers of the place and date model."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from photolore.whereabouts.dating import DatingWeights
from photolore.whereabouts.looks import ASSETS

DEFAULT_WEIGHTS = ASSETS / "weights.json"
# Fitted without the mean photo, so that nothing in them is tied to one encoder's space.
PORTABLE_WEIGHTS = ASSETS / "weights-portable.json"


@dataclass(frozen=True)
class PoolingWeights:
    """What a neighbour's field says: mixtures of its cells, regions and wider surroundings.

    The `close` message is from a neighbour in the same town, and the `loose` one from the same
    part of the world. Each is (strength, cell, region, surroundings), the last three against a
    flat part of one. `damping` is the power of the neighbours' number that divides their sum,
    since they tend to err alike.
    """

    close: Sequence[float]
    loose: Sequence[float]
    damping: float


@dataclass(frozen=True)
class Weights:
    """`spots` is by the names of `Terms`. `links` holds the logistic models of `facts.links`."""

    dating: DatingWeights
    spots: Mapping[str, float]
    links: Mapping[str, Sequence[float]]
    pooling: PoolingWeights
    mean_photo: Sequence[float] | None

    @classmethod
    def read(cls, path: Path) -> Self:
        fields = json.loads(path.read_text("utf-8"))
        parts = {"dating": DatingWeights, "pooling": PoolingWeights}
        return cls(**fields | {name: part(**fields[name]) for name, part in parts.items()})

    def write(self, path: Path) -> None:
        rounded = json.loads(json.dumps(asdict(self)), parse_float=lambda x: round(float(x), 4))
        lines = (f" {json.dumps(name)}: {json.dumps(part)}" for name, part in rounded.items())
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
