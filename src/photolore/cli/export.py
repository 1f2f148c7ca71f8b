"""The `export` command."""

from itertools import chain
from typing import TYPE_CHECKING

import click

from photolore.cli.common import count, emit, json_option, library_options, say

if TYPE_CHECKING:
    from photolore.export import SidecarReport
    from photolore.library import Library

_MAX_LISTED = 20


@click.command()
@click.option(
    "--format",
    type=click.Choice(["jsonl", "csv", "geojson", "xmp"], case_sensitive=False),
    required=True,
)
@click.option("--query", help="Only the photos that `find` gives for this.")
@click.option("--out", metavar="FILE or DIR", help="A file in place of stdout; for xmp, a folder.")
@click.option("--beside", is_flag=True, help="Write each xmp sidecar next to its photo.")
@json_option
@library_options
def export(
    library: "Library", format: str, query: str | None, out: str | None, beside: bool, as_json: bool
) -> None:
    """Write the facts for a catalogue, a spreadsheet or a map. Guesses are marked as such."""
    from photolore.export import BYTE_ORDER_MARK, write_file

    if out == "" or (query is not None and not query.strip()):
        raise click.UsageError("--out and --query cannot be empty.")
    if format == "xmp":
        if beside == bool(out) or out == "-":
            raise click.UsageError("--format xmp needs either --out DIR or --beside.")
        _tell(library.export_xmp(out=out, beside=beside, query=query), as_json)
    elif beside:
        raise click.UsageError("--beside goes with --format xmp.")
    elif as_json and format != "jsonl":
        raise click.UsageError("For one JSON object a line, use --format jsonl.")
    elif out and out != "-":
        mark = [BYTE_ORDER_MARK] if format == "csv" else []
        write_file(out, chain(mark, library.export(format, query)))
    else:
        for chunk in library.export(format, query):
            click.echo(chunk.encode(), nl=False)  # bytes, so that no locale changes the text


def _tell(report: "SidecarReport", as_json: bool) -> None:
    skipped = report.skipped
    if as_json:
        emit(vars(report) | {"skipped": [vars(each) for each in skipped]})
    else:
        say(f"Wrote {count(report.written, 'sidecar')}; {report.unchanged:,} already up to date.")
        for each in skipped[:_MAX_LISTED]:
            say(f"No sidecar for {each.path}: {each.reason}", err=True)
        if rest := skipped[_MAX_LISTED:]:
            say(f"And {len(rest):,} more, which --json lists.", err=True)
    if skipped:
        click.get_current_context().exit(1)
