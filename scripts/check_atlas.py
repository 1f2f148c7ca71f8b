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

from photolore.world import Landmark, distance_km, gazetteer, unit_vectors
from photolore.world.globe import area_codes
from photolore.world.landmarks import ATLAS_FOLDER, AtlasError, atlas_files
from photolore.world.names import Usage, fold
from photolore.world.nearest import nearest
from photolore.world.sights import TOWN_REACH_KM, town_of

BORDER_KM = 40  # how much nearer a foreign town may be than any of the entry's own country
REMOTE_KM = 800  # from the nearest town of its country
DISTRICT_KM = 150  # from the nearest other entry of a district that is named after its town
REGION_KM = 500  # from the nearest other entry of its park or region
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
    towns, lines_by_country = gazetteer().towns, defaultdict(list)
    for line, entry in entries.items():
        lines_by_country[entry.country].append(line)
    for country, lines in lines_by_country.items():
        lat, lon = np.array([(entries[line].lat, entries[line].lon) for line in lines]).T
        own = np.flatnonzero(towns.country == country)
        if country == "AQ":
            yield from ((x, "not in Antarctica") for x in lines if entries[x].lat > -60)
        elif not len(own):
            yield from ((line, f"{country} is no country with a town") for line in lines)
        else:
            points = unit_vectors(lat, lon)
            home, closest = own[nearest(points, towns.vectors[own])], nearest(points, towns.vectors)
            home_km = distance_km(lat, lon, towns.lat[home], towns.lon[home])
            any_km = distance_km(lat, lon, towns.lat[closest], towns.lon[closest])
            # In empty land, the nearest town says less about the border.
            for at in np.flatnonzero((home_km > 3 * any_km + BORDER_KM) | (home_km > REMOTE_KM)):
                yield lines[at], f"{home_km[at]:.0f} km from any town in {country}"


def far_from_town(entries: Entries) -> Failures:
    world, regions = gazetteer(), defaultdict(list)
    for line, entry in entries.items():
        town = town_of(entry, world.towns)
        if town is None or town[1] > TOWN_REACH_KM:
            regions[entry.town, entry.country].append(line)
    for (name, country), lines in regions.items():
        lat, lon = np.array([(entries[line].lat, entries[line].lon) for line in lines]).T
        apart_km = distance_km(lat[:, None], lon[:, None], lat, lon)
        np.fill_diagonal(apart_km, np.inf)
        namesakes = world.areas.index.rows(fold(name.split(",")[0]))
        areas = [x for row, _ in namesakes if (x := world.areas[row]).country == country]
        for line, other_km in zip(lines, apart_km.min(axis=1), strict=True):
            entry = entries[line]
            if areas:
                if not _in_or_beside(entry, area_codes(areas[0])):
                    yield line, f"not in {areas[0].label}"
            elif other_km > DISTRICT_KM and (town_km := _town_km(entry)):
                yield line, f"{town_km:.0f} km from the town {name}"
            elif other_km > REGION_KM and len(lines) > 2:
                yield line, f"{other_km:.0f} km from any other entry of {name}"


def _in_or_beside(entry: Landmark, codes: list[str]) -> bool:
    towns = gazetteer().towns
    distances = distance_km(entry.lat, entry.lon, towns.lat, towns.lon)
    close = distances <= 3 * distances.min() + BORDER_KM
    return bool((np.isin(towns.region[close], codes) | np.isin(towns.country[close], codes)).any())


def _town_km(entry: Landmark) -> float | None:
    """The distance to the entry's town, if that is too large to be another place's namesake."""
    towns = gazetteer().towns
    rows = [
        row
        for row, usage in towns.index.rows(fold(entry.town))
        if usage == Usage.USUAL and towns.country[row] == entry.country
        if towns.population[row] >= 15_000
    ]
    distances = distance_km(entry.lat, entry.lon, towns.lat[rows], towns.lon[rows])
    return float(distances.min()) if rows else None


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
