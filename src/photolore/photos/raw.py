"""Camera RAW files, through LibRaw."""

import contextlib
import io
import math
import os
from typing import Any, BinaryIO

import rawpy
from PIL import Image

from photolore.photos.decoding import Decoded, SideRule, check_size, open_image
from photolore.photos.pixels import DECODING, shrink, upright_size

_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's number for each of LibRaw's flips
_BYTES_A_FILE_BYTE = 10  # the file, its unpacked samples and the developed picture


def decode_raw(file: BinaryIO, side: SideRule) -> Decoded | None:
    """The camera's own preview if it will do, else the developed picture; None if it is no RAW."""
    with DECODING.holding(file.seek(0, os.SEEK_END) * _BYTES_A_FILE_BYTE), rawpy.RawPy() as raw:
        file.seek(0)
        try:
            raw.open_buffer(file)
        except rawpy.LibRawError:
            return None
        sizes = raw.sizes
        size = (sizes.crop_width or sizes.width, sizes.crop_height or sizes.height)
        check_size((sizes.width, sizes.height))
        min_side = side(size)
        image = _preview(raw, size, min_side)
        if image is None:
            half_size = min(size) >= 2 * min_side
            developed = raw.postprocess(half_size=half_size, use_camera_wb=True, user_flip=0)
            image = shrink(Image.fromarray(developed.squeeze()), min_side)
    orientation = _ORIENTATIONS[sizes.flip % 8]
    return Decoded(image, None, orientation, upright_size(size, orientation))


def _preview(raw: Any, size: tuple[int, int], min_side: int) -> Image.Image | None:
    with contextlib.suppress(rawpy.LibRawError, OSError, ValueError, Image.DecompressionBombError):
        thumbnail = raw.extract_thumb()
        if thumbnail.format == rawpy.ThumbFormat.JPEG:
            image = open_image(io.BytesIO(thumbnail.data), "JPEG")
        else:
            image = Image.fromarray(thumbnail.data.squeeze())
        # Another shape means bars, a crop, or a preview that is already turned.
        same_shape = math.isclose(image.width / image.height, size[0] / size[1], rel_tol=0.03)
        if same_shape and min(image.size) >= min(min_side, *size):
            image.draft(None, (min_side, min_side))
            return shrink(image, min_side)
    return None
