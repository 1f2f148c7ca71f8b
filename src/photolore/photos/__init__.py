"""Files to pixels and recorded metadata."""

from photolore.photos.errors import NotAPhoto, UnreadablePhoto
from photolore.photos.folders import Found, Unlisted, absolute, found, walk
from photolore.photos.pixels import PIXEL_LIMIT
from photolore.photos.reading import Photo, content_hash, preview, read_photo, read_recorded
from photolore.photos.recorded import Recorded, Stated

__all__ = [
    "PIXEL_LIMIT",
    "Found",
    "NotAPhoto",
    "Photo",
    "Recorded",
    "Stated",
    "Unlisted",
    "UnreadablePhoto",
    "absolute",
    "content_hash",
    "found",
    "preview",
    "read_photo",
    "read_recorded",
    "walk",
]
