"""Places and periods, and the knowledge of the world that names them."""

from photolore.world.dates import parse_period
from photolore.world.landmarks import Landmark, read_atlas
from photolore.world.lookup import AmbiguousPlace, Gazetteer, UnknownPlace, gazetteer
from photolore.world.passage import Passage
from photolore.world.period import Period, PeriodError
from photolore.world.place import Place, PlaceError, distance_km, unit_vectors

__all__ = [
    "AmbiguousPlace",
    "Gazetteer",
    "Landmark",
    "Passage",
    "Period",
    "PeriodError",
    "Place",
    "PlaceError",
    "UnknownPlace",
    "distance_km",
    "gazetteer",
    "parse_period",
    "read_atlas",
    "unit_vectors",
]
