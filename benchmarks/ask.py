"""`ask` with choices on Visual7W: its accuracy, or with `speed`, its time beside stock SmolVLM.

Speed is for loaded models with no cached features, from files to answers.
"""

import resource
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.harness import DATA, publish
from photolore.datasets.questions import Question, read_questions
from photolore.reasoning import Reasoner

TIMED_PHOTOS = 12
# Stock SmolVLM cuts a photo into 17 tiles, so it gets fewer questions.
TILED_QUESTIONS = 2

Answerer = Callable[[Sequence[Question]], list[int]]


def ours(pavcr: Path | None) -> Answerer:
    reasoner = Reasoner(pavcr=pavcr)
    return lambda questions: [answer.answer_pick.index for answer in reasoner.ask_many(questions)]


def stock(tiles: bool) -> Answerer:
    from benchmarks.stock_vlm import StockVlm

    model = StockVlm(tiles)
    return lambda questions: [
        int(model.letter_logits(Image.open(q.photo).convert("RGB"), q.text, q.choices).argmax())
        for q in questions
    ]


def timed(make: Callable, option: object, warm_up: list[Question], questions: list[Question]):
    answer = make(option)
    answer(warm_up)
    started, used = time.perf_counter(), time.process_time()
    picked = answer(questions)
    return {
        "questions": len(questions),
        "right": sum(index == q.answer for index, q in zip(picked, questions, strict=True)),
        "s_per_question": (time.perf_counter() - started) / len(questions),
        "core_s_per_question": (time.process_time() - used) / len(questions),
        "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
    }


def speed(questions: list[Question], pavcr: Path) -> None:
    photos = list(dict.fromkeys(question.photo for question in questions))[:TIMED_PHOTOS]
    some, last = [question for question in questions if question.photo in photos], questions[-1:]
    rows = []
    for name, run in {
        "stock SmolVLM-256M": (stock, True, [], some[:TILED_QUESTIONS]),
        "stock SmolVLM-256M, tiles off": (stock, False, last, some),
        "ask": (ours, None, last, some),
        "ask --pavcr": (ours, pavcr, last, some),
    }.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # for its own peak of memory
            rows.append({"method": name, **fresh.submit(timed, *run).result()})
    publish("ask_speed", rows)


def accuracy(questions: list[Question]) -> None:
    answers = list(Reasoner().ask_many(questions))
    right = np.array(
        [a.answer_pick.index == q.answer for a, q in zip(answers, questions, strict=True)]
    )
    p = np.array([answer.answer_pick.p for answer in answers])
    rows = [
        {"method": "ask", "questions": len(right), "accuracy": right.mean(), "mean_p": p.mean()}
    ]
    for part, name in enumerate(["its language model alone", "its encoder alone"]):
        alone = [
            a.evidence[part]["text"].endswith(f"“{q.choices[q.answer]}”")
            for a, q in zip(answers, questions, strict=True)
        ]
        rows.append({"method": name, "questions": len(alone), "accuracy": np.mean(alone)})
    for low, high in [(0, 0.6), (0.6, 0.9), (0.9, 1)]:
        band = (p > low) & (p <= high)
        rows.append(
            {"method": f"ask, p from {low} to {high}", "questions": band.sum()}
            | {"accuracy": right[band].mean(), "mean_p": p[band].mean()}
        )
    publish("ask", rows)


if __name__ == "__main__":
    unseen = read_questions(DATA / "questions" / "val.jsonl")
    if sys.argv[1:] == ["speed"]:
        from benchmarks.pavcr import visual7w_model

        speed(unseen, visual7w_model())
    else:
        accuracy(unseen)
