import gzip
import json
from itertools import islice

import pytest

from photolore.datasets.delimited import FileError
from photolore.datasets.knowledge import read_passages
from photolore.world import distance_km


@pytest.fixture
def read(tmp_path):
    def read(text, name="a.jsonl"):
        if not isinstance(text, str):
            text = json.dumps(text)
        content = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return list(read_passages(tmp_path / name))

    return read


def test_formats_agree(read):
    record = {"title": "Flowers", "text": "A march.", "lat": 38.71, "lon": -9.14, "year": 1974}
    (passage,) = read(record)
    assert (passage.country, passage.first_year, passage.last_year) == ("PT", 1974, 1974)
    assert read(record, "a.jsonl.gz") == [passage]
    sheet = "Events\nTitle;Text;Latitude;Longitude;Date\nFlowers;A march.;38,71;-9,14;25.04.1974\n"
    assert read(sheet, "a.csv") == [passage]


@pytest.mark.parametrize(
    ("fields", "position"),
    [
        ({"place": "Paris, Texas"}, (33.66, -95.56)),
        ({"place": "Cambridge", "country": "GB"}, (52.2, 0.12)),
        ({"title": "Lisbon"}, (38.72, -9.14)),
        ({"title": "Trams of Lisbon"}, (38.72, -9.14)),
        ({"links": ["Steel", "Pittsburgh"]}, (40.44, -80.0)),
        ({"text": "Norway opens a new airport near Bergen."}, (60.39, 5.32)),
        ({"title": "Reading", "text": "A nice day for a turkey dinner."}, None),
    ],
)
def test_places_come_from_columns_title_links_or_text(read, fields, position):
    (passage,) = read({"title": "A title", "text": "Some words.", **fields})
    if position is None:
        assert passage.lat is passage.radius_km is passage.country is None
    else:
        assert distance_km(passage.lat, passage.lon, *position) < 5


def test_a_page_about_a_country_speaks_of_all_of_it(read):
    assert read({"title": "France", "text": "Large.", "lat": 47, "lon": 2})[0].radius_km > 200


@pytest.mark.parametrize(
    ("fields", "years"),
    [
        ({"date": "1930s"}, (1930, 1939)),
        ({"year_min": 1700, "year_max": 1901}, (1820, 1901)),
        ({"title": "1964 World's Fair"}, (1964, 1964)),
        ({"text": "It ran from April 1939 until 1940."}, (1939, 1940)),
        ({"text": "Begun in 1850 and finished in 1990."}, (None, None)),
        ({"text": "Damaged in 2001.", "year": None}, (None, None)),
        ({"year": 1492}, (None, None)),
        ({"year": -44}, (None, None)),
    ],
)
def test_years(read, fields, years):
    (passage,) = read({"title": "A title", "text": "Some words.", **fields})
    assert (passage.first_year, passage.last_year) == years


def test_wit(read):
    (passage,) = read(
        "language\tpage_url\tpage_title\tcaption_reference_description\tcontext_page_description\n"
        'en\thttps://example.org/Oslo\tOslo\tShips &amp; quays\t"A capital.\nOn a fjord."\n',
        "wit.tsv.gz",
    )
    assert passage.text == "Ships & quays A capital. On a fjord."
    assert (passage.title, passage.url, passage.country) == (
        "Oslo",
        "https://example.org/Oslo",
        "NO",
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"text": "a"}\n\n{"text": ', "line 3: .*one JSON object a line"),
        ('[{"text": "a"}]', "line 1: .*not an object"),
        ("[" * 10**5, "line 1"),
        ('{"text": "a", "lat": 95, "lon": 100}', "line 1: .*no position"),
        ('{"text": "a", "year": "soon"}', "line 1: .*soon"),
        ('{"text": "a", "year_min": 1950, "year_max": 1940}', "line 1: .*before it starts"),
        ('{"words": "a"}', "holds no passage"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(FileError, match=message):
        read(text)


def test_public_files(data):
    sites = list(read_passages(data / "knowledge" / "unesco.jsonl.gz"))
    assert len(sites) == 1155 and sum(site.country is not None for site in sites) > 1100
    events = list(islice(read_passages(data / "knowledge" / "wikipedia_events.jsonl.gz"), 500))
    assert all(event.first_year for event in events)
    assert sum(event.lat is not None for event in events) > 250
    assert [x.country for x in read_passages(data / "knowledge" / "wit_sample.tsv")] == ["FR"]
