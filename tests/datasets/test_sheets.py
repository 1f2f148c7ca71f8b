import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from photolore.datasets.delimited import FileError
from photolore.datasets.sheets import read_sheet
from photolore.world import gazetteer


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("sheets")


@pytest.fixture(scope="module")
def read(folder):
    def read(text, **options):
        (folder / "sheet.csv").write_bytes(text.encode())
        return read_sheet(folder / "sheet.csv", **options)

    return read


def test_every_column(read, folder):
    sheet = read(
        "path,lat,lon,place,date,scene,attributes,affordances,note,Box\n"
        "box7\\a.jpg,47.3769,8.5417,,c. 1962,Beach.,sunny; not cold;no horizon,swimming,back,7\n"
        "b.jpg,,,Portugal,unknown,,,,,\n"
        "c.jpg,n/a,n/a,?,n.d.,,,,,\n"
    )
    first, second, third = sheet.rows
    assert (first.path, first.line, first.note) == (folder / "box7" / "a.jpg", 2, "back")
    assert (first.place.kind, first.place.name, first.place.lon) == ("point", "Zurich", 8.5417)
    assert (first.period.edtf, first.scene, first.other) == ("1962~", "beach", {"box": "7"})
    assert first.attributes == {"sunny": True, "cold": False, "no horizon": True}
    assert first.affordances == {"swimming": True}
    assert (second.place.kind, second.period, second.date_unknown) == ("country", None, True)
    assert (third.place, third.period, third.date_unknown) == (None, None, False)
    assert sheet.notices == ("Ignored columns: box",)


def test_a_european_spreadsheet(read):
    rows = read(
        "Scans of box 7;;;\r\n;;;\r\nFile name;Latitude;Longitude;DATE\r\n"
        "a.jpg;38,7223;−9,1393;01/02/1971 00:00\r\nb.jpg;33°52'8\"S;151.2 E;23/05/71\r\n"
        "c.jpg;;;25/12/1972\r\n"
    ).rows
    assert (rows[0].place.lat, rows[0].place.lon) == (38.7223, -9.1393)
    assert rows[1].place.name == "Sydney"
    assert [row.period.edtf for row in rows] == ["1971-02-01", "1971-05-23", "1972-12-25"]


def test_year_columns(read):
    rows = read(
        "path,year,year_min,year_max\na,1934.0,,\nb,,1935,1944\nc,1962,1960,1969\nd,,,1950"
    ).rows
    assert [row.period.edtf for row in rows] == ["1934", "1935/1944", "1962", "1820/1950"]


def test_complete_denies_labels_used_elsewhere_but_an_empty_cell_stays_unknown(read):
    text = "path,attributes\na,sunny\nb,cold\nc,\n"
    assert [row.attributes for row in read(text).rows] == [{"sunny": True}, {"cold": True}, {}]
    assert [row.attributes for row in read(text, complete=True).rows] == [
        {"sunny": True, "cold": False},
        {"sunny": False, "cold": True},
        {},
    ]


def test_an_export_brings_back_only_what_people_said(read):
    portugal = gazetteer().find("Portugal")
    sheet = read(
        "path,lat,lon,place,place_source,date,date_source,scene,scene_source,note\n"
        f'a,{portugal.lat:.4f},{portugal.lon:.4f},"{portugal.label}",person,1934,model,beach,model,\n'
        "b,47.37,8.54,Zurich,album,1962,,beach,Person,'=1+1\n"
    )
    facts = [(row.place, row.period and row.period.iso, row.scene, row.note) for row in sheet.rows]
    assert facts == [(portugal, None, None, None), (None, "1962", "beach", "=1+1")]
    assert len(sheet.notices) == 1 and "line 2 and 1 more" in sheet.notices[0]


def test_doubtful_rows_get_notices(read):
    sheet = read("path,lat,lon,place\na,0,0,\nb,8.54,47.37,Zurich\nb,,,Oslo\n")
    assert sheet.rows[0].place is None
    for notice, words in zip(sheet.notices, ["0, 0", "far from", "more than one"], strict=True):
        assert words in notice


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("photo,year\na,1934", "needs a column called path.*photo, year"),
        ("path,city\na,Oslo", "needs one of the columns"),
        ("path,lat\na,1", "both a lat and a lon"),
        ("path,year\n,1934", "line 2: the path is empty"),
        ("path,lat,lon\na,47.3,", "line 2: '47.3' is half a position"),
        ("path,lat,lon\na,151.2,-33.9", "line 2: .*swapped"),
        ("path,lat,lon\na,47,37,8,54", "line 2: '8' lies beyond"),
        ("path,lat,lon\na,8.5 E,47 N", "line 2: '8.5 E' is not a latitude"),
        ("path,place\na,Oslo\nb,Springfield", "line 3: 'Springfield' names several"),
        ("path,date\na,01/02/1971\nb,5/23/1971\nc,23/5/1971", "line 2: .*either way"),
        ("path,date,year\na,1971-05-23,1934", "line 2: the dates disagree"),
        ("path,year_min,year_max\na,1944,1935", "line 2: .*ends before"),
        ("path,attributes\na,sunny;not sunny", "line 2: both 'sunny'"),
        ("path,scene\na,beach;coast", "line 2: .*one scene"),
        ("path,year\na,soon\nb,1934\nc,later", "(?s)line 2: .*soon.*line 4: .*later"),
        ("path,year\n" + "a,soon\n" * 50, "Later lines were not checked"),
    ],
    ids=lambda value: value[:25],
)
def test_errors_name_line_value_and_fix(read, text, message):
    with pytest.raises(FileError, match=message):
        read(text)


@pytest.mark.parametrize("name", ["places", "dates/new_york", "dates/us_government", "affordances"])
def test_public_sheets(data, name):
    rows = read_sheet(data / name / "labels.csv").rows
    assert len(rows) == len(list((data / name / "photos").iterdir()))
    assert all(row.path.is_file() and (row.period or row.scene) for row in rows)


COLUMNS = ["lat", "lon", "date", "year_min", "year_max", "attributes", "note", "x"]
VALUES = 'a.jpg 1934 5/6/71 47.3 -8,5 1e9 n/a not "" " \' = ~/ \\ ٣'
PIECES = [*VALUES.split(), *",,,;\t\n\n\r "]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from(COLUMNS), max_size=4), st.lists(st.sampled_from(PIECES), max_size=14)
)
def test_any_text_gives_sound_rows_or_a_clear_error(read, columns, pieces):
    try:
        sheet = read(",".join(["path", *columns]) + "\n" + "".join(pieces))
    except FileError as error:
        assert "sheet.csv" in str(error)
    else:
        assert all(row.path.is_absolute() and row.line > 1 for row in sheet.rows)
