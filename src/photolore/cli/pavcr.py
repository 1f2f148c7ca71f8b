"""`train pavcr` and `eval pavcr`."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import click

from photolore.cli.common import emit, json_option, say
from photolore.datasets.questions import read_questions

_FILE = click.Path(dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)
_COUNT = click.IntRange(min=1)
_RATE = click.FloatRange(min=0, min_open=True)
_TASKS = {"q_a": "Q→A", "qa_r": "QA→R", "q_ar": "Q→AR"}

_images_option = click.option(
    "--images",
    type=_FOLDER,
    help="The photos' folder. By default the file's own, or vcr1images in it for VCR.",
)


@click.command("pavcr")
@click.argument("train", type=_FILE)
@click.option("--val", type=_FILE, required=True, help="Questions that pick the best epoch.")
@click.option("--out", type=_FOLDER, required=True, help="Where the model goes, or resumes from.")
@_images_option
@click.option(
    "--preset",
    type=click.Choice(["small", "paper"]),
    default="small",
    show_default=True,
    help="small trains in minutes on a CPU; paper is the full model. Options below override it.",
)
@click.option("--features", type=click.Choice(["siglip", "resnet"]), help="Object features.")
@click.option("--text-model", metavar="MODEL", help="A BERT checkpoint, by name or folder.")
@click.option("--encoder", metavar="MODEL", help="The checkpoint behind --features siglip.")
@click.option("--tune-resnet/--no-tune-resnet", default=None, help="Train ResNet's last block.")
@click.option("--augment/--no-augment", default=None, help="Flip, scale and jitter the photos.")
@click.option("--fusion/--no-fusion", default=None, help="--no-fusion is the first ablation.")
@click.option(
    "--commonsense",
    type=click.Choice(["co-attention", "dictionary"]),
    help="dictionary is the second ablation.",
)
@click.option("--width", type=_COUNT, help="The width of every layer.")
@click.option("--heads", type=_COUNT, help="Attention heads.")
@click.option("--blocks", type=_COUNT, help="Co-attention blocks.")
@click.option("--epochs", type=_COUNT, help="Passes over the questions.")
@click.option("--batch-size", type=_COUNT, help="Tasks in a step, over all processes.")
@click.option("--learning-rate", type=_RATE, help="Adam's peak rate.")
@click.option("--resnet-rate", type=_RATE, help="The same for ResNet's last block.")
@click.option("--seed", type=click.IntRange(0, 2**32), help="Seeds every random draw.")
@json_option
def train_pavcr(
    train: Path,
    val: Path,
    out: Path,
    images: Path | None,
    preset: str,
    as_json: bool,
    **options: Any,
) -> None:
    """Train PAVCR on questions in VCR's format or plain JSON Lines.

    Run the same command again to resume, or under torchrun to use several GPUs.
    """
    from photolore.training.pavcr_presets import PRESETS

    recipe = PRESETS[preset]
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & {"text_model", "encoder"}:
        if (folder := Path(given[name]).expanduser()).is_dir():  # saved, and read from elsewhere
            given[name] = str(folder.resolve())
    if "epochs" in given:
        given["min_steps"] = 0
    of_model = {f.name: given.pop(f.name) for f in fields(recipe.settings) if f.name in given}
    recipe = replace(recipe, settings=replace(recipe.settings, **of_model), **given)
    training, validation = read_questions(train, images), read_questions(val, images)

    from photolore.training import pavcr

    history = pavcr.train_pavcr(training, validation, out, recipe)
    for figures in history:
        if as_json:
            emit(figures)
        else:
            say(f"Epoch {figures['epoch']}: loss {figures['loss']:.3f}, {_accuracies(figures)}")
    if history:
        say(f"The best epoch is in {out}. Use it with: photolore ask --pavcr {out} ...", err=True)


@click.command("pavcr")
@click.argument("questions", type=_FILE)
@click.option("--pavcr", "folder", type=_FOLDER, required=True, help="From `train pavcr --out`.")
@_images_option
@click.option("--submission", type=_FILE, help="Write VCR's submission CSV. Needs no labels.")
@click.option(
    "--shuffle",
    type=click.Choice(["photos", "boxes"]),
    help="A control: a model that looks scores lower.",
)
@click.option("--batch-size", type=_COUNT, default=32, help="Changes speed, never an answer.")
@json_option
def eval_pavcr(
    questions: Path,
    folder: Path,
    images: Path | None,
    submission: Path | None,
    shuffle: str | None,
    batch_size: int,
    as_json: bool,
) -> None:
    """Score a trained PAVCR: Q→A, and where there are rationales, QA→R and Q→AR."""
    if submission and not submission.parent.is_dir():
        raise click.BadParameter(f"no folder {submission.parent}", param_hint="--submission")
    if submission and submission.suffix.lower() != ".csv":
        raise click.BadParameter("the name must end in .csv", param_hint="--submission")
    asked = read_questions(questions, images)

    from photolore.evaluation import pavcr
    from photolore.reasoning.pavcr.model import Pavcr

    model = Pavcr.load(folder, keep=True)
    if shuffle:
        asked = (pavcr.shuffle_photos if shuffle == "photos" else pavcr.shuffle_boxes)(asked)
    if submission:
        pavcr.write_submission(model, asked, submission, batch_size)
        say(f"Wrote {submission}", err=True)
        if all(question.answer is None for question in asked):
            return
    figures = pavcr.score(model, asked, batch_size)
    if as_json:
        emit({"questions": len(asked), **figures})
    else:
        say(f"{len(asked):,} questions: {_accuracies(figures)}")


def _accuracies(figures: dict[str, float]) -> str:
    return ", ".join(f"{task} {figures[key]:.1%}" for key, task in _TASKS.items() if key in figures)
