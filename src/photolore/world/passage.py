"""A piece of outside knowledge."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Passage:
    """A text, with the place and the years that it is about, as far as they are known."""

    title: str
    text: str
    url: str | None = None
    lat: float | None = None
    lon: float | None = None
    radius_km: float | None = None
    country: str | None = None
    first_year: int | None = None
    last_year: int | None = None
