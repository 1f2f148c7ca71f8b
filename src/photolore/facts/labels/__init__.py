"""Scenes, attributes and affordances: their names, and the model that gives their probabilities."""

from photolore.facts.labels.model import LabelModel, LabelModelError, Relation
from photolore.facts.labels.packing import pack, unpack
from photolore.facts.labels.report import LearningReport
from photolore.facts.labels.vocabulary import KINDS, Label, UnknownLabelError, Vocabulary

__all__ = [
    "KINDS",
    "Label",
    "LabelModel",
    "LabelModelError",
    "LearningReport",
    "Relation",
    "UnknownLabelError",
    "Vocabulary",
    "pack",
    "unpack",
]
