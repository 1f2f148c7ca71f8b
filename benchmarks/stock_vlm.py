"""SmolVLM as its model card runs it: the stock processor, chat template and `generate`."""

import string
from collections.abc import Sequence

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from photolore.encoder import model_folder
from photolore.reasoning.vlm import DEFAULT_VLM, multiple_choice


class StockVlm:
    def __init__(self, tiles: bool) -> None:
        """By default the processor enlarges a photo to 2048 pixels and cuts it into tiles."""
        folder = model_folder(DEFAULT_VLM)
        self.processor = AutoProcessor.from_pretrained(folder, do_image_splitting=tiles)
        self.model = AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.bfloat16)

    def letter_logits(self, image: Image.Image, question: str, choices: Sequence[str]):
        """The reply is begun for it, so that one new token is enough."""
        asked, begun = multiple_choice(question, choices).turns
        content = [{"type": "image"}, {"type": "text", "text": asked}]
        prompt = self.processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        inputs = self.processor(text=f"{prompt} {begun}", images=[image], return_tensors="pt")
        generated = self.model.generate(
            **inputs, max_new_tokens=1, output_logits=True, return_dict_in_generate=True
        )
        letters = [f" {letter}" for letter in string.ascii_uppercase[: len(choices)]]
        ids = self.processor.tokenizer(letters, add_special_tokens=False).input_ids
        return generated.logits[0][0, [token for [token] in ids]]
