"""Sends each question to the facts, to PAVCR or to the vision-language model."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from photolore.datasets.questions import TAG, Box, Question, QuestionError
from photolore.encoder import Encoder
from photolore.photos import read_photo
from photolore.reasoning.answer import Answer, Pick
from photolore.reasoning.drawing import check_target, draw_answer, heat_map
from photolore.reasoning.place_and_date import Topic, answer_from_facts, topics, topics_of_reply
from photolore.reasoning.regions import QUARTERS, fractions

if TYPE_CHECKING:
    from photolore.reasoning.detector import Detector
    from photolore.reasoning.pavcr.model import Judgement, Pavcr
    from photolore.reasoning.witness import Witness

PathLike = str | os.PathLike[str]
# How many answers or rationales the language model proposes for PAVCR to rank.
PROPOSALS = 4
# Questions whose texts are encoded together.
BATCH = 32


class Reasoner:
    """Each model loads when first needed. Threads may share one; they take turns."""

    def __init__(
        self,
        vlm: PathLike | None = None,
        pavcr: PathLike | None = None,
        encoder: Encoder | None = None,
        facts: Callable[[Path], Mapping[str, Any]] | None = None,
    ) -> None:
        """`facts` gives a photo's `show` record. It is called only for a place or a date."""
        self._vlm_name, self._pavcr_folder = vlm, pavcr
        self._encoder, self._facts = encoder or Encoder(), facts
        self._detected: tuple[bytes, list[Box]] = b"", []
        self._lock = threading.RLock()

    def ask(
        self,
        photo: PathLike,
        question: str,
        choices: Sequence[str] = (),
        rationales: Sequence[str] = (),
        boxes: Sequence[Box] = (),
        draw: PathLike | None = None,
    ) -> Answer:
        """Answer one question. `draw` names a new image file for the boxes and the attention."""
        asked = Question(Path(photo), question, tuple(choices), tuple(rationales), tuple(boxes))
        asked = replace(asked, explain=self._pavcr_folder is None)
        if draw:
            check_target(Path(draw))
        with self._lock:
            read_photo(asked.photo, 1)  # a wrong path is reported before any model loads
            asked = self._with_boxes(asked)
            answer = self._answer(asked)
            if draw:
                answer = replace(answer, boxes=answer.boxes or tuple(self.detect(photo)))
                draw_answer(asked.photo, answer.boxes, self._attention(asked, answer), Path(draw))
        return answer

    def ask_many(self, items: Iterable[Question]) -> Iterator[Answer]:
        """Answers in the order asked. The work goes photo by photo, to encode each once."""
        questions = list(items)
        by_photo: dict[Path, list[int]] = {}
        for index, question in enumerate(questions):
            by_photo.setdefault(question.photo, []).append(index)
        order = (index for indexes in by_photo.values() for index in indexes)
        answers, sent = {}, 0
        while batch := list(islice(order, BATCH)):
            with self._lock:
                boxed = [self._with_boxes(questions[index]) for index in batch]
                judgements = self._judge(boxed)
            for index, question, judged in zip(batch, boxed, judgements, strict=True):
                with self._lock:
                    answers[index] = self._answer(question, judged)
                while sent in answers:
                    yield answers.pop(sent)
                    sent += 1

    def detect(self, photo: PathLike) -> list[Box]:
        """The objects that `[0]`, `[1]`... point at when no boxes are given: left to right."""
        from photolore.reasoning.detector import SHORT_SIDE

        read = read_photo(Path(photo), SHORT_SIDE)
        with self._lock:
            if self._detected[0] != read.pixel_hash:
                self._detected = read.pixel_hash, self._detector.detect(read)
            return list(self._detected[1])

    def _with_boxes(self, question: Question) -> Question:
        if question.boxes or not question.tags:
            return question
        boxes = self.detect(question.photo)
        if max(question.tags) >= len(boxes):
            found = ", ".join(f"[{number}] {box.name}" for number, box in enumerate(boxes))
            raise QuestionError(
                f"[{max(question.tags)}] points at no object in {question.photo}. "
                f"The detector found {found or 'none'}. Give your own boxes with --box."
            )
        return replace(question, boxes=tuple(boxes))

    def _answer(self, question: Question, judged: "Judgement | None" = None) -> Answer:
        answer = self._recall(question, topics(question))
        if answer is None and question.choices:
            answer = self._choose(question, judged)
        elif answer is None:
            answer = self._write(question)
            answer = self._recall(question, topics_of_reply(question.text, answer.answer)) or answer
        return replace(self._justify(question, answer), boxes=question.boxes)

    def _recall(self, question: Question, asked: Sequence[Topic]) -> Answer | None:
        if asked and self._facts:
            return answer_from_facts(question, asked, self._facts(question.photo))
        return None

    def _choose(self, question: Question, judged: "Judgement | None") -> Answer:
        if self._pavcr_folder:
            judged = judged or self._rank(question)
            pick = Pick.among(question.choices, judged.probabilities)
            evidence = [_favoured("PAVCR", question.choices, judged.probabilities)]
            evidence += _attended(question, judged, pick.index)
            return Answer(question.choices[pick.index], "pavcr", (*evidence,), answer_pick=pick)
        opinion = self._witness.choose_answer(question)
        pick = Pick.among(question.choices, opinion.probabilities)
        evidence = [_favoured(name, question.choices, own) for name, own in opinion.parts.items()]
        return Answer(question.choices[pick.index], "vlm", (*evidence,), answer_pick=pick)

    def _write(self, question: Question) -> Answer:
        written = self._witness.write_answers(question, PROPOSALS if self._pavcr_folder else 1)
        if not self._pavcr_folder:
            note = "Written by a language model from the photo alone; nothing checked it."
            return Answer(written[0], "vlm", (_evidence(note, 1),))
        proposed = replace(question, choices=_untagged(written))
        probabilities = self._rank(proposed).probabilities
        evidence = [
            _evidence(f"The language model proposed “{text}”; the weight is PAVCR's.", p)
            for p, text in sorted(zip(probabilities, written, strict=True), reverse=True)
        ]
        return Answer(written[probabilities.argmax()], "pavcr", (*evidence,))

    def _justify(self, question: Question, answer: Answer) -> Answer:
        """Pick among the offered rationales, or have one written where one is due."""
        ranks = bool(self._pavcr_folder) and answer.source != "facts"
        ranks = ranks and self._pavcr.knows_rationales
        chosen = answer.answer if question.choices else _untagged([answer.answer])[0]
        answered = replace(question, choices=(chosen,), answer=None)
        if question.rationales:
            if ranks:
                probabilities = self._rank(answered, given=0).probabilities
            else:
                probabilities = self._witness.choose_rationale(question, chosen).probabilities
            pick = Pick.among(question.rationales, probabilities)
            return replace(answer, rationale=question.rationales[pick.index], rationale_pick=pick)
        if answer.rationale or (question.choices and not question.explain):
            return answer
        written = self._witness.write_rationales(question, chosen, PROPOSALS if ranks else 1)
        proposed = replace(answered, rationales=_untagged(written))
        best = self._rank(proposed, given=0).probabilities.argmax() if ranks else 0
        return replace(answer, rationale=written[best], rationale_is_guess=True)

    def _attention(self, question: Question, answer: Answer) -> np.ndarray | None:
        if answer.source != "pavcr":
            return self._witness.attention(question) if answer.source == "vlm" else None
        chosen = (answer.answer,) if question.choices else _untagged([answer.answer])
        attention = self._rank(replace(question, choices=chosen)).attention
        if attention is None:
            return None
        boxes = fractions(read_photo(question.photo, 1), question.boxes)
        return heat_map(boxes if question.boxes else np.array(QUARTERS), attention[0, 1:])

    def _judge(self, questions: Sequence[Question]) -> list["Judgement | None"]:
        """Do in one batch what can be: PAVCR's Q→A, or without it, the encoding of choices."""
        if not self._pavcr_folder:
            if choosing := [q for q in questions if q.choices and not topics(q)]:
                self._witness.expect(choosing)
            return [None] * len(questions)
        from photolore.reasoning.pavcr.features import Task

        judged = iter(self._pavcr.judge([Task(q) for q in questions if q.choices]))
        return [next(judged) if question.choices else None for question in questions]

    def _rank(self, question: Question, given: int | None = None) -> "Judgement":
        from photolore.reasoning.pavcr.features import Task

        return self._pavcr.judge([Task(question, given)])[0]

    @cached_property
    def _witness(self) -> "Witness":
        from photolore.reasoning.vlm import DEFAULT_VLM, VisionLanguageModel
        from photolore.reasoning.witness import Witness

        return Witness(VisionLanguageModel(os.fspath(self._vlm_name or DEFAULT_VLM)), self._encoder)

    @cached_property
    def _pavcr(self) -> "Pavcr":
        from photolore.reasoning.pavcr.model import Pavcr

        assert self._pavcr_folder is not None
        return Pavcr.load(Path(self._pavcr_folder), self._encoder)

    @cached_property
    def _detector(self) -> "Detector":
        from photolore.reasoning.detector import Detector

        return Detector()


def _untagged(written: Sequence[str]) -> tuple[str, ...]:
    """Text that a model wrote points at nothing, even if it holds "[1]"."""
    return tuple(TAG.sub(r"(\1)", text) or "…" for text in written)


def _evidence(text: str, weight: float) -> dict[str, Any]:
    return {"about": "answer", "text": text, "weight": round(float(weight), 4)}


def _favoured(judge: str, choices: Sequence[str], probabilities: np.ndarray) -> dict[str, Any]:
    pick = Pick.among(choices, probabilities)
    return _evidence(f"{judge} favours “{choices[pick.index]}”", pick.p)


def _attended(question: Question, judged: "Judgement", choice: int) -> list[dict[str, Any]]:
    if judged.attention is None or not question.boxes:
        return []
    weights = judged.attention[choice, 1:]
    box = int(weights.argmax())
    return [_evidence(f"It attended most to [{box}] {question.boxes[box].name}", weights[box])]
