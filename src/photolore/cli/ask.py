"""`ask`: answer a question about a photo, or a file of questions."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from photolore.cli.common import emit, json_option, library_options, say
from photolore.datasets.questions import Box, QuestionError, parse_box, read_questions

if TYPE_CHECKING:
    from photolore.library import Library
    from photolore.reasoning import Answer

EVIDENCE_SHOWN = 5


def _boxes(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[Box]:
    try:
        return [parse_box(re.split(r"[,;\s]+", text.strip(" []()"), maxsplit=4)) for text in texts]
    except QuestionError as error:
        raise click.BadParameter(str(error)) from error


@click.command()
@click.argument("photo", required=False, type=click.Path(path_type=Path))
@click.argument("question", required=False)
@click.option("--choice", "choices", multiple=True, metavar="TEXT", help="An answer to pick from.")
@click.option(
    "--rationale", "rationales", multiple=True, metavar="TEXT", help="A rationale to pick from."
)
@click.option(
    "--box",
    "boxes",
    multiple=True,
    callback=_boxes,
    metavar="X1,Y1,X2,Y2[,NAME]",
    help="An object, in pixels. The first is [0]. Without any, a detector finds the objects.",
)
@click.option(
    "--draw",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Save the photo with numbered boxes and what the model attended to.",
)
@click.option(
    "--from",
    "items",
    type=click.Path(path_type=Path),
    metavar="ITEMS.jsonl",
    help="Answer a file of questions, in order.",
)
@click.option(
    "--images",
    type=click.Path(file_okay=False, path_type=Path),
    help="With --from: the folder that the file's photos are relative to.",
)
@click.option("--explain", is_flag=True, help="With --from: write rationales for choices too.")
@json_option
@library_options
def ask(
    library: "Library",
    photo: Path | None,
    question: str | None,
    choices: tuple[str, ...],
    rationales: tuple[str, ...],
    boxes: list[Box],
    draw: Path | None,
    items: Path | None,
    images: Path | None,
    explain: bool,
    as_json: bool,
) -> None:
    """Answer a question about a photo, with a rationale.

    With choices it picks one; without, a small language model writes the answer. Point at objects
    as [0] or [0,1]. Questions of place and date are answered as `show` would.
    """
    if items:
        if photo or choices or rationales or boxes or draw:
            raise click.UsageError("With --from, the file holds the photos, questions and choices.")
        questions = [replace(q, explain=explain) for q in read_questions(items, images, False)]
        for asked, answer in zip(questions, library.ask_many(questions), strict=True):
            if as_json:
                emit(
                    {"id": asked.id, "path": asked.photo, "question": asked.text} | answer.record()
                )
            else:
                say(f"{asked.photo}: {asked.text}")
                _present(answer, indent="  ")
        return
    if photo is None or question is None:
        raise click.UsageError("Give a PHOTO and a QUESTION, or --from ITEMS.jsonl.")
    if images or explain:
        raise click.UsageError("--images and --explain go with --from.")
    answer = library.ask(photo, question, choices, rationales, boxes, draw)
    if as_json:
        emit({"path": photo, "question": question} | answer.record())
    else:
        _present(answer)


def _present(answer: "Answer", indent: str = "") -> None:
    lines = [answer.answer + (f" ({answer.answer_pick.p:.0%})" if answer.answer_pick else "")]
    if answer.rationale:
        label = "Rationale (a model's guess)" if answer.rationale_is_guess else "Rationale"
        p = f" ({answer.rationale_pick.p:.0%})" if answer.rationale_pick else ""
        lines.append(f"{label}: {answer.rationale}{p}")
    for item in answer.evidence[:EVIDENCE_SHOWN]:
        lines.append(f"  {item['text']}" + (f" ({item['weight']:.2f})" * (item["weight"] != 1)))
    for number, box in enumerate(answer.boxes):
        lines.append(f"[{number}] {box.name}: {','.join(f'{edge:.0f}' for edge in box.corners)}")
    for line in lines:
        say(indent + line)
