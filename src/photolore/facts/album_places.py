"""A photo's place, from its own looks, its neighbours and its hints."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from photolore.facts.links import Album, Matrix, Member, odds_of, quoted, some_photos
from photolore.whereabouts import Evidence, PlaceBelief, Whereabouts
from photolore.whereabouts.chart import Chart
from photolore.whereabouts.clues import CLUE, KEPT_CLUES, Clues
from photolore.whereabouts.levels import CELL, SPOT
from photolore.whereabouts.points import is_area, point_of, share_inside
from photolore.whereabouts.pooling import cell_factors
from photolore.world import Place

_LEAST_LINKED = 0.3
_WORTH_TELLING = 0.02
_STATED = 4  # places that neighbours and hints may propose for one photo
_SPOT_KM, _TOWN_KM = 0.7, 15
_WIDE_KM = 60  # a larger place is a part of the field, not one point
_AGREEMENT = 0.6  # the power of a photo's own likelihood; looks mislead more than they admit


@dataclass(frozen=True)
class _Stated:
    """A place with the odds that the target is at it, in its town, or in its region."""

    place: Place
    odds: tuple[float, float, float]
    text: str
    photos: tuple[int, ...]


def album_places(model: Whereabouts, album: Album) -> list[tuple[PlaceBelief, list[Evidence]]]:
    """For each target its belief, and the evidence that did not come from the photo itself."""
    members = album.members
    targets = [members[column] for column in album.targets]
    exact = np.array([bool(x.place and x.place.kind == "point") for x in members])
    known = np.array([member.place is not None for member in members])
    pinned = np.array([bool(x.place and not _is_wide(x.place)) for x in members])
    open_ = ~exact[album.targets]
    unplaced = album.novelty * ~pinned * open_[:, None]
    unplaced *= (album.region * unplaced).sum(axis=1, keepdims=True) >= _LEAST_LINKED
    close, loose = album.town * unplaced, album.region * unplaced

    found: list[tuple[PlaceBelief, list[Evidence]]] = [(x.own.place, []) for x in targets]
    positions = {row: x.place for row, x in enumerate(targets) if x.place and not open_[row]}
    for row, belief in zip(positions, PlaceBelief.from_places([*positions.values()]), strict=True):
        found[row] = belief, []
    stated = {row: _stated(album, row, known) for row in np.flatnonzero(open_).tolist()}
    rows = [row for row in stated if stated[row] or loose[row].any() or targets[row].place]
    if not rows:
        return found

    chart = model.parts.chart
    field, clues = _pooled(model, album, rows, close[rows], loose[rows])
    for at, row in enumerate(rows):
        lines = _add_stated(chart, field[at], clues[at], stated[row]) if stated[row] else []
        if loose[row].any():
            total = float(loose[row].sum())
            weight = (1 - sum(line.weight for line in lines)) * total / (2 + total)
            text = f"the look of {some_photos(loose[row])} taken with it"
            lines.append(Evidence("where", text, weight, album.strongest(loose[row] + close[row])))
        if place := targets[row].place:
            _narrow(chart, field[at], clues[at], place)
        found[row] = found[row][0], lines
    for row, belief in zip(rows, chart.beliefs(field, clues), strict=True):
        lines, place = found[row][1], targets[row].place
        if lines or place:
            found[row] = belief.within(place) if place else belief, lines
    return found


def _pooled(
    model: Whereabouts, album: Album, rows: list[int], close: Matrix, loose: Matrix
) -> tuple[Matrix, Clues]:
    """Some targets' fields and clues, together summing to one, given their unplaced neighbours."""
    chart, columns = model.parts.chart, album.targets[rows]
    needed = np.union1d(columns, np.flatnonzero(loose.any(axis=0)))
    members = [album.members[column] for column in needed]
    views = [member.views for member in members if member.views is not None]
    vectors = np.array([member.vector for member in members], np.float32)
    field, _ = model.fields(vectors, np.array(views, np.float32) if views else None)
    clues = _own_clues(members)
    own = np.searchsorted(needed, columns)
    if loose.any():
        cells, weights = chart.cells(field, clues), model.parts.weights.pooling
        factors = cell_factors(chart, cells, close[:, needed], loose[:, needed], weights)
        field, clues = field[own], clues[own]
        field *= factors.take(chart.levels.parents[SPOT], axis=1)
        clues["odds"] *= np.take_along_axis(factors, clues["cell"], 1)
    else:
        field, clues = field[own], clues[own]
    total = field.sum(axis=1, keepdims=True) + clues["odds"].sum(axis=1, keepdims=True)
    field /= total
    clues["odds"] /= total
    return field, clues


