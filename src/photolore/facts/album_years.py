"""A photo's year, from its own looks, its neighbours and its hints."""

import numpy as np

from photolore.facts.links import Album, odds_of, quoted, some_photos
from photolore.whereabouts import Evidence, YearBelief
from photolore.whereabouts.pooling import pooled_years, years_with
from photolore.whereabouts.year_belief import curves_of
from photolore.world import Period

_LEAST_LINKED = 0.3
_WORTH_TELLING = 0.02
_EXACT_SHARE = 0.4  # of a neighbour's odds: that the two are from the very same years


def album_years(album: Album) -> list[tuple[YearBelief, list[Evidence]]]:
    """For each target its belief, and the evidence that did not come from the photo itself."""
    members = album.members
    curves = curves_of([member.own.year.packed for member in members])
    known = np.array([member.period is not None for member in members])
    undated = album.region * album.novelty * ~known
    undated *= undated.sum(axis=1, keepdims=True) >= _LEAST_LINKED
    pooled = pooled_years(curves[album.targets], curves, undated)

    found: list[tuple[YearBelief, list[Evidence]]] = []
    for row, target in enumerate(members[column] for column in album.targets):
        period = target.period and target.period.widened
        if period and period.first_year == period.last_year:
            found.append((YearBelief.from_period(period), []))
            continue
        curve, lines = _with_stated(
            album, row, pooled[row], np.flatnonzero(known * album.region[row])
        )
        if undated[row].any():
            total = float(undated[row].sum())
            weight = (1 - sum(line.weight for line in lines)) * total / (1 + total) / 2
            text = f"the look of {some_photos(undated[row])} kept with it"
            lines.append(Evidence("when", text, weight, album.strongest(undated[row])))
        belief = YearBelief.from_curves(curve[None])[0] if lines else target.own.year
        found.append((belief.within(period) if period else belief, lines))
    return found


def _with_stated(
    album: Album, row: int, curve: np.ndarray, dated: np.ndarray
) -> tuple[np.ndarray, list[Evidence]]:
    """The curve with the dates of neighbours and hints. Each span counts once, at its best odds."""
    best: dict[tuple[int, int], tuple[float, float, str, tuple[int, ...]]] = {}

    def offer(period: Period, p: float, exact: float, text: str, photos: tuple[int, ...]) -> None:
        span = period.widened.first_year, period.widened.last_year
        best[span] = max(best.get(span, (0, 0, "", ())), (odds_of(p), exact, text, photos))

    for column in dated.tolist():
        if (other := album.members[column]).period:
            years = dict.fromkeys(map(str, (other.period.first_year, other.period.last_year)))
            text = f"{other.name}, kept with it, is from {' to '.join(years)}"
            offer(other.period, float(album.region[row, column]), _EXACT_SHARE, text, (other.id,))
    for hint, p, owner in album.hints(row):
        if hint.period:
            offer(hint.period, p, 0.9, quoted(hint, owner), (owner.id,) if owner else ())
    if not best:
        return curve, []
    best = dict(sorted(best.items()))
    parts = years_with(curve, {span: (x[0] * x[1], x[0] * (1 - x[1])) for span, x in best.items()})
    weighed = sorted(zip(parts[1:].sum(axis=1).tolist(), best.values(), strict=True), reverse=True)
    lines = [
        Evidence("when", text, weight, photos)
        for weight, (_, _, text, photos) in weighed[:3]
        if weight >= _WORTH_TELLING
    ]
    return parts.sum(axis=0) if lines else curve, lines
