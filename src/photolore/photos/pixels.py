"""From a decoded image of any mode to a small, upright, 8-bit sRGB one."""

import contextlib
import functools
import io
import threading
from collections.abc import Iterator

from PIL import Image, ImageCms

PIXEL_LIMIT = 500_000_000
_DECODING_BYTES = 600_000_000
_BAND_PIXELS = 4_000_000

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class MemoryBudget:
    """Lets threads decode side by side while they fit; one that never would fit runs alone."""

    def __init__(self, total_bytes: int) -> None:
        self._total_bytes = self._free_bytes = total_bytes
        self._queue = threading.Lock()  # so that small photos cannot starve a waiting giant
        self._freed = threading.Condition()

    @contextlib.contextmanager
    def holding(self, size_bytes: int) -> Iterator[None]:
        size_bytes = min(size_bytes, self._total_bytes)
        with self._queue, self._freed:
            self._freed.wait_for(lambda: self._free_bytes >= size_bytes)
            self._free_bytes -= size_bytes
        try:
            yield
        finally:
            with self._freed:
                self._free_bytes += size_bytes
                self._freed.notify()


DECODING = MemoryBudget(_DECODING_BYTES)


def shrink(image: Image.Image, min_side: int) -> Image.Image:
    """An 8-bit L, RGB, CMYK or LAB copy, reduced by the largest whole factor that keeps `min_side`.

    It works band by band, so that a giant scan is never held twice.
    """
    image.load()
    width, height = image.size
    factor = max(1, min(width, height) // min_side)
    rows = factor * max(1, _BAND_PIXELS // (width * factor))
    if rows >= height:
        small = Image.Image.reduce(_flatten(image), factor)  # JPEG 2000 shadows the method
    else:
        size = (-(-width // factor), -(-height // factor))
        small = Image.new(_flatten(image.crop((0, 0, 1, 1))).mode, size)
        for top in range(0, height, rows):
            band = image.crop((0, top, width, min(top + rows, height)))
            small.paste(_flatten(band).reduce(factor), (0, top // factor))
    return _to_eight_bits(small) if small.mode == "F" else small


def _flatten(image: Image.Image) -> Image.Image:
    """The image in a mode whose values can be averaged, with white behind what is transparent."""
    if image.mode.startswith(("I", "F")):
        return image.convert("F")
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        paper = Image.new("RGB", image.size, "white")
        paper.paste(layer, mask=layer)
        return paper.convert("L") if image.mode in ("L", "LA") else paper
    if image.mode in ("L", "RGB", "CMYK", "LAB"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Scale deep grey values. Files rarely say what white is: 12-bit sensors fill 16-bit TIFFs."""
    import numpy as np

    values = np.nan_to_num(np.asarray(image), posinf=0, neginf=0)
    peak = float(values.max())
    # Float scans have white at 1, and highlights may overshoot it.
    whites = (white for white in (255, 1023, 4095, 65535) if peak <= white)
    white = 1 if peak <= 2 else next(whites, peak)
    return Image.fromarray((values.clip(0, white) * (255 / white)).round().astype(np.uint8))


def to_srgb(image: Image.Image, profile: object) -> Image.Image:
    """Convert by the ICC profile; one that is missing, broken or for another mode means sRGB."""
    transform = _transform(profile if isinstance(profile, bytes) else b"", image.mode)
    converted = transform.apply(image) if transform else image.convert("RGB")
    converted.info = {}
    return converted


@functools.lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    if not profile or mode == "LAB":  # Pillow converts LAB by itself
        return None
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if (source.profile.profile_description or "").startswith("sRGB IEC61966"):
            return None
        # Without its one-pixel cache, a transform can be shared between threads.
        flags = ImageCms.Flags.NOCACHE
        return ImageCms.buildTransform(
            source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=flags
        )
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None


def upright(image: Image.Image, orientation: int) -> Image.Image:
    """Apply an EXIF orientation."""
    return image.transpose(_TURNS[orientation]) if orientation in _TURNS else image


def upright_size(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    return (size[1], size[0]) if orientation in (5, 6, 7, 8) else size
