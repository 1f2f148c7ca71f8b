import numpy as np
import pytest

from photolore.datasets.delimited import FileError
from photolore.evaluation.qrclip_examples import Labels, read_examples
from photolore.evaluation.qrclip_passages import passage_texts
from photolore.evaluation.qrclip_photos import Photos
from photolore.evaluation.qrclip_scores import score_beliefs, score_logits
from photolore.whereabouts import OwnEvidence, PlaceBelief, YearBelief
from photolore.whereabouts.qrclip import QrClipError
from photolore.world import Period

SHEET = """path,lat,lon,place,date,photographer
cat.jpg,47.37,8.54,,2017-05-23,a
coffee.jpg,46.95,7.45,,1930s,a
rocket.jpg,,,Japan,1935-1944,b
stars.jpg,,,,1895-1905,b
none.jpg,,,,,b
"""


@pytest.fixture
def examples(folder):
    (folder / "sheet.csv").write_text(SHEET)
    return read_examples(folder / "sheet.csv")


def test_a_sheet_gives_labels_as_fine_as_it_knows_down_to_the_year(examples):
    assert [[levels[0] for levels in x.labels.values()] for x in examples] == [
        ["Zurich, Switzerland, Europe", "2017"],
        ["Bern, Switzerland, Europe", "1930s"],
        ["Japan, Asia", "20 century"],
        [],
    ]
    assert [example.group for example in examples] == list("aabb")
    assert Labels.of(examples, "time").prompts == [
        f"a photo taken in {time}." for time in ("the 1930s", "the 20th century", "2017")
    ]


def test_an_unknown_group_column_is_refused(examples, folder):
    with pytest.raises(FileError, match=r"'owner'.*photographer"):
        read_examples(folder / "sheet.csv", group="owner")


def test_a_ranking_is_scored_on_labels_and_on_the_map(examples):
    labels = Labels.of(examples, "place")  # Bern, Japan, Zurich
    record = score_logits("m", examples, labels, np.tile([0, 0, 20.0], (4, 1))).record()
    assert record["photos"] == 3 and record["accuracy"] == pytest.approx(100 / 3)
    assert record["example_f1"] == pytest.approx((100 + 200 / 3 + 0) / 3)
    # "Japan" is too coarse to measure a distance from.
    assert [record[f"within_{km}_km"] for km in (25, 200)] == [50, 100]
    assert record["coverage"] == 50 and record["intervals"]["accuracy"] == [0, 50]


def test_beliefs_are_scored_on_labels_and_in_years(examples):
    own = OwnEvidence(
        PlaceBelief.from_position(46.9, 7.4), YearBelief.from_period(Period.years(1936))
    )
    place, time = (
        score_beliefs("m", examples, Labels.of(examples, task), [own] * 4)
        for task in ("place", "time")
    )
    assert (
        place.scores["accuracy"][:3].tolist() == time.scores["accuracy"][:3].tolist() == [0, 100, 0]
    )
    assert time.scores["error_years"].tolist() == [81, 0, 0, 31] and time.photos == 4


def test_unreadable_photos_are_left_out_and_a_damaged_cache_is_rebuilt(
    examples, encoder, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr("photolore.evaluation.qrclip_photos.cache_folder", lambda: tmp_path)
    photos = Photos.read(examples, encoder, tokens=True)
    assert len(photos) == 3 and "stars.jpg" in caplog.text
    tokens = photos.inputs(range(3))
    kept = next(tmp_path.glob("tokens/*/*.npy"))
    kept.write_bytes(kept.read_bytes()[:5000])
    assert (Photos.read(examples, encoder, tokens=True).inputs(range(3)) == tokens).all()
    with pytest.raises(QrClipError, match=r"(?s)None of .*stars\.jpg"):
        Photos.read(examples[3:], encoder)


def test_fewer_passages_are_a_sample_of_more(tmp_path):
    file = tmp_path / "passages.csv"
    file.write_text("title,text\n" + "".join(f"Item {n % 30},Some words\n" for n in range(40)))
    texts = passage_texts([file])
    assert len(texts) == 30 and passage_texts([file], 5) == texts[:5] != sorted(texts)[:5]
