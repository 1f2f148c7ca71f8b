"""Check the atlas against the gazetteer: `python -m scripts.check_atlas [--drop]`.

An entry fails if it is malformed, lies far from its town, lies outside its country, lies far from
the other entries of its park or region, or repeats another entry.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from photolore.world import Landmark, distance_km, gazetteer, unit_vectors
from photolore.world.landmarks import ATLAS_FOLDER, AtlasError, atlas_files
from photolore.world.names import Usage, fold
from photolore.world.nearest import nearest
from photolore.world.place import area_codes
from photolore.world.sights import TOWN_REACH_KM, town_of

BORDER_KM = 40  # how much nearer a foreign town may be than any of the entry's own country
REMOTE_KM = 800  # from the nearest town of its country
DISTRICT_KM = 150  # from the nearest other entry of a district that is named after its town
REGION_KM = 800  # from the nearest other entry of its park or region
SAME_PLACE_KM = 10


@dataclass(frozen=True)
class Line:
    file: Path
    number: int


Entries = dict[Line, Landmark]
Failures = Iterator[tuple[Line, str]]


def failures(folder: Path = ATLAS_FOLDER) -> dict[Line, str]:
    """The reason why each failing line fails."""
    entries: Entries = {}
    failed = {}
    for file in atlas_files(folder):
        for number, text in enumerate(file.read_text("utf-8").splitlines()[1:], 2):
            try:
                entries[Line(file, number)] = Landmark.from_row(text.split("|"))
            except AtlasError as error:
                failed[Line(file, number)] = str(error)
    for check in (outside_country, far_from_town, repeated):
        found = dict(check(entries))
        failed |= {line: f"{entries[line].name}: {reason}" for line, reason in found.items()}
        entries = {line: entry for line, entry in entries.items() if line not in found}
    return failed


def outside_country(entries: Entries) -> Failures:
    towns = gazetteer().towns
    by_country: dict[str, Entries] = defaultdict(dict)
    for line, entry in entries.items():
        by_country[entry.country][line] = entry
    for country, group in by_country.items():
        if country == "AQ":
            yield from ((line, "not in Antarctica") for line, x in group.items() if x.lat > -60)
        elif (own := towns.country == country).any():
            yield from _strays(group, own, country)
        else:
            yield from ((line, f"{country} is no country with a town") for line in group)


def far_from_town(entries: Entries) -> Failures:
    world = gazetteer()
    by_region: dict[tuple[str, str], Entries] = defaultdict(dict)
    for line, entry in entries.items():
        town = town_of(entry, world.towns)
        if town is None or town[1] > TOWN_REACH_KM:
            by_region[entry.town, entry.country][line] = entry
    for (name, country), group in by_region.items():
        namesakes = [world.areas[row] for row, _ in world.areas.index.rows(fold(name))]
        if area := next((x for x in namesakes if x.region and x.country == country), None):
            yield from _strays(group, np.isin(world.towns.region, area_codes(area)), name)
            continue
        lat, lon = _positions(group)
        apart_km = distance_km(lat[:, None], lon[:, None], lat, lon)
        np.fill_diagonal(apart_km, np.inf)
        for (line, entry), other_km in zip(group.items(), apart_km.min(axis=1), strict=True):
            if other_km > DISTRICT_KM and (town_km := _town_km(entry)) > DISTRICT_KM / 2:
                yield line, f"{town_km:.0f} km from the town {name}"
            elif other_km > REGION_KM and len(group) > 2:
                yield line, f"{other_km:.0f} km from any other entry of {name}"


def _positions(group: Entries) -> NDArray[np.float64]:
    return np.array([(entry.lat, entry.lon) for entry in group.values()]).T


def _strays(group: Entries, own: NDArray[np.bool_], name: str) -> Failures:
    """The entries that lie much nearer to other towns than to those of their country or region."""
    towns, (lat, lon) = gazetteer().towns, _positions(group)
    rows = np.flatnonzero(own)
    rows = rows[nearest(unit_vectors(lat, lon), towns.vectors[rows])]
    own_km = distance_km(lat, lon, towns.lat[rows], towns.lon[rows])
    for (line, entry), away_km in zip(group.items(), own_km, strict=True):
        # In empty land, the nearest town says less about the border.
        if away_km > BORDER_KM:
            other_km = gazetteer().locate(entry.lat, entry.lon).away_km[0]
            if away_km > min(5 * other_km + BORDER_KM, REMOTE_KM):
                yield line, f"{away_km:.0f} km from any town in {name}"


def _town_km(entry: Landmark) -> float:
    """The distance to the entry's town; 0 if it is so small that a region may be meant."""
    towns = gazetteer().towns
    rows = [
        row
        for row, usage in towns.index.rows(fold(entry.town))
        if usage == Usage.USUAL and towns.country[row] == entry.country
        if towns.population[row] >= 100_000
    ]
    distances = distance_km(entry.lat, entry.lon, towns.lat[rows], towns.lon[rows])
    return float(distances.min()) if rows else 0


def repeated(entries: Entries) -> Failures:
    kept: dict[str, list[Line]] = defaultdict(list)
    for line, entry in sorted(entries.items(), key=lambda item: -item[1].fame):
        for first in kept[fold(entry.name)]:
            other = entries[first]
            same_town = (other.town, other.country) == (entry.town, entry.country)
            if same_town or distance_km(entry.lat, entry.lon, other.lat, other.lon) < SAME_PLACE_KM:
                yield line, f"repeats {first.file.name}:{first.number}"
                break
        else:
            kept[fold(entry.name)].append(line)


def drop(folder: Path = ATLAS_FOLDER) -> int:
    """Remove failing lines until none fails, and return their number."""
    count = 0
    while failed := failures(folder):
        count += len(failed)
        for file in {line.file for line in failed}:
            lines = enumerate(file.read_text("utf-8").splitlines(), 1)
            kept = [text for number, text in lines if Line(file, number) not in failed]
            file.write_text("\n".join(kept) + "\n", "utf-8")
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drop", action="store_true", help="remove the entries that fail")
    arguments = parser.parse_args()
    failed = failures()
    for line, reason in failed.items():
        print(f"{line.file.name}:{line.number}: {reason}")
    print(f"{drop()} dropped" if arguments.drop else f"{len(failed)} fail")
    sys.exit(bool(failed) and not arguments.drop)


if __name__ == "__main__":
    main()
