"""From a text or an example photo to log-odds that are linear in a photo's vector."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from photolore.encoder import Encoder, unit

ASSET = Path(__file__).parent / "calibration.npz"
SHARPNESS = 3  # of the kernel between texts

# An encoder that nothing was fitted to compares a text with the mean of these.
_NEUTRAL = ("a place", "a room", "a landscape", "a street", "things", "an object", "an activity")
_UNFITTED_TEXT_GAIN, _UNFITTED_TEXT_BIAS = 0.8, -3.0  # the gain is a share of the logit scale
_UNFITTED_LIKENESS_GAIN, _UNFITTED_LIKENESS_COSINE = 25.0, 0.8
_NAMES_A_PICTURE = re.compile(
    r"\b(?:photo|photograph|picture|image|shot)s? of\b|\bphoto(?:graph)?s?\b"
)
_ARTICLE = re.compile(r"^(?:an?|any|some) ")

Odds = tuple[np.ndarray, float]  # a direction and an offset


def contrast(texts: np.ndarray, neutral: np.ndarray) -> np.ndarray:
    """How texts differ from the mean text. Long ones differ more, which is half evened out."""
    difference = texts - neutral
    return difference / np.sqrt(np.linalg.norm(difference, axis=-1, keepdims=True))


@dataclass(frozen=True)
class Calibration:
    """For a text with vector t, the log-odds of a photo with vector v are

        (v - centre) . (gain contrast(t) + k(t) corrections) + bias + k(t) . biases,

    where k(t) says how close t is to each of the `anchors`: everyday objects, which the encoder
    alone overlooks when they are small. For a text far from all of them, k is near zero.
    """

    centre: np.ndarray  # the mean photo
    neutral: np.ndarray  # the mean text
    gain: np.ndarray
    bias: np.ndarray
    anchors: np.ndarray  # (objects, dimension)
    corrections: np.ndarray  # (objects, dimension)
    biases: np.ndarray  # (objects,)
    likeness: np.ndarray  # weights of v . e, of (v + e) . centre and of 1, for an example e

    def closeness(self, texts: np.ndarray) -> np.ndarray:
        return np.exp(SHARPNESS * (unit(texts - self.neutral) @ self.anchors.T - 1))

    def text_odds(self, text: np.ndarray) -> Odds:
        closeness = self.closeness(text[None])[0]
        direction = self.gain * contrast(text, self.neutral) + closeness @ self.corrections
        return direction, float(self.bias + closeness @ self.biases - direction @ self.centre)

    def likeness_odds(self, example: np.ndarray) -> Odds:
        alike, common, bias = self.likeness
        return alike * example + common * self.centre, float(common * example @ self.centre + bias)


@cache
def shipped() -> Calibration:
    with np.load(ASSET) as arrays:
        return Calibration(**{name: arrays[name].astype(float) for name in arrays})


def prompt(text: str) -> str:
    text = text.lower().encode(errors="replace").decode()  # the tokenizer takes only valid Unicode
    if _NAMES_A_PICTURE.search(text):
        return text
    return f"a photo of {_ARTICLE.sub('', text)}."  # "no oven" must equal "without an oven"


def text_odds(text: str, encoder: Encoder) -> Odds:
    """That a photo shows what a text names."""
    vector = _embedded(prompt(text), encoder)
    if encoder.is_default:
        return shipped().text_odds(vector)
    neutral = np.mean([_embedded(prompt(each), encoder) for each in _NEUTRAL], axis=0)
    return _UNFITTED_TEXT_GAIN * encoder.logit_scale * (vector - neutral), _UNFITTED_TEXT_BIAS


def likeness_odds(example: np.ndarray, encoder: Encoder) -> Odds:
    """That a photo shows the same kind of scene as an example."""
    if encoder.is_default:
        return shipped().likeness_odds(example.astype(float))
    gain = _UNFITTED_LIKENESS_GAIN
    return gain * example.astype(float), -gain * _UNFITTED_LIKENESS_COSINE


@lru_cache(maxsize=1024)
def _embedded(text: str, encoder: Encoder) -> np.ndarray:
    return encoder.embed_texts([text])[0].astype(float)
