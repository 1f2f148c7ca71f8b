"""Refits a label model to what people entered, and checks on held-out photos that it helped."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from photolore.facts.labels.model import LabelModel, LabelModelError
from photolore.facts.labels.report import LearningReport
from photolore.graph.graph import UNKNOWN, Graph
from photolore.graph.inference import Inference
from photolore.graph.learning import Training, choose_sparse_links, learn
from photolore.graph.rules import Learnable

Array = np.ndarray

SCENE_FEATURE_PENALTY = 0.02
SCENE_BIAS_PENALTY = 3.0  # which photos a person labels says little about how common a scene is
BOOLEAN_FEATURE_PENALTY = 0.3
BOOLEAN_BIAS_PENALTY = 0.05
LINK_PENALTY = 0.5

_FOLDS = 4
_ENOUGH_HELD_OUT = 100  # photos; further folds are fitted only until this many have been scored
_BACKGROUND_PHOTOS = 4000
_LOOKALIKE_SHARE = 0.05


def refit(
    model: LabelModel,
    features: Array,
    known: Array,
    groups: Sequence[object] | None,
    progress: Callable[[int, int], None] | None,
) -> tuple[Graph, LearningReport]:
    if groups is not None and len(groups) != len(features):
        raise LabelModelError(f"{len(groups)} groups were given for {len(features)} photos")
    graph = model.graph
    targets = graph.evidence(known, len(features))
    labelled = (targets != UNKNOWN).any(axis=1)
    spoken_of = _spoken_of(graph, targets)
    report = LearningReport(int(labelled.sum()), int(spoken_of.sum()), kept=False)
    if report.photos < 2:
        return graph, report

    _add_background(graph, features, targets)
    folds = _folds(labelled, groups)
    used = (targets != UNKNOWN).any(axis=1)
    features, targets, folds, labelled = features[used], targets[used], folds[used], labelled[used]
    scored = np.cumsum(np.bincount(folds[labelled]))
    tried = range(min(len(scored), np.searchsorted(scored, _ENOUGH_HELD_OUT) + 1))

    training = _training(graph)
    sizes = [*((folds != fold).sum() for fold in tried), len(folds)]
    total, done = sum(training.steps(int(size)) for size in sizes), count(1)

    def fit(rows: Array | slice) -> Graph:
        on_step = (lambda: progress(next(done), total)) if progress else None
        return _fit(model, features[rows], targets[rows], training, on_step)

    before = after = answers = 0.0
    for fold in tried:
        held_out = folds == fold
        loss, given = _log_loss(graph, features[held_out], targets[held_out])
        before, answers = before + loss, answers + given
        after += _log_loss(fit(~held_out), features[held_out], targets[held_out])[0]
    report = replace(
        report, kept=after < before, loss_before=before / answers, loss_after=after / answers
    )
    if report.kept:
        return fit(slice(None)), report
    if progress:
        progress(total, total)
    return graph, report


def _training(graph: Graph) -> Training:
    is_boolean = np.isin(np.arange(len(graph)), graph.booleans)
    return Training(
        bias_penalty=np.where(is_boolean, BOOLEAN_BIAS_PENALTY, SCENE_BIAS_PENALTY),
        feature_penalty=np.where(is_boolean, BOOLEAN_FEATURE_PENALTY, SCENE_FEATURE_PENALTY),
        link_penalty=LINK_PENALTY,
        epochs=8,
        rate=0.15,
    )


def _spoken_of(graph: Graph, targets: Array) -> Array:
    """The labels that someone gave. Choosing a scene says nothing of each of its rivals."""
    given = targets != UNKNOWN
    for variable in graph.categoricals:
        chosen = targets[:, variable] == 1
        given[:, variable] &= chosen | ~chosen.any(axis=1, keepdims=True)
    return given.any(axis=0)


def _fit(
    model: LabelModel,
    features: Array,
    targets: Array,
    training: Training,
    on_step: Callable[[], None] | None,
) -> Graph:
    """Learn the weights of the labels that were spoken of, and leave all others alone."""
    graph = model.graph
    spoken_of = _spoken_of(graph, targets)
    is_boolean = np.isin(np.arange(len(graph)), graph.booleans)
    one_sided = is_boolean & ~((targets == 0).any(axis=0) & (targets == 1).any(axis=0))
    links = np.outer(spoken_of & is_boolean, spoken_of | ~is_boolean)
    links |= links.T | np.outer(spoken_of, spoken_of)
    allowed = model.rules.learnable(sparse_links=graph.links != 0)
    learnable = Learnable(
        allowed.bias & spoken_of & ~one_sided, allowed.features & spoken_of, allowed.links & links
    )
    return learn(graph, learnable, features, targets, training, on_step)


def _add_background(graph: Graph, features: Array, targets: Array) -> None:
    """Count some other photos as negatives for each Boolean label that has only positives.

    Photos that look most like the positives, or that the model already suspects, are left out.
    """
    positives = (targets == 1).sum(axis=0)
    lacking = [b for b in graph.booleans if positives[b] and not (targets[:, b] == 0).any()]
    if not lacking:
        return
    pool = np.random.default_rng(0).permutation(len(features))[:_BACKGROUND_PHOTOS]
    background = features[pool]
    suspected = Inference(graph).marginals(background) > 0.5
    for label in lacking:
        likeness = background @ features[targets[:, label] == 1].mean(axis=0)
        unknown = targets[pool, label] == UNKNOWN
        if unknown.any():
            unlike = likeness < np.quantile(likeness[unknown], 1 - _LOOKALIKE_SHARE)
            negatives = pool[unknown & unlike & ~suspected[:, label]]
            targets[negatives[: 100 + 10 * positives[label]], label] = 0


def _folds(labelled: Array, groups: Sequence[object] | None) -> Array:
    """Each photo's fold. Groups stay whole, unless all the labelled photos are in one."""
    ids = np.arange(len(labelled))
    if groups is not None:
        numbers: dict[object, int] = {}
        grouped = np.array([numbers.setdefault(group, len(numbers)) for group in groups])
        if len(np.unique(grouped[labelled])) > 1:
            ids = grouped
    # Deal out the groups that have labels first, so that the first folds all get some.
    shuffled = np.random.default_rng(0).permutation(ids.max() + 1)
    order = shuffled[np.argsort(~np.isin(shuffled, ids[labelled]), kind="stable")]
    return np.argsort(order)[ids] % _FOLDS


def _log_loss(graph: Graph, features: Array, targets: Array) -> tuple[float, int]:
    """The summed log loss of the answers in `targets` from the image alone, and their number."""
    marginals = Inference(graph).marginals(features)
    booleans, given = marginals[:, graph.booleans], targets[:, graph.booleans]
    chances = [booleans[given == 1], 1 - booleans[given == 0]]
    for variable in graph.categoricals:
        allowed = targets[:, variable] != 0
        chances.append((marginals[:, variable] * allowed).sum(axis=1)[~allowed.all(axis=1)])
    every = np.concatenate(chances)
    return float(-np.log(every.clip(1e-6)).sum()), len(every)
