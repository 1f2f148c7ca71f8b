"""Text to the token ids that a checkpoint's text tower takes."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from photolore.encoder.checkpoint import Checkpoint

# No model reads further, and a tokenizer would read all of it first.
MAX_CHARACTERS = 2000


class Tokenizer:
    def __init__(self, folder: Path, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        # SigLIP 2's quarter of a million pieces load thirty times faster from this file.
        pieces = folder / "tokenizer.model"
        self._encode = _sentencepiece(pieces) if pieces.exists() else _hub_format(folder)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """(n, text_length) ids, cut or padded. The end-of-text id always stays."""
        length = self._checkpoint.text_length
        ids = np.full((len(texts), length), self._checkpoint.pad_id, np.int64)
        # The models were trained on lower case, and a file name may hold stray bytes.
        plain = [text[:MAX_CHARACTERS].lower().encode(errors="replace").decode() for text in texts]
        for row, encoded in zip(ids, self._encode(plain), strict=True):
            kept = encoded[:-1][: length - 1] + encoded[-1:]
            row[: len(kept)] = kept
        return ids


def _sentencepiece(path: Path) -> Callable[[list[str]], list[list[int]]]:
    from sentencepiece import SentencePieceProcessor

    return SentencePieceProcessor(model_file=str(path), add_eos=True).encode


def _hub_format(folder: Path) -> Callable[[list[str]], list[list[int]]]:
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    return lambda texts: [text.ids for text in tokenizer.encode_batch(texts)]
