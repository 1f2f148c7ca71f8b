import csv
import io
import json
import os

import pytest

from photolore.datasets.sheets import read_sheet
from photolore.errors import PhotoloreError
from photolore.export import lines
from photolore.store import Statement
from tests.pictures import LISBON, save_photo

HOSTILE = '=HYPERLINK("x"), <b>bold</b>\n+1'


def rows_of(library):
    reader = csv.DictReader(io.StringIO("".join(library.export("csv")), newline=""))
    return {os.path.split(row["path"])[1]: row for row in reader}


def save(rows, path, without=()):
    columns = [column for column in next(iter(rows.values())) if column not in without]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows.values())
    return path


def entered(library):
    return {record.path.name: record.entered for record in library.records()}


@pytest.fixture
def edited(library, box, tmp_path):
    """Exports, changes cells of one row and reads the sheet. Returns that row, and the notices."""

    def read(name, without=(), **cells):
        rows = rows_of(library)
        rows[name].update(cells)
        sheet = read_sheet(save(rows, tmp_path / "edited.csv", without))
        others = [row for row in sheet.rows if row.path.name != name]
        assert not any(row.place or row.period or row.scene for row in others)
        return next(row for row in sheet.rows if row.path.name == name), "\n".join(sheet.notices)

    return read


def test_jsonl_holds_what_show_prints(run, box):
    exported = [json.loads(line) for line in run("export", "--format", "jsonl").stdout.splitlines()]
    assert len(exported) == 3
    assert exported[0] == json.loads(run("show", box / "camera.jpg", "--json").stdout)


def test_geojson_has_longitude_first_and_marks_guesses(run, box):
    camera, cat, _ = json.loads(run("export", "--format", "geojson").stdout)["features"]
    assert camera["geometry"]["coordinates"] == pytest.approx(LISBON[::-1])
    assert camera["properties"]["place_source"] == "camera"
    assert cat["properties"]["place_source"] in ("model", "album")
    assert cat["properties"]["radius_km"] > 100


def test_no_photos_give_valid_documents():
    assert json.loads("".join(lines("geojson", []))) == {
        "type": "FeatureCollection",
        "features": [],
    }
    assert "".join(lines("csv", [])).startswith("path,place,")
    assert list(lines("jsonl", [])) == []
    with pytest.raises(PhotoloreError, match="jsonl, csv, geojson"):
        lines("kml", [])


def test_csv_dates_are_edtf(library, box):
    library.label(box / "scans/cat.jpg", date="1960s")
    rows = rows_of(library)
    assert rows["camera.jpg"]["date"] == "2003-05-04T10:11:12"
    assert (rows["cat.jpg"]["date"], rows["cat.jpg"]["date_source"]) == ("196X", "person")
    assert rows["rocket.jpg"]["date"] == rows["rocket.jpg"]["likely_year"] + "~"


def test_text_is_never_a_formula(library, tmp_path):
    photo = save_photo(tmp_path / "odd" / "=a\"b'<i>.jpg", "cat", None, LISBON, caption=HOSTILE)
    library.index(photo.parent)
    library.label(photo, note="@SUM(1)")
    (row,) = rows_of(library).values()
    assert (row["path"], row["caption"], row["note"]) == (str(photo), f"'{HOSTILE}", "'@SUM(1)")
    assert [name for name, cell in row.items() if cell.startswith(tuple("=+-@"))] == ["lon"]


@pytest.mark.parametrize(
    "words",
    [
        {"place": "Paris, Texas", "date": "c. 1962", "scene": "beach", "note": HOSTILE},
        {"place": "-33.8567844, 151.2152967", "date": "1934-05", "attributes": ["not sunny"]},
        {"place": "Portugal", "date": "2003", "note": "'=1"},  # the camera's finer facts are shown
        {"place": "Eiffel Tower", "date": "unknown", "affordances": ["shopping"]},
    ],
)
def test_a_persons_words_come_back_and_nothing_else(library, box, tmp_path, run, words):
    library.label(box / "camera.jpg", **words)
    before = entered(library)
    run("export", "--format", "csv", "--out", tmp_path / "all.csv")
    library.undo()
    run("label", "--from", tmp_path / "all.csv")
    assert entered(library) == before
    assert before["camera.jpg"] != before["cat.jpg"] == Statement()


