"""`Library`, the one entry object, and the work behind its verbs."""

from photolore.library.indexing import IndexReport
from photolore.library.library import Library, default_path
from photolore.library.revising import Learned
from photolore.library.sighting import NotInLibrary, PhotoName
from photolore.library.upkeep import Removed, Status

__all__ = [
    "IndexReport",
    "Learned",
    "Library",
    "NotInLibrary",
    "PhotoName",
    "Removed",
    "Status",
    "default_path",
]
