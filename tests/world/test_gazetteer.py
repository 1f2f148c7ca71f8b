import json
import subprocess
import sys

import numpy as np
import pytest

from photolore.errors import PhotoloreError
from photolore.world import (
    AmbiguousPlace,
    Place,
    PlaceError,
    UnknownPlace,
    distance_km,
    gazetteer,
    unit_vectors,
)
from photolore.world.nearest import nearest
from photolore.world.stored import stored


@pytest.fixture(scope="module")
def world():
    return gazetteer()


def test_distances_broadcast_and_cross_the_date_line():
    assert distance_km(51.507, -0.128, 48.857, 2.352) == pytest.approx(343.5, abs=1)
    assert distance_km(0, 179.5, [0, 0], [-179.5, -0.5]) == pytest.approx([111.2, 20015.1], abs=0.1)


def test_nearest_equals_comparing_all_pairs():
    random = np.random.default_rng(0)
    sites = unit_vectors(random.normal(45, 15, 3000), random.normal(0, 60, 3000))
    spread = unit_vectors(random.uniform(-90, 90, 1500), random.uniform(-180, 180, 1500))
    points = np.concatenate([spread, sites[:300], np.repeat(spread[:1], 500, axis=0)])
    assert (nearest(points, sites) == (points @ sites.T).argmax(axis=1)).all()


@pytest.mark.parametrize(
    ("label", "texts"),
    [
        (
            "Lisbon, Portugal, Europe",
            ["Lisbon", " LISBOA ", "Lisbon (Portugal)", "Portugal, Lisbon"],
        ),
        ("Munich, Germany, Europe", ["München", "munchen", "Munich, Bavaria"]),
        ("Zurich, Switzerland, Europe", ["Zürich", "47.37, 8.54", "47°22'12\"N 8°32'24\"E"]),
        ("Zurich, Switzerland, Europe", ["47,37; 8,54", "47.37 8.54", "near Zurich", "Zurich CH"]),
        ("Paris, France, Europe", ["Paris"]),
        ("Paris, Texas, United States, North America", ["Paris, Texas", "paris tx usa"]),
        ("Boston, Massachusetts, United States, North America", ["Boston", "Boston MA"]),
        ("St. Louis, Missouri, United States, North America", ["Saint Louis, MO"]),
        ("New York City, New York, United States, North America", ["New York", "NYC"]),
        ("New York, United States, North America", ["New York State"]),
        ("United Kingdom, Europe", ["UK", "U.K.", "GB"]),
        ("United States, North America", ["USA", "the United States"]),
        ("Netherlands, Europe", ["the Netherlands", "Holland"]),
        ("Singapore, Asia", ["Singapore"]),
        ("Tuscany, Italy, Europe", ["Tuscany", "Toscana"]),
        ("Scotland, United Kingdom, Europe", ["Scotland"]),
        ("Ontario, Canada, North America", ["Ontario"]),
        ("Europe", ["europe"]),
    ],
)
def test_names_of_one_place(world, label, texts):
    assert {text: world.find(text).label for text in texts} == dict.fromkeys(texts, label)


def test_landmarks_are_found(world):
    wharf = world.find("fishermans wharf")
    assert wharf.kind == "landmark" and distance_km(wharf.lat, wharf.lon, 37.808, -122.416) < 1
    assert world.find("Fisherman’s Wharf, San Francisco") == wharf
    assert Place.from_json(json.loads(json.dumps(wharf.to_json()))) == wharf


@pytest.mark.parametrize("text", ["Springfield", "Georgia", "Cambridge", "San Pedro, Mexico"])
def test_an_ambiguous_name_says_how_to_name_each_place(world, text):
    with pytest.raises(AmbiguousPlace) as caught:
        world.find(text)
    assert len(caught.value.candidates) > 1
    for place, spelling in zip(caught.value.candidates, caught.value.spellings, strict=True):
        found = world.find(spelling)
        assert repr(spelling) in str(caught.value)
        assert distance_km(place.lat, place.lon, found.lat, found.lon) < 0.1


