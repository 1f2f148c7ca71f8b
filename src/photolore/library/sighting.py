"""Which photo of the library, if any, a file holds."""

import os
from dataclasses import dataclass
from pathlib import Path

from photolore.errors import PhotoloreError
from photolore.facts.models import Models
from photolore.photos import Found, Photo, content_hash, found, read_photo, read_recorded
from photolore.store import File, Store

# A path, or the id of a photo in the library.
PhotoName = str | os.PathLike[str] | int


class NotInLibrary(PhotoloreError):
    """A path or id names no indexed photo."""


@dataclass(frozen=True)
class Sighting:
    file: File
    stamp: str
    content_hash: bytes
    photo: int | None
    decoded: Photo | None  # only if the photo still has to be encoded


def absolute(path: str | os.PathLike[str]) -> Path:
    """The path from the root, with links left as they are."""
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111


def spellings(path: Path) -> list[Path]:
    """The paths under which the library may know an absolute path."""
    real = os.path.realpath
    return list(dict.fromkeys([path, Path(real(path.parent), path.name), Path(real(path))]))


def sight(store: Store, models: Models, file: Found) -> Sighting:
    """Read no more of a file than it takes to know it.

    A moved file is known by its bytes, and one whose metadata was edited by its pixels.
    """
    space, digest = models.edition.space, content_hash(file.path)
    photo = store.files.photo_with(digest)
    if photo is not None and store.vectors.has(photo, space):
        recorded = read_recorded(file.path, file.sidecars)
        return Sighting(File(file.path, recorded), file.stamp, digest, photo, None)
    decoded = read_photo(file.path, models.encoder.image_size, file.sidecars)
    photo = photo or _showing(store, decoded.pixel_hash, file.path)
    encoded = photo is not None and store.vectors.has(photo, space)
    return Sighting(
        File(file.path, decoded.recorded), file.stamp, digest, photo, None if encoded else decoded
    )


def _showing(store: Store, pixel_hash: bytes, path: Path) -> int | None:
    """The photo with these pixels that was at this path, or else one whose files are all gone."""
    photos = store.files.photos_showing(pixel_hash)
    if (here := store.files.photo_at(path)) in photos:
        return here
    for photo in photos:
        if not any(os.path.lexists(copy.path) for copy in store.files.of([photo]).get(photo, [])):
            return photo
    return None


def indexed_as(store: Store, path: Path) -> tuple[int, Path] | None:
    """The photo and stored path of a file that is as it was indexed, or is not at hand."""
    for spelling in spellings(path):
        if (photo := store.files.photo_at(spelling)) is not None:
            unchanged = not spelling.exists() or found(spelling).stamp == store.files.stamp(
                spelling
            )
            return (photo, spelling) if unchanged else None
    return None


def photos_named(store: Store, models: Models, name: PhotoName) -> list[int]:
    """The indexed photo that an id or file names, or all those under a folder."""
    if isinstance(name, int):
        if store.files.paths([name]):
            return [name]
        raise NotInLibrary(f"The library has no photo {name}.")
    path = absolute(name)
    if known := indexed_as(store, path):
        return [known[0]]
    if path.is_file():
        photo = sight(store, models, found(path)).photo
        photos = [] if photo is None else [photo]
    else:
        photos = [photo for each in spellings(path) for _, photo, _ in store.files.states(each)]
    if not photos:
        advice = "Index its folder first." if path.exists() else "There is no such file either."
        raise NotInLibrary(f"{path} is not in the library. {advice}")
    return list(dict.fromkeys(photos))
