"""Turns files into what the library stores of them. It needs no library, so it can run anywhere."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from photolore.facts.models import Models
from photolore.photos import (
    Found,
    NotAPhoto,
    Photo,
    UnreadablePhoto,
    content_hash,
    read_photo,
    read_recorded,
)
from photolore.store import File

THUMBNAIL_SIDE = 384


@dataclass(frozen=True)
class Sighting:
    file: File
    stamp: str
    content_hash: bytes
    pixel_hash: bytes | None  # None if the bytes were known, so that nothing was decoded


@dataclass(frozen=True)
class Look:
    """What decoding and encoding a photo gave."""

    width: int
    height: int
    thumbnail: bytes
    vectors: np.ndarray


@dataclass(frozen=True)
class Refusal:
    path: Path
    stamp: str  # "" where the cause may pass without the file changing
    reason: str | None


Outcome = tuple[Sighting, Look | None] | Refusal
# Whether a file's photo has a vector already, from its path, content hash and maybe pixel hash.
IsEncoded = Callable[[Path, bytes, bytes | None], bool]
# Reads files and gives their outcomes, in batches and in any order.
Reader = Callable[[Sequence[Found]], Iterator[list[Outcome]]]


def sight(file: Found, min_side: int, is_encoded: IsEncoded) -> tuple[Sighting, Photo | None]:
    """Read no more of a file than it takes to know it. The photo comes only if it is new."""
    path, digest = file.path, content_hash(file.path)
    if is_encoded(path, digest, None):
        recorded = read_recorded(path, file.sidecars)
        return Sighting(File(path, recorded), file.stamp, digest, None), None
    photo = read_photo(path, min_side, file.sidecars)
    seen = Sighting(File(path, photo.recorded), file.stamp, digest, photo.pixel_hash)
    return seen, None if is_encoded(path, digest, photo.pixel_hash) else photo


def reader(models: Models, is_encoded: IsEncoded) -> Reader:
    """Reads on all the cores of this machine."""

    def read(batch: list[Found]) -> list[Outcome]:
        outcomes: list[Outcome] = []
        sightings = []
        for file in batch:
            try:
                sightings.append(sight(file, models.encoder.image_size, is_encoded))
            except NotAPhoto:
                outcomes.append(Refusal(file.path, file.stamp, None))
            except UnreadablePhoto as error:
                passing = getattr(error.__cause__, "errno", None) is not None
                outcomes.append(Refusal(file.path, "" if passing else file.stamp, error.reason))
        images = [photo.image for _, photo in sightings if photo]
        vectors = iter(models.look(images) if images else ())
        for seen, photo in sightings:
            look = None
            if photo:
                look = Look(photo.width, photo.height, _thumbnail(photo.image), next(vectors))
            outcomes.append((seen, look))
        return outcomes

    return lambda files: models.encoder.in_batches(read, files)


def _thumbnail(image: Image.Image) -> bytes:
    small = image.copy()
    small.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE), Image.Resampling.BILINEAR)
    small.info.clear()
    jpeg = io.BytesIO()
    small.save(jpeg, "JPEG", quality=72)
    return jpeg.getvalue()
