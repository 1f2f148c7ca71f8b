"""The `show` command."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from photolore.cli.common import emit, json_option, library_options, say

if TYPE_CHECKING:
    from photolore.facts.record import Record
    from photolore.library import Library


@click.command()
@click.argument("photos", nargs=-1, required=True, metavar="PHOTO...")
@click.option("--report", metavar="FILE.html", help="Write one self-contained page on the photo.")
@json_option
@library_options
def show(library: "Library", photos: tuple[str, ...], report: str | None, as_json: bool) -> None:
    """Where, when and what, with the evidence. A file outside the library is judged alone."""
    from photolore.photos import NotAPhoto, UnreadablePhoto

    if report:
        from photolore.export import write_file

        if len(photos) > 1:
            raise click.UsageError("A report is on one photo.")
        write_file(Path(report), [library.report(photos[0])])
        say(f"Wrote {report}.", err=True)
    failed = 0
    for number, photo in enumerate(photos):
        try:
            record = library.show(photo)
        except (NotAPhoto, UnreadablePhoto) as error:
            say(f"Error: {error}", err=True)
            failed += 1
            continue
        if as_json:
            emit(record.to_json())
        else:
            say("\n" * (number > 0) + _described(record))
    if failed:
        click.get_current_context().exit(1)


def _described(record: "Record") -> str:
    from photolore.facts import wording

    def reasons(about: str) -> list[tuple[str, str]]:
        lines = [line.text for line in record.evidence if line.about == about][:3]
        lines += [wording.conflict(c) for c in record.conflicts if c.about == about]
        return [("", f"- {line}") for line in lines]

    rows = [
        ("Where", wording.place(record.where)),
        *reasons("where"),
        ("When", wording.date(record.when)),
        *reasons("when"),
        ("Scene", wording.labels(record.scene, 3, 0.1) or "cannot tell"),
        ("Looks", wording.labels(record.attributes, 6, 0.5)),
        ("To do", wording.labels(record.affordances, 5, 0.5)),
        ("Caption", record.caption),
        ("Keywords", ", ".join(record.keywords)),
        ("Note", record.entered.note),
        *(("Copy", str(path)) for path in record.copies),
    ]
    outside = "" if record.id else ", not in the library"
    title = f"{record.path}  ({record.width} x {record.height}{outside})"
    return "\n".join([title, *(f"  {name:<9}{text}" for name, text in rows if text)])
