"""Word features from a frozen BERT, and the box that each word points at."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional
from transformers import AutoConfig, AutoModel

from photolore.encoder import ModelError, model_folder
from photolore.reasoning.pretrained import load_pretrained

MAX_TOKENS = 256
TOKENS_A_BATCH = 2048


class Words:
    def __init__(self, name: str) -> None:
        self.folder = model_folder(name)
        if not (self.folder / "tokenizer.json").is_file():
            raise ModelError(f"{name} is not a text model with a tokenizer.json.")
        self.width = AutoConfig.from_pretrained(self.folder).hidden_size
        self._tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    @cached_property
    def _model(self) -> Any:
        # Float32: in bfloat16 a text's features would shift with the shape of its batch.
        return load_pretrained(AutoModel, self.folder, dtype=torch.float32)

    @torch.no_grad()
    def embed(self, texts: Sequence[str]) -> list[Tensor]:
        """(tokens, width) for each text. Texts of one length run together, so nothing is padded."""
        ids = [encoding.ids for encoding in self._tokenizer.encode_batch(list(texts))]
        by_length = sorted(range(len(ids)), key=lambda index: len(ids[index]))
        embedded: dict[int, Tensor] = {}
        for length, group in groupby(by_length, key=lambda index: len(ids[index])):
            for batch in torch.tensor(list(group)).split(TOKENS_A_BATCH // length):
                tokens = torch.tensor([ids[index] for index in batch], device=self._model.device)
                states = functional.layer_norm(self._model(tokens).last_hidden_state, [self.width])
                embedded.update(zip(batch.tolist(), states.cpu(), strict=True))
        return [embedded[index] for index in range(len(texts))]

    def regions(self, text: str, spans: Sequence[tuple[int, int, int]]) -> Tensor:
        """For each token, 1 + the box whose name it spells, or 0 for the whole photo."""
        return torch.tensor(
            [
                next((box + 1 for start, end, box in spans if first < end and start < last), 0)
                for first, last in self._tokenizer.encode(text).offsets
            ]
        )
