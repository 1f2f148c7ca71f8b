"""The label model: a factor graph over a photo's vector and its labels."""

import io
import json
import zipfile
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from photolore.errors import PhotoloreError
from photolore.facts.labels.report import LearningReport
from photolore.facts.labels.vocabulary import Label, Vocabulary
from photolore.graph.graph import UNKNOWN, Graph
from photolore.graph.rules import Rules

if TYPE_CHECKING:
    from photolore.encoder import Encoder
    from photolore.graph.inference import Inference

ASSETS = Path(__file__).parent / "assets"
_FORMAT = 1
_BATCH_PHOTOS = 4096
_NEVER_SURE = 1e-7  # only evidence makes a label certain


class LabelModelError(PhotoloreError):
    """A label model cannot be built, read or applied."""


class Relation(NamedTuple):
    """What the first label adds to the log-odds of the second."""

    first: Label
    second: Label
    weight: float


@dataclass(frozen=True, eq=False)
class LabelModel:
    """Probabilities of labels, given a photo's vector and what people entered.

    `known` is always None, or int8 of shape (photos, labels) that holds 1, 0 or -1 for unknown.
    """

    rules: Rules
    graph: Graph  # its features are vectors less `centre`
    centre: np.ndarray  # the vector of an average photo; zero where that is not known

    @classmethod
    def default(cls, encoder: "Encoder") -> "LabelModel":
        """The shipped model. Another encoder gets its label factors, and its own text vectors."""
        if encoder.is_default:
            return cls.from_bytes((ASSETS / "default.npz").read_bytes())
        from photolore.facts.labels.building import with_text_factors

        return with_text_factors(cls.from_bytes((ASSETS / "prior.npz").read_bytes()), encoder)

    @classmethod
    def from_rules(cls, text: str, encoder: "Encoder") -> "LabelModel":
        """The model that a rule file declares, with image factors made from the labels' names."""
        from photolore.facts.labels.building import from_rules

        return from_rules(text, encoder)

    def extended(self, labels: Iterable[tuple[str, str]], encoder: "Encoder") -> "LabelModel":
        """This model with whichever (kind, name) it lacks. The columns of later kinds shift."""
        from photolore.facts.labels.building import extended

        return extended(self, labels, encoder)

    def learn(
        self,
        vectors: np.ndarray,
        known: np.ndarray,
        groups: Sequence[object] | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> tuple["LabelModel", LearningReport]:
        """Refit the labels that `known` speaks of, if that helps on photos held out by group.

        Rows without any label serve as the background for labels that have only positives.
        """
        from photolore.facts.labels.refitting import refit

        graph, report = refit(self, self._features(vectors), known, groups, progress)
        return (replace(self, graph=graph) if report.kept else self), report

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.rules)

    def marginals(self, vectors: np.ndarray, known: np.ndarray | None = None) -> np.ndarray:
        """The probability of each label: (photos, labels) float32."""
        evidence = self.graph.evidence(known, len(vectors))
        result = np.empty(evidence.shape, np.float32)
        for start in range(0, len(vectors), _BATCH_PHOTOS):
            rows = slice(start, start + _BATCH_PHOTOS)
            found = self._inference.marginals(self._features(vectors[rows]), evidence[rows])
            unsure = found.clip(_NEVER_SURE**2, 1 - _NEVER_SURE)
            result[rows] = np.where(evidence[rows] == UNKNOWN, unsure, found)
        return result

    def joint(
        self, vectors: np.ndarray, known: np.ndarray | None, labels: Sequence[int]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each possible assignment of some columns (w, k), and its probability (photos, w).

        The probability of any formula over those labels is `p @ formula(assignments)`.
        """
        return self._inference.joint(self._features(vectors), known, labels)

    def relations(
        self, top: int = 10, kinds: tuple[str, str] | None = None
    ) -> tuple[list[Relation], list[Relation]]:
        """The most positive and the most negative links, as in the paper's figure 7.

        Without `kinds`, all count but those of basic categories, which hold by definition.
        """
        from photolore.facts.labels.relations import relations

        return relations(self, top, kinds)

    def to_bytes(self) -> bytes:
        """A NumPy .npz archive of plain arrays, with the rules as JSON."""
        archive = io.BytesIO()
        np.savez_compressed(
            archive,
            format=_FORMAT,
            rules=np.frombuffer(json.dumps(vars(self.rules)).encode(), np.uint8),
            bias=self.graph.bias,
            feature_weights=self.graph.feature_weights,
            links=np.triu(self.graph.links),
            centre=self.centre,
        )
        return archive.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "LabelModel":
        try:
            with np.load(io.BytesIO(content)) as archive:
                if archive["format"] > _FORMAT:
                    raise LabelModelError("this label model needs a newer photolore; upgrade it")
                rules = Rules.from_json(json.loads(archive["rules"].tobytes()))
                links = archive["links"]
                graph = rules.graph(archive["bias"], archive["feature_weights"], links + links.T)
                return cls(rules, graph, archive["centre"])
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise LabelModelError("the label model is damaged; `learn` builds it anew") from error

    @cached_property
    def _inference(self) -> "Inference":
        from photolore.graph.inference import Inference

        return Inference(self.graph)

    def _features(self, vectors: np.ndarray) -> np.ndarray:
        if vectors.shape[1:] != self.centre.shape:
            raise LabelModelError(
                f"the label model takes rows of {len(self.centre)} numbers, not an array of shape "
                f"{vectors.shape}; it was made for another encoder"
            )
        if not np.isfinite(vectors).all():
            raise LabelModelError("a photo's vector holds NaN or infinity; index the photo again")
        return (vectors - self.centre).astype(np.float32, copy=False)
