import csv
import os
import shutil

import pytest

from photolore import Library, PhotoloreError
from tests.facts_alike import assert_same_facts
from tests.pictures import LISBON, picture, save_photo, save_sidecar


def names(library):
    return [record.path.name for record in library.records()]


def test_indexing_gives_facts_and_leaves_the_originals(library, folder):
    save_photo(folder / "trip" / "a.jpg", "motorcycle", "2008:05:30 15:56:01", LISBON)
    before = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*.*")}
    assert library.index(folder).encoded == 4
    record = library.show(folder / "trip" / "a.jpg")
    assert (record.width, record.height) == (741, 500)
    assert (record.where.label, record.where.source) == ("Lisbon, Portugal, Europe", "camera")
    assert (record.when.date, record.when.time, record.when.source) == (
        "2008-05-30",
        "15:56:01",
        "camera",
    )
    assert record.when.earliest == record.when.latest == 2008
    assert library.show(folder / "cat.jpg").where.source == "model"
    assert before == {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*.*")
    }


def test_an_unchanged_folder_is_not_read(library, folder):
    library.index(folder)
    report = library.index()
    assert (report.encoded, report.recognised, report.unchanged) == (0, 0, 3)


def test_bad_files_are_listed_and_end_nothing(library, folder):
    (folder / "broken.jpg").write_bytes(b"\xff\xd8\xff\xe0 no more")
    (folder / "notes.txt").write_text("no photo, and it never said so")
    save_photo(folder / os.fsdecode(b"caf\xe9.jpg"), "astronaut")
    for report in (library.index(folder), library.index(folder)):
        assert [skipped.path.name for skipped in report.skipped] == ["broken.jpg"]
    assert library.status().photos == 4
    save_photo(folder / "broken.jpg", "stars")
    assert not library.index(folder).skipped and library.status().photos == 5


def test_a_moved_folder_keeps_its_facts_without_encoding(library, folder):
    library.index(folder)
    library.label(folder / "cat.jpg", date="1962")
    photo = library.show(folder / "cat.jpg").id
    moved = folder.rename(folder.with_name("moved"))
    (moved / "cat.jpg").rename(moved / "kitten.jpg")
    report = library.index(moved)
    assert (report.encoded, report.recognised) == (0, 3)
    record = library.show(moved / "kitten.jpg")
    assert (record.id, record.when.date, record.copies) == (photo, "1962", [])
    assert [known.path for known in library.status().folders] == [moved]


@pytest.mark.parametrize("name", ["cat.jpg", "renamed too.jpg"])
def test_an_edited_caption_is_read_without_encoding(library, folder, name):
    library.index(folder)
    library.label(folder / "cat.jpg", date="1962")
    (folder / "cat.jpg").unlink()
    save_photo(folder / name, "cat", caption="Asleep on the sofa")
    assert library.index(folder).encoded == 0
    record = library.show(folder / name)
    assert (record.caption, record.when.date) == ("Asleep on the sofa", "1962")
    assert library.status().files == 3


def test_labels_follow_a_retouched_photo_but_not_another_under_its_name(library, folder):
    library.index(folder)
    library.label(folder / "cat.jpg", folder / "coffee.jpg", date="1962")
    picture("cat").rotate(90, expand=True).save(folder / "cat.jpg")
    save_photo(folder / "coffee.jpg", "stars")
    assert library.show(folder / "coffee.jpg").id is None  # not the stale record of the old picture
    assert library.index(folder).encoded == 2
    assert library.show(folder / "cat.jpg").when.source == "person"
    assert library.show(folder / "coffee.jpg").when.source != "person"
    assert library.status().photos == 3


def test_swapped_names_keep_their_own_labels(library, folder):
    library.index(folder)
    library.label(folder / "cat.jpg", date="1962")
    cat, coffee = (folder / "cat.jpg").read_bytes(), (folder / "coffee.jpg").read_bytes()
    (folder / "cat.jpg").write_bytes(coffee)
    (folder / "coffee.jpg").write_bytes(cat)
    assert library.index(folder).encoded == 0
    assert library.show(folder / "coffee.jpg").when.source == "person"
    assert library.show(folder / "cat.jpg").when.source != "person"


def test_copies_are_one_photo_and_share_a_sidecar(library, folder):
    shutil.copy(folder / "cat.jpg", folder / "copy.jpg")
    save_sidecar(folder / "copy.xmp", "1934-05")
    library.index(folder)
    assert (library.status().photos, library.status().files) == (3, 4)
    record = library.show(folder / "cat.jpg")
    assert (record.path.name, record.copies) == ("cat.jpg", [folder / "copy.jpg"])
    assert (record.when.date, record.when.source) == ("1934-05", "sidecar")
    save_sidecar(folder / "cat.jpg.xmp", "1950")
    assert library.index(folder).encoded == 0
    assert [library.show(folder / n).when.date for n in ("cat.jpg", "copy.jpg")] == [
        "1950",
        "1934-05",
    ]
    assert library.show(folder / "cat.jpg").conflicts[0].says == "1934-05"