def test_a_date_set_aside_stays_aside_under_a_later_decade(library, box, tmp_path):
    library.label(box / "camera.jpg", date="unknown")
    library.label(box / "camera.jpg", date="2000s")
    sheet = save(rows_of(library), tmp_path / "all.csv")
    library.undo()
    library.undo()
    library.label_from(sheet)
    assert library.show(box / "camera.jpg").when.known.edtf == "200X"


@pytest.mark.parametrize("name", [b"caf\xe9 100%41.jpg", b"two\nlines.jpg", b"back\\slash.jpg "])
def test_any_file_name_comes_back(library, tmp_path, run, name):
    photo = save_photo(tmp_path / "odd" / os.fsdecode(name), "cat")
    library.index(photo.parent)
    library.label(photo, date="1962")
    run("export", "--format", "csv", "--out", tmp_path / "all.csv")
    assert [row.path for row in read_sheet(tmp_path / "all.csv").rows] == [photo]
    assert json.loads(run("export", "--format", "jsonl").stdout)["path"] == str(photo)


def test_a_correction_counts_though_its_source_still_says_model(edited):
    row, notices = edited("cat.jpg", date="May 1971", place="Oslo", scene="Beach")
    assert (row.period.edtf, row.place.name, row.scene) == ("1971-05", "Oslo", "beach")
    assert row.place.kind == "town"  # the guessed lat and lon beside the name do not count
    assert "changed since the export as your word: line 3" in notices


def test_a_correction_takes_only_the_cell_that_changed(edited):
    row, _ = edited("camera.jpg", lat="41.15")
    assert (row.place.lat, row.place.lon, row.period, row.scene) == (41.15, LISBON[1], None, None)
    row, _ = edited("camera.jpg", date="2003-04-05")
    assert (row.period.edtf, row.place) == ("2003-04-05", None)
    assert edited("camera.jpg", date="unknown")[0].date_unknown


def test_what_a_spreadsheet_respells_is_no_correction(edited):
    for date in ["5/4/2003 10:11", "04.05.2003 10:11:12", "5/4/03", "2003-05-04 10:11:12"]:
        row, notices = edited("camera.jpg", date=date, lat="38,71", lon="-9.1334000")
        assert (row.place, row.period) == (None, None)
        assert "as your word" not in notices


def test_a_month_outlasts_a_spreadsheet(library, box, edited):
    library.label(box / "scans/cat.jpg", date="May 1934")
    assert edited("cat.jpg", date="May-34")[0].period.edtf == "1934-05"
    row, notices = edited("cat.jpg", date="5/1/1934")
    assert row.period.edtf == "1934-05" and "month's first day" in notices


def test_clearing_a_source_accepts_the_guess(library, box, edited):
    guess = library.show(box / "scans/rocket.jpg")
    row, notices = edited("rocket.jpg", date_source="", place_source="person")
    assert (row.period.edtf, row.scene) == (f"{guess.when.year}~", None)
    assert guess.where.label.endswith(row.place.label) and "Accepted" in notices


@pytest.mark.parametrize("without", [["place_source", "date_source", "scene_source"], ["exported"]])
def test_deleting_columns_accepts_nothing(edited, without):
    row, notices = edited("camera.jpg", without)
    assert (row.place, row.period, row.scene) == (None, None, None)
    assert "Skipped" in notices


@pytest.mark.parametrize("cell", ["{", "[]", '{"date": 1}', '{"entered": 1}'])
def test_a_damaged_exported_cell_is_named(edited, cell):
    with pytest.raises(PhotoloreError, match="line 3: the exported cell"):
        edited("cat.jpg", exported=cell)
