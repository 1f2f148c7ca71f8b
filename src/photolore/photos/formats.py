"""Tell a file's format by its first bytes."""

import re

HEAD_BYTES = 64

RAW_SUFFIXES = frozenset(
    {".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".iiq", ".kdc"}
    | {".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2"}
    | {".srf", ".srw", ".x3f"}
)
PHOTO_SUFFIXES = RAW_SUFFIXES | (
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".j2k", ".jfif", ".jp2", ".jpe", ".jpeg"}
    | {".jpf", ".jpg", ".jpx", ".jxl", ".mpo", ".png", ".tif", ".tiff", ".webp"}
)

# The first match wins. All names but RAW and HEIF are those of Pillow's plugins.
_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "RAW": rb"II\*\0....CR\x02|II....HEAPCCDR|....ftypcrx |FUJIFILMCCD-RAW|IIR[OS]\x08\0|MMOR\0\0"
    rb"|IIU\0|\0MRM|FOVb",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WEBP": rb"RIFF....WEBP",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "JPEG2000": rb"\0\0\0\x0cjP  \r\n\x87\n|\xff\x4f\xff\x51",
    "AVIF": rb"....ftyp(avi[fs]|m[is]f1(....)+avi[fs])",
    "HEIF": rb"....ftyp(hei[cmsx]|hev[cmsx]|m[is]f1)",
}
_PATTERNS = {name: re.compile(signature, re.DOTALL) for name, signature in _SIGNATURES.items()}


def format_of(head: bytes) -> str | None:
    """The format of a file that starts with `head`. Many RAW formats pass for TIFF."""
    return next((name for name, pattern in _PATTERNS.items() if pattern.match(head)), None)
