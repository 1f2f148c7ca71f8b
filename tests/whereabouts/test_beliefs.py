from datetime import date

import numpy as np
import pytest

from photolore.whereabouts import YEARS, PlaceBelief, YearBelief, p_between, p_inside, p_near
from photolore.whereabouts.points import disc_share, point_of
from photolore.world import Period, gazetteer


def place(name):
    return gazetteer().find(name)


def belief(**shares):
    points = np.concatenate([point_of(place(name)) for name in shares])
    points["p"] = [*shares.values()]
    return PlaceBelief.from_points(points[None])[0]


def test_a_position_is_kept_to_the_metre():
    exact = PlaceBelief.from_bytes(PlaceBelief.from_position(47.37012, 8.54034).to_bytes())
    assert (exact.lat, exact.lon, exact.country, exact.radius_km) == (47.37012, 8.54034, "CH", 0)
    assert exact.likely() == (place("Zurich"), 1)
    assert exact.p_near(47.371, 8.54, 0.2) == pytest.approx(1)
    assert exact.p_near(47.38, 8.54, 0.2) == pytest.approx(0)
    assert len(exact.to_bytes()) <= 720


def test_a_town_amid_likely_neighbours_beats_a_likelier_one_alone():
    assert belief(Tokyo=0.36, Amsterdam=0.33, Rotterdam=0.31).country == "NL"


def test_the_radius_holds_four_fifths():
    guess = belief(Lisbon=0.5, Porto=0.2, Madrid=0.2, Tokyo=0.1)
    assert 450 < guess.radius_km < 550
    assert guess.p_near(guess.lat, guess.lon, guess.radius_km) == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize(
    ("shares", "name"),
    [
        ({"Lisbon": 0.7, "Tokyo": 0.3}, "Lisbon"),
        ({"Lisbon": 0.4, "Porto": 0.3, "Tokyo": 0.3}, "Portugal"),
        ({"Lisbon": 0.35, "Madrid": 0.35, "Tokyo": 0.3}, "Europe"),
        ({"Lisbon": 0.2, "Tokyo": 0.1}, None),
    ],
)
def test_the_finest_likely_place_is_named(shares, name):
    likely = belief(**shares).likely()
    assert (likely and likely[0].name) == name


def test_a_coarse_fact_keeps_the_towns_that_agree_with_it():
    narrowed = belief(Tokyo=0.7, Lisbon=0.2, Porto=0.1).within(place("Portugal"))
    assert narrowed.alternatives(1) == [(place("Lisbon"), pytest.approx(2 / 3, abs=0.01))]
    assert narrowed.p_inside(place("Portugal")) == pytest.approx(1, abs=0.002)


def test_a_fact_that_the_belief_ruled_out_replaces_it():
    narrowed = belief(Tokyo=1).within(place("Portugal"))
    assert narrowed.likely()[0] == place("Portugal")
    assert narrowed.radius_km == pytest.approx(place("Portugal").radius_km, rel=0.05)


def test_queries_over_many_beliefs_know_states_countries_and_continents():
    packed = [belief(Boston=0.6, Chicago=0.4).packed, belief(Lisbon=1).packed] * 2500
    for name, expected in {"Massachusetts": 0.6, "United States": 1, "North America": 1}.items():
        assert p_inside(packed, place(name)) == pytest.approx([expected, 0] * 2500, abs=0.002)
    assert p_near(packed, 38.72, -9.14, 50) == pytest.approx([0, 1] * 2500, abs=0.002)
    assert len(p_inside([], place("Lisbon"))) == len(p_between([], 1900, 1950)) == 0


def test_nearness_reaches_over_the_date_line():
    assert PlaceBelief.from_position(-16.8, 179.99).p_near(-16.8, -179.99, 5) == pytest.approx(1)


@pytest.mark.parametrize(("away", "radius"), [(0, 1), (0, 0.3), (1, 1), (2, 1), (9, 10), (3, 10)])
def test_the_share_in_a_disc_is_close_to_a_sampled_gaussians(away, radius):
    x, y = np.random.default_rng(0).normal(0, 1 / 1.794, (2, 50_000))
    sampled = (np.hypot(x - away, y) <= radius).mean()
    assert disc_share(np.array(away), np.array(1.0), radius) == pytest.approx(sampled, abs=0.07)


def test_a_curve_survives_packing():
    curve = np.exp(-0.5 * ((YEARS - 1934) / 5) ** 2)
    packed = YearBelief.from_curves(curve[None])[0].to_bytes()
    years = YearBelief.from_bytes(packed)
    assert len(packed) <= 250
    assert (years.earliest, years.year, years.latest) == (1928, 1934, 1940)
    assert years.curve == pytest.approx(curve / curve.sum(), abs=0.003)
    assert p_between([packed], 1930, 1939)[0] == pytest.approx(0.68, abs=0.02)


def test_a_period_narrows_the_years_or_replaces_them():
    thirties = YearBelief.from_period(Period.years(1930, 1939))
    assert thirties.within(Period.years(1938, 1960)).p_between(1938, 1939) == pytest.approx(1)
    assert thirties.within(Period.years(1962)).year == 1962


def test_no_year_is_in_the_future():
    century = YearBelief.from_period(Period.years(2001, 2100))
    assert century.p_between(date.today().year + 1, 2100) == 0
