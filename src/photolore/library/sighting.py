"""Which photo of the library, if any, a file holds."""

import os
from pathlib import Path

from photolore.errors import PhotoloreError
from photolore.facts.models import Models
from photolore.library.reading import IsEncoded, sight
from photolore.photos import Photo, absolute, found
from photolore.store import File, Store

# A path, or the id of a photo in the library.
PhotoName = str | os.PathLike[str] | int


class NotInLibrary(PhotoloreError):
    """A path or id names no indexed photo."""


def spellings(path: Path) -> list[Path]:
    """The paths under which the library may know an absolute path."""
    real = os.path.realpath
    return list(dict.fromkeys([path, Path(real(path.parent), path.name), Path(real(path))]))


def identify(store: Store, path: Path, content_hash: bytes, pixel_hash: bytes | None) -> int | None:
    """A moved file is known by its bytes, and one whose metadata was edited by its pixels.

    Pixels name the photo that was at this path, or else one whose files are all gone.
    """
    photo = store.files.photo_with(content_hash)
    if photo is not None or pixel_hash is None:
        return photo
    photos = store.files.photos_showing(pixel_hash)
    if (here := store.files.photo_at(path)) in photos:
        return here
    for photo in photos:
        if not any(os.path.lexists(copy.path) for copy in store.files.of([photo]).get(photo, [])):
            return photo
    return None


def encoded_in(store: Store, models: Models) -> IsEncoded:
    def is_encoded(path: Path, content_hash: bytes, pixel_hash: bytes | None) -> bool:
        photo = identify(store, path, content_hash, pixel_hash)
        return photo is not None and store.vectors.has(photo, models.edition.space)

    return is_encoded


def recognise(store: Store, models: Models, path: Path) -> tuple[int | None, File, Photo | None]:
    """A file's photo in the library, its metadata now, and its pixels if the photo is new."""
    seen, decoded = sight(found(path), models.encoder.image_size, encoded_in(store, models))
    return identify(store, path, seen.content_hash, seen.pixel_hash), seen.file, decoded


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
        photo = recognise(store, models, path)[0]
        photos = [] if photo is None else [photo]
    else:
        photos = [photo for each in spellings(path) for _, photo, _ in store.files.states(each)]
    if not photos:
        advice = "Index its folder first." if path.exists() else "There is no such file either."
        raise NotInLibrary(f"{path} is not in the library. {advice}")
    return list(dict.fromkeys(photos))
