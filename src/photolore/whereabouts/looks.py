"""The model-written tables of what countries, regions and decades look like."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from photolore.world.names import table_rows

ASSETS = Path(__file__).parent / "assets"
SHIPPED_PROMPTS = ASSETS / "prompts.npz"


@dataclass(frozen=True)
class CountryLook:
    """`share` is a model's estimate of how much the country is photographed, on any scale."""

    country: str
    share: float
    streets: str
    countryside: str


@dataclass(frozen=True)
class RegionLook:
    name: str
    country: str
    lat: float
    lon: float
    radius_km: float
    look: str


@dataclass(frozen=True)
class Cue:
    """Something seen in photos of certain years. `kind` is process, dress, traffic and so on."""

    first_year: int
    last_year: int
    kind: str
    text: str


@cache
def country_looks() -> dict[str, CountryLook]:
    rows = table_rows(ASSETS / "countries.txt")
    return {code: CountryLook(code, float(share), *looks) for code, share, *looks in rows}


@cache
def country_shares() -> dict[str, float]:
    """Each listed country's share of all photos."""
    total = sum(look.share for look in country_looks().values())
    return {code: look.share / total for code, look in country_looks().items()}


@cache
def region_looks() -> tuple[RegionLook, ...]:
    return tuple(
        RegionLook(name, country, float(lat), float(lon), float(radius_km), look)
        for name, country, lat, lon, radius_km, look in table_rows(ASSETS / "regions.txt")
    )


@cache
def decade_cues() -> tuple[Cue, ...]:
    rows = table_rows(ASSETS / "decades.txt")
    return tuple(Cue(int(first), int(last), kind, text) for first, last, kind, text in rows)
