"""The `index` command."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from photolore.cli.common import emit, json_option, library_options, say

if TYPE_CHECKING:
    from photolore.library import IndexReport, Library

scans_option = click.option(
    "--scans/--no-scans",
    default=None,
    help="The files are copies of prints: ignore the camera's date and position. Remembered.",
)
exclude_option = click.option(
    "--exclude",
    multiple=True,
    metavar="PATTERN",
    help="Leave out matching files and folders. Remembered; '' clears the patterns.",
)


@click.command()
@click.argument("folders", nargs=-1, metavar="[FOLDER]...")
@scans_option
@exclude_option
@click.option("--ray", metavar="ADDRESS", help="Decode and encode on this Ray cluster.")
@json_option
@library_options
def index(
    library: "Library",
    folders: tuple[str, ...],
    scans: bool | None,
    exclude: tuple[str, ...],
    ray: str | None,
    as_json: bool,
) -> None:
    """Add or refresh photos. With no FOLDER, refresh all that the library knows."""
    if not folders and not library.path.exists():
        raise click.UsageError("Name a folder to index.")
    report = library.index(*folders, scans=scans, exclude=exclude or None, ray=ray)
    for skipped in report.skipped:
        say(f"Skipped {skipped.path}: {skipped.reason}", err=True)
    for folder in report.offline:
        say(
            f"{folder} is missing or empty, so it counts as offline. Nothing was forgotten.",
            err=True,
        )
    if as_json:
        emit(asdict(report))
    else:
        say(_summary(report))


def _summary(report: "IndexReport") -> str:
    counts = {
        "recognised without encoding": report.recognised,
        "unchanged": report.unchanged,
        "missing": report.missing,
        "skipped": len(report.skipped),
    }
    others = "".join(f", {number:,} {what}" for what, number in counts.items() if number)
    return f"Files: {report.encoded:,} encoded{others}."
