"""Where and when a photo was taken: vectors in, beliefs out."""

from photolore.whereabouts.evidence import Evidence, OwnEvidence
from photolore.whereabouts.knowledge import passage_text
from photolore.whereabouts.learning import LearnReport
from photolore.whereabouts.model import Whereabouts
from photolore.whereabouts.place_belief import PlaceBelief, p_inside, p_near
from photolore.whereabouts.year_belief import YEARS, YearBelief, p_between

__all__ = [
    "YEARS",
    "Evidence",
    "LearnReport",
    "OwnEvidence",
    "PlaceBelief",
    "Whereabouts",
    "YearBelief",
    "p_between",
    "p_inside",
    "p_near",
    "passage_text",
]
