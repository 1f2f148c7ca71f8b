"""Looking after a library: `status`, `prune`, `forget` and `backup`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from photolore.cli.common import count, emit, json_option, library_options, say

if TYPE_CHECKING:
    from photolore.library import Library


@click.command()
@json_option
@library_options
def status(library: "Library", as_json: bool) -> None:
    """Counts, folders and skipped files."""
    found = library.status()
    if as_json:
        emit(asdict(found))
        return
    if found.encoder is None:
        say(f"There is no library at {found.library} yet. Index a folder to make it.")
        return

    def by_source(sources: dict[str, int]) -> str:
        return ", ".join(f"{number:,} {source}" for source, number in sorted(sources.items()))

    rows = [
        ("Library", found.library),
        ("Photos", f"{found.photos:,} in {count(found.files, 'file')}"),
        ("Missing", found.missing and f"{count(found.missing, 'file')}; `prune` drops them"),
        ("Places", by_source(found.place_sources)),
        ("Dates", by_source(found.date_sources)),
        ("Labelled", found.labelled and count(found.labelled, "photo")),
        ("Knowledge", found.passages and count(found.passages, "passage")),
        ("Encoder", found.encoder),
        ("QR-CLIP", found.whereabouts),
    ]
    for folder in found.folders:
        notes = [
            count(folder.files, "file"),
            *["offline"] * folder.offline,
            *["scans"] * folder.scans,
        ]
        notes += [f"without {pattern}" for pattern in folder.exclude]
        rows.append(("Folder", f"{folder.path} ({', '.join(notes)})"))
    rows += [("Skipped", f"{skipped.path}: {skipped.reason}") for skipped in found.skipped]
    say("\n".join(f"{name:<10}{text}" for name, text in rows if text))


@click.command()
@click.option("--offline", is_flag=True, help="Also drop the files of missing or empty folders.")
@json_option
@library_options
def prune(library: "Library", offline: bool, as_json: bool) -> None:
    """Drop missing files. What people entered is kept, for when a photo comes back."""
    removed = library.prune(offline)
    for folder in removed.kept:
        say(f"{folder} is offline and was kept; --offline drops it.", err=True)
    if as_json:
        emit(asdict(removed))
    else:
        say(f"Dropped {count(removed.files, 'file')} and {count(removed.photos, 'photo')}.")


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@json_option
@library_options
def forget(library: "Library", paths: tuple[str, ...], as_json: bool) -> None:
    """Erase a photo or folder from the library, labels too. The files stay as they are."""
    for path in paths:
        removed = library.forget(path)
        for copy in removed.kept:
            say(f"One photo is still in the library, as its copy {copy}", err=True)
        if as_json:
            emit(asdict(removed))
        else:
            say(f"Forgot {count(removed.files, 'file')} and {count(removed.photos, 'photo')}.")


@click.command()
@click.argument("file")
@json_option
@library_options
def backup(library: "Library", file: str, as_json: bool) -> None:
    """Copy the library to a new FILE, even while it is in use."""
    library.backup(file)
    if as_json:
        emit({"backup": file})
    else:
        say(f"Copied the library to {file}.")
