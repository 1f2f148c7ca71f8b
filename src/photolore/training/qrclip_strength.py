"""How much a library should heed a trained model, judged on the validation photos."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from photolore.evaluation.qrclip_examples import Example
from photolore.evaluation.qrclip_photos import Photos
from photolore.evaluation.qrclip_scores import place_errors, positioned, year_errors
from photolore.metrics.whereabouts import THRESHOLDS_KM
from photolore.whereabouts import OwnEvidence, Whereabouts
from photolore.whereabouts.qrclip.guide import Guide
from photolore.whereabouts.qrclip.settings import Task

STRENGTHS = (0.0, 0.125, 0.25, 0.5, 1.0)  # zero is the default model
_SLACK_YEARS = 2
_LEAST_P = 1e-4


@dataclass(frozen=True)
class Tried:
    strength: float
    log_p: float
    """Of the truth's surroundings: within each distance threshold, or within two years."""
    error: float
    """The percentage of guesses beyond each threshold, averaged; or the mean error in years."""


def try_strengths(
    photos: Photos, views: np.ndarray, guide: Guide, tasks: Sequence[Task]
) -> dict[Task, list[Tried]]:
    """A task has no results if no photo has an exact enough truth."""
    default = Whereabouts.default(photos.encoder)
    tried: dict[Task, list[Tried]] = {task: [] for task in tasks}
    for strength in STRENGTHS:
        model = replace(default, guide=replace(guide, strengths=dict.fromkeys(tasks, strength)))
        evidence = model.evidence(photos.vectors, views)
        for task in tasks:
            p, errors = (_place if task == "place" else _time)(photos.examples, evidence)
            if p:
                log_p = np.log(np.maximum(p, _LEAST_P)).mean()
                tried[task].append(Tried(strength, float(log_p), float(np.nanmean(errors))))
    return tried


def best_strength(tried: Sequence[Tried]) -> float:
    """The likeliest of those whose guesses are no worse than the default model's."""
    allowed = [x for x in tried if x.error <= tried[0].error]
    return max(allowed, key=lambda x: x.log_p).strength if allowed else 0.0


def _place(
    examples: Sequence[Example], evidence: Sequence[OwnEvidence]
) -> tuple[list[float], list[np.ndarray]]:
    truths = positioned(examples).items()
    p = [evidence[row].place.p_near(x.lat, x.lon, km) for row, x in truths for km in THRESHOLDS_KM]
    scores = place_errors(examples, [own.place for own in evidence])
    return p, [100 - hits for name, hits in scores.items() if name.startswith("within")]


def _time(
    examples: Sequence[Example], evidence: Sequence[OwnEvidence]
) -> tuple[list[float], list[np.ndarray]]:
    p = [
        own.year.p_between(x.period.first_year - _SLACK_YEARS, x.period.last_year + _SLACK_YEARS)
        for x, own in zip(examples, evidence, strict=True)
        if x.period
    ]
    scores = year_errors(examples, [own.year for own in evidence])
    return p, [errors for name, errors in scores.items() if name == "error_years"]
