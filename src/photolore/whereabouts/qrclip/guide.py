"""From a photo's views to the vectors with which its place and year are looked up."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from photolore.encoder import unit
from photolore.whereabouts.evidence import Evidence
from photolore.whereabouts.qrclip.corpus import Corpus, Found
from photolore.whereabouts.qrclip.relevance import Scorer, fuse, relevance
from photolore.whereabouts.qrclip.settings import Search, Task

_ABOUT: dict[Task, Literal["where", "when"]] = {"place": "where", "time": "when"}
_QUOTED_PASSAGES = 2
_QUOTED_LENGTH = 160


@dataclass(frozen=True, eq=False)
class Guide:
    """Knowledge search and relevance fusion, without torch."""

    scorers: Mapping[Task, Scorer] = field(default_factory=dict)
    """Empty for the Quantity module alone."""
    knowledge: Corpus | None = None
    """None if a language model wrote it. Then a photo's views are followed by their passages."""
    search: Search = "own"
    strengths: Mapping[Task, float] = field(default_factory=dict)
    """How far each query moves from the encoder's vector (0) to the fused one (1)."""

    def find(self, views: np.ndarray) -> tuple[np.ndarray, Found | None]:
        """The (n, views, dimension) views proper, and their passages."""
        if not self.scorers:
            return views, None
        if self.knowledge:
            return views, self.knowledge.find(views, self.search)
        views, written = np.split(views, 2, axis=1)
        return views, Found([[""] * views.shape[1]] * len(views), written)

    def fused(self, task: Task, views: np.ndarray, found: Found | None) -> np.ndarray:
        """(n, dimension): what the paper compares with the candidates' texts."""
        if found and task in self.scorers:
            views = fuse(self.scorers[task], views, found.vectors)
        return views.mean(axis=1)

    def queries(self, vectors: np.ndarray, views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The vectors to compare with prompts of places, and with prompts of years."""
        if not any(self.strengths.values()):
            return vectors, vectors
        views, found = self.find(views)

        def query(task: Task) -> np.ndarray:
            if not (strength := self.strengths.get(task)):
                return vectors
            return unit(vectors + strength * (unit(self.fused(task, views, found)) - vectors))

        return query("place"), query("time")

    def explain(self, vector: np.ndarray, views: np.ndarray) -> list[Evidence]:
        """How much the trained model counted, and the passages that it weighed most."""
        if not any(self.strengths.values()):
            return []
        lines = []
        views, found = self.find(views[None])
        for task, strength in self.strengths.items():
            if strength:
                lines.append(Evidence(_ABOUT[task], "the trained QR-CLIP views", strength))
                for text, share in self._shares(task, views, found)[:_QUOTED_PASSAGES]:
                    source = f'"{text[:_QUOTED_LENGTH]}"' if text else "what GPT-2 wrote"
                    lines.append(
                        Evidence(_ABOUT[task], f"a view matches {source}", strength * share)
                    )
        return lines

    def _shares(
        self, task: Task, views: np.ndarray, found: Found | None
    ) -> list[tuple[str, float]]:
        """The passages that count for the answer, each with its share of all weight."""
        if not found or task not in self.scorers:
            return []
        weights = relevance(self.scorers[task], views, found.vectors)
        of_views, of_knowledge = (np.broadcast_to(x, (*views.shape[:2], 1)) for x in weights)
        shares = of_knowledge.ravel() / (np.abs(of_views).sum() + np.abs(of_knowledge).sum())
        totals: Counter[str] = Counter()
        for text, share in zip(found.texts[0], shares.tolist(), strict=True):
            totals[text] += share
        return list((+totals).most_common())
