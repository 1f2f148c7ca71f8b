"""The knowledge that a run of QR-CLIP searches, in an order in which any beginning is a sample."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from photolore.datasets.knowledge import read_passages
from photolore.whereabouts import passage_text
from photolore.whereabouts.looks import decade_cues
from photolore.whereabouts.qrclip.corpus import Corpus
from photolore.whereabouts.spots import list_spots
from photolore.world import Passage

if TYPE_CHECKING:
    from photolore.whereabouts.qrclip.quantity import Quantity


def some_passages(files: Sequence[Path], count: int | None = None) -> list[Passage]:
    """The files' distinct passages, or `count` of them."""
    by_text = {passage_text(x): x for file in files for x in read_passages(file)}
    return [by_text[text] for text in _shuffled(by_text)[:count]]


def passage_texts(files: Sequence[Path], count: int | None = None) -> list[str]:
    """Their texts; with no files, those of the atlas, its towns and the cues of each decade."""
    if files:
        return [passage_text(passage) for passage in some_passages(files, count)]
    texts = {spot.prompt for spot in list_spots()} | {cue.text for cue in decade_cues()}
    return _shuffled(texts)[:count]


def _shuffled(texts: Iterable[str]) -> list[str]:
    return sorted(texts, key=lambda text: hashlib.sha256(text.encode()).digest())


def searchable(texts: Sequence[str], quantity: "Quantity") -> Corpus:
    """The texts with their vectors in the views' space."""
    return Corpus(texts, quantity.embed_texts(texts).astype(np.float16))
