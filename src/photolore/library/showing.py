"""The record and picture of any photo: in the library, changed since, or outside it."""

from dataclasses import replace
from pathlib import Path

from photolore import photos
from photolore.facts.dossier import OUTSIDE, Folders, lone_dossier
from photolore.facts.models import Models
from photolore.facts.record import Record, library_records, records
from photolore.library.sighting import NotInLibrary, PhotoName, indexed_as, recognise
from photolore.photos import NotAPhoto, Photo, UnreadablePhoto, absolute, read_photo
from photolore.store import File, Store


def show(store: Store, models: Models, name: PhotoName) -> Record:
    if isinstance(name, int):
        if record := library_records(store, models, [name]).get(name):
            return record
        raise NotInLibrary(f"The library has no photo {name}.")
    path = absolute(name)
    if known := indexed_as(store, path):
        photo, stored_path = known
        file = next(copy for copy in store.files.of([photo])[photo] if copy.path == stored_path)
    else:
        recognised, file, decoded = recognise(store, models, path)
        if decoded or recognised is None:
            return show_alone(models, path, Folders(store.files.folders()), decoded)
        photo = recognised
    record = library_records(store, models, [photo], {photo: file}).get(photo)
    return replace(record, path=path) if record else show_alone(models, path, Folders([]))


def show_alone(models: Models, path: Path, folders: Folders, photo: Photo | None = None) -> Record:
    photo = photo or read_photo(path, models.encoder.image_size)
    vectors = models.look([photo.image])[0]
    dossiers = {OUTSIDE: lone_dossier(models, File(path, photo.recorded), vectors, folders)}
    sizes = {OUTSIDE: (photo.width, photo.height)}
    return records(models, dossiers, {OUTSIDE: []}, sizes, set())[OUTSIDE]


def original(store: Store, name: PhotoName) -> Path:
    """The file of a photo; of its copies, one that is at hand and still holds that picture."""
    if not isinstance(name, int):
        return absolute(name)
    paths = [copy.path for copy in store.files.of([name]).get(name, [])]
    if not paths:
        raise NotInLibrary(f"The library has no photo {name}.")
    for path in paths:
        if path.exists() and (
            indexed_as(store, path) or store.files.photo_with(photos.content_hash(path)) == name
        ):
            return path
    raise UnreadablePhoto(paths[0], "the original is offline or has changed since it was indexed")


def preview(store: Store, name: PhotoName, max_side: int) -> bytes:
    try:
        return photos.preview(original(store, name), max_side)
    except (NotAPhoto, UnreadablePhoto):
        photo = name if isinstance(name, int) else None
        if not isinstance(name, int) and store.exists():
            photo = (indexed_as(store, absolute(name)) or [None])[0]
        if photo and (thumbnail := store.files.thumbnail(photo)):
            return thumbnail
        raise
