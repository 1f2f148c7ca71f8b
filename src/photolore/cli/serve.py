"""The `serve` command."""

import contextlib
import os
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

import click

from photolore.cli.common import library_options, say
from photolore.cli.index import exclude_option, scans_option
from photolore.errors import PhotoloreError

if TYPE_CHECKING:
    from photolore.library import Library

MIN_TOKEN_LENGTH = 16


@click.command()
@click.argument("folder", required=False)
@scans_option
@exclude_option
@click.option("--port", type=click.IntRange(0, 65535), help="By default 8765, or any free one.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--proxy-host", "proxy_hosts", multiple=True, metavar="NAME",
    help="A name by which people reach the server, as behind a proxy.",
)  # fmt: skip
@click.option("--read-only", is_flag=True, help="Let the page change nothing.")
@library_options
def serve(
    library: "Library",
    folder: str | None,
    scans: bool | None,
    exclude: tuple[str, ...],
    port: int | None,
    host: str,
    proxy_hosts: tuple[str, ...],
    read_only: bool,
) -> None:
    """Explore, correct and export in a browser. Indexes FOLDER while it serves.

    The link that it prints carries a new token each run, unless PHOTOLORE_TOKEN sets one.
    """
    from photolore.web import chores, server
    from photolore.web.guard import Access
    from photolore.web.site import Site

    _check_folder(library, folder, settings=scans is not None or bool(exclude))
    names = tuple(urlsplit(n if "//" in n else f"//{n}").hostname or "" for n in proxy_hosts)
    if not all(names):
        raise click.UsageError("--proxy-host takes a name such as photos.example.org.")
    token = os.environ.get("PHOTOLORE_TOKEN") or Access().token
    if len(token) < MIN_TOKEN_LENGTH or not (token.isascii() and token.isprintable()):
        raise click.UsageError(
            f"PHOTOLORE_TOKEN needs {MIN_TOKEN_LENGTH} or more ASCII characters."
        )
    with (
        server.listen(host, port) as listener,
        contextlib.closing(Site(library, Access(token, names, read_only))) as site,
    ):
        running, link = server.create_server(site), f"/?token={quote(token, safe='')}"
        say(f"Open {server.address(listener)}{link}")
        for name in proxy_hosts:
            say(f"or {name.rstrip('/') if '//' in name else f'https://{name}'}{link}")
        if not listener.getsockname()[0].startswith(("127.", "::1")):
            say("Other machines can connect, and nothing is encrypted without a proxy.", err=True)
        say("Ctrl-C stops the server.", err=True)
        if folder:
            chores.start_indexing(site, folder, scans=scans, exclude=exclude or None)
        else:
            chores.start_warming(site)
        with contextlib.suppress(KeyboardInterrupt):
            running.run([listener])


def _check_folder(library: "Library", folder: str | None, settings: bool) -> None:
    """Mistakes are reported here, not later on a page with no photos."""
    if folder is None:
        if not library.revision:
            raise click.UsageError("Name a folder: there is no library yet.")
        if settings:
            raise click.UsageError("--scans and --exclude go with a folder.")
        return
    path = Path(folder).expanduser().resolve()
    if not path.is_dir() and not any(map(path.is_relative_to, library.status().offline)):
        raise PhotoloreError(f"There is no folder {path}.")
