"""The record of any photo: in the library, changed since it was indexed, or outside it."""

from dataclasses import replace
from pathlib import Path

from photolore.facts.dossier import OUTSIDE, Folders, lone_dossier
from photolore.facts.models import Models
from photolore.facts.record import Record, library_records, records
from photolore.library.sighting import NotInLibrary, PhotoName, absolute, indexed_as, sight
from photolore.photos import Photo, found, read_photo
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
        seen = sight(store, models, found(path))
        if seen.decoded or seen.photo is None:
            return show_alone(models, path, Folders(store.files.folders()), seen.decoded)
        photo, file = seen.photo, seen.file
    record = library_records(store, models, [photo], {photo: file}).get(photo)
    return replace(record, path=path) if record else show_alone(models, path, Folders([]))


def show_alone(models: Models, path: Path, folders: Folders, photo: Photo | None = None) -> Record:
    photo = photo or read_photo(path, models.encoder.image_size)
    vectors = models.look([photo.image])[0]
    dossiers = {OUTSIDE: lone_dossier(models, File(path, photo.recorded), vectors, folders)}
    sizes = {OUTSIDE: (photo.width, photo.height)}
    return records(models, dossiers, {OUTSIDE: []}, sizes, set())[OUTSIDE]
