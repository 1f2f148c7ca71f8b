"""English to conjunctive queries, by rules and with no model."""

from photolore.query.english.sentence import translate

__all__ = ["translate"]
