"""The `table` commands."""

from typing import TYPE_CHECKING

import click

from photolore.cli.common import count, emit, json_option, library_options, say

if TYPE_CHECKING:
    from photolore.library import Library
    from photolore.query import TableInfo


@click.group()
def table() -> None:
    """Your own tables, which queries can join."""


@table.command()
@click.argument("name")
@click.argument("file")
@json_option
@library_options
def add(library: "Library", name: str, file: str, as_json: bool) -> None:
    """Add a CSV file as the table NAME, or replace that table.

    A column called path names photos, relative to the file.
    """
    added = library.add_table(name, file)
    for notice in added.notices:
        say(notice, err=True)
    _present(added, as_json)


@table.command("list")
@json_option
@library_options
def list_(library: "Library", as_json: bool) -> None:
    """List the tables, with their columns."""
    for each in library.tables():
        _present(each, as_json)


@table.command()
@click.argument("name")
@library_options
def remove(library: "Library", name: str) -> None:
    """Remove a table. Its file is not touched."""
    library.remove_table(name)
    say(f"Removed the table {name}.")


def _present(info: "TableInfo", as_json: bool) -> None:
    if as_json:
        emit({"name": info.name, "columns": info.columns, "kinds": info.kinds, "rows": info.rows})
    else:
        columns = ", ".join(
            f"{x}: {kind}" for x, kind in zip(info.columns, info.kinds, strict=True)
        )
        say(f"{info.name}({columns}), {count(info.rows, 'row')}")
