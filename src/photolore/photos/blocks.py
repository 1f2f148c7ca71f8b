"""Find the EXIF, IPTC and XMP blocks in each format."""

import contextlib
import io
import zlib
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from PIL import ExifTags, Image

from photolore.photos.containers import boxes, jpeg_segments, png_chunks
from photolore.photos.decoding import open_image

METADATA_LIMIT_BYTES = 16_000_000

_Tag = ExifTags.Base
_XMP_SEGMENT = b"http://ns.adobe.com/xap/1.0/\0"
_XMP_BOX = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_EXIF_BOX = b"JpgTiffExif->JP2"
_IPTC_BOX = bytes.fromhex("33c7a4d2b81d4723a0baf1a3e097ad38")
_IPTC_RESOURCE = b"8BIM\x04\x04"
_MAIN_TAGS = (
    *(_Tag.Orientation, _Tag.Make, _Tag.Model, _Tag.Software, _Tag.DateTime),
    *(_Tag.DateTimeOriginal, _Tag.DateTimeDigitized, _Tag.FileSource, _Tag.BodySerialNumber),
    *(_Tag.CameraSerialNumber, _Tag.ImageDescription, _Tag.XPTitle, _Tag.XPComment),
    *(_Tag.XPKeywords, _Tag.DNGVersion, _Tag.SubIFDs),
)


@dataclass
class Blocks:
    """A file's metadata as stored. `exif` holds the main and the Exif directory."""

    exif: dict[int, Any] = field(default_factory=dict)
    gps: dict[int, Any] = field(default_factory=dict)
    iptc: bytes = b""
    xmp: bytes = b""

    @property
    def orientation(self) -> int:
        value = self.exif.get(_Tag.Orientation)
        return value if isinstance(value, int) and 1 <= value <= 8 else 1


def _tolerating_damage() -> contextlib.suppress:
    """Parsers raise errors of every type on damaged blocks, and one must not cost the others."""
    return contextlib.suppress(Exception)


def read_blocks(file: BinaryIO, format_name: str) -> Blocks:
    """All the metadata that can be read; never raises."""
    blocks = Blocks()
    with _tolerating_damage():
        if format_name in _READERS:
            _READERS[format_name](file, blocks)
        else:
            info = open_image(file, format_name).info
            blocks.xmp = info.get("xmp") or b""
            _add_exif(info.get("exif") or b"", blocks)
    return blocks


def _read_jpeg(file: BinaryIO, blocks: Blocks, start: int = 0) -> None:
    resources = []
    for marker, payload in jpeg_segments(file, start):
        if marker == 0xE1 and payload.startswith(b"Exif\0") and not blocks.exif:
            _add_exif(payload[6:], blocks)
        elif marker == 0xE1 and payload.startswith(_XMP_SEGMENT) and not blocks.xmp:
            blocks.xmp = payload.removeprefix(_XMP_SEGMENT)
        elif marker == 0xED:
            resources.append(payload.removeprefix(b"Photoshop 3.0\0"))
    blocks.iptc = _iptc_resource(b"".join(resources))


def _iptc_resource(resources: bytes) -> bytes:
    """The IPTC block among Photoshop's resources: a name padded to even length, a size, data."""
    rest = resources.partition(_IPTC_RESOURCE)[2]
    if not rest:
        return b""
    start = (rest[0] + 2) // 2 * 2 + 4
    return rest[start : start + int.from_bytes(rest[start - 4 : start])]


def _read_png(file: BinaryIO, blocks: Blocks) -> None:
    for kind, length in png_chunks(file):
        if length > METADATA_LIMIT_BYTES:
            continue
        if kind == b"eXIf":
            _add_exif(file.read(length), blocks)
        elif kind in (b"tEXt", b"zTXt", b"iTXt"):
            with _tolerating_damage():
                _add_png_text(kind, file.read(length), blocks)