def test_unknown_names_and_impossible_positions(world):
    with pytest.raises(UnknownPlace, match="Did you mean 'Lisbon'"):
        world.find("Lisbn")
    with pytest.raises(UnknownPlace, match="Lisbon, Portugal"):
        world.find("Lisbon, Japan")
    for text in ("", "no", "1962", "x " * 10**5):
        assert world.candidates(text) == []
    with pytest.raises(PlaceError, match="swapped"):
        world.find("151.2, -33.9")
    with pytest.raises(PlaceError, match="no position"):
        world.describe(float("nan"), 0)


def test_labels_find_their_places(world):
    places = [world.areas[row] for row in range(len(world.areas))]
    places += [world.town(row) for row in range(300) if world.towns.city[row] == row]
    places += [world.sights[row] for row in range(0, len(world.sights), 50)]
    assert [place.label for place in places if place not in world.candidates(place.label)] == []


@pytest.mark.parametrize(
    ("lat", "lon", "start"),
    [
        (48.861, 2.336, "Paris, France"),  # not its first arrondissement
        (40.68, -73.95, "New York City"),  # not Brooklyn
        (40.72, -74.06, "Jersey City, New Jersey"),
        (41.903, 12.466, "Rome, Italy"),
        (41.902, 12.455, "Vatican City"),
        (48.58, 7.78, "Strasbourg, France"),
        (48.573, 7.815, "Kehl, Germany"),
        (22.28, 114.16, "Hong Kong"),
        (43.12, 131.89, "Vladivostok, Russia, Asia"),
        (30, -40, "open sea or wilderness"),
        (-80, 0, "Antarctica"),
    ],
)
def test_positions_get_the_name_a_person_would_use(world, lat, lon, start):
    point = world.describe(lat, lon)
    assert point.label.startswith(start)
    assert (point.kind, point.lat, point.lon) == ("point", lat, lon)


def test_a_batch_is_described_as_each_alone(world):
    random = np.random.default_rng(1)
    lat, lon = random.uniform(-70, 70, 60), random.uniform(-180, 180, 60)
    assert world.describe_all(lat, lon) == list(map(world.describe, lat, lon))
    assert world.describe_all([], []) == []
    assert world.describe(30, -40).country is None


POSITIONS = {
    "Siena": (43.318, 11.331),
    "Rome": (41.89, 12.49),
    "Edinburgh": (55.95, -3.19),
    "Zermatt": (46.02, 7.75),
    "Oslo": (59.91, 10.75),
    "Fenway Park": (42.347, -71.097),
    "Atlantic": (30, -40),
    "nowhere": (np.nan, np.nan),
}


@pytest.mark.parametrize(
    ("name", "inside"),
    [
        ("Europe", {"Siena", "Rome", "Edinburgh", "Oslo", "Zermatt"}),
        ("Italy", {"Siena", "Rome"}),
        ("Tuscany", {"Siena"}),
        ("England", set()),
        ("Scotland", {"Edinburgh"}),
        ("Scandinavia", {"Oslo"}),
        ("New England", {"Fenway Park"}),
        ("Boston", {"Fenway Park"}),
        ("Portugal", set()),
        ("Alps", {"Zermatt"}),
    ],
)
def test_contains(world, name, inside):
    found = world.contains(world.find(name), *np.array(list(POSITIONS.values())).T)
    assert {name for name, holds in zip(POSITIONS, found, strict=True) if holds} == inside


def test_enclosing_places(world):
    names = [place.name for place in world.enclosing(world.find("Siena"))]
    assert names == ["Tuscany", "Italy", "Europe"]


def test_a_cold_look_up_imports_nothing_heavy(world):
    code = (
        "import sys; from photolore.world import gazetteer; g = gazetteer(); g.find('Lisbon');"
        "g.describe(1, 2); print({'scipy', 'torch', 'numba', 'openvino'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_arrays_are_built_once_and_damage_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PHOTOLORE_CACHE", str(tmp_path))
    stored("a", lambda: {"x": np.arange(3)})
    assert stored("a", lambda: pytest.fail("built again"))["x"].tolist() == [0, 1, 2]
    next(tmp_path.rglob("x.npy")).write_bytes(b"")
    with pytest.raises(PhotoloreError, match="delete"):
        stored("a", dict)
