from pathlib import PurePath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from photolore.facts.hints import hints


def trusted(path, caption=None, keywords=(), least=0.5):
    found = hints(PurePath(path), caption, keywords)
    return {x.place.name if x.place else x.period.edtf for x in found if x.trust >= least}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("1962 Lisbon/IMG_0001.jpg", {"1962", "Lisbon"}),
        ("lisbon_1962_003.jpg", {"1962", "Lisbon"}),
        ("Montre\u0301al/1.jpg", {"Montreal"}),
        ("NewYork2010/1.jpg", {"2010", "New York City"}),
        ("IMG_20140502_101500.jpg", {"2014-05-02"}),
        ("PXL_20210411_154753123.jpg", {"2021-04-11"}),
        ("2014-05-02 10.15.00.jpg", {"2014-05-02"}),
        ("20140502.jpg", {"2014-05-02"}),
        ("2014/05/02/1.jpg", {"2014-05-02"}),
        ("2014/May/1.jpg", {"2014-05"}),
        ("Box 3/c. 1962/1.jpg", {"1962~"}),
        ("1930s/1.jpg", {"193X"}),
        ("01-02-1971/1.jpg", {"1971"}),
        ("Scans 2023/1962 Lisbon/1.jpg", {"1962", "Lisbon"}),
        ("backup 2019/2014 Oslo/1.jpg", {"2014", "Oslo"}),
        ("Nice France 1988/1.jpg", {"1988", "Nice"}),
        ("Trip to Turkey/1.jpg", {"Turkey"}),
        ("Italy/Florence/1.jpg", {"Italy", "Florence"}),
        ("Golden Gate Bridge.jpg", {"Golden Gate Bridge"}),
    ],
)
def test_names_that_tell(path, expected):
    assert trusted(path) == expected


@pytest.mark.parametrize(
    "path",
    [
        *("IMG_1962.jpg", "DSC01962.JPG", "100_1962.jpg", "1962.jpg", "_MG_1962-2.CR2"),
        *("IMG_1962 copy.jpg", "Box 1934/scan12.tif", "Scans 2023/1.jpg", "1920x1080/1.jpg"),
        *("1920 x 1080/1.jpg", "backup 2019/1.jpg", "Scans/2023-01-05/img20230105_1015.jpg"),
        *("0a1b2c3d-1962-4e5f-8a9b-0c1d2e3f4a5b.jpg", "photos/data/aafnbmenpodk.jpg"),
        *("Nice day/1.jpg", "Best of/1.jpg", "Turkey dinner/1.jpg", "Aunt Sydney/1.jpg"),
        *("DCIM/100CANON/1.jpg", "Home/Pictures/Camera Roll/Misc/1.jpg", "Wedding/Boston Road/1"),
    ],
)
def test_names_that_tell_nothing(path):
    assert trusted(path, least=0) == set()


@pytest.mark.parametrize(
    "name", ["Reading", "Victoria", "Charlotte", "Split", "Old Town", "Windows"]
)
def test_words_and_first_names_get_little_trust(name):
    assert trusted(f"{name}/1.jpg", least=0.3) == set()


def test_captions():
    caption = "View of the Eiffel Tower from our hotel in Paris, c. 1962"
    assert trusted("1.jpg", caption) == {"Eiffel Tower", "1962~"}
    for caption in (
        "OLYMPUS DIGITAL CAMERA",
        "Copyright 2015 John Smith",
        "Jack London, born 1876",
    ):
        assert trusted("1.jpg", caption, least=0.2) == set()


def test_wider_places_settle_narrower_ones():
    for found in (
        hints(PurePath("Texas/Paris/1.jpg")),
        hints(PurePath("1.jpg"), None, ["Paris", "Texas", "USA", "beach"]),
    ):
        assert [x.place.region for x in found if x.place.name == "Paris"] == ["US.TX"]


def test_alternatives_share_their_trust():
    for name in ("Cambridge", "Paris and Rome"):
        found = hints(PurePath(name, "1.jpg"))
        assert len(found) == 2 and sum(hint.trust for hint in found) < 1
        assert {(hint.text, hint.origin) for hint in found} == {(name, "folder")}


WORDS = "1962 05 2023 Lisbon in Nice TX Box c. s May"
words = st.sampled_from([*WORDS.split(), *" -_/.,"])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(words, max_size=10).map("".join) | st.text(max_size=20))
def test_any_text_gives_sound_hints(text):
    for hint in hints(PurePath(text), text, [text]):
        assert (hint.place is None) != (hint.period is None)
        assert 0 < hint.trust < 1