def _add_png_text(kind: bytes, chunk: bytes, blocks: Blocks) -> None:
    key, _, text = chunk.partition(b"\0")
    if not key.startswith((b"XML:com.adobe.xmp", b"Raw profile type ")):
        return
    compressed = kind == b"zTXt" or (kind == b"iTXt" and text[0] == 1)
    if kind != b"tEXt":
        text = text[1:] if kind == b"zTXt" else text[2:].split(b"\0", 2)[2]
    if compressed:
        text = zlib.decompressobj().decompress(text, METADATA_LIMIT_BYTES)
    if key.startswith(b"Raw"):  # ImageMagick's form: a name, a length, then lines of hexadecimal
        text = bytes.fromhex(text.split(b"\n", 3)[3].decode())
    if key.endswith(b"xmp"):
        blocks.xmp = text
    elif key.endswith((b"exif", b"APP1")):
        _add_exif(text, blocks)
    elif key.endswith((b"iptc", b"8bim")):
        blocks.iptc = _iptc_resource(text) or text


def _read_boxes(file: BinaryIO, blocks: Blocks) -> None:
    for kind, length in boxes(file):
        if kind == b"uuid" and length <= METADATA_LIMIT_BYTES:
            payload = file.read(length)
            if payload.startswith(_XMP_BOX):
                blocks.xmp = payload[16:]
            elif payload.startswith(_EXIF_BOX):
                _add_exif(payload[16:], blocks)
            elif payload.startswith(_IPTC_BOX):
                blocks.iptc = payload[16:]


def _read_tiff(file: BinaryIO, blocks: Blocks) -> None:
    file.seek(0)
    head = file.read(16)
    exif = Image.Exif()
    # Given the offset, Pillow ignores the signature, which Olympus and Panasonic alter.
    exif.endian, exif.bigtiff = "<" if head[:2] == b"II" else ">", b"+" in head[2:4]
    offset = head[8:16] if exif.bigtiff else head[4:8]
    exif.load_from_fp(file, int.from_bytes(offset, "little" if head[:2] == b"II" else "big"))
    _add_directories(exif, blocks)
    stored = exif._info._tagdata  # type: ignore[union-attr]  # writers give these any TIFF type
    blocks.xmp = stored.get(_Tag.XMLPacket, b"")
    blocks.iptc = stored.get(_Tag.IPTCNAA) or _iptc_resource(stored.get(_Tag.ImageResources, b""))


def _read_raw(file: BinaryIO, blocks: Blocks) -> None:
    file.seek(0)
    head = file.read(500_000)
    if head.startswith(b"FUJIFILM"):
        _read_jpeg(file, blocks, start=int.from_bytes(head[84:88]))
    elif head.startswith(b"\0MRM"):
        _add_exif(head.partition(b"\0TTW")[2][4:], blocks)
    elif head[4:8] == b"ftyp":  # CR3 keeps each directory as a TIFF of its own
        _add_exif(head.partition(b"CMT1")[2], blocks)
        _add_exif(head.partition(b"CMT2")[2], blocks)
        _read_boxes(file, blocks)
        gps = Image.Exif()
        gps.load(head.partition(b"CMT4")[2])
        blocks.gps = dict(gps)
    elif head.startswith((b"II", b"MM")) and b"HEAPCCDR" not in head[:16]:
        _read_tiff(file, blocks)


def _add_exif(data: bytes, blocks: Blocks) -> None:
    if data:
        with _tolerating_damage():
            exif = Image.Exif()
            exif.load_from_fp(io.BytesIO(data.removeprefix(b"Exif\0\0")))
            _add_directories(exif, blocks)


def _add_directories(exif: Image.Exif, blocks: Blocks) -> None:
    for tag in _MAIN_TAGS:
        if tag in exif:
            with _tolerating_damage():
                blocks.exif[tag] = exif[tag]
    with _tolerating_damage():
        blocks.exif |= exif.get_ifd(ExifTags.IFD.Exif)
    with _tolerating_damage():
        blocks.gps |= exif.get_ifd(ExifTags.IFD.GPSInfo)


_READERS = {
    "JPEG": _read_jpeg,
    "PNG": _read_png,
    "TIFF": _read_tiff,
    "JPEG2000": _read_boxes,
    "RAW": _read_raw,
}
