"""Builds label models from rules and names, keeping whatever weights are already known."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from photolore.encoder import Encoder, unit
from photolore.facts.labels.model import LabelModel, LabelModelError
from photolore.facts.labels.prompts import RARE_LOG_ODDS, image_weights
from photolore.facts.labels.vocabulary import KINDS, Vocabulary, spelling
from photolore.graph.parser import MAX_LABELS, parse_rules
from photolore.graph.rules import Factor, Kind, Rules, Term, Value

# Where the scene already says much about a label, its text may only adjust that.
_BESIDE_SCENE = 0.5
_NEIGHBOUR_SHARPNESS = 20.0  # of the softmax over cosines that picks a new scene's neighbours


def with_text_factors(prior: LabelModel, encoder: Encoder) -> LabelModel:
    """Give a model of labels alone the image factors of an encoder that it was not fitted to."""
    rules = prior.rules
    weights = _text_weights(rules, np.ones(len(rules), bool), encoder)
    weights[prior.graph.booleans] *= _BESIDE_SCENE
    graph = replace(prior.graph, feature_weights=weights)
    return LabelModel(rules, graph, np.zeros(encoder.dimension, np.float32))


def from_rules(text: str, encoder: Encoder) -> LabelModel:
    rules = parse_rules(text, {"default": lambda: LabelModel.default(encoder).rules})
    for kind in rules.kinds:
        _check_kind(kind.name)
        if kind.name == "scene" and not kind.categorical:
            raise LabelModelError("a photo has one scene: declare `categorical scene`")
        first_names: dict[str, str] = {}
        for name in (value.name for value in kind.values):
            if (first := first_names.setdefault(spelling(name), name)) != name:
                raise LabelModelError(f"{first!r} and {name!r} are the same {kind.name}; keep one")
    if rules.included:
        return _grown(LabelModel.default(encoder), rules, encoder)
    centre = np.zeros(encoder.dimension, np.float32)
    if encoder.is_default:
        centre = LabelModel.default(encoder).centre
    return _grown(LabelModel(Rules(), Rules().blank_graph(len(centre)), centre), rules, encoder)


def extended(model: LabelModel, labels: Iterable[tuple[str, str]], encoder: Encoder) -> LabelModel:
    new: dict[tuple[str, str], Value] = {}
    for kind, name in labels:
        _check_kind(kind)
        if not spelling(name):
            raise LabelModelError(f"{name!r} cannot be the name of a label: it has no word")
        if model.vocabulary.find(kind, name) is None:
            new.setdefault((kind, spelling(name)), Value(name.strip()))
    if not new:
        return model
    if len(model.rules) + len(new) > MAX_LABELS:
        raise LabelModelError(
            f"{len(new)} new names would pass the limit of {MAX_LABELS} labels; "
            "check that the column holds labels, not free text"
        )
    rules = model.rules
    kinds, factors = {kind.name: kind for kind in rules.kinds}, list(rules.factors)
    features = rules.features or "image"
    for (kind, _), value in new.items():
        if kind not in kinds:
            kinds[kind] = Kind(kind, kind == "scene", ())
        kinds[kind] = kinds[kind]._replace(values=(*kinds[kind].values, value))
        if Factor((Term(features), Term(kind))) not in factors:
            factors.append(Factor((Term(features), Term(kind, value.name))))
    rules = replace(rules, kinds=tuple(kinds.values()), factors=tuple(factors), features=features)
    return _grown(model, rules, encoder)


def _check_kind(kind: str) -> None:
    if kind not in KINDS:
        raise LabelModelError(f"{kind!r} is no kind of label; use {', '.join(KINDS)}")


def _grown(model: LabelModel, rules: Rules, encoder: Encoder) -> LabelModel:
    """The model of `rules`, with `model`'s weights for the labels that both have."""
    vocabulary = Vocabulary(rules)
    columns = {label: column for column, label in enumerate(vocabulary.labels)}
    old = np.array([columns[label] for label in model.vocabulary.labels], int)
    new = np.ones(len(rules), bool)
    new[old] = False
    weights = _text_weights(rules, new, encoder)
    blank = rules.blank_graph(encoder.dimension)
    bias, links = blank.bias, np.zeros_like(blank.links)
    bias[np.intersect1d(blank.booleans, np.flatnonzero(rules.learnable().features))] = RARE_LOG_ODDS
    bias[old], weights[old] = model.graph.bias, model.graph.feature_weights
    links[np.ix_(old, old)] = model.graph.links

    scenes = np.arange(len(rules))[vocabulary.span("scene")]
    old_scenes, new_scenes = scenes[~new[scenes]], scenes[new[scenes]]
    if len(old_scenes) and len(new_scenes):
        # A new scene starts with the links of the scenes that read most like it.
        mean = weights[old_scenes].mean(axis=0) * (len(old_scenes) > 1)
        cosines = (
            unit(weights[new_scenes] - mean + 1e-9) @ unit(weights[old_scenes] - mean + 1e-9).T
        )
        shares = np.exp(_NEIGHBOUR_SHARPNESS * cosines)
        links[new_scenes] = shares / shares.sum(axis=1, keepdims=True) @ links[old_scenes]
        links[:, new_scenes] = links[new_scenes].T
    bias[new_scenes] = weights[new_scenes] @ model.centre  # scenes compare by their plain cosines
    return LabelModel(rules, rules.graph(bias, weights, links), model.centre)


def _text_weights(rules: Rules, wanted: np.ndarray, encoder: Encoder) -> np.ndarray:
    """Image weights for the wanted labels that the rules link to the image; zero elsewhere."""
    wanted = wanted & rules.learnable().features
    weights = np.zeros((len(rules), encoder.dimension), np.float32)
    for kind in rules.kinds:
        span = rules.span(Term(kind.name))
        if values := [value for value, want in zip(kind.values, wanted[span], strict=True) if want]:
            weights[span][wanted[span]] = image_weights(kind.name, values, encoder)
    return weights
