import json

import pytest

from photolore.datasets.delimited import FileError
from photolore.datasets.tara import TaraRow, photo_name, read_tara

URL = "https://static01.nyt.com/images/2017/05/23/world/lake.jpg"
NAME = "images-2017-05-23-world-lake.jpg"
ZURICH = "Zurich, Switzerland, Europe"


def save(path, *rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{json.dumps({'image_url': URL} | row)}\n\n" for row in rows))
    return path


def test_a_photo_is_named_after_its_address():
    assert photo_name(URL) == NAME
    assert photo_name("https://static01.nyt.com/images/a.png") == "images-a.png.jpg"


def test_the_training_split(tmp_path):
    file = save(tmp_path / "train.jsonl", {"location": ZURICH, "date": "2017-05-23"})
    assert read_tara(file) == [TaraRow(tmp_path / NAME, ZURICH, "2017-5-23")]


@pytest.mark.parametrize("split", ["gold_dev", "gold_test", "gold_interest"])
def test_a_gold_split_uses_only_its_suggested_labels(tmp_path, split):
    other = {"location": "Asia", "date": "1999-1-1", "gold_time": "1999-1-1"}
    file = save(
        tmp_path / f"{split}.jsonl",
        other | {"gold_location_suggest": ZURICH, "gold_time_suggest": "2010s"},
        other | {"gold_location_suggest": "", "gold_time_suggest": "21 century"},
        other | {"gold_location_suggest": "Europe", "gold_time_suggest": None},
        other | {"gold_location_suggest": None, "gold_time_suggest": ""},
    )
    labels = [(row.place, row.time) for row in read_tara(file)]
    assert labels == [(ZURICH, "2010s"), (None, "21 century"), ("Europe", None)]


def test_photos_are_found_in_the_published_layout_or_where_named(tmp_path):
    file = save(tmp_path / "input" / "train.jsonl", {"date": 2017})
    (tmp_path / "images").mkdir()
    assert read_tara(file) == [TaraRow(tmp_path / "images" / NAME, None, "2017")]
    assert read_tara(file, tmp_path / "mine")[0].path == tmp_path / "mine" / NAME


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"image_url": None, "date": "2017"}, "image_url"),
        ({"date": "last May"}, "last May"),
        ({"location": ["Asia"]}, "location must be text"),
        ({"caption": "A lake"}, "gold_time_suggest"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    with pytest.raises(FileError, match=f"line 3 .*{cause}"):
        read_tara(save(tmp_path / "train.jsonl", {"date": "2017"}, row))
