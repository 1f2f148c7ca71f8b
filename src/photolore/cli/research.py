"""The `train` and `eval` commands."""

import click

from photolore.cli import pavcr, qrclip


@click.group()
def train() -> None:
    """Train one of the papers' models."""


@click.group("eval")
def evaluate() -> None:
    """Score one of the papers' models."""


train.add_command(pavcr.train_pavcr, "pavcr")
evaluate.add_command(pavcr.eval_pavcr, "pavcr")
train.add_command(qrclip.train_qrclip, "qrclip")
evaluate.add_command(qrclip.eval_qrclip, "qrclip")
