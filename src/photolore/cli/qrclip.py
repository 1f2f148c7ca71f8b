"""The `train qrclip` and `eval qrclip` commands."""

import math
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from photolore.cli.common import Command, count, emit, json_option, say

if TYPE_CHECKING:
    from photolore.encoder import Encoder
    from photolore.evaluation.qrclip_scores import Outcome
    from photolore.training.qrclip import Report

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_COUNT = click.IntRange(min=1)
_RATE = click.FloatRange(0, 1, min_open=True)
_MAX_VIEWS = 32

_SHARED_OPTIONS = [
    click.option("--encoder", metavar="MODEL", help="A SigLIP or CLIP checkpoint."),
    click.option(
        "--photos",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        help="The folder of TARA's photos. Default: `images` beside the file.",
    ),
    click.option("--group", metavar="COLUMN", help="Default: photographer or group, if there."),
    click.option("--task", type=click.Choice(["place", "time"]), help="Only one. Default: both."),
    click.option("--knowledge", type=_FILE, multiple=True, help="Passages. Default: the atlas."),
    click.option("--passages", type=_COUNT, metavar="N", help="Use only N of the passages."),
    click.option(
        "--source",
        type=click.Choice(["passages", "gpt2", "none"]),
        help="Search the passages, have GPT-2 write knowledge, or use the Quantity module alone.",
    ),
    click.option(
        "--search",
        type=click.Choice(["own", "uniform", "distinct"]),
        help="Each view's own best passage, the best one for all, or a different one for each.",
    ),
    click.option("--candidates", type=_COUNT, help="Tokens that GPT-2 weighs at each step [45]."),
    click.option("--tokens", type=click.IntRange(1, 64), help="The most that GPT-2 writes [16]."),
    json_option,
]


def _shared_options(command: Command) -> Command:
    for option in reversed(_SHARED_OPTIONS):
        command = option(command)
    return command


@click.command("qrclip")
@click.argument("training", metavar="TRAIN", type=_FILE)
@click.option("--val", "validation", type=_FILE, required=True, help="Held-out photos.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The folder for the model.",
)
@_shared_options
@click.option("--views", type=click.IntRange(1, _MAX_VIEWS), help="Views of each photo [6].")
@click.option(
    "--tune",
    "tuned",
    type=click.Choice(["views", "image", "all"]),
    help="The views alone (default on a CPU), the image tower, or both towers (on a GPU).",
)
@click.option("--merge", type=click.Choice(["mean", "mlp"]), help="How views combine [mean].")
@click.option("--losses", type=click.Choice(["both", "local", "global"]), help="[both]")
@click.option(
    "--regulariser",
    type=click.FloatRange(0, 1000),
    help="Spreads the views [5; 0.1 if a tower is tuned].",
)
@click.option(
    "--scoring",
    type=click.Choice(["both", "image", "knowledge"]),
    help="What the Relevance module weighs [both].",
)
@click.option("--plain", is_flag=True, help="The baseline: fine-tune one view, with no knowledge.")
@click.option("--language-model", metavar="MODEL", help="A GPT-2, by name or folder.")
@click.option("--epochs", type=_COUNT, help="Of the Quantity module [5].")
@click.option("--relevance-epochs", type=_COUNT, help="Of the Relevance module [5].")
@click.option("--language-epochs", type=_COUNT, help="Of GPT-2's post-training [1].")
@click.option("--batch-size", type=click.IntRange(min=2), help="[32]")
@click.option("--learning-rate", type=_RATE, help="Of the added weights [0.001].")
@click.option("--trunk-rate", type=_RATE, help="Of the encoder's weights [0.000001].")
@click.option(
    "--strength",
    type=click.FloatRange(0, 1),
    help="How much a library heeds the model. Default: what validates best.",
)
@click.option("--seed", type=click.IntRange(0, 2**32), help="[0]")
def train_qrclip(
    training: Path, validation: Path, out: Path, plain: bool, as_json: bool, **options: Any
) -> None:
    """Train QR-CLIP on a sheet or a TARA file. Repeat the command to resume it."""
    from photolore.evaluation.qrclip_examples import read_examples
    from photolore.evaluation.qrclip_passages import passage_texts
    from photolore.training.qrclip_recipe import Recipe
    from photolore.whereabouts.qrclip import Decoding, Settings

    if any(isinstance(x, float) and math.isnan(x) for x in options.values()):
        raise click.UsageError("Rates and weights must be numbers, not nan.")
    baseline = {"views": 1, "losses": "global", "source": "none"} if plain else {}
    if clash := [name for name in baseline if options[name] is not None]:
        raise click.UsageError(f"--plain sets --{clash[0]} itself.")
    settings = Settings(**_given(Settings, options | baseline))
    settings = replace(settings, decoding=Decoding(**_given(Decoding, options)))
    if settings.source == "none" and options["knowledge"]:
        raise click.UsageError("--knowledge has no use without a source of knowledge.")
    sets = [read_examples(x, options["photos"], options["group"]) for x in (training, validation)]
    passages = []
    if settings.source != "none":
        passages = passage_texts(options["knowledge"], options["passages"])

    from photolore.training import qrclip
    from photolore.training.loop import start_processes

    if options["tuned"] is None and start_processes().device.type == "cuda":
        settings = replace(settings, tuned="all")
    recipe = Recipe(settings, **_given(Recipe, options | _tasks(options)))
    if report := qrclip.train_qrclip(sets[0], sets[1], passages, _encoder(options), recipe, out):
        emit({"out": out, **asdict(report)}) if as_json else _say_report(report, out)


