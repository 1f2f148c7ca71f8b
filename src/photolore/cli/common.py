"""What all commands share: options, progress and output."""

import functools
import json
import os
import sys
from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., None]

_LIBRARY_OPTIONS = [
    click.option(
        "--library", metavar="FILE", help="The library file. Also PHOTOLORE_LIBRARY."
    ),
    click.option("--encoder", metavar="MODEL", help="A SigLIP or CLIP model, by name or folder."),
    click.option("--whereabouts", metavar="DIR", help="A checkpoint from `train qrclip`."),
    click.option("--vlm", metavar="MODEL", help="The vision-language model behind `ask`."),
    click.option("--pavcr", metavar="DIR", help="A checkpoint from `train pavcr`."),
]  # fmt: skip
_NAMES = ("library", "encoder", "whereabouts", "vlm", "pavcr")

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")


def model_options(command: Command) -> Command:
    for option in reversed(_LIBRARY_OPTIONS):
        command = option(command)
    return command


def library_options(command: Command) -> Command:
    """Add --library and the model options, and pass the opened `library`."""

    @functools.wraps(command)
    def opened(**options: Any) -> None:
        from photolore.library import Library

        before = click.get_current_context().find_root().params  # given before the command's name
        path, *models = (options.pop(name) or before.get(name) for name in _NAMES)
        named = dict(zip(_NAMES[1:], models, strict=True))
        with ProgressBars() as progress, Library(path, progress=progress, **named) as library:
            command(library=library, **options)

    return model_options(opened)


class ProgressBars:
    """One bar on stderr for the stage at hand, once it has taken a moment."""

    def __init__(self) -> None:
        self._stage: str | None = None
        self._bar: Any = None

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if stage != self._stage:
            from tqdm import tqdm

            self.close()
            seconds = 0.2 if sys.stderr.isatty() else 30  # a log needs few lines
            self._stage = stage
            self._bar = tqdm(desc=stage, unit="", leave=False, delay=seconds, mininterval=seconds)
        self._bar.total = total
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def __enter__(self) -> "ProgressBars":
        click.get_current_context().meta["progress"] = self
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def emit(record: object) -> None:
    """Print one line of JSON."""
    _clear_progress()
    click.echo(json.dumps(record, default=os.fspath, allow_nan=False))


def say(text: object = "", err: bool = False) -> None:
    """Print for a person. Control characters in captions and names must not steer the terminal."""
    _clear_progress()
    shown = "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in str(text))
    click.echo(shown, err=err)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _clear_progress() -> None:
    context = click.get_current_context(silent=True)
    if context and (progress := context.meta.get("progress")):
        progress.close()
