"""Knowledge out of GPT-2 (section IV-D).

It is post-trained with SimCTG's loss, and writes a passage for each view by MAGIC search: of its
likeliest next tokens it takes the one that repeats little and best matches the view.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional

from photolore.encoder import ModelError, model_folder
from photolore.whereabouts.qrclip.corpus import Found
from photolore.whereabouts.qrclip.settings import Decoding

MAX_TOKENS = 64  # encoders read no more
_MARGIN = 0.5  # SimCTG's rho

Embed = Callable[[Sequence[str]], np.ndarray]


class LanguageModel(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        folder = model_folder(name)
        transformers.logging.disable_progress_bar()
        transformers.logging.set_verbosity_error()
        if (kind := transformers.AutoConfig.from_pretrained(folder).model_type) != "gpt2":
            raise ModelError(f"{name} is a {kind!r} model; the language model must be a GPT-2.")
        self.trunk = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32)
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        self._end: int = self._tokenizer.eos_token_id  # it also starts a passage
        self.eval()

    def batch(self, texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        """Padded token ids, and which of them are real."""
        tokens = self._tokenizer(list(texts), truncation=True, max_length=MAX_TOKENS - 2).input_ids
        rows = [torch.tensor([self._end, *ids, self._end]) for ids in tokens]
        ids = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=self._end)
        return ids, torch.arange(ids.shape[1]) < torch.tensor([[len(row)] for row in rows])

    def forward(self, ids: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        """The loss of the next token, and the contrastive loss that keeps tokens' states apart."""
        hidden = self.trunk(input_ids=ids, attention_mask=real, use_cache=False).last_hidden_state
        follows = real[:, 1:]
        logits = self._logits(hidden[:, :-1][follows])
        likelihood = functional.cross_entropy(logits.float(), ids[:, 1:][follows])
        states = functional.normalize(hidden.float(), dim=-1)
        others = ~torch.eye(ids.shape[1], dtype=torch.bool, device=ids.device)
        cosines = (states @ states.mT)[real[:, :, None] & real[:, None, :] & others]
        return likelihood, (_MARGIN - 1 + cosines.float()).clamp(min=0).mean()

    @torch.no_grad()
    def write(self, views: np.ndarray, embed: Embed, scale: float, decoding: Decoding) -> Found:
        """A passage for each of (n, views, dimension). `scale` turns cosines into logits."""
        texts = [self._write(photo, embed, scale, decoding) for photo in views]
        return Found(texts, embed([text for row in texts for text in row]).reshape(views.shape))

    def _write(
        self, views: np.ndarray, embed: Embed, scale: float, decoding: Decoding
    ) -> list[str]:
        @cache  # a photo's views often agree on how to begin
        def options(ids: tuple[int, ...]) -> tuple[list[int], Tensor, np.ndarray]:
            tokens, fluency = self._candidates(ids, decoding)
            return tokens, fluency, embed([self._text((*ids, token)) for token in tokens])

        def passage(view: np.ndarray) -> str:
            ids: tuple[int, ...] = (self._end,)
            for _ in range(decoding.tokens):
                tokens, fluency, vectors = options(ids)
                match = torch.tensor(scale * vectors @ view).softmax(dim=0)
                ids += (tokens[(fluency + decoding.image_weight * match).argmax()],)
                if ids[-1] == self._end:
                    break
            return self._text(ids)

        return [passage(view) for view in views]

    def _candidates(self, ids: Sequence[int], decoding: Decoding) -> tuple[list[int], Tensor]:
        """The likeliest next tokens, and their scores under plain contrastive search."""
        past = transformers.DynamicCache()  # passed by position, as releases differ in its name
        context = self.trunk(torch.tensor([ids], device=self.trunk.device), past)[0][0]
        p = self._logits(context[-1]).softmax(dim=0)
        if len(ids) == 1:
            p[self._end] = 0  # a passage is not empty
        p, tokens = p.topk(min(decoding.candidates, len(p) - 1))
        past.batch_repeat_interleave(len(tokens))
        after = self.trunk(tokens[:, None], past)
        repetition = functional.cosine_similarity(after.last_hidden_state, context, dim=-1)
        alpha = decoding.repetition_weight
        return tokens.tolist(), ((1 - alpha) * p - alpha * repetition.amax(dim=1)).cpu()

    def _logits(self, hidden: Tensor) -> Tensor:
        return hidden @ self.trunk.wte.weight.T  # GPT-2 ties its output to its input

    def _text(self, ids: Sequence[int]) -> str:
        return self._tokenizer.decode(list(ids), skip_special_tokens=True).strip()
