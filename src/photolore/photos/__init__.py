"""Files to pixels and recorded metadata."""

from photolore.photos.errors import NotAPhoto, UnreadablePhoto
from photolore.photos.reading import Photo, read_photo

__all__ = ["NotAPhoto", "Photo", "UnreadablePhoto", "read_photo"]
