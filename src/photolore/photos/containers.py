"""The segments, chunks and boxes that JPEG, PNG and JPEG 2000 files are made of.

Metadata is found here, not through Pillow, which decodes a PNG to reach the chunks after its pixels
and gives up on a whole file over one bad block.
"""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO

_START_OF_SCAN = 0xDA
_PADDING_LIMIT_BYTES = 70_000
_PICTURE_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")


def jpeg_segments(file: BinaryIO, start: int = 0) -> Iterator[tuple[int, bytes]]:
    """Each marker and its payload, up to the header of the first scan."""
    file.seek(start + 2)
    padding = 0
    while padding < _PADDING_LIMIT_BYTES and len(header := file.read(4)) == 4:
        lead, marker, length = struct.unpack(">BBH", header)
        if lead != 0xFF or marker in (0, 0xFF):  # some cameras pad between segments
            file.seek(-3, os.SEEK_CUR)
            padding += 1
            continue
        yield marker, file.read(max(0, length - 2))
        if marker == _START_OF_SCAN:
            return


def png_chunks(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Each chunk's type and length, with the file at the chunk's data."""
    position = file.seek(8)
    while len(header := file.read(8)) == 8 and header[4:].isalpha():
        length = int.from_bytes(header[:4])
        yield header[4:], length
        position = file.seek(position + length + 12)


def boxes(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Each top-level box's type and payload length, with the file at the payload."""
    position = file.seek(0)
    while len(header := file.read(8)) == 8:
        length, kind = struct.unpack(">I4s", header)
        if length == 1:
            length = int.from_bytes(file.read(8))
        if length < 8:
            return
        yield kind, position + length - file.tell()
        position = file.seek(position + length)


def bare_jpeg(file: BinaryIO) -> bytes:
    """The picture without metadata, and with an end marker, so that a cut-off file decodes."""
    parts = [b"\xff\xd8"]
    for marker, payload in jpeg_segments(file):
        if not 0xE1 <= marker <= 0xED or payload.startswith(b"ICC_PROFILE\0"):
            parts += [struct.pack(">BBH", 0xFF, marker, len(payload) + 2), payload]
    return b"".join([*parts, file.read(), b"\xff\xd9"])


def bare_png(file: BinaryIO) -> bytes:
    """The picture without metadata."""
    parts = [b"\x89PNG\r\n\x1a\n"]
    for kind, length in png_chunks(file):
        if kind in _PICTURE_CHUNKS:
            parts += [length.to_bytes(4), kind, file.read(length + 4)]
    return b"".join(parts)
