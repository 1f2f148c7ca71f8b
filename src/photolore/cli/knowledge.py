"""The `knowledge` commands."""

from typing import TYPE_CHECKING

import click

from photolore.cli.common import count, emit, json_option, library_options, say

if TYPE_CHECKING:
    from photolore.library import Library


@click.group()
def knowledge() -> None:
    """Passages that help to place and date photos."""


@knowledge.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@json_option
@library_options
def add(library: "Library", files: tuple[str, ...], as_json: bool) -> None:
    """Add JSONL, CSV or WIT files, gzipped or not."""
    for file in files:
        added = library.add_knowledge(file)
        if as_json:
            emit({"path": file, "passages": added})
        else:
            say(f"Added {count(added, 'passage')} from {file}.")


@knowledge.command("list")
@json_option
@library_options
def list_(library: "Library", as_json: bool) -> None:
    """List the files that were added."""
    for source in library.knowledge():
        if as_json:
            emit({"path": source.path, "passages": source.passages})
        else:
            say(f"{source.passages:>9,}  {source.path}")


@knowledge.command()
@click.argument("file")
@library_options
def remove(library: "Library", file: str) -> None:
    """Remove a file's passages."""
    library.remove_knowledge(file)
    say(f"Removed the passages of {file}.")
