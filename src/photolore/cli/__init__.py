"""The command line: parse, call Library, present."""

import errno
import logging
from typing import Any

import click

from photolore.cli import (
    ask,
    export,
    find,
    index,
    knowledge,
    label,
    research,
    serve,
    show,
    table,
    upkeep,
)
from photolore.cli.common import model_options, say
from photolore.errors import PhotoloreError


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), err=True)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PhotoloreError as error:
            say(f"Error: {error}", err=True)
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise  # click ends quietly when the reader of a pipe has left
            where = f"{error.filename}: " if error.filename else ""
            say(f"Error: {where}{error.strerror or error}", err=True)
        raise click.exceptions.Exit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="photolore")
@model_options
def main(**_: str | None) -> None:
    """Ask a folder of photos where, when, what and why."""
    log = logging.getLogger("photolore")
    log.handlers, log.propagate = [_Notices()], False
    log.setLevel(logging.INFO)


for _command in (
    index.index,
    show.show,
    find.find,
    ask.ask,
    table.table,
    label.label,
    label.learn,
    label.relations,
    knowledge.knowledge,
    research.train,
    research.evaluate,
    export.export,
    serve.serve,
    upkeep.status,
    upkeep.prune,
    upkeep.forget,
    upkeep.backup,
):
    main.add_command(_command)
