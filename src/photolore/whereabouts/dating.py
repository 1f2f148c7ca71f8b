"""The year of a photo, from prompts that name years and from the cues of each decade."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from photolore.encoder import unit
from photolore.whereabouts.evidence import Evidence
from photolore.whereabouts.looks import decade_cues
from photolore.whereabouts.year_belief import YEARS, this_year

Embed = Callable[[Sequence[str]], np.ndarray]

_PROMPTED_YEARS = range(1840, 2022)  # encoders know too little of the years outside
_GREY_PROMPTS = [
    f"a {kind} photo from the {decade}s."
    for kind in ("black and white", "colour")
    for decade in range(1840, 2030, 10)
]
# The log of how many undated photos there are from each year, by general knowledge: few before
# roll film and cheap cameras, many more once they were digital.
_LOG_PRIOR = np.interp(YEARS, [1826, 1839, 1940, 1998, 2018], [-10, -6, 0, 0.3, 1.1])
_DIGITAL = np.clip((YEARS - 1985) / 15, 0, 1)
# Digital photos of different years look more alike than prints do.
_BLUR_YEARS = 1.6 + _DIGITAL[:, None]

YEAR_PRIOR = (np.exp(_LOG_PRIOR) / np.exp(_LOG_PRIOR).sum()).astype(np.float32)


@dataclass(frozen=True)
class DatingWeights:
    """Each term's weight in a year's logit.

    `grey` makes up for the encoder's habit of calling every monochrome picture old.
    """

    year: float
    process: float
    best_cue: float
    grey: float


@dataclass(frozen=True, eq=False)
class Dating:
    """`cues` has a row for each of `decade_cues`, and `years` and `processes` for each year."""

    cues: NDArray[np.float32]
    years: NDArray[np.float32]
    processes: NDArray[np.float32]
    grey: NDArray[np.float32]
    weights: DatingWeights

    @classmethod
    def build(cls, embed: Embed, weights: DatingWeights) -> "Dating":
        named = embed([f"a photo taken in {year}." for year in _PROMPTED_YEARS])
        rows = np.clip(YEARS - _PROMPTED_YEARS[0], 0, len(named) - 1)
        cues = embed([cue.text for cue in decade_cues()])
        spans = _cue_spans() * [cue.kind == "process" for cue in decade_cues()]
        years = _smoothing(2) @ named[rows]
        processes = _smoothing(2) @ (spans / spans.sum(axis=1, keepdims=True)) @ cues
        grey, colour = np.split(embed(_GREY_PROMPTS), 2)
        towards_grey = unit((grey - colour).mean(axis=0, keepdims=True))[0]
        return cls(cues, years.astype("f4"), processes.astype("f4"), towards_grey, weights)

    def terms(self, scaled: NDArray[np.float32]) -> NDArray[np.float32]:
        """(4, n, years), in the order of `DatingWeights`. `scaled` holds the photos' vectors
        times the encoder's logit scale."""
        likeness = scaled @ self.cues.T
        # One telling cue is enough, so a year scores by the best of its cues, softly.
        best_cue = np.exp(likeness - likeness.max(axis=1, keepdims=True)) @ _cue_spans().T
        greyness = (1 + np.tanh(scaled @ self.grey / 2)) / 2
        terms = scaled @ self.years.T, scaled @ self.processes.T, np.log(best_cue + 1e-9)
        return np.array([*terms, np.outer(greyness, _DIGITAL)], np.float32)

    def curves(self, scaled: NDArray[np.float32]) -> NDArray[np.float32]:
        """(n, years) probabilities."""
        return curves_from(self.terms(scaled), np.array(astuple(self.weights), np.float32))

    def explain(self, scaled: NDArray[np.float32], curve: NDArray[np.float32]) -> list[Evidence]:
        """The cues that the photo is most like, of those that agree with its curve."""
        likeness = self.cues @ scaled
        shares = np.exp(likeness - likeness.max())
        held = [
            curve[(x.first_year <= YEARS) & (x.last_year >= YEARS)].sum() for x in decade_cues()
        ]
        weights = shares / shares.sum() * held
        return [
            Evidence("when", f"resembles {_with_years(row)}", float(weights[row]))
            for row in np.argsort(-weights)[:2].tolist()
            if held[row] >= 0.3
        ]


def curves_from(terms: NDArray[np.float32], weights: NDArray[np.floating]) -> NDArray[np.float32]:
    """(n, years) probabilities from `Dating.terms`."""
    logits = np.tensordot(weights, terms, 1) + np.where(this_year() >= YEARS, _LOG_PRIOR, -np.inf)
    sharp = np.exp(logits - logits.max(axis=1, keepdims=True)) + 1e-9
    curves = sharp.astype(np.float32) @ _blur(this_year())
    return curves / curves.sum(axis=1, keepdims=True)


def year_kernel(first_year: int, last_year: int, stray_years: float = 1) -> NDArray[np.float32]:
    """A probability for each year: even over a span, and falling off outside it. Years long
    before photography give nothing."""
    outside = np.maximum(np.maximum(first_year - YEARS, YEARS - last_year), 0)
    weights = np.exp(-np.minimum(outside / stray_years, 30)) * (this_year() >= YEARS)
    return (weights / max(weights.sum(), 1)).astype(np.float32)


def _smoothing(width_years: float) -> NDArray[np.float64]:
    """A (years, years) matrix that averages over nearby years."""
    kernel = np.exp(-0.5 * ((YEARS[:, None] - YEARS) / width_years) ** 2)
    return kernel / kernel.sum(axis=1, keepdims=True)


@cache
def _cue_spans() -> NDArray[np.float32]:
    """(years, cues): each year's cues, with soft edges, summing to one."""
    first, last = np.array([(cue.first_year, cue.last_year) for cue in decade_cues()]).T
    years = np.clip(YEARS, _PROMPTED_YEARS[0], last.max())[:, None]
    spans = _smoothing(3) @ ((first <= years) & (years <= last))
    return (spans / spans.sum(axis=1, keepdims=True)).round(6).astype(np.float32)


@cache
def _blur(last_year: int) -> NDArray[np.float32]:
    """(years, years): how the truth strays from what a photo looks like."""
    kernel = np.exp(-np.abs(YEARS[:, None] - YEARS) / _BLUR_YEARS) + 1e-9
    kernel *= np.exp(_LOG_PRIOR / 2) * (last_year >= YEARS)
    return (kernel / kernel.sum(axis=1, keepdims=True)).astype(np.float32)


def _with_years(row: int) -> str:
    cue = decade_cues()[row]
    if cue.last_year >= this_year():
        return f"{cue.text} (since {cue.first_year})"
    return f"{cue.text} ({cue.first_year} to {cue.last_year})"
