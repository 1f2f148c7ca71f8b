from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from benchmarks.harness import labelled, photo_vectors
from benchmarks.whereabouts_data import placed
from photolore.errors import PhotoloreError
from photolore.metrics.whereabouts import place_scores
from photolore.whereabouts import YEARS, OwnEvidence, Whereabouts, passage_text
from photolore.whereabouts.dating import Dating
from photolore.whereabouts.levels import AREA, CELL, group_spots
from photolore.whereabouts.looks import SHIPPED_PROMPTS
from photolore.whereabouts.spots import list_spots
from photolore.whereabouts.terms import list_terms
from photolore.world import Passage, Period, distance_km, gazetteer


@pytest.fixture(scope="module")
def model(encoder):
    return Whereabouts.default(encoder)


@pytest.fixture(scope="module")
def flickr(data, encoder):
    return placed(encoder)


@pytest.fixture(scope="module")
def prints(data, encoder):
    years = np.array([int(row["year"]) for row in labelled("dates/new_york")])
    return photo_vectors("dates/new_york", encoder), years


def years_off(model, vectors, years):
    return np.abs([own.year.year for own in model.evidence(vectors)] - years).mean()


def test_every_prompt_is_shipped_and_the_levels_nest(encoder, model, tmp_path, monkeypatch):
    spots, levels = group_spots(list_spots())
    model.parts.weights  # noqa: B018  (read before the cache is hidden)
    monkeypatch.setenv("PHOTOLORE_CACHE", str(tmp_path))
    monkeypatch.setattr(encoder, "embed_texts", lambda texts: pytest.fail(f"not shipped: {texts}"))
    asked = []

    def embed(texts):
        asked.extend(texts)
        return np.random.default_rng(0).normal(size=(len(texts), 8)).astype(np.float32)

    list_terms(spots, levels, embed)
    Dating.build(embed, model.parts.weights.dating)
    assert len(encoder.embed_prompts(asked, SHIPPED_PROMPTS)) > 15_000
    for level, reach_km in ((CELL, 20), (AREA, 180)):
        own, head = levels.points[0], levels.points[level][levels.above_spots(level)]
        assert np.array_equal(own["country"], head["country"])
        assert distance_km(own["lat"], own["lon"], head["lat"], head["lon"]).max() <= reach_km + 0.1


def test_photos_are_placed_with_an_honest_radius(model, flickr):
    guesses = [
        (x.place.lat, x.place.lon, x.place.radius_km) for x in model.evidence(flickr.vectors)
    ]
    *within, coverage = place_scores(*np.transpose(guesses), flickr.lat, flickr.lon).values()
    assert (np.mean(within, axis=1) > [10, 25, 35, 51, 71]).all()
    assert 75 <= coverage.mean() <= 88


def test_a_place_called_likely_mostly_is_right(model, flickr):
    claims = [
        (likely[1], gazetteer().contains(likely[0], [lat], [lon])[0])
        for own, lat, lon in zip(
            model.evidence(flickr.vectors[::6]), flickr.lat[::6], flickr.lon[::6], strict=True
        )
        if (likely := own.place.likely())
    ]
    claimed, right = np.mean(claims, axis=0)
    assert len(claims) > 60
    assert right == pytest.approx(claimed, abs=0.13)


def test_old_prints_are_placed_and_dated(model, prints):
    vectors, years = prints
    found = model.evidence(vectors)
    assert np.mean([own.place.country == "US" for own in found]) > 0.75
    assert years_off(model, vectors, years) < 8
    assert np.median([own.year.latest - own.year.earliest for own in found]) <= 28
    assert all(own.year.p_between(date.today().year + 1, 2100) == 0 for own in found)


@pytest.mark.parametrize("decade", range(1860, 2020, 10))
def test_every_decade_can_be_the_answer(model, flickr, encoder, decade):
    """There are no photos of most decades, so the mean photo is moved towards their words."""
    words = encoder.embed_prompts(
        [f"a photo taken in {y}." for y in range(1840, 2022)], SHIPPED_PROMPTS
    )
    towards = words[decade - 1840 : decade - 1830].mean(axis=0) - words.mean(axis=0)
    vector = flickr.vectors.mean(axis=0) + 0.6 * towards / np.linalg.norm(towards)
    assert abs(model.evidence(vector[None])[0].year.year - (decade + 5)) <= 15


