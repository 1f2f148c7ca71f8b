"""A named part of the Earth, and distances on it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from photolore.errors import PhotoloreError

EARTH_RADIUS_KM = 6371.0088

PlaceKind = Literal["point", "landmark", "town", "region", "country", "continent"]


class PlaceError(PhotoloreError):
    """A text or a position that does not give one place."""


@dataclass(frozen=True)
class Place:
    """A centre and an extent, with the names that a person would use.

    `radius_km` is the extent of a town or landmark, and holds 80% of the settlement of a larger
    area. `country` is ISO 3166 alpha-2. `region` is a GeoNames first-level code such as "US.MA";
    a region of several parts joins them with "+" ("US.CT+US.MA", or whole countries: "DK+NO+SE").
    """

    name: str
    label: str
    kind: PlaceKind
    lat: float
    lon: float
    radius_km: float
    country: str | None = None
    region: str | None = None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Place":
        return cls(**fields)


def area_codes(place: Place) -> list[str]:
    """The countries and first-level divisions that make up a place; none if it is a circle."""
    code = {"country": place.country, "region": place.region}.get(place.kind)
    return code.split("+") if code else []


def check_position(lat: float, lon: float) -> None:
    """Raise `PlaceError` unless the position is on the Earth."""
    if not (abs(lat) <= 90 and abs(lon) <= 180):
        swapped = "; they may be swapped" if abs(lon) <= 90 and abs(lat) <= 180 else ""
        raise PlaceError(
            f"{lat:g}, {lon:g} is no position: latitude runs from -90 to 90 and longitude "
            f"from -180 to 180{swapped}"
        )


def distance_km(
    lat: ArrayLike, lon: ArrayLike, other_lat: ArrayLike, other_lon: ArrayLike
) -> NDArray[np.float64]:
    """Great-circle distance between positions in degrees. The arguments broadcast."""
    phi, lam, other_phi, other_lam = (
        np.radians(np.asarray(degrees, np.float64)) for degrees in (lat, lon, other_lat, other_lon)
    )
    haversine = (
        np.sin((other_phi - phi) / 2) ** 2
        + np.cos(phi) * np.cos(other_phi) * np.sin((other_lam - lam) / 2) ** 2
    )
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.clip(haversine, 0, 1)))


def unit_vectors(lat: ArrayLike, lon: ArrayLike) -> NDArray[np.float64]:
    """Positions as (..., 3) points on the unit sphere."""
    phi, lam = np.radians(np.asarray(lat, np.float64)), np.radians(np.asarray(lon, np.float64))
    return np.stack([np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi)], axis=-1)


def centre_of(lat: ArrayLike, lon: ArrayLike, weights: ArrayLike) -> tuple[float, float]:
    """The weighted mean of positions, taken on the sphere so that the date line does no harm."""
    x, y, z = np.asarray(weights, np.float64) @ unit_vectors(lat, lon)
    return float(np.degrees(np.arctan2(z, np.hypot(x, y)))), float(np.degrees(np.arctan2(y, x)))
