"""Accuracy of places and dates, with ablations. Run as `python -m benchmarks.whereabouts [PART]`.

Every figure is from weights fitted without the photographers, or the collection, that it scores.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from benchmarks.harness import publish
from benchmarks.whereabouts_data import (
    Dated,
    Placed,
    candidates_of,
    dated,
    knowledge,
    members_of,
    placed,
)
from photolore.encoder import Encoder
from photolore.facts.albums import conclude
from photolore.metrics.whereabouts import place_scores, summarise, year_scores
from photolore.whereabouts import PlaceBelief, Whereabouts, YearBelief
from photolore.whereabouts.model import Parts
from photolore.world import Period, gazetteer
from scripts import whereabouts_fits as fits
from scripts.fit_whereabouts import Workshop, fit_albums

FOLDS = 3
LAYOUTS = {
    "a folder each photographer, with days": (True, True),
    "a folder each photographer, no dates": (True, False),
    "one folder, with days": (False, True),
    "one folder, no dates": (False, False),
}

Row = dict[str, object]


def ablations(workshop: Workshop) -> dict[str, dict]:
    directions, priors = set(workshop.terms.directions), set(workshop.terms.priors)
    return {
        "towns only, no atlas": {"allowed": workshop.terms.priors["is a sight"] == 0},
        "plain likeness to the spots' prompts": {"without": directions - {"sight", "town"}},
        "no regions' names or looks": {"without": ["name of the region", "look of the region"]},
        "no priors": {"without": priors - {"is a sight"}},
        "no mean photo (as for other encoders)": {"without": ["mean photo"]},
    }


def place_rows(photos: Placed, guesses: dict[str, dict[int, PlaceBelief]]) -> Iterator[Row]:
    for name, by_row in guesses.items():
        some = photos.only(np.array([*by_row]))
        columns = np.array([(x.lat, x.lon, x.radius_km) for x in by_row.values()]).T
        scores = place_scores(*columns, some.lat, some.lon)
        for counting, weights in (("every photo", None), ("20 a photographer", some.weights)):
            estimates = summarise(scores, some.photographers.tolist(), weights)
            yield {"setting": name, "counting": counting, "photos": len(by_row), **estimates}


def score_places(encoder: Encoder, ablate: bool) -> list[Row]:
    workshop, photos = Workshop(encoder), placed(encoder)
    guesses: dict[str, dict[int, PlaceBelief]] = defaultdict(dict)
    for fold in range(FOLDS):
        out = photos.folds(FOLDS) == fold
        train, rows = photos.only(~out), np.flatnonzero(out).tolist()

        def keep(name: str, found: Sequence, rows: list[int] = rows) -> None:
            guesses[name].update(zip(rows, (x.place for x in found), strict=True))

        if ablate:
            for name, settings in ablations(workshop).items():
                keep(name, workshop.fit_places(train, **settings).evidence(photos.vectors[out]))
            continue
        model = workshop.fit_places(train)
        own = model.evidence(photos.vectors)
        keep("a photo alone", [own[row] for row in rows])
        informed = model.with_knowledge(*knowledge(encoder))
        keep("a photo alone, with passages", informed.evidence(photos.vectors[out]))
        fit_albums(model, train)
        for name, layout in LAYOUTS.items():
            members = members_of(photos, own, *layout)
            candidates = candidates_of(members)
            keep(name, conclude(model, members, {row: candidates[row] for row in rows}))

        members = members_of(photos, own, True, True)
        candidates, hidden = candidates_of(members), [row for row in rows if row % 4]
        tags = gazetteer().describe_all(photos.lat, photos.lon)
        members = [x if x.id % 4 else replace(x, place=tags[x.id]) for x in members]
        found = conclude(model, members, {row: candidates[row] for row in hidden})
        keep("folders with days, a quarter geotagged: the others", found, hidden)
    return [*place_rows(photos, guesses)]


def year_row(name: str, setting: str, photos: Dated, beliefs: Sequence[YearBelief]) -> Row:
    year, earliest, latest = np.array([(x.year, x.earliest, x.latest) for x in beliefs]).T
    scores = year_scores(year, earliest, latest, photos.first, photos.last)
    row: Row = {"collection": name, "setting": setting, "photos": len(year)}
    estimates = summarise(scores, photos.groups.tolist())
    return row | estimates | {"median_interval_years": float(np.median(latest - earliest))}


def score_years(encoder: Encoder) -> Iterator[Row]:
    collections, shipped = dated(encoder), Whereabouts.default(encoder)
    dating, informed = shipped.parts.dating, shipped.with_knowledge(*knowledge(encoder))

    def years(model: Whereabouts, vectors: np.ndarray) -> list[YearBelief]:
        return [own.year for own in model.evidence(vectors)]

    for name, photos in collections.items():
        others = [x for x in collections.values() if x.source != photos.source]
        weights = fits.fit_dating(dating, others, encoder.logit_scale)
        for setting, tried in {
            "its source left out of the fit": weights,
            "the same, year prompts only": replace(weights, process=0, best_cue=0, grey=0),
        }.items():
            parts = Parts(encoder)
            parts.chart, parts.dating = shipped.parts.chart, replace(dating, weights=tried)
            yield year_row(name, setting, photos, years(Whereabouts(parts), photos.vectors))
        yield year_row(name, "as shipped", photos, years(shipped, photos.vectors))
        yield year_row(name, "as shipped, with passages", photos, years(informed, photos.vectors))

    name = "New York prints"
    prints, beliefs = collections[name], {}
    periods = np.array([Period.years(year) for year in prints.first.tolist()])
    for out in (prints.groups % 5 == fold for fold in range(5)):
        places = [None] * np.count_nonzero(~out)
        model, _ = shipped.learn(prints.vectors[~out], places, periods[~out], prints.groups[~out])
        beliefs.update(zip(np.flatnonzero(out), years(model, prints.vectors[out]), strict=True))
    in_order = [beliefs[row] for row in sorted(beliefs)]
    yield year_row(name, "after learn, 5 folds by group", prints, in_order)
    for name in ("DOCUMERICA", "Im2GPS3k"):
        photos = collections[name]
        yield year_row(name, "after learn on the prints", photos, years(model, photos.vectors))


def main() -> None:
    encoder = Encoder()
    parts = {
        "places": lambda: score_places(encoder, ablate=False),
        "ablations": lambda: score_places(encoder, ablate=True),
        "years": lambda: [*score_years(encoder)],
    }
    for name in sys.argv[1:] or parts:
        publish(f"whereabouts_{name}", parts[name]())


if __name__ == "__main__":
    main()