@click.command("qrclip")
@click.argument("examples", metavar="FILE", type=_FILE)
@click.option("--whereabouts", metavar="DIR", help="A checkpoint from `train qrclip`.")
@click.option(
    "--model",
    "models",
    type=click.Choice(["default", "zero-shot", "quantity", "qr-clip", "guided"]),
    multiple=True,
    help="Score only this; the last three need a checkpoint. Default: all that apply.",
)
@_shared_options
def eval_qrclip(examples: Path, as_json: bool, **options: Any) -> None:
    """Score places and dates on a sheet or a TARA file, with or without a trained model."""
    from photolore.evaluation.qrclip import Trial, evaluate
    from photolore.evaluation.qrclip_examples import read_examples
    from photolore.whereabouts.qrclip import Decoding, load_trained

    encoder, folder = _encoder(options), _model_name("whereabouts", options)
    trained = load_trained(folder, encoder) if folder else None
    decoding = trained and replace(trained.settings.decoding, **_given(Decoding, options))
    trial = Trial(**_given(Trial, options | _tasks(options) | {"decoding": decoding}))
    labelled = read_examples(examples, options["photos"], options["group"])
    for outcome in evaluate(labelled, encoder, trained, trial):
        emit(outcome.record()) if as_json else _say_outcome(outcome)


def _given(kind: Any, options: dict[str, Any]) -> dict[str, Any]:
    """The options that were given and that name a field of a dataclass."""
    return {x: options[x] for x in kind.__dataclass_fields__ if options.get(x) is not None}


def _tasks(options: dict[str, Any]) -> dict[str, Any]:
    return {"tasks": (options["task"],)} if options["task"] else {}


def _model_name(option: str, options: dict[str, Any]) -> str | None:
    """It may also stand before the command's name."""
    name = options[option] or click.get_current_context().find_root().params.get(option)
    return None if name == "default" else name


def _encoder(options: dict[str, Any]) -> "Encoder":
    from photolore.encoder import DEFAULT_ENCODER, Encoder

    return Encoder(_model_name("encoder", options) or DEFAULT_ENCODER)


def _say_report(report: "Report", out: Path) -> None:
    names = {"place": "relevance to place", "time": "relevance to time"}
    for stage, history in report.stages.items():
        best = max(history, key=lambda figures: figures["fit"])
        kept = f"epoch {best['epoch']:.0f}" if best["epoch"] else "the start: no epoch was better"
        losses = f"validation loss {-history[0]['fit']:.3f} to {-best['fit']:.3f}"
        say(f"{names.get(stage, stage).capitalize()}: {losses}; kept {kept}.")
    for task, strength in report.strengths.items():
        heeded = f"heeds this model at strength {strength:g}" if strength else "keeps its default"
        reason = ", since this model validated no better" if report.tried and not strength else ""
        say(f"For {task}, a library {heeded}{reason}.")
    say(f"Use it with `photolore index --whereabouts {out}`.")


def _say_outcome(outcome: "Outcome") -> None:
    sizes = f"{count(outcome.photos, 'photo')}, {count(outcome.labels, 'label')}"
    say(f"{outcome.task}, {outcome.model} ({sizes})")
    figures = outcome.estimates() | {name: f"{value:.1f}" for name, value in outcome.f1.items()}
    for name, figure in figures.items():
        say(f"  {name:16}{figure}")