def test_scans_ignore_the_copying_camera_and_are_remembered(library, folder):
    scan = save_photo(folder / "scan.jpg", "camera", "2023:01:02 03:04:05", LISBON)
    library.index(folder)
    assert library.index(folder, scans=True).encoded == 0
    library.index(folder)
    assert "camera" not in (library.show(scan).when.source, library.show(scan).where.source)
    assert "camera" not in library.status().date_sources
    library.index(folder, scans=False)
    assert library.show(scan).when.date == "2023-01-02"


def test_exclusions_are_remembered_and_hide_what_was_indexed(library, folder):
    library.index(folder)
    library.index(folder, exclude=["c*"])
    library.index(folder)
    assert names(library) == ["rocket.jpg"]
    assert library.index(folder, exclude=[]).encoded == 0
    assert len(names(library)) == 3


def test_a_folders_exclusions_hold_when_the_one_around_it_is_indexed(library, folder):
    inner = folder / "trip [1962]"
    save_photo(inner / "private" / "a.jpg", "stars")
    save_photo(inner / "day 1" / "private" / "b.jpg", "astronaut")
    save_photo(folder / "private" / "c.jpg", "camera")
    library.index(inner, exclude=["private"])
    library.index(folder)
    assert names(library) == ["cat.jpg", "coffee.jpg", "rocket.jpg", "c.jpg"]


def test_a_file_outside_is_judged_as_it_would_be_inside_and_is_not_added(library, tmp_path):
    photo = save_photo(tmp_path / "one" / "a.jpg", "rocket")
    outside = library.show(photo).to_json()
    assert outside["id"] is None and not library.path.exists()
    library.index(photo.parent)
    assert library.show(photo).to_json() | {"id": None} == outside


def test_the_order_of_indexing_does_not_matter(library, tmp_path):
    for number, name in enumerate(["cat", "coffee", "rocket", "astronaut"]):
        taken, position = f"2008:05:30 15:0{number}:00", LISBON if number == 3 else None
        save_photo(tmp_path / "ab"[number % 2] / f"{number}.jpg", name, taken, position)
    other = Library(tmp_path / "other.sqlite")
    library.index(tmp_path / "a", tmp_path / "b")
    other.index(tmp_path / "b")
    other.index(tmp_path / "a")
    assert_same_facts(library, other)
    assert library.status().place_sources == {"album": 3, "camera": 1}


def test_another_encoder_reads_again_and_keeps_labels(library, folder, tiny_clip):
    library.index(folder)
    library.label(folder / "cat.jpg", date="1962", attributes=["whiskered"])
    other = Library(library.path, encoder=tiny_clip)
    with pytest.raises(PhotoloreError, match="indexed with google/siglip2"):
        other.label(folder / "cat.jpg", date="1963")
    assert other.index().encoded == 3
    assert library.status().encoder == str(tiny_clip)
    record = library.show(folder / "cat.jpg")
    assert (record.when.date, record.attributes["whiskered"]) == ("1962", 1)
    assert library._store.value("SELECT count(DISTINCT space) FROM vectors") == 1


def test_another_encoder_is_refused_while_a_folder_is_offline(library, folder, tiny_clip):
    library.index(folder)
    folder.rename(folder.with_name("unplugged"))
    with pytest.raises(PhotoloreError, match="not at hand"):
        Library(library.path, encoder=tiny_clip).index()
    assert len(names(library)) == 3


def test_what_is_no_folder_is_refused_before_anything_is_made(library, folder):
    for path, message in [(folder / "typo", "no folder"), (folder / "cat.jpg", "is a file")]:
        with pytest.raises(PhotoloreError, match=message):
            library.index(path)
    assert not library.path.exists()


def test_every_format_gives_its_size_date_and_position(library, data):
    assert not library.index(data / "formats").skipped
    with (data / "formats" / "expected.csv").open(encoding="utf-8") as file:
        rows = {row["file"]: row for row in csv.DictReader(file)}
    for name, row in rows.items():
        if row["type"] == "XMP":
            continue
        record = library.show(data / "formats" / name)
        assert (record.width, record.height) == (int(row["width"]), int(row["height"])), name
        stated = rows.get(f"{name}.xmp") or rows.get(f"{name.rpartition('.')[0]}.xmp") or row
        if stated["date_tag"] in ("EXIF:DateTimeOriginal", "XMP:DateCreated"):
            assert record.when.date == stated["date_taken"][:10].replace(":", "-"), name
        else:
            assert record.when.known is None, name
        if float(stated["lat"] or 0):
            position = float(stated["lat"]), float(stated["lon"])
            assert (record.where.lat, record.where.lon) == pytest.approx(position, abs=1e-4), name
