import numpy as np
import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from photolore.metrics.hierarchy import f1_scores, place_levels, ranking_scores, time_levels

PLACES = [
    "Zurich, Switzerland, Europe",
    "Bern, Switzerland, Europe",
    "Switzerland, Europe",
    "Europe",
    "Boston, Massachusetts, United States, North America",
    "Tokyo, Japan, Asia",
    "Kyoto, Japan, Asia",
]
CANDIDATES = [place_levels(place) for place in PLACES]


def test_a_place_has_at_most_three_levels():
    assert CANDIDATES[0] == ("Zurich, Switzerland, Europe", "Switzerland, Europe", "Europe")
    assert CANDIDATES[2:4] == [("Switzerland, Europe", "Europe"), ("Europe",)]
    assert CANDIDATES[4] == (PLACES[4], "United States, North America", "North America")


@pytest.mark.parametrize(
    ("label", "levels"),
    [
        ("2017-5-23", "2017-5-23|2017-5|2017|2010s|21 century"),
        ("2017-05", "2017-5|2017|2010s|21 century"),
        ("2000", "2000|2000s|20 century"),
        ("2001", "2001|2000s|21 century"),
        ("2010s", "2010s|21 century"),
        ("21 century", "21 century"),
    ],
)
def test_a_time_expands_to_all_coarser_levels(label, levels):
    assert time_levels(label) == tuple(levels.split("|"))


def test_other_times_are_refused():
    with pytest.raises(ValueError, match="2017-5-23"):
        time_levels("May 2017")


def test_ranking_scores_by_hand():
    falling = np.tile(-np.arange(7.0), (5, 1))  # always Zurich first
    scores = ranking_scores(falling, np.array([0, 1, 3, 4, 5]), CANDIDATES)
    assert scores["accuracy"].tolist() == [100, 0, 0, 0, 0]
    assert scores["rank_5"].tolist() == [100, 100, 100, 100, 0]
    assert scores["example_f1"] == pytest.approx([100, 200 / 3, 50, 0, 0])


def test_f1_agrees_with_scikit_learn():
    guesses, truth = np.random.default_rng(0).integers(len(PLACES), size=(2, 40))
    binary = MultiLabelBinarizer().fit(CANDIDATES)
    true, guessed = (binary.transform([CANDIDATES[x] for x in rows]) for rows in (truth, guesses))
    assert f1_scores(guesses, truth, CANDIDATES) == pytest.approx(
        {
            "f1": 100 * f1_score(truth, guesses, average="macro"),
            "hierarchy_f1": 100 * f1_score(true, guessed, average="macro"),
        }
    )
    example_f1 = ranking_scores(np.eye(len(PLACES))[guesses], truth, CANDIDATES)["example_f1"]
    assert example_f1.mean() == pytest.approx(100 * f1_score(true, guessed, average="samples"))
