import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from photolore.errors import PhotoloreError
from photolore.library import review
from photolore.library.review import best_questions
from tests.pictures import LISBON, save_photo


def albums(*sizes, strength=0.9):
    album = np.repeat(np.arange(len(sizes)), sizes)
    links = strength * (album[:, None] == album) * (1 - np.eye(len(album)))
    return np.stack([links, links]), album


def test_each_album_is_asked_about_once_before_any_twice_the_largest_first():
    links, album = albums(3, 1, 8, 5)
    questions = best_questions(links, np.ones((2, len(album))), 3)
    assert [album[row] for row, *_ in questions] == [2, 3, 0]
    assert [len(others) for *_, others in questions] == [7, 4, 2]
    assert questions[0][2] == pytest.approx(7 * 0.9)


def test_only_what_is_unknown_is_asked_and_counts():
    links, _ = albums(3)
    (question,) = best_questions(links, np.array([[0, 0, 0], [0, 1.0, 0]]), 5)
    assert question[:3] == (1, ("date",), 0)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 1000))
def test_each_question_takes_away_the_most_doubt_that_is_left(seed):
    random = np.random.default_rng(seed)
    links = random.random((2, 6, 6)) * (1 - np.eye(6))
    doubt = random.random((2, 6)) * (random.random((2, 6)) < 0.8)

    def left_after(asked):
        left = doubt.copy()
        for topic in range(2):
            for row in asked:
                left[topic] *= 1 - links[topic, row] * (doubt[topic, row] > 0)
        left[:, asked] = 0
        return left

    asked = []
    for row, *_ in best_questions(links, doubt, 6):
        gains = {
            other: np.delete(left_after(asked) - left_after([*asked, other]), other, 1).sum()
            for other in np.flatnonzero(doubt.any(axis=0))
            if other not in asked
        }
        assert gains[row] >= max(gains.values()) - 0.02
        asked.append(row)
    assert sorted(asked) == np.flatnonzero(doubt.any(axis=0)).tolist()


@pytest.fixture
def trip(library, tmp_path):
    """Three photos of one morning, a lone one, and one that needs nothing. Ids by name."""
    folder = tmp_path / "photos"
    for minute, name in enumerate(["cat", "coffee", "motorcycle"]):
        save_photo(folder / "trip" / f"{name}.jpg", name, f"2009:05:23 10:0{minute}:00")
    save_photo(folder / "lone" / "stars.jpg", "stars")
    save_photo(folder / "known" / "rocket.jpg", "rocket", "2015:02:11 18:00:00", LISBON)
    library.index(folder)
    return {hit.path.stem: hit.photo for hit in library.find()}


def test_the_queue_starts_with_an_album_and_its_promise_holds(library, trip):
    first, *rest = library.review()
    assert {first.photo, *first.others} == {trip["cat"], trip["coffee"], trip["motorcycle"]}
    assert first.about == ("place",) and trip["rocket"] not in [doubt.photo for doubt in rest]
    assert first.photo not in [doubt.photo for doubt in library.review(skip=[first.photo])]
    library.label(first.photo, place="Porto")
    assert {glance.place for glance in library.glance(first.others)} == {"Porto"}
    assert library.review()[0].settles < first.settles


def test_the_work_is_bounded_in_a_large_library(library, trip, monkeypatch):
    monkeypatch.setattr(review, "RUNS", 1)
    monkeypatch.setattr(review, "RUN_LENGTH", 2)
    assert len(library.review()) == 2


def test_accepting_records_what_was_shown_and_leaves_facts_alone(library, trip):
    library.label(trip["cat"], place="Porto")
    shown = library.show(trip["coffee"]).where.likely.label
    assert library.accept([trip["coffee"], trip["rocket"]], ["place", "date"]).photos == 1
    coffee = library.show(trip["coffee"])
    assert (coffee.where.source, coffee.where.label) == ("person", shown)
    assert coffee.when.source == "camera"
    with pytest.raises(PhotoloreError, match="Nothing to accept"):
        library.accept([trip["rocket"]], ["place", "date"])


def test_a_glance_says_no_more_than_was_stated(library, trip):
    library.label(trip["stars"], place="Portugal", date="1990s")
    stars, rocket = library.glance([trip["stars"], 999, trip["rocket"]])
    assert (stars.place, stars.date, stars.place_source) == ("Portugal", "199X", "person")
    assert (rocket.name, rocket.place, rocket.date[:10]) == ("rocket.jpg", "Lisbon", "2015-02-11")
