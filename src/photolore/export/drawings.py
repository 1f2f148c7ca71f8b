"""A photo's place and date as small SVG pictures. Their colours come from the page."""

import math
from html import escape

import numpy as np
from numpy.typing import ArrayLike, NDArray

from photolore.facts.record import When, Where
from photolore.whereabouts.year_belief import YEARS, this_year
from photolore.world import distance_km, gazetteer

_WIDTH, _MAP_HEIGHT, _CURVE_HEIGHT = 420, 260, 120
_DOT_SPACING = 3
_MIN_REACH_KM, _MAX_REACH_KM = 90, 9000  # from the middle of the map to its top
_TOWN_NAMES = 7
_LETTER_WIDTH = 6.5


def map_of(where: Where) -> str:
    """Towns as dots, in a projection that keeps distances from the best guess true."""
    reach_km = min(max(1.3 * where.radius_km, _MIN_REACH_KM), _MAX_REACH_KM)
    per_km = _MAP_HEIGHT / 2 / reach_km
    towns = gazetteer().towns
    x, y = _projected(where, towns.lat, towns.lon, per_km)
    shown = np.flatnonzero((x >= 0) & (x <= _WIDTH) & (y >= 0) & (y <= _MAP_HEIGHT))
    cells = np.unique(np.rint((x[shown] + 1j * y[shown]) / _DOT_SPACING)) * _DOT_SPACING
    dots = "".join(f"M{cell.real:.0f} {cell.imag:.0f}h0" for cell in cells.tolist())
    middle = f'cx="{_WIDTH / 2:g}" cy="{_MAP_HEIGHT / 2:g}"'
    parts = [
        f'<path class="towns" d="{dots}"/>',
        f'<circle class="range" {middle} r="{where.radius_km * per_km:.1f}"/>',
    ]
    if len(points := where.belief.points) > 1:
        for at_x, at_y, p in zip(
            *_projected(where, points["lat"], points["lon"], per_km), points["p"], strict=True
        ):
            radius = 2 + 20 * math.sqrt(p)
            parts.append(
                f'<circle class="maybe" cx="{at_x:.0f}" cy="{at_y:.0f}" r="{radius:.1f}"/>'
            )
    stated = where.known and where.known.kind in ("point", "landmark", "town")
    parts += _town_names(shown, x, y)
    parts.append(f'<circle class="{"pin" if stated else "pin guessed"}" {middle} r="5"/>')
    bar_km = _round_number(100 / per_km)
    parts.append(f'<path class="axis" d="M10 {_MAP_HEIGHT - 14}v4h{bar_km * per_km:.0f}v-4"/>')
    parts.append(f'<text x="14" y="{_MAP_HEIGHT - 16}">{bar_km:,} km</text>')
    return _svg("map", _MAP_HEIGHT, f"A map around {where.label}", parts)


def curve_of(when: When) -> str:
    """The probability of each year, with the 80% interval darker."""
    curve = when.belief.curve
    seen = YEARS[curve >= curve.max() / 50]
    first = max(min(seen[0], when.earliest) - 10, YEARS[0])
    last = max(min(max(seen[-1], when.latest) + 10, this_year()), when.latest)
    step, floor = (_WIDTH - 32) / (last - first + 1), _CURVE_HEIGHT - 20
    bars = {"within": "", "beyond": ""}
    for year in range(first, last + 1):
        height = float(curve[year - YEARS[0]] / curve.max()) * (floor - 6)
        kind = "within" if when.earliest <= year <= when.latest else "beyond"
        left = 16 + (year - first) * step
        bars[kind] += f"M{left:.1f} {floor}v-{height:.1f}h{step * 0.85:.1f}V{floor}z"
    parts = [f'<path class="{kind}" d="{path}"/>' for kind, path in bars.items()]
    parts.append(f'<path class="axis" d="M16 {floor}H{_WIDTH - 16}"/>')
    every = _round_number((last - first) / 3)
    for year in range(first + -first % every, last + 1, every):
        x = 16 + (year - first + 0.42) * step
        parts.append(f'<path class="axis" d="M{x:.0f} {floor}v4"/>')
        parts.append(f'<text x="{x:.0f}" y="{floor + 16}" text-anchor="middle">{year}</text>')
    return _svg("curve", _CURVE_HEIGHT, f"Probably {when.earliest} to {when.latest}", parts)


def _projected(
    centre: Where, lat: ArrayLike, lon: ArrayLike, per_km: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Azimuthal equidistant, in the map's units."""
    away = distance_km(centre.lat, centre.lon, lat, lon) * per_km
    start, phi = math.radians(centre.lat), np.radians(np.asarray(lat, float))
    east = np.radians(np.asarray(lon, float) - centre.lon)
    bearing = np.arctan2(
        np.sin(east) * np.cos(phi),
        math.cos(start) * np.sin(phi) - math.sin(start) * np.cos(phi) * np.cos(east),
    )
    return _WIDTH / 2 + away * np.sin(bearing), _MAP_HEIGHT / 2 - away * np.cos(bearing)


def _town_names(rows: NDArray[np.intp], x: NDArray, y: NDArray) -> list[str]:
    """The largest towns whose names have room. `rows` has the most populous first."""
    towns, parts = gazetteer().towns, []
    taken = [(60.0, _MAP_HEIGHT - 15.0)]  # the scale bar
    for row in rows[towns.city[rows] == rows][:300].tolist():
        name, at_x, at_y = towns.name_of(row), x[row], y[row]
        fits = 5 < at_x < _WIDTH - 12 - _LETTER_WIDTH * len(name) and 12 < at_y < _MAP_HEIGHT - 8
        if fits and all(abs(at_x - a) > 110 or abs(at_y - b) > 32 for a, b in taken):
            taken.append((at_x, at_y))
            parts.append(
                f'<circle class="town" cx="{at_x:.0f}" cy="{at_y:.0f}" r="2"/>'
                f'<text x="{at_x + 8:.0f}" y="{at_y + 4:.0f}">{escape(name)}</text>'
            )
    return parts[:_TOWN_NAMES]


def _round_number(limit: float) -> int:
    """The largest of 1, 2, 5, 10, 20, ... up to a limit."""
    power = 10 ** int(math.log10(max(limit, 1)))
    return max(digit * power for digit in (1, 2, 5) if digit * power <= max(limit, 1))


def _svg(name: str, height: int, description: str, parts: list[str]) -> str:
    return (
        f'<svg class="{name}" viewBox="0 0 {_WIDTH} {height}" role="img" '
        f'aria-label="{escape(description)}">{"".join(parts)}</svg>'
    )
