"""Conjunctive queries and English, answered with probabilities."""

from photolore.query.chips import Chip
from photolore.query.finder import MIN_P, Finder
from photolore.query.results import Hit, Overview, Part, Results
from photolore.query.syntax import QueryError
from photolore.query.tables import TableError, TableInfo

__all__ = [
    "MIN_P",
    "Chip",
    "Finder",
    "Hit",
    "Overview",
    "Part",
    "QueryError",
    "Results",
    "TableError",
    "TableInfo",
]
