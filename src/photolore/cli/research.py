"""The `train` and `eval` commands."""

import click

from photolore.cli import pavcr


@click.group()
def train() -> None:
    """Train one of the papers' models."""


@click.group("eval")
def evaluate() -> None:
    """Score one of the papers' models."""


train.add_command(pavcr.train_pavcr, "pavcr")
evaluate.add_command(pavcr.eval_pavcr, "pavcr")
