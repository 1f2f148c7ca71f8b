"""Read a photo."""

from dataclasses import dataclass
from pathlib import Path

import pillow_heif
from PIL import Image

from photolore.photos.pixels import shrink, to_srgb, upright, upright_size

pillow_heif.register_heif_opener()


@dataclass(frozen=True)
class Photo:
    image: Image.Image
    width: int
    height: int


def read_photo(path: Path, min_side: int) -> Photo:
    with Image.open(path) as image:
        orientation = 1 if image.format == "TIFF" else image.getexif().get(274, 1)
        size = upright_size(image.size, orientation)
        image.draft(None, (min_side, min_side))
        small = to_srgb(shrink(image, min_side), image.info.get("icc_profile"))
    return Photo(upright(small, orientation), *size)
