"""One XMP sidecar for each file of each photo."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from xml.parsers.expat import ExpatError

from photolore.export.files import ExportError, replace_file
from photolore.export.merging import STEM, merge
from photolore.export.packet import Packet
from photolore.facts.record import Record
from photolore.photos.blocks import METADATA_LIMIT_BYTES
from photolore.photos.errors import reason_for
from photolore.store import Skipped

_NOT_XMP = (ExpatError, SyntaxError, ValueError, LookupError, RecursionError)


@dataclass
class SidecarReport:
    """`skipped` names the photos that got no sidecar, each with the reason."""

    written: int = 0
    unchanged: int = 0
    skipped: list[Skipped] = field(default_factory=list)


def write_sidecars(
    records: Iterable[Record], folders: Sequence[Path], out: Path | None
) -> SidecarReport:
    """Write `name.ext.xmp` beside each file, or under `out` as it lies under `folders`."""
    if out and out.exists() and not out.is_dir():
        raise ExportError(f"{out} is a file. Sidecars need a folder.")
    tails, report = _tails(folders), SidecarReport()
    for record in records:
        copies = [copy for copy in record.copies if not _deleted(copy)]
        for photo in (record.path, *copies):
            try:
                changed = _write(record, photo, out / _relative(photo, tails) if out else photo)
            except ExportError as error:
                report.skipped.append(Skipped(photo, str(error)))
            except OSError as error:
                report.skipped.append(Skipped(photo, reason_for(error)))
            else:
                report.written += changed
                report.unchanged += not changed
    return report


def _deleted(copy: Path) -> bool:
    """As against offline, with its whole folder."""
    return os.path.lexists(copy.parent) and not os.path.lexists(copy)


def _write(record: Record, photo: Path, namesake: Path) -> bool:
    """Write the sidecar that `photo` would have if it lay at `namesake`, unless it is current."""
    if namesake == photo and not photo.exists():
        raise ExportError("the photo is not at hand")
    target = _sidecar(namesake)
    others = {"own": _sidecar(photo), STEM: _sidecar(photo.with_suffix(""))}
    others = {kind: path for kind, path in others.items() if path.is_file()}
    same = [kind for kind, path in others.items() if target.exists() and target.samefile(path)]
    donors = {k: _read(path) for k, path in others.items() if k not in same}
    packet = _read(target)
    before = packet.properties()
    try:
        merge(record, packet, donors, beside=bool(same))
        if packet.properties() == before:
            return False
        text = packet.text()
    except _NOT_XMP as error:
        raise ExportError(f"left {target} alone: {error}") from error
    target.parent.mkdir(parents=True, exist_ok=True)
    replace_file(target, [text])
    return True


def _sidecar(photo: Path) -> Path:
    lower, upper = Path(f"{photo}.xmp"), Path(f"{photo}.XMP")
    return upper if os.path.lexists(upper) and not os.path.lexists(lower) else lower


def _read(sidecar: Path) -> Packet:
    if not os.path.lexists(sidecar):
        return Packet()
    if not sidecar.is_file() or sidecar.stat().st_size > METADATA_LIMIT_BYTES:
        limit_mb = METADATA_LIMIT_BYTES // 10**6
        raise ExportError(f"left {sidecar} alone: it is not a file of at most {limit_mb} MB")
    try:
        return Packet(sidecar.read_bytes())
    except _NOT_XMP as error:
        raise ExportError(f"cannot read {sidecar} as XMP ({error}); mend or move it") from error


def _tails(folders: Sequence[Path]) -> dict[Path, Path]:
    """For each outermost folder, as little of the end of its path as tells it from the others."""
    named = set(folders)
    roots = [folder for folder in named if named.isdisjoint(folder.parents)]
    if len(roots) < 2:
        return dict.fromkeys(roots, Path())
    for depth in range(1, max(len(root.parts) for root in roots) + 1):
        tails = {root: Path(*_unanchored(root).parts[-depth:]) for root in roots}
        folded = sorted(Path(str(tail).casefold()).parts for tail in tails.values())
        if not any(after[: len(tail)] == tail for tail, after in pairwise(folded)):
            break
    return tails


def _relative(photo: Path, tails: dict[Path, Path]) -> Path:
    root = next((folder for folder in photo.parents if folder in tails), None)
    return tails[root] / photo.relative_to(root) if root else _unanchored(photo)


def _unanchored(path: Path) -> Path:
    return Path(path.drive.strip(":\\"), *path.parts[1:])
