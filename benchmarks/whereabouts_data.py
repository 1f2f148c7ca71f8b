"""The placed and dated photos that the place and date model is fitted and scored on."""

import csv
import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import ImageOps

from benchmarks.harness import DATA, labelled, photo_vectors
from photolore.datasets.knowledge import read_passages
from photolore.encoder import Encoder, cache_folder
from photolore.facts.albums import WINDOW, Member
from photolore.metrics.whereabouts import group_numbers, group_weights
from photolore.photos import read_photo
from photolore.whereabouts import OwnEvidence, passage_text
from photolore.world import Passage

PHOTOS_A_PHOTOGRAPHER = 20  # one took a fifth of the set, and must not rule the fit
_LARGE_ENOUGH = 200  # pixels; smaller files in `formats` are thumbnails and test cards


@dataclass(frozen=True)
class Placed:
    vectors: np.ndarray
    lat: np.ndarray
    lon: np.ndarray
    days: np.ndarray
    photographers: np.ndarray

    @property
    def weights(self) -> np.ndarray:
        return group_weights(self.photographers.tolist(), PHOTOS_A_PHOTOGRAPHER)

    def only(self, kept: np.ndarray) -> "Placed":
        return Placed(*(column[kept] for column in vars(self).values()))

    def capped(self, count: int) -> "Placed":
        """No more than `count` photos of each photographer."""
        same = self.photographers[:, None] == self.photographers
        return self.only(np.tril(same).sum(axis=1) <= count)

    def folds(self, count: int) -> np.ndarray:
        """A fold for each photo, with each photographer in one and the folds of like weight."""
        ranks = np.argsort(np.argsort(-np.bincount(self.photographers), kind="stable"))
        return ranks[self.photographers] % count


@dataclass(frozen=True)
class Dated:
    """Collections of one `source` are left out of a fit together."""

    source: str
    vectors: np.ndarray
    first: np.ndarray
    last: np.ndarray
    groups: np.ndarray


def placed(encoder: Encoder) -> Placed:
    rows = labelled("places")
    photographers = [row["photographer"] for row in rows]
    return Placed(
        photo_vectors("places", encoder),
        np.array([float(row["lat"]) for row in rows]),
        np.array([float(row["lon"]) for row in rows]),
        np.array([dt.date.fromisoformat(row["date"]) for row in rows]),
        group_numbers(photographers),
    )


def dated(encoder: Encoder) -> dict[str, Dated]:
    rows = labelled("dates/new_york")
    years, groups = np.array([int(x["year"]) for x in rows]), [x["group"] for x in rows]
    vectors = photo_vectors("dates/new_york", encoder)
    found = {"New York prints": Dated("prints", vectors, years, years, group_numbers(groups))}

    rows = labelled("dates/us_government")
    first, last = (np.array([int(x[end]) for x in rows]) for end in ("year_min", "year_max"))
    vectors = photo_vectors("dates/us_government", encoder)
    for name, kept in (("FSA/OWI", first < 1950), ("DOCUMERICA", first >= 1950)):
        found[name] = Dated(name, vectors[kept], first[kept], last[kept], np.arange(kept.sum()))

    flickr = placed(encoder)
    years, groups = np.array([day.year for day in flickr.days]), flickr.photographers
    found["Im2GPS3k"] = Dated("Flickr", flickr.vectors, years, years, groups)

    # Without these, every monochrome photo in the fit would be from before 1955.
    some = np.arange(0, len(years), 6)
    vectors = _grey_vectors("places", some, encoder)
    found["Im2GPS3k made grey"] = Dated("Flickr", vectors, years[some], years[some], groups[some])
    some = np.flatnonzero(first >= 1950)
    vectors = _grey_vectors("dates/us_government", some, encoder)
    found["DOCUMERICA made grey"] = replace(found["DOCUMERICA"], vectors=vectors)
    return found | {"camera files": _camera_files(encoder)}


def _camera_files(encoder: Encoder) -> Dated:
    """The sample files with a capture date: few, but the only dated photos from after 2007."""
    with (DATA / "formats" / "expected.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if "Original" in row["date_tag"]]
    images, dates = [], []
    for row in rows:
        path = DATA / "formats" / row["file"]
        if path.suffix != ".xmp" and row["date_taken"] not in dates:
            image = read_photo(path, encoder.image_size).image
            if min(image.size) >= _LARGE_ENOUGH:
                images.append(image)
                dates.append(row["date_taken"])
    years = np.array([int(date[:4]) for date in dates])
    return Dated("cameras", encoder.embed_images(images), years, years, np.arange(len(years)))


def _grey_vectors(name: str, rows: np.ndarray, encoder: Encoder) -> np.ndarray:
    kept = cache_folder() / "benchmarks" / encoder.fingerprint / f"{Path(name).name}-grey.npy"
    if not kept.exists():
        paths = [Path(row["path"]) for row in labelled(name)]
        images = (read_photo(paths[row], encoder.image_size).image for row in rows)
        np.save(kept, encoder.embed_images(ImageOps.grayscale(x).convert("RGB") for x in images))
    return np.load(kept)


def knowledge(encoder: Encoder) -> tuple[list[Passage], np.ndarray]:
    """The UNESCO sites, half the Wikivoyage places and a sixth of the events, with vectors."""
    passages = [
        passage
        for name, step in (("unesco", 1), ("wikivoyage", 2), ("wikipedia_events", 6))
        for passage in list(read_passages(DATA / "knowledge" / f"{name}.jsonl.gz"))[::step]
    ]
    return passages, encoder.embed_prompts([passage_text(passage) for passage in passages])


def members_of(
    photos: Placed, own: Sequence[OwnEvidence], by_photographer: bool, timed: bool
) -> list[Member]:
    """The photos in one folder each photographer or all in one, with or without their days.

    The set's file names are random, and in the order of its rows.
    """
    folders = photos.photographers if by_photographer else np.zeros(len(own), int)
    days = photos.days if timed else [None] * len(own)
    return [
        Member(row, str(folder), f"{row:05}-0.jpg", day, None, photos.vectors[row], own[row])
        for row, (folder, day) in enumerate(zip(folders, days, strict=True))
    ]


def candidates_of(members: Sequence[Member]) -> dict[int, list[int]]:
    """As a library gives them for photos with no device: by name, and by time, in each folder."""
    found: dict[int, set[int]] = {row: set() for row in range(len(members))}
    by_name = sorted(found, key=lambda row: (members[row].folder, members[row].name))
    timed = [row for row in by_name if members[row].taken]
    for order in (
        by_name,
        sorted(timed, key=lambda row: (members[row].folder, members[row].taken)),
    ):
        for at, row in enumerate(order):
            window = order[max(at - WINDOW, 0) : at + WINDOW + 1]
            found[row] |= {x for x in window if members[x].folder == members[row].folder}
    return {row: sorted(others - {row}) for row, others in found.items()}
