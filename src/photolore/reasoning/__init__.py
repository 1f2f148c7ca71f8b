"""Answers to questions about a photo, with a rationale. Importing this loads no model."""

from photolore.reasoning.answer import Answer, Pick
from photolore.reasoning.reasoner import Reasoner

__all__ = ["Answer", "Pick", "Reasoner"]
