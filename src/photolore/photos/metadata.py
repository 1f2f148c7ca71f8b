"""Weigh a photo's metadata blocks and sidecars into one `Recorded`."""

import functools
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from photolore.photos import exif
from photolore.photos.blocks import METADATA_LIMIT_BYTES, Blocks
from photolore.photos.dates import entered, parse_date, repeats
from photolore.photos.recorded import Recorded, Stated
from photolore.photos.statements import Reading
from photolore.photos.takeout import read_takeout
from photolore.photos.xmp import read_xmp

logger = logging.getLogger(__name__)


def recorded(path: Path, blocks: Blocks, sidecars: Sequence[Path]) -> Recorded:
    tags, xmp = exif.read_exif(blocks.exif, blocks.gps), _read_embedded_xmp(path, blocks.xmp)
    embedded = _joined([tags, xmp, exif.read_iptc(blocks.iptc)])
    # Cameras write dates and positions to EXIF; cataloguing programs keep XMP's text current.
    camera = replace(embedded.stated, caption=xmp.stated.caption or embedded.stated.caption)
    clocks = list(embedded.clocks)
    scanned = exif.is_scanned(blocks.exif)
    saved = parse_date(exif.last_saved(blocks.exif))
    if saved and not clocks:
        clocks = [saved]
    camera_original = entered(embedded.dates, clocks)

    hiding = [sidecar for sidecar in sidecars if sidecar.suffix.lower() == ".xmp"][:-1]
    beside = _joined([_read_sidecar(x, path, camera.taken, clocks, x in hiding) for x in sidecars])
    sidecar = beside.stated
    sidecar_original = next((date for date in beside.dates if not repeats(date, clocks)), None)
    if scanned:
        camera = replace(camera, taken=camera_original)
        sidecar = replace(sidecar, taken=sidecar_original)
    device = None if scanned else exif.device(blocks.exif)
    return Recorded(camera, sidecar, device, camera_original, sidecar_original)


def _joined(readings: list[Reading]) -> Reading:
    """Earlier readings win."""
    return Reading(
        functools.reduce(Stated.over, (reading.stated for reading in readings), Stated()),
        tuple(date for reading in readings for date in reading.dates),
        tuple(clock for reading in readings for clock in reading.clocks),
    )


def _read_embedded_xmp(path: Path, packet: bytes) -> Reading:
    try:
        return read_xmp(packet.strip(b"\0 \r\n")) if packet else Reading()
    except (SyntaxError, ValueError, LookupError, RecursionError) as error:
        logger.info("Ignored the XMP in %s: %s", path, error)
        return Reading()


def _read_sidecar(
    sidecar: Path, photo: Path, camera_taken: str | None, clocks: list[str], hides_another: bool
) -> Reading:
    try:
        if not sidecar.is_file():
            raise ValueError("it is not a file")
        if sidecar.stat().st_size > METADATA_LIMIT_BYTES:
            raise ValueError(f"it is over the limit of {METADATA_LIMIT_BYTES // 10**6} MB")
        if sidecar.suffix.lower() == ".json":
            return read_takeout(sidecar.read_bytes(), photo.name, camera_taken, clocks)
        return read_xmp(sidecar.read_bytes(), hides_another)
    except (OSError, SyntaxError, ValueError, LookupError, RecursionError) as error:
        logger.warning("Ignored the sidecar %s: %s", sidecar, error)
        return Reading()
