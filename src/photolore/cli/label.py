"""Teaching the library: `label`, `learn` and `relations`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from photolore.cli.common import count, emit, json_option, library_options, say

if TYPE_CHECKING:
    from photolore.library import Library
    from photolore.store import Batch


@click.command()
@click.argument("photos", nargs=-1, metavar="[PHOTO or FOLDER]...")
@click.option("--place", help='A town, landmark, region or country, or "47.37, 8.54".')
@click.option("--date", help='Such as "1930s", "c. 1962", "May 1971"; "unknown" drops a wrong one.')
@click.option("--scene", help='Such as "market/outdoor".')
@click.option(
    "--attribute", "--attributes", "attributes", multiple=True, help='"sunny", "not sunny"'
)
@click.option("--affordance", "--affordances", "affordances", multiple=True, help='"shopping"')
@click.option(
    "--alone/--in-album", default=None, help="Take the photos out of their album, or back."
)
@click.option("--note", help="How you know.")
@click.option("--from", "sheet", metavar="SHEET.csv", help="Take all of this from a sheet.")
@click.option(
    "--complete", is_flag=True, help="Labels that the sheet lists only elsewhere are false."
)
@click.option(
    "--undo", type=int, is_flag=False, flag_value=0, metavar="[BATCH]",
    help="Take back a batch, by default the last.",
)  # fmt: skip
@click.option("--history", is_flag=True, help="List the batches.")
@json_option
@library_options
def label(
    library: "Library",
    photos: tuple[str, ...],
    sheet: str | None,
    complete: bool,
    undo: int | None,
    history: bool,
    note: str | None,
    as_json: bool,
    **said: Any,
) -> None:
    """Record what you know. It outranks all else, and informs the photos taken with these."""
    stated = any(value not in (None, ()) for value in said.values())
    if [bool(photos), sheet is not None, undo is not None, history].count(True) != 1:
        raise click.UsageError("Give one of: photos, --from, --undo or --history.")
    if stated and not photos:
        raise click.UsageError("Name the photos that this is about.")
    if photos and not (stated or note):
        raise click.UsageError("Say what you know: --place, --date, --scene, --attribute, ...")
    if complete and sheet is None:
        raise click.UsageError("--complete goes with --from.")
    if history:
        batches = library.history()
    elif undo is not None:
        batches = [library.undo(undo or None)]
    elif sheet is not None:
        entered = library.label_from(sheet, complete, note)
        batches = [entered] if entered else []
        if not entered:
            say(f"Nothing was recorded: no row of {sheet} holds a person's word.", err=True)
    else:
        batches = [library.label(*photos, note=note, **said)]
    for batch in batches:
        if as_json:
            emit(vars(batch) | {"example": batch.example.to_json()})
        else:
            say(_described(batch))


def _described(batch: "Batch") -> str:
    said = batch.example
    parts = [
        said.place and said.place.label,
        said.period.edtf if said.period else said.date_unknown and "date unknown",
        *(name if holds else f"not {name}" for _, name, holds in said.labels()[:3]),
        {True: "alone", False: "in its album", None: None}[said.alone],
        said.note and f"note: {said.note}",
    ]
    state = f"undone {batch.undone_at}" if batch.undone_at else f"recorded {batch.entered_at}"
    what = "; ".join(part for part in parts if part)
    such_as = ", such as" if batch.photos > 1 else ""
    return f"Batch {batch.id}, {state}, {count(batch.photos, 'photo')}{such_as}: {what}"


@click.command()
@click.option("--rules", metavar="FILE", help='Your own rule file from now on, or "default".')
@json_option
@library_options
def learn(library: "Library", rules: str | None, as_json: bool) -> None:
    """Fit the models to the library's labelled, dated and placed photos."""
    learned = library.learn(rules)
    if as_json:
        emit(asdict(learned))
        return
    for fit in learned.whereabouts:
        change = f" {fit.measure}: {fit.before:.3g} to {fit.after:.3g}." if fit.after else ""
        say(f"{fit.about.capitalize()}, from {count(fit.photos, 'photo')}: {fit.reason}.{change}")
    if learned.labels:
        say(f"Labels: {learned.labels}")
    elif not learned.whereabouts:
        say("Nothing to learn from: no photo has a known place, date or label.")


@click.command()
@click.argument("kinds", nargs=-1, metavar="[KIND KIND]")
@click.option("--top", type=click.IntRange(1), default=10, show_default=True)
@json_option
@library_options
def relations(library: "Library", kinds: tuple[str, ...], top: int, as_json: bool) -> None:
    """The strongest and weakest relations between labels, such as `scene affordance`."""
    if len(kinds) not in (0, 2):
        raise click.UsageError("Name two kinds, or none: scene, basic, attribute, affordance.")
    ends = library.relations(top, (kinds[0], kinds[1]) if kinds else None)
    for end, found in zip(("strongest", "weakest"), ends, strict=True):
        if not as_json:
            say(end.capitalize())
        for first, second, weight in found:
            if as_json:
                emit(
                    {
                        "end": end,
                        "first": first._asdict(),
                        "second": second._asdict(),
                        "weight": weight,
                    }
                )
            else:
                say(f"  {weight:+6.2f}  {first.kind} {first.name}  ~  {second.kind} {second.name}")
