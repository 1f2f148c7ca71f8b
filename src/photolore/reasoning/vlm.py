"""SmolVLM, run so that a photo is encoded once and each question costs one short pass.

Every pass holds one question, so no answer depends on which others are asked.
"""

import copy
import json
import math
import string
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from PIL import Image
from tokenizers import Tokenizer
from torch import Tensor
from transformers import AttentionInterface, AutoModelForImageTextToText, DynamicCache

from photolore.datasets.questions import QuestionError
from photolore.encoder import ModelError, model_folder
from photolore.reasoning.pretrained import best_device, has_bfloat16, load_pretrained, standardise

DEFAULT_VLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
FAMILIES = ("idefics3", "smolvlm")
# The model favours some letters, so it is asked with the choices in this many rotations.
ROTATIONS = 4
MAX_PROMPT_TOKENS = 1500
MAX_WRITTEN_TOKENS = 48
# Small models loop; no run of this many tokens is written twice.
REPEAT_TOKENS = 4
SENTENCE_ENDS = (".", "!", "?")

END_OF_TURN = "<end_of_utterance>"
AROUND_IMAGE = "<fake_token_around_image>"


def _attend_by_head(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: None, scaling: float, **_: Any
) -> tuple[Tensor, None]:
    """Unmasked attention for one photo. On a CPU it is twice as fast as torch's fused kernel."""
    heads = zip(query[0] * scaling, key[0], value[0], strict=True)
    return torch.stack([(q @ k.T).softmax(dim=-1) @ v for q, k, v in heads], dim=1)[None], None


AttentionInterface.register("by_head", _attend_by_head)


@dataclass(frozen=True)
class View:
    """A photo as the language model has read it."""

    cache: Any
    patches: slice  # the positions of the photo's tokens


@dataclass(frozen=True)
class Prompt:
    """Turns of the user and the model in alternation. The last begins the model's reply."""

    turns: tuple[str, ...]


