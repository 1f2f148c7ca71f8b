"""Decode the formats that Pillow and libheif read, at reduced size where they can."""

import contextlib
import ctypes
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO

from PIL import ExifTags, Image, ImageChops, TiffTags

from photolore.photos.containers import bare_jpeg, bare_png
from photolore.photos.pixels import DECODING, PIXEL_LIMIT, shrink, upright_size

# Pillow has one limit for the whole process, and its default refuses large scans. Warning filters
# are process-wide too: `catch_warnings` is not safe among threads.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, PIXEL_LIMIT)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
# libtiff prints a line to stderr for each damaged row. Pillow reports the failure anyway, and has
# no switch for this; where libtiff is linked statically, the lines stay.
with contextlib.suppress(OSError, AttributeError):
    ctypes.CDLL(Image.core.__file__).TIFFSetErrorHandler(None)

# The short side to keep, given the picture's full size.
SideRule = Callable[[tuple[int, int]], int]

# Peak bytes a decoded pixel, with the decoder's own buffers.
_BYTES_A_PIXEL = {"WEBP": 16, "AVIF": 16, "HEIF": 12, "JPEG2000": 20, "TIFF": 8}


@dataclass(frozen=True)
class Decoded:
    """A reduced picture that still needs its colour profile and orientation applied."""

    image: Image.Image
    profile: bytes | None
    orientation: int
    full_size: tuple[int, int]  # upright


def check_size(size: tuple[int, int]) -> None:
    if size[0] * size[1] > PIXEL_LIMIT:
        raise Image.DecompressionBombError


def open_image(file: BinaryIO, format_name: str) -> Image.Image:
    """Read the header, with that format's plugin and no other."""
    file.seek(0)
    if format_name == "HEIF":
        from pillow_heif import HeifImageFile

        return HeifImageFile(file)
    return Image.open(file, formats=[format_name])


def decode(file: BinaryIO, format_name: str, orientation: int, side: SideRule) -> Decoded:
    """Decode the first picture, given the orientation that its EXIF states."""
    if format_name in ("TIFF", "HEIF"):  # their decoders turn the picture themselves
        orientation = 1
    if format_name == "JPEG2000":
        return _decode_jpeg2000(file, orientation, side)
    try:
        return _decode(open_image(file, format_name), orientation, side)
    except (Image.DecompressionBombError, MemoryError):
        raise
    except Exception:
        if format_name not in ("JPEG", "PNG"):
            raise
    bare = bare_jpeg(file) if format_name == "JPEG" else bare_png(file)
    decoded = _decode(open_image(io.BytesIO(bare), format_name), orientation, side)
    greys = decoded.image.convert("L").histogram()
    if format_name == "JPEG" and greys[128] > 0.95 * sum(greys):  # what is missing shows mid-grey
        raise ValueError("it is cut off near the start of the picture")
    return decoded


def _decode(image: Image.Image, orientation: int, side: SideRule, halvings: int = 0) -> Decoded:
    if image.format == "TIFF":
        _prepare_tiff(image)
    size = image.size
    check_size(size)
    min_side = side(size)
    image.draft(None, (min_side, min_side))
    size_bytes = (image.width * image.height >> 2 * halvings) * _BYTES_A_PIXEL.get(
        image.format or "", 4
    )
    if image.info.get("progressive"):  # libjpeg holds every coefficient, whatever the scale
        size_bytes += size[0] * size[1] * 2 * len(image.getbands())
    with DECODING.holding(size_bytes):
        small = shrink(image, min_side)
    if _is_negative(image):
        small = ImageChops.invert(small)
    return Decoded(
        small, image.info.get("icc_profile"), orientation, upright_size(size, orientation)
    )


def _prepare_tiff(image: Image.Image) -> None:
    """Go to the first page that is no thumbnail, and keep metadata from affecting the decoder."""
    with contextlib.suppress(EOFError):
        while image.getexif().get(ExifTags.Base.NewSubfileType) == 1 and image.tell() < 16:
            image.info.pop("xmp", None)
            image.seek(image.tell() + 1)
    # On loading, Pillow follows each directory, and turns the picture by XMP if EXIF is silent.
    exif = image.getexif()
    for tag in TiffTags.TAGS_V2_GROUPS:
        exif.pop(tag, None)
    if ExifTags.Base.Orientation not in getattr(image, "tag_v2", ()):
        exif.pop(ExifTags.Base.Orientation, None)


def _is_negative(image: Image.Image) -> bool:
    """Pillow inverts TIFFs in which zero is white only up to 8 bits."""
    photometric = getattr(image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation)
    return photometric == 0 and image.mode.startswith(("I", "F"))


def _decode_jpeg2000(file: BinaryIO, orientation: int, side: SideRule) -> Decoded:
    """Decode the coarsest wavelet level that is large enough and that the file has."""
    size = open_image(file, "JPEG2000").size
    for halvings in range(min(5, (min(size) // side(size)).bit_length() - 1), 0, -1):
        image = open_image(file, "JPEG2000")
        image.reduce = halvings  # type: ignore[method-assign, assignment]
        with contextlib.suppress(OSError):
            return _decode(image, orientation, side, halvings)
    return _decode(open_image(file, "JPEG2000"), orientation, side)