def _own_clues(members: list[Member]) -> Clues:
    """With room after them for two clues for each stated place, and one for the known place."""
    clues = np.zeros((len(members), KEPT_CLUES + 2 * _STATED + 1), CLUE)
    for row, member in zip(clues, members, strict=True):
        own = np.frombuffer(member.own.clues, CLUE)
        row[: len(own)] = own
    return clues


def _stated(album: Album, row: int, known: np.ndarray) -> list[_Stated]:
    """The likeliest places that neighbours and hints name. Each counts once, at its best odds."""
    found = []
    for column in np.flatnonzero(known * album.region[row]).tolist():
        other = album.members[column]
        spot, town, region = (float(x[row, column]) for x in (album.spot, album.town, album.region))
        if other.place:
            odds = (
                spot / (1 - region),
                (town - spot) / (1 - region),
                (region - town) / (1 - region),
            )
            text = f"{other.name}, taken with it, is from {other.place.label}"
            found.append(_Stated(other.place, odds, text, (other.id,)))
    for hint, p, owner in album.hints(row):
        if hint.place:
            # A folder that is named after a town also holds the outings from it.
            odds = (0.8 * odds_of(p), 0.1 * odds_of(p), 0.1 * odds_of(p))
            found.append(
                _Stated(hint.place, odds, quoted(hint, owner), (owner.id,) if owner else ())
            )
    best: dict[tuple[float, ...], _Stated] = {}
    for x in sorted(found, key=lambda x: (-sum(x.odds) - x.odds[0], x.text)):
        best.setdefault((round(x.place.lat, 2), round(x.place.lon, 2), x.place.radius_km), x)
    return [*best.values()][:_STATED]


def _add_stated(chart: Chart, field: Matrix, clues: Clues, stated: list[_Stated]) -> list[Evidence]:
    """Adds to one photo's field and clues, in place, the parts that the stated places explain."""
    cells, own = chart.cells(field[None], clues[None]), field.copy()
    weights = []
    for number, x in enumerate(stated):
        clue, shares, usual = _on_chart(chart, x.place)
        held = float(own @ shares) + 1e-30
        of_field = (sum(x.odds) if _is_wide(x.place) else x.odds[2]) * _tempered(held / usual)
        field += own * shares * np.float32(of_field / held)
        weights.append(of_field)
        if not _is_wide(x.place):
            agreement = _tempered(chart.lifts(cells, clue["cell"][None]).item())
            at = KEPT_CLUES + 2 * number
            added = clues[at : at + 2]
            added[:] = clue
            added["point"]["spread_km"] = np.maximum(x.place.radius_km, [_SPOT_KM, _TOWN_KM])
            added["odds"] = np.multiply(x.odds[:2], agreement)
            weights[-1] += float(added["odds"].sum())
    shares_of_all = np.divide(weights, 1 + sum(weights)).tolist()
    return [
        Evidence("where", x.text, share, x.photos)
        for x, share in zip(stated, shares_of_all, strict=True)
        if share >= _WORTH_TELLING
    ]


def _narrow(chart: Chart, field: Matrix, clues: Clues, place: Place) -> None:
    """Leaves, in place, only what lies in the photo's own known place."""
    field *= _spots_inside(chart, place)
    clues["odds"] *= share_inside(clues["point"], place)
    # The spots of a small place are few, and the photo may be of none of them.
    elsewhere = 1 / (1 + np.count_nonzero(field) / 2)
    clues[-1:] = _on_chart(chart, place)[0]
    clues["odds"][-1] = elsewhere * field.sum() + 1e-30


@lru_cache(maxsize=256)
def _spots_inside(chart: Chart, place: Place) -> np.ndarray:
    return share_inside(chart.spots, place) >= 0.5


@lru_cache(maxsize=256)
def _on_chart(chart: Chart, place: Place) -> tuple[Clues, Matrix, float]:
    """The place as a clue, each spot's share in it (or in the region around a small place), and
    how much of the prior those shares hold."""
    clue = chart.clues_at(point_of(place))
    if _is_wide(place) and _spots_inside(chart, place).any():
        shares = _spots_inside(chart, place).astype(np.float32)
    else:
        around = chart.region_kernel[chart.levels.parents[CELL][clue["cell"][0]]]
        shares = around[chart.levels.parents[CELL]][chart.levels.parents[SPOT]]
    return clue, shares, float(chart.prior @ shares)


def _is_wide(place: Place) -> bool:
    return is_area(place) or place.radius_km > _WIDE_KM


def _tempered(lift: float) -> float:
    return (lift + 0.01) ** _AGREEMENT