def test_a_sight_is_not_photographed_before_it_is_built(model, flickr):
    """The two marginals, against the joint table that they stand for."""
    chart, scaled = model.parts.chart, model.parts.scaled(flickr.vectors[:4])
    curves = np.tile((YEARS < 2020) / np.sum(YEARS < 2020), (4, 1)).astype(np.float32)
    latest = np.tile(YEARS[-1] == YEARS, (4, 1)).astype(np.float32)
    allowed = np.where(np.arange(len(YEARS)) >= chart.built[:, None], 1, 0.02)
    joint = chart.field(scaled, latest)[0][:, :, None] * allowed * curves[:, None]
    joint /= joint.sum(axis=(1, 2), keepdims=True)
    field, years = chart.field(scaled, curves)
    assert np.allclose(field, joint.sum(axis=2), atol=1e-5)
    assert np.allclose(years, joint.sum(axis=1), atol=1e-5)


def test_evidence_is_compact_and_the_same_in_any_batch(model, flickr):
    together, alone = (
        model.evidence(flickr.vectors[:200])[150],
        model.evidence(flickr.vectors[150:151]),
    )
    assert OwnEvidence.from_bytes(together.to_bytes()) == together
    assert (together.place.lat, together.year.year) == (alone[0].place.lat, alone[0].year.year)
    assert model.evidence(flickr.vectors[:0]) == []


def test_a_passage_that_describes_the_photo_places_dates_and_explains_it(model, encoder):
    from PIL import Image
    from skimage.data import chelsea

    vectors = encoder.embed_images([Image.fromarray(chelsea())])
    passages = [
        Passage("Tabby cat", "A close-up photo of a tabby cat's face with green eyes.",
                lat=64.15, lon=-21.94, first_year=2009, last_year=2009),
        Passage("Harbour", "Trawlers unload cod at the quay.", country="NO", first_year=1066),
        Passage("Unplaced", "A list of numbers."),
    ]  # fmt: skip
    texts = encoder.embed_texts([passage_text(passage) for passage in passages])
    informed = model.with_knowledge(passages, texts)
    before, after = model.evidence(vectors)[0], informed.evidence(vectors)[0]
    assert after.place.p_near(64.15, -21.94, 25) > 10 * before.place.p_near(64.15, -21.94, 25)
    assert after.year.p_between(2009, 2009) > before.year.p_between(2009, 2009)
    assert len(after.to_bytes()) <= 1100
    quoted = [line.text for line in informed.explain(vectors[0]) if "passage" in line.text]
    assert quoted
    assert all("Tabby cat" in text for text in quoted)


def test_a_guide_moves_the_guess_only_when_there_are_views(model, flickr):
    class FirstView:
        def queries(self, vectors, views):
            return views[:, 0], vectors

    guided, (one, other) = replace(model, guide=FirstView()), flickr.vectors[:2, None]
    assert guided.evidence(one) == model.evidence(one)
    assert guided.evidence(one, other[None])[0].place.lat == model.evidence(other)[0].place.lat


def test_learning_dates_helps_on_like_photos_and_spares_the_rest(model, prints, flickr):
    vectors, years = prints
    periods = [Period.years(year) for year in years[:500].tolist()]
    learned, (where, when) = model.learn(vectors[:500], [None] * 500, periods, range(500))
    assert (where.kept, when.kept) == (False, True)
    assert "20 photos" in where.reason
    restored = model.from_bytes(learned.to_bytes())
    assert restored.evidence(vectors[500:]) == learned.evidence(vectors[500:])
    assert years_off(restored, vectors[500:], years[500:]) < 4.6
    assert years_off(restored, flickr.vectors, np.array([x.year for x in flickr.days])) < 4


def test_learning_places_finds_the_owners_town(model, flickr):
    own = flickr.only(flickr.photographers == np.bincount(flickr.photographers).argmax())
    places = gazetteer().describe_all(own.lat[:150], own.lon[:150])
    learned, (where, _) = model.learn(own.vectors[:150], places, [None] * 150, own.days[:150])
    assert where.kept

    def near(model):
        guesses = np.array([(x.place.lat, x.place.lon) for x in model.evidence(own.vectors[150:])])
        return np.mean(distance_km(*guesses.T, own.lat[150:], own.lon[150:]) < 25)

    assert near(model.from_bytes(learned.to_bytes())) > near(model) + 0.1


def test_a_fit_that_does_not_carry_over_to_other_groups_is_dropped(model, flickr):
    vectors = flickr.vectors[:60]
    said = [Period.years(own.year.year) for own in model.evidence(vectors)]
    learned, (_, when) = model.learn(vectors, [None] * 60, said, range(60))
    assert (when.kept, learned.to_bytes()) == (False, b"")


def test_damaged_learning_names_the_fix(model):
    with pytest.raises(PhotoloreError, match="photolore learn"):
        model.from_bytes(b"not what was saved")
