"""The `find` command."""

import os
import sys
from typing import TYPE_CHECKING

import click

from photolore.cli.common import emit, json_option, library_options, say

if TYPE_CHECKING:
    from photolore.library import Library
    from photolore.query import Hit


@click.command()
@click.argument("words", nargs=-1, metavar="QUERY")
@click.option(
    "--top", type=click.IntRange(min=1), metavar="N", help="The N best, however unlikely."
)
@click.option(
    "--min-p",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Only answers at least this likely. Without --top, 0.3.",
)
@click.option("--like", metavar="PHOTO", help="An example photo, in the library or outside it.")
@click.option("--no-guesses", is_flag=True, help="Count only recorded or entered places and dates.")
@click.option("--explain", is_flag=True, help="Say how likely each part of the query is.")
@click.option("-0", "--null", is_flag=True, help="End each path with NUL, for `xargs -0`.")
@json_option
@library_options
def find(
    library: "Library",
    words: tuple[str, ...],
    top: int | None,
    min_p: float | None,
    like: str | None,
    no_guesses: bool,
    explain: bool,
    null: bool,
    as_json: bool,
) -> None:
    """Find photos by English or a conjunctive query, best first.

    \b
      photolore find sunny beaches in Portugal in the 1960s without people
      photolore find 'answer(P) :- scene(P, "beach"), not shows(P, "a dog").'

    A pipe gets bare paths. An empty QUERY ("") lists every photo.
    """
    if not words and like is None:
        raise click.UsageError('Give a QUERY or --like. To list every photo, give "".')
    if null and (as_json or explain):
        raise click.UsageError("-0 prints bare paths, so it cannot go with --json or --explain.")
    query = " ".join(words)
    results = library.find(query, top, min_p, explain=explain, guesses=not no_guesses, like=like)
    if results.english:
        say(results.text, err=True)
    for notice in results.notices:
        say(notice, err=True)
    if not results and top is None:
        say("--top 10 shows the best, however unlikely.", err=True)
    for_a_person = not null and (explain or sys.stdout.isatty())
    for hit in results:
        if as_json:
            emit(hit.to_json())
        elif for_a_person:
            _present(hit)
        else:
            sys.stdout.buffer.write(
                os.fsencode("\t".join(_fields(hit))) + (b"\0" if null else b"\n")
            )
    sys.stdout.buffer.flush()


def _fields(hit: "Hit") -> list[str]:
    values = [value for value in hit.values if value is None or value != hit.path]
    return ["" if x is None else str(x) for x in [*values, *filter(None, [hit.path])]]


def _present(hit: "Hit") -> None:
    from photolore.facts.wording import percent

    say("  ".join([f"{percent(hit.p):>4}", *_fields(hit)]).replace("\n", "\\n"))
    for part in hit.parts:
        say(f"      {percent(part.p):>4}  {part.words}")
