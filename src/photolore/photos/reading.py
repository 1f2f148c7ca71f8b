"""Read one file: its pixels, its metadata, its hashes, a preview."""

import contextlib
import io
import math
import stat
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import xxhash
from PIL import ExifTags, Image

from photolore.errors import PhotoloreError
from photolore.photos.blocks import Blocks, read_blocks
from photolore.photos.decoding import Decoded, SideRule, decode
from photolore.photos.errors import NotAPhoto, UnreadablePhoto, reason_for
from photolore.photos.folders import sidecars_of
from photolore.photos.formats import HEAD_BYTES, PHOTO_SUFFIXES, RAW_SUFFIXES, format_of
from photolore.photos.metadata import recorded
from photolore.photos.pixels import PIXEL_LIMIT, to_srgb, upright
from photolore.photos.recorded import Recorded


@dataclass(frozen=True)
class Photo:
    """`image` is reduced, upright, 8-bit sRGB. `width` and `height` are the full upright size.

    `pixel_hash` outlasts edits to metadata, but for a change of orientation. It is a hash of the
    reduced picture, so compare only those read with the same `min_side`.
    """

    image: Image.Image
    width: int
    height: int
    recorded: Recorded
    pixel_hash: bytes


def read_photo(path: Path, min_side: int, sidecars: Sequence[Path] | None = None) -> Photo:
    """Decode a photo so that its short side is `min_side` to twice that, or all it has.

    Sidecars are looked for unless given. Raises `NotAPhoto` or `UnreadablePhoto`. Thread-safe.
    """
    path = Path(path)
    with _opened(path) as file:
        format_name = _format(path, file)
        blocks = read_blocks(file, format_name)
        decoded = _decode(path, file, format_name, blocks, lambda size: min_side)
        image = upright(decoded.image, decoded.orientation)
        pixel_hash = xxhash.xxh3_128(f"{decoded.full_size}".encode() + image.tobytes()).digest()
        return Photo(
            to_srgb(image, decoded.profile),
            *decoded.full_size,
            recorded(path, blocks, sidecars_of(path) if sidecars is None else sidecars),
            pixel_hash,
        )


def read_recorded(path: Path, sidecars: Sequence[Path] | None = None) -> Recorded:
    """What `read_photo` gives as `recorded`, without decoding pixels."""
    path = Path(path)
    with _opened(path) as file:
        blocks = read_blocks(file, _format(path, file))
        return recorded(path, blocks, sidecars_of(path) if sidecars is None else sidecars)


def content_hash(path: Path) -> bytes:
    """Sixteen bytes that stand for every byte of the file."""
    digest = xxhash.xxh3_128()
    with _opened(Path(path)) as file:
        while block := file.read(1 << 18):
            digest.update(block)
    return digest.digest()


def preview(path: Path, max_side: int) -> bytes:
    """An upright sRGB JPEG with no metadata, and no side over `max_side`."""
    path = Path(path)
    with _opened(path) as file:
        format_name = _format(path, file)
        decoded = _decode(
            path,
            file,
            format_name,
            read_blocks(file, format_name),
            lambda size: math.ceil(max_side * min(size) / max(size)),
        )
        decoded.image.thumbnail((max_side, max_side))
        jpeg = io.BytesIO()
        image = to_srgb(upright(decoded.image, decoded.orientation), decoded.profile)
        image.save(jpeg, "JPEG", quality=85)
        return jpeg.getvalue()


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    """Open a regular file, and turn whatever goes wrong in reading it into a reason."""
    try:
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):  # opening a pipe would wait for ever
            raise NotAPhoto(path, "a folder" if stat.S_ISDIR(mode) else "not a regular file")
        with path.open("rb") as file:
            yield file
    except PhotoloreError:
        raise
    except Exception as error:  # decoders raise errors of every type on damaged files
        traceback.clear_frames(error.__traceback__)  # a kept error must not keep the pixels
        raise UnreadablePhoto(path, _reason(error)) from error


def _reason(error: Exception) -> str:
    if isinstance(error, Image.DecompressionBombError):
        return f"over the limit of {PIXEL_LIMIT // 10**6} megapixels; index a smaller copy"
    if isinstance(error, MemoryError):
        return "too large for the free memory"
    if isinstance(error, OSError) and error.errno:
        return reason_for(error)
    if isinstance(error, Image.UnidentifiedImageError):
        return "damaged, or a variant of its format that is not supported"
    return f"damaged ({' '.join(str(error).split()) or type(error).__name__})"


def _format(path: Path, file: BinaryIO) -> str:
    head, suffix = file.read(HEAD_BYTES), path.suffix.lower()
    if format_name := format_of(head):
        return format_name
    if suffix not in PHOTO_SUFFIXES:
        raise NotAPhoto(path, "not a photo")
    if not head:
        raise UnreadablePhoto(path, "the file is empty")
    if suffix in RAW_SUFFIXES:  # LibRaw knows more signatures, and some formats have none
        return "RAW"
    raise UnreadablePhoto(path, f"named {suffix}, but holds no image in a supported format")


def _decode(
    path: Path, file: BinaryIO, format_name: str, blocks: Blocks, side: SideRule
) -> Decoded:
    if format_name == "RAW" or (format_name == "TIFF" and _may_be_raw(path, blocks)):
        from photolore.photos.raw import decode_raw

        if decoded := decode_raw(file, side):
            return decoded
        # Read as a TIFF, a RAW file would give its thumbnail as the photo.
        named_raw = path.suffix.lower() in RAW_SUFFIXES and ExifTags.Base.SubIFDs in blocks.exif
        if format_name == "RAW" or named_raw or ExifTags.Base.DNGVersion in blocks.exif:
            raise UnreadablePhoto(path, "damaged, or RAW from a camera that LibRaw does not know")
    return decode(file, format_name, blocks.orientation, side)


def _may_be_raw(path: Path, blocks: Blocks) -> bool:
    """NEF, ARW, DNG and others are TIFFs that keep the sensor's data in a subdirectory."""
    return (
        path.suffix.lower() in RAW_SUFFIXES
        or ExifTags.Base.DNGVersion in blocks.exif
        or blocks.exif.keys() >= {ExifTags.Base.Make, ExifTags.Base.SubIFDs}
    )