class VisionLanguageModel:
    def __init__(self, name: str = DEFAULT_VLM) -> None:
        folder = model_folder(name)
        try:
            family = json.loads((folder / "config.json").read_bytes())["model_type"]
            if family not in FAMILIES:
                raise ValueError(f"its type is {family}")
            self._pixels = json.loads((folder / "preprocessor_config.json").read_bytes())
            vocabulary = (folder / "tokenizer.json").read_text("utf-8")
        except (OSError, ValueError, KeyError) as error:
            raise ModelError(
                f"{name} is not a SmolVLM model ({error}). "
                "Name one such as HuggingFaceTB/SmolVLM-500M-Instruct."
            ) from error
        self._tokenizer = Tokenizer.from_str(vocabulary)
        self._tokenizer.encode_special_tokens = True  # a user's "<image>" is only text
        self._end = self._special(END_OF_TURN)
        self._letters = [self._encode(f" {letter}")[0] for letter in string.ascii_uppercase]

        device = best_device()
        self._model = load_pretrained(
            AutoModelForImageTextToText,
            folder,
            dtype=torch.bfloat16 if has_bfloat16(device) else torch.float32,
            attn_implementation={
                "vision_config": "by_head" if device.type == "cpu" else "sdpa",
                "text_config": "eager",
            },
        )
        self.side = self._model.config.vision_config.image_size

    @torch.inference_mode()
    def see(self, image: Image.Image) -> View:
        """Read a photo as one square tile."""
        square = image.resize((self.side, self.side), Image.Resampling.LANCZOS)
        pixels = standardise(square, self._pixels["image_mean"], self._pixels["image_std"])
        body = self._model.model
        pixels = pixels[None].to(self._model.device, self._model.dtype)
        patches = body.connector(body.vision_model(pixel_values=pixels).last_hidden_state)
        before = [
            *self._special("<|im_start|>"),
            *self._encode("User:"),
            *self._special(AROUND_IMAGE),
            *self._special("<global-img>"),
        ]
        states = torch.cat(
            [self._embed(before), patches, self._embed(self._special(AROUND_IMAGE))], dim=1
        )
        cache = DynamicCache()
        self._read(states, cache)
        return View(cache, slice(len(before), len(before) + patches.shape[1]))

    @torch.inference_mode()
    def weigh(self, view: View, question: str, choices: Sequence[str]) -> np.ndarray:
        """Each choice's mean log probability over rotations. The given order plays no part."""
        distinct = sorted(set(choices))
        count = len(distinct)
        shifts = sorted({turn * count // ROTATIONS for turn in range(ROTATIONS)})
        prompts = [multiple_choice(question, distinct[s:] + distinct[:s]) for s in shifts]
        states = self._read_branches(view, [self._tokens(prompt) for prompt in prompts])
        logits = states.float() @ self._model.lm_head.weight[self._letters[:count]].float().T
        by_letter = logits.log_softmax(dim=1).cpu().numpy()
        scores = np.mean([np.roll(row, s) for row, s in zip(by_letter, shifts, strict=True)], 0)
        return scores[[distinct.index(choice) for choice in choices]]

    @torch.inference_mode()
    def write(self, view: View, prompt: Prompt, count: int = 1) -> list[str]:
        """Up to `count` distinct sentences: the likeliest first words, each continued greedily."""
        cache = copy.deepcopy(view.cache)
        logits = self._next(self._tokens(prompt), cache)
        logits[self._end] = -math.inf
        firsts = logits.topk(count).indices.tolist()
        written = (self._continue([first], copy.deepcopy(cache)) for first in firsts)
        return list(dict.fromkeys(written))

    @torch.inference_mode()
    def attention(self, view: View, question: str) -> np.ndarray:
        """A square grid over the photo that sums to 1: where the question draws attention.

        Some patches draw it whatever is asked, so it is taken relative to a generic request.
        """

        def to_patches(text: str) -> Tensor:
            states = self._embed(self._tokens(Prompt((text, ""))))
            layers = self._read(
                states, copy.deepcopy(view.cache), output_attentions=True
            ).attentions
            later = torch.cat(layers[len(layers) // 2 :])
            return later[:, :, -1, view.patches].float().mean(dim=(0, 1))

        relative = to_patches(question) / to_patches("Describe the image.")
        grid = (relative / relative.sum()).cpu().numpy()
        return grid.reshape(math.isqrt(len(grid)), -1)

    def _continue(self, tokens: list[int], cache: Any) -> str:
        text = self._tokenizer.decode(tokens)
        while len(tokens) < MAX_WRITTEN_TOKENS:
            logits = self._next(tokens[-1:], cache)
            recent = tokens[1 - REPEAT_TOKENS :]
            for start in range(len(tokens) - REPEAT_TOKENS + 1):
                if tokens[start : start + REPEAT_TOKENS - 1] == recent:
                    logits[tokens[start + REPEAT_TOKENS - 1]] = -math.inf
            tokens.append(int(logits.argmax()))
            longer = self._tokenizer.decode(tokens)
            # "3.5" and "St. Paul" go on; a stop before a space and after a longer word does not.
            stopped = text.endswith(SENTENCE_ENDS) and len(text.split()[-1]) > 3
            if tokens[-1:] == self._end or (stopped and longer[len(text) :][:1].isspace()):
                return text.strip()
            if "\n" in longer.lstrip():
                return text.strip()
            text = longer
        return f"{text.strip()}…"

    def _next(self, tokens: list[int], cache: Any) -> Tensor:
        state = self._read(self._embed(tokens), cache).last_hidden_state[0, -1]
        return self._model.lm_head(state).float()

    def _read_branches(self, view: View, branches: Sequence[list[int]]) -> Tensor:
        """The last state of each branch, from one pass in which a shared beginning is read once."""
        nodes: dict[tuple[int, int], int] = {}  # (parent, token) to its place in the pass
        paths = []
        for branch in branches:
            path = [-1]
            for token in branch:
                path.append(nodes.setdefault((path[-1], token), len(nodes)))
            paths.append(torch.tensor(path[1:]))
        seen = view.cache.get_seq_length()
        positions = torch.empty(len(nodes), dtype=torch.long)
        mask = torch.full((len(nodes), seen + len(nodes)), -math.inf)
        mask[:, :seen] = 0
        for own in paths:
            positions[own] = seen + torch.arange(len(own))
            mask[own[:, None], seen + own] = torch.full((len(own), len(own)), -math.inf).triu(1)
        states = self._embed([token for _, token in nodes])
        mask, positions = mask[None, None].to(states), positions[None].to(states.device)
        read = self._read(states, copy.deepcopy(view.cache), mask, positions)
        return read.last_hidden_state[0, [int(own[-1]) for own in paths]]

    def _read(
        self,
        states: Tensor,
        cache: Any,
        mask: Tensor | None = None,
        positions: Tensor | None = None,
        **options: Any,
    ) -> Any:
        """Run the language model, which adds `states` to `cache`."""
        text_model = self._model.model.text_model
        return text_model(None, mask, positions, cache, states, use_cache=True, **options)

    def _tokens(self, prompt: Prompt) -> list[int]:
        tokens = self._encode(prompt.turns[0])
        for index, turn in enumerate(prompt.turns[1:]):
            speaker = "User" if index % 2 else "Assistant"
            tokens += self._end + self._encode(f"\n{speaker}: {turn}".rstrip(" "))
        if len(tokens) > MAX_PROMPT_TOKENS:
            raise QuestionError(
                f"The question and its choices are over the limit of {MAX_PROMPT_TOKENS} tokens."
            )
        return tokens

    def _encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids

    def _special(self, name: str) -> list[int]:
        token = self._tokenizer.token_to_id(name)  # not every model has a token for each mark
        return self._encode(name) if token is None else [token]

    def _embed(self, tokens: list[int]) -> Tensor:
        return self._model.get_input_embeddings()(torch.tensor([tokens], device=self._model.device))


def multiple_choice(question: str, choices: Sequence[str]) -> Prompt:
    """The wording of SmolVLM's own training on multiple choice."""
    lines = (f"{string.ascii_uppercase[i]}. {choice}\n" for i, choice in enumerate(choices))
    return Prompt(
        (f"Question: {question}\nChoices:\n{''.join(lines)}Answer with the letter.", "Answer:")
    )
