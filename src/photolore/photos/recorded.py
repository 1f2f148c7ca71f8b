"""What a photo's file and its sidecars say about it."""

import json
from dataclasses import asdict, dataclass, replace

_SAME_POSITION_DEGREES = 2e-4  # programs round a copied position to as few as four decimals


@dataclass(frozen=True)
class Stated:
    """One source's statements.

    `taken` is wall-clock ISO 8601, cut to the precision known. `place` joins location names,
    finest first.
    """

    taken: str | None = None
    lat: float | None = None
    lon: float | None = None
    place: str | None = None
    caption: str | None = None
    keywords: tuple[str, ...] = ()

    def over(self, other: "Stated") -> "Stated":
        """These statements, with their gaps filled from `other`."""
        located = self if self.lat is not None else other
        return Stated(
            self.taken or other.taken,
            located.lat,
            located.lon,
            self.place or other.place,
            self.caption or other.caption,
            tuple(dict.fromkeys(self.keywords + other.keywords)),
        )


@dataclass(frozen=True)
class Recorded:
    """`camera` is all that is embedded; `device` is the camera's make, model and serial number.

    `camera_original` and `sidecar_original` are the dates to believe if the file is a copy of a
    print: those that do not come from the copying camera's clock.
    """

    camera: Stated = Stated()
    sidecar: Stated = Stated()
    device: str | None = None
    camera_original: str | None = None
    sidecar_original: str | None = None

    def as_scan(self) -> "Recorded":
        """Without the date, position and device of the camera that copied the print."""
        sidecar = replace(self.sidecar, taken=self.sidecar_original)
        if _same_position(self.camera, sidecar):
            sidecar = replace(sidecar, lat=None, lon=None)
        camera = replace(self.camera, taken=self.camera_original, lat=None, lon=None)
        return replace(self, camera=camera, sidecar=sidecar, device=None)

    def to_json(self) -> str:
        return json.dumps(asdict(self, dict_factory=_without_gaps), separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> "Recorded":
        fields = json.loads(text)
        for source in ("camera", "sidecar"):
            stated = fields.get(source, {})
            fields[source] = Stated(**stated | {"keywords": tuple(stated.get("keywords", ()))})
        return cls(**fields)


def _without_gaps(fields: list[tuple[str, object]]) -> dict[str, object]:
    return {name: value for name, value in fields if value not in (None, (), {})}


def _same_position(one: Stated, other: Stated) -> bool:
    return all(
        a is not None and b is not None and abs(a - b) <= _SAME_POSITION_DEGREES
        for a, b in ((one.lat, other.lat), (one.lon, other.lon))
    )
