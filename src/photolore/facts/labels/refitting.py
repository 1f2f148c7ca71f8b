"""Refits a label model to what people entered, and checks on held-out photos that it helped."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from photolore.facts.labels.model import LabelModel, LabelModelError
from photolore.facts.labels.report import LearningReport
from photolore.graph.graph import UNKNOWN, Graph
from photolore.graph.inference import Inference
from photolore.graph.learning import Training, choose_sparse_links, learn
from photolore.graph.rules import Learnable

Array = np.ndarray

# Variances of the Gaussian priors on a weight's change; a penalty is one over a variance.
SCENE_FEATURE_VARIANCE = 10.0
SCENE_BIAS_VARIANCE = 0.2  # which photos a person labels says little about how common a scene is
OWN_FEATURE_VARIANCE = 1.2
SHARED_FEATURE_VARIANCE = 2.2
BOOLEAN_BIAS_VARIANCE = 20.0
LINK_VARIANCE = 0.7
SHARED_CHANGES = 32
FREEDOMS = (1.0, 6.0)  # times the feature variances: for noisy labels, and for clear-cut ones

_FOLDS = 4
_ENOUGH_HELD_OUT = 100  # photos; further folds are fitted only until this many have been scored
_MAX_PHOTOS_TO_COMPARE = 5000  # beyond this the prior matters little, so only one is tried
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
    tried = range(min(len(scored), int(np.searchsorted(scored, _ENOUGH_HELD_OUT)) + 1))

    freedoms = FREEDOMS if report.photos <= _MAX_PHOTOS_TO_COMPARE else FREEDOMS[:1]
    fits, done = len(tried) * len(freedoms) + 1, 0

    def fit(rows: Array | slice, freedom: float) -> Graph:
        def on_share(share: float) -> None:
            if progress:
                progress(int(100 * (done + share)), 100 * fits)

        nonlocal done
        fitted = _fit(model, features[rows], targets[rows], freedom, on_share)
        done += 1
        return fitted

    losses, before, answers = dict.fromkeys(freedoms, 0.0), 0.0, 0
    for held_out in (folds == fold for fold in tried):
        test = features[held_out], targets[held_out]
        loss, given = _log_loss(graph, *test)
        before, answers = before + loss, answers + given
        for freedom in freedoms:
            losses[freedom] += _log_loss(fit(~held_out, freedom), *test)[0]
    best = min(losses, key=losses.__getitem__)
    report = replace(
        report,
        kept=losses[best] < before,
        loss_before=before / max(answers, 1),
        loss_after=losses[best] / max(answers, 1),
    )
    if report.kept:
        graph = fit(slice(None), best)
    if progress:
        progress(100 * fits, 100 * fits)
    return graph, report


def _training(is_boolean: Array, varied: Array, targets: Array, freedom: float) -> Training:
    """Priors under which labels that go together in `targets` change together."""
    answers = targets[:, varied].astype(np.float32)
    given = answers != UNKNOWN
    answers = (answers - answers.mean(axis=0, where=given)) * given
    answers /= np.linalg.norm(answers, axis=0)
    strengths, directions = (
        part[..., -SHARED_CHANGES:] for part in np.linalg.eigh(answers.T @ answers)
    )
    loadings = np.zeros((len(varied), len(strengths)))
    loadings[varied] = directions * np.sqrt(strengths.clip(0) * SHARED_FEATURE_VARIANCE * freedom)
    feature_variance = np.where(is_boolean, OWN_FEATURE_VARIANCE, SCENE_FEATURE_VARIANCE)
    return Training(
        bias_penalty=1 / np.where(is_boolean, BOOLEAN_BIAS_VARIANCE, SCENE_BIAS_VARIANCE),
        feature_penalty=1 / (feature_variance * freedom),
        link_penalty=1 / LINK_VARIANCE,
        loadings=loadings,
        epochs=6,
        min_steps=150,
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
    freedom: float,
    on_share: Callable[[float], None],
) -> Graph:
    """Learn the weights of the labels that were spoken of, and leave all others alone."""
    graph = model.graph
    spoken_of = _spoken_of(graph, targets)
    is_boolean = np.isin(np.arange(len(graph)), graph.booleans)
    varied = is_boolean & (targets == 0).any(axis=0) & (targets == 1).any(axis=0)
    links = np.outer(spoken_of & is_boolean, ~is_boolean)
    links |= links.T | np.outer(spoken_of, spoken_of)
    part = _relevant(graph, spoken_of)
    among = np.ix_(part, part)
    training = _training(is_boolean[part], varied[part], targets[:, part], freedom)

    def run(sparse_links: Array, training: Training, start: float, share: float) -> Graph:
        allowed = model.rules.learnable(sparse_links)
        # With answers of one kind only, a bias would carry them to every photo.
        bias = allowed.bias & spoken_of & (varied | ~is_boolean)
        learnable = Learnable(
            bias[part], (allowed.features & spoken_of)[part], (allowed.links & links)[among]
        )
        learned = learn(
            graph.part(part),
            learnable,
            features,
            targets[:, part],
            training,
            lambda done: on_share(start + share * done),
        )
        whole = graph.part(np.arange(len(graph)))
        whole.bias[part], whole.links[among] = learned.bias, learned.links
        whole.feature_weights[part] = learned.feature_weights
        return whole

    linked = graph.links != 0
    candidates = model.rules.learnable(True).links & ~model.rules.learnable(linked).links
    candidates &= np.outer(varied, varied)
    if not candidates.any():
        return run(linked, training, 0, 1)
    rough = run(linked, replace(training, epochs=2, min_steps=50), 0, 0.25)
    return run(
        linked | choose_sparse_links(rough, candidates, features, targets), training, 0.25, 0.75
    )


def _relevant(graph: Graph, spoken_of: Array) -> Array:
    """The labels that bear on the fit. In a normalised graph, unlinked Booleans cancel out."""
    if not graph.normalised:
        return np.arange(len(graph))
    booleans = graph.booleans
    _, trees = connected_components(graph.links[np.ix_(booleans, booleans)] != 0, directed=False)
    idle = booleans[~np.isin(trees, trees[spoken_of[booleans]])]
    return np.setdiff1d(np.arange(len(graph)), idle)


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
