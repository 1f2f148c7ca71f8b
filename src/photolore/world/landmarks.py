"""The atlas: model-written entries for places that people photograph."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from photolore.errors import PhotoloreError
from photolore.world.names import table_rows
from photolore.world.place import PlaceError, check_position

ATLAS_FOLDER = Path(__file__).parent / "atlas"


class AtlasError(PhotoloreError):
    """An atlas row that is not in the atlas's format."""


@dataclass(frozen=True)
class Landmark:
    """One atlas entry.

    `town` names a park or region for countryside. `fame` runs from 1 (minor) to 5 (world icon).
    `built` is the year before which no photo of it can exist, if there is one.
    """

    name: str
    town: str
    country: str
    lat: float
    lon: float
    fame: int
    built: int | None

    @classmethod
    def from_row(cls, row: list[str]) -> "Landmark":
        try:
            name, town, country, lat, lon, fame, built = (field.strip() for field in row)
            year = int(built) if built else None
            landmark = cls(name, town, country, float(lat), float(lon), int(fame), year)
            check_position(landmark.lat, landmark.lon)
            if not (name and town and 1 <= landmark.fame <= 5):
                raise ValueError("it needs a name, a town and a fame from 1 to 5")
        except (ValueError, PlaceError) as error:
            raise AtlasError(
                f"the atlas row {'|'.join(row)!r} is not name|town|country|lat|lon|fame|built: "
                f"{error}"
            ) from error
        return landmark


def atlas_files(folder: Path = ATLAS_FOLDER) -> list[Path]:
    return sorted(folder.glob("*.txt"))


@cache
def read_atlas(folder: Path = ATLAS_FOLDER) -> tuple[Landmark, ...]:
    """Every entry, in the order of the files' names and of their rows."""
    return tuple(Landmark.from_row(row) for file in atlas_files(folder) for row in table_rows(file))
