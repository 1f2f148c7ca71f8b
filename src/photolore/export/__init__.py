"""Facts for other programs: JSON Lines, CSV, GeoJSON, XMP sidecars and a one-page report."""

from photolore.export.files import ExportError, write_file
from photolore.export.page import report
from photolore.export.sidecars import SidecarReport, write_sidecars
from photolore.export.tables import BYTE_ORDER_MARK, MEDIA_TYPES, lines

__all__ = [
    "BYTE_ORDER_MARK",
    "MEDIA_TYPES",
    "ExportError",
    "SidecarReport",
    "lines",
    "report",
    "write_file",
    "write_sidecars",
]
