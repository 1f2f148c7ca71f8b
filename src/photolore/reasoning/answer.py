"""What `ask` returns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from photolore.datasets.questions import Box


@dataclass(frozen=True)
class Pick:
    """The probabilities of some choices, and which was taken."""

    index: int
    probabilities: tuple[float, ...]

    @classmethod
    def among(cls, choices: Sequence[str], probabilities: Iterable[float]) -> "Pick":
        """The likeliest. A tie goes by the text, so that the order of choices never decides."""
        shares = tuple(map(float, probabilities))
        return cls(min(range(len(choices)), key=lambda i: (-shares[i], choices[i])), shares)

    @property
    def p(self) -> float:
        return self.probabilities[self.index]


@dataclass(frozen=True)
class Answer:
    answer: str
    source: Literal["facts", "vlm", "pavcr"]
    evidence: tuple[Mapping[str, Any], ...]
    """Each has `about`, `text` and `weight`, as in the record of `show`."""
    rationale: str | None = None
    rationale_is_guess: bool = False
    """A language model wrote the rationale. It may not be true of the photo."""
    answer_pick: Pick | None = None
    rationale_pick: Pick | None = None
    boxes: tuple[Box, ...] = ()

    def record(self) -> dict[str, Any]:
        record: dict[str, Any] = {
            "answer": self.answer,
            "rationale": self.rationale,
            "rationale_is_guess": self.rationale_is_guess,
            "source": self.source,
        }
        if pick := self.answer_pick:
            record |= {
                "answer_index": pick.index,
                "p": round(pick.p, 4),
                "probabilities": [round(p, 4) for p in pick.probabilities],
                "rationale_index": None,
            }
        if pick := self.rationale_pick:
            record |= {
                "rationale_index": pick.index,
                "rationale_p": round(pick.p, 4),
                "rationale_probabilities": [round(p, 4) for p in pick.probabilities],
            }
        if self.boxes:
            record["boxes"] = [{"name": box.name, "box": list(box.corners)} for box in self.boxes]
        return record | {"evidence": [dict(item) for item in self.evidence]}
