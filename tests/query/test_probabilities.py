"""Probabilities through `find`, against sums over the models' own distributions."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from photolore.facts.labels import LabelModel
from photolore.facts.refresh import quietly
from photolore.library import revising
from photolore.query import calibration
from photolore.query.conditions import looks
from photolore.store import Store
from photolore.whereabouts import p_between, p_inside, p_near
from photolore.world import gazetteer

ROUNDING = 0.013  # of two stored marginals
BEACH, SAND = 'scene(P, "beach")', 'attribute(P, "sand")'
SEA, SIXTIES = 'shows(P, "the sea")', "taken(P, 1960, 1969)"


def stored(made_up, field):
    store = Store(made_up[0])
    facts = store.editions.facts(store.editions.current_id(), range(1, 601))
    return [getattr(facts[photo], field) for photo in range(1, 601)]


def test_linked_labels_get_their_enumerated_probability(copy, made_up, chances, tmp_path):
    rules = tmp_path / "small.rules"
    rules.write_text(
        "features image.\ncategorical scene: beach, kitchen, street.\n"
        "boolean attribute: sand, sunny.\n"
        "factor image * scene.\nfactor image * attribute.\nfactor scene * attribute.\n"
    )
    model = LabelModel.from_rules(rules.read_text(), copy._choice.encoder())
    graph = model.graph
    graph.feature_weights[:] *= 0.1
    graph.bias[:] = 0, 0, 0, -3, 0
    graph.links[0, 3] = graph.links[3, 0] = 6
    graph.bias[0] = -3
    install(copy, model)

    worlds = np.array(
        [[*np.eye(3)[s], sand, sunny] for s in range(3) for sand in (0, 1) for sunny in (0, 1)]
    )
    fields = graph.fields(made_up[1][1:] - model.centre)
    weights = np.exp(fields @ worlds.T + ((worlds @ graph.links) * worlds).sum(axis=1) / 2)
    p = weights / weights.sum(axis=1, keepdims=True)
    both, product = p @ (worlds[:, 0] * worlds[:, 3]), (p @ worlds[:, 0]) * (p @ worlds[:, 3])
    assert np.abs(both - product).mean() > 0.1
    assert chances(copy, f"{BEACH}, {SAND}")[1:] == pytest.approx(both, abs=0.007)
    either = p @ np.maximum(worlds[:, 0], worlds[:, 3])
    assert chances(copy, BEACH, SAND)[1:] == pytest.approx(either, abs=ROUNDING)


def install(library, model):
    models = library._choice.ready()
    edition = replace(models.edition, label_model=model.to_bytes())
    revising.revise(library._store, models, edition, quietly)


def test_the_default_model_is_asked_for_its_joint(shelf, made_up, encoder, chances):
    model = LabelModel.default(encoder)
    columns = [
        model.vocabulary.index("scene", "beach"),
        model.vocabulary.index("attribute", "sand"),
    ]
    worlds, p = model.joint(made_up[1][1:], None, columns)
    found = chances(shelf, f"{BEACH}, {SAND}")
    assert found[1:] == pytest.approx(p @ worlds.all(axis=1), abs=0.007)
    assert np.abs(found - chances(shelf, BEACH) * chances(shelf, SAND)).max() > 0.05


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (BEACH, SAND),
        (SAND, 'affords(P, "swimming")'),
        (BEACH, 'scene(P, "coast")'),
        (BEACH, SEA),
        ('inside(P, "Europe")', 'inside(P, "Lisbon")'),
        ('inside(P, "United States")', 'near(P, "Boston", 300)'),
        (SIXTIES, 'after(P, "May 1965")'),
    ],
)
def test_a_part_and_its_negation_add_up(shelf, chances, one, other):
    both, only = chances(shelf, f"{one}, {other}"), chances(shelf, f"{one}, not {other}")
    whole = chances(shelf, one)
    assert whole.max() > 0.5
    assert both + only == pytest.approx(whole, abs=ROUNDING)
    assert chances(shelf, one, other) == pytest.approx(only + chances(shelf, other), abs=ROUNDING)


@pytest.mark.parametrize(
    "body",
    [
        f'{BEACH}, scene(P, "coast")',
        f'{BEACH}, scene(P, "coast"), {SAND}',
        f"{SEA}, not {SEA}",
        'inside(P, "Portugal"), inside(P, "Spain")',
        'inside(P, "Lisbon"), inside(P, "Porto")',
        f"{SIXTIES}, after(P, 1969)",
    ],
)
def test_what_cannot_be_has_probability_zero(shelf, body):
    results = shelf.find(f"answer(P) :- {body}.", top=5)
    assert results.p == pytest.approx([0] * 5, abs=1e-9)
    assert results.notices[0].startswith("Nothing is likely")


def test_rules_that_share_a_part_count_it_once(shelf, chances):
    union = chances(shelf, f"{SEA}, {SIXTIES}", f"{SEA}, {SAND}", f"{SEA}, {SIXTIES}")
    neither = (1 - chances(shelf, SIXTIES)) * (1 - chances(shelf, SAND))
    assert union == pytest.approx(chances(shelf, SEA) * (1 - neither), abs=1e-6)


def test_places_and_years_are_the_beliefs_own(shelf, made_up, chances):
    places, years = stored(made_up, "place"), stored(made_up, "years")
    for name in ("Portugal", "Asia", "Massachusetts", "Madrid"):
        expected = p_inside(places, gazetteer().find(name))
        assert chances(shelf, f'inside(P, "{name}")')[1:] == pytest.approx(expected, abs=2e-3)
    expected = p_near(places, 40, -5, 400)
    assert chances(shelf, "near(P, 40, -5, 400)")[1:] == pytest.approx(expected, abs=2e-3)
    assert chances(shelf, SIXTIES)[1:] == pytest.approx(p_between(years, 1960, 1969), abs=1e-5)
    compared = chances(shelf, "year(P, Y), Y >= 1960, 1970 > Y")
    assert compared == pytest.approx(chances(shelf, SIXTIES))
    gap = chances(shelf, "year(P, Y), Y >= 1960, Y < 1970, Y != 1962")
    assert gap == pytest.approx(compared - chances(shelf, "year(P, 1962)"), abs=1e-6)


def test_a_known_day_answers_finer_questions(shelf, chances):
    # Photo 12 was taken on 15 February 1962.
    for date, p in [("1962-02-15", 1), ("February 1962", 1), ("1962-02-16", 0), ("March 1962", 0)]:
        assert chances(shelf, f'taken(P, "{date}")')[12] == p
    assert chances(shelf, 'before(P, "1962-02-15")')[12] == 0
    assert chances(shelf, 'after(P, "1962-02-14")')[12] == 1
    month, year = (chances(shelf, f'taken(P, "{x}")')[13] for x in ("1999-03", "1999"))
    assert month == pytest.approx(year * 31 / 365)


def test_what_a_person_entered_is_certain(copy, chances):
    chances(copy, f'{BEACH}, {SAND}, inside(P, "Lisbon"), {SIXTIES}')  # so that it must catch up
    copy.label(7, scene="beach", attributes=["sand", "not sunny"], place="Lisbon", date="June 1965")
    said = f'{BEACH}, {SAND}, not attribute(P, "sunny"), inside(P, "Lisbon"), {SIXTIES}'
    for body in (said, f'{said}, inside(P, "Portugal")', 'near(P, "Lisbon")', BEACH):
        assert chances(copy, body)[7] == 1
    assert chances(copy, 'scene(P, "coast")')[7] == 0
    assert chances(copy, 'taken(P, "1965-06-01", "1965-06-15")')[7] == pytest.approx(0.5)
    record = copy.show(7).to_json()
    swimming = chances(copy, f'{BEACH}, affords(P, "swimming")')[7]
    assert swimming == pytest.approx(record["affordances"]["swimming"], abs=1e-3)


def test_without_guesses_only_stated_places_and_dates_count(copy, chances):
    copy.label(7, place="Portugal", date="1960s")
    ids = np.arange(601)
    in_portugal = (ids > 0) & (ids % 3 == 0) & (ids // 3 % 5 < 2)
    assert (
        chances(copy, 'inside(P, "Portugal")', guesses=False) == (in_portugal | (ids == 7))
    ).all()
    elsewhere = (ids > 0) & (ids % 3 == 0) & ~in_portugal
    assert (chances(copy, 'not inside(P, "Portugal")', guesses=False) == elsewhere).all()
    for body in ('inside(P, "Lisbon")', 'not inside(P, "Lisbon")', "taken(P, 1962)"):
        assert chances(copy, body, guesses=False)[7] == 0
    assert chances(copy, SIXTIES, guesses=False)[7] == 1
    assert (chances(copy, "undated(P)") == ((ids % 4 > 0) & (ids != 7))).all()
    assert (chances(copy, "unplaced(P)") == ((ids % 3 > 0) & (ids != 7))).all()


@pytest.mark.parametrize("compiled_from", [10**9, 1])
def test_free_text_is_scored_on_the_stored_vectors(
    shelf, made_up, encoder, monkeypatch, compiled_from
):
    monkeypatch.setattr(looks, "_COMPILED_FROM", compiled_from)
    direction, offset = calibration.text_odds("a stove", encoder)
    expected = looks.sigmoid(made_up[1][1:] @ direction + offset)
    results = shelf.find("a stove", top=20)
    assert results.ids.tolist() == (np.argsort(-expected)[:20] + 1).tolist()
    assert results.p == pytest.approx(expected[results.ids - 1])


PARTS = [
    BEACH, SAND, SEA, SIXTIES, 'scene(P, "kitchen")', 'scene(P, "forest")', 'attribute(P, "sunny")',
    'affords(P, "shopping")', 'inside(P, "Europe")', 'inside(P, "Boston")', 'inside(P, "Texas")',
    'inside(P, "Japan")', 'near(P, "Porto", 200)', "near(P, 48.8, 2.3, 5)", "like(P, 5)",
    "after(P, 2004)", 'taken(P, "1999-03")', "undated(P)", 'keyword(P, "family")',
]  # fmt: skip
literals = st.builds(str.__add__, st.sampled_from(["", "", "not "]), st.sampled_from(PARTS))
rules = st.lists(literals, min_size=1, max_size=3).map(", ".join)


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.lists(rules, min_size=1, max_size=2), st.sampled_from([1, 10]), st.booleans())
def test_pruning_loses_nothing(shelf, chances, bodies, top, guesses):
    everything = np.sort(chances(shelf, *bodies, guesses=guesses)[1:])[::-1]
    query = "".join(f"answer(P) :- {body}." for body in bodies)
    assert shelf.find(query, top, guesses=guesses).p == pytest.approx(
        everything[:top], rel=1e-6, abs=1e-11
    )
    likely = shelf.find(query, min_p=0.0501, guesses=guesses).p
    assert likely == pytest.approx(everything[everything >= 0.0501], rel=1e-6)
