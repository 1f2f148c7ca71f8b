import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from photolore.export import write_sidecars
from photolore.export.packet import Packet
from photolore.photos import Stated, read_recorded
from photolore.store import Statement
from tests.pictures import LISBON, save_photo, save_sidecar

THEIRS = """<?xml version="1.0" encoding="UTF-8"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/" xmlns:darktable="http://darktable.sf.net/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
    xmlns:ps="http://ns.adobe.com/photoshop/1.0/" xmlns:exif="http://ns.adobe.com/exif/1.0/"
    xmlns:dc="http://purl.org/dc/elements/1.1/" xmp:Rating="4" ps:DateCreated="1950"
    ps:City="Zürich" ps:Instructions="one&#10;two &amp; &quot;three&quot;"
    exif:GPSLatitude="47,22.2N" exif:GPSLongitude="8,32.4E">
   <!-- checked -->
   <dc:subject><rdf:Bag><rdf:li>Anna</rdf:li><rdf:li>beach</rdf:li></rdf:Bag></dc:subject>
   <dc:description><rdf:Alt><rdf:li xml:lang="x-default">A cat</rdf:li>
    <rdf:li xml:lang="de">Eine Katze</rdf:li></rdf:Alt></dc:description>
   <darktable:history><rdf:Seq><rdf:li darktable:operation="flip" darktable:enabled="1"/></rdf:Seq>
   </darktable:history>
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>"""


def standard(tags):
    return {name: value for name, value in tags.items() if not name.startswith(("photolore", "x:"))}


def facts(library):
    return [
        (r.where.source, r.where.known, r.when.source, r.when.known, r.conflicts, r.keywords)
        for r in library.records()
    ]


@pytest.fixture
def cat(box):
    return box / "scans" / "cat.jpg"


@pytest.fixture
def export(library):
    """Exports beside the photos and indexes again, which must change no fact."""

    def again():
        library.index()
        before = facts(library)
        assert not library.export_xmp(beside=True).skipped
        library.index()
        assert facts(library) == before

    return again


def test_recorded_facts_are_standard_and_guesses_are_not(library, box, cat, export, exiftool):
    originals = {path: path.read_bytes() for path in box.rglob("*.jpg")}
    export()
    assert standard(exiftool(box / "camera.jpg.xmp")) == {
        "exif:DateTimeOriginal": "2003:05:04 10:11:12",
        "photoshop:DateCreated": "2003:05:04 10:11:12",
        "exif:GPSLatitude": pytest.approx(LISBON[0]),
        "exif:GPSLongitude": pytest.approx(LISBON[1]),
    }
    guessed = exiftool(f"{cat}.xmp")
    assert standard(guessed) == {}
    assert guessed["photolore:LikelyYear"] == library.show(cat).when.year
    assert all(path.read_bytes() == content for path, content in originals.items())
    assert library.export_xmp(beside=True).unchanged == 3


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (
            {"place": "Portugal", "date": "1960s"},
            {"photoshop:Country": "Portugal", "iptcCore:CountryCode": "PT"},
        ),
        ({"place": "Europe", "date": "c. 1962", "attributes": ["not sunny"]}, {}),
        (
            {"place": "Paris, Texas", "date": "May 1971", "scene": "beach"},
            {
                "photoshop:DateCreated": "1971:05",
                "photoshop:City": "Paris",
                "photoshop:State": "Texas",
                "photoshop:Country": "United States",
                "iptcCore:CountryCode": "US",
                "exif:GPSLatitude": pytest.approx(33.66, abs=0.01),
                "exif:GPSLongitude": pytest.approx(-95.56, abs=0.01),
                "exif:GPSHPositioningError": 3000,
                "dc:Subject": "beach",
            },
        ),
    ],
)
def test_a_label_is_written_no_finer_than_it_was_said(
    library, cat, export, exiftool, words, expected
):
    library.label(cat, **words)
    export()
    assert standard(exiftool(f"{cat}.xmp")) == expected


def test_an_undone_label_does_not_come_back(library, cat, export, exiftool):
    library.label(cat, place="Lisbon", date="1962-05-23", scene="beach")
    export()
    exiftool(f"{cat}.xmp", "-Rating=3")  # saved again by another program
    library.undo()
    library.index()
    assert read_recorded(cat).sidecar == Stated()
    assert (library.show(cat).where.known, library.show(cat).when.known) == (None, None)
    export()
    assert standard(exiftool(f"{cat}.xmp")) == {"xmp:Rating": 3}


@pytest.mark.parametrize("name", ["cat.jpg.xmp", "cat.jpg.XMP", "cat.xmp"])
def test_an_existing_sidecar_loses_nothing(library, cat, export, exiftool, name):
    theirs = cat.with_name(name)
    theirs.write_text(THEIRS)
    ours = theirs if "jpg" in name else Path(f"{cat}.xmp")
    before, said = standard(exiftool(theirs)), read_recorded(cat).sidecar
    library.label(cat, place="Portugal", date="1962", scene="beach", attributes=["sunny"])
    export()
    expected = {k: v for k, v in before.items() if "GPS" not in k and "City" not in k} | {
        "photoshop:DateCreated": 1962,
        "photoshop:Country": "Portugal",
        "iptcCore:CountryCode": "PT",
        "dc:Subject": ["Anna", "beach", "sunny"],
    }
    assert standard(exiftool(ours)) == expected
    assert read_recorded(cat).sidecar == said
    assert library.export_xmp(beside=True).written == 0
    library.undo()
    export()
    assert standard(exiftool(ours)) == before
    assert "<!-- checked -->" in theirs.read_text()
    assert ours == theirs or theirs.read_text() == THEIRS


def test_a_hidden_sidecar_stays_in_charge_of_its_values(library, cat, export, exiftool):
    theirs = cat.with_suffix(".xmp")
    theirs.write_text(THEIRS)
    export()
    theirs.write_text(THEIRS.replace("1950", "1951").replace('Rating="4"', 'Rating="2"'))
    assert read_recorded(cat).sidecar.taken == "1951"
    export()
    assert exiftool(f"{cat}.xmp")["xmp:Rating"] == 2
    theirs.unlink()
    export()
    assert library.show(cat).when.date == "1951"
    assert exiftool(f"{cat}.xmp")["xmp:Rating"] == 2


def test_an_edit_in_another_program_is_a_fact(library, cat, export, exiftool):
    ours = Path(f"{cat}.xmp")
    ours.write_text(THEIRS.replace("ps:DateCreated", "exif:DateTimeOriginal"))
    library.label(cat, date="1962")
    export()
    library.undo()
    exiftool(ours, "-XMP-photoshop:DateCreated=1936")
    export()
    assert (library.show(cat).when.date, library.show(cat).when.source) == ("1936", "sidecar")
    assert exiftool(ours)["photolore:Superseded"] == "exif:DateTimeOriginal=1950"


def test_a_sidecar_newer_than_the_library_is_not_overwritten(library, box):
    save_sidecar(box / "camera.jpg.xmp", "1999")
    library.export_xmp(beside=True)
    assert Packet((box / "camera.jpg.xmp").read_bytes()).values("photoshop:DateCreated") == ["1999"]


def test_a_date_set_aside_leaves_the_standard_fields(library, cat, export, exiftool):
    save_sidecar(Path(f"{cat}.xmp"), "1999")
    library.label(cat, date="unknown")
    export()
    assert standard(exiftool(f"{cat}.xmp")) == {}
    library.undo()
    assert library.show(cat).when.date == "1999"


@pytest.mark.parametrize("name", ["cat.jpg.xmp", "cat.xmp"])
@pytest.mark.parametrize("text", [THEIRS[:400], "<notes/>", f"<!DOCTYPE a>{THEIRS[38:]}"], ids=len)
def test_an_unreadable_sidecar_is_left_alone_and_reported(run, cat, name, text):
    cat.with_name(name).write_text(text)
    result = run("export", "--format", "xmp", "--beside", status=1)
    assert "Wrote 2 sidecars" in result.stdout and name in result.stderr
    assert {path.name: path.read_text() for path in cat.parent.glob("cat*.xmp")} == {name: text}


def test_links_permissions_and_absent_photos_are_respected(run, box, cat, tmp_path):
    (tmp_path / "real.xmp").write_text(THEIRS)
    (tmp_path / "real.xmp").chmod(0o640)
    Path(f"{cat}.xmp").symlink_to(tmp_path / "real.xmp")
    save_sidecar(box / "camera.jpg.xmp", "1999")
    (box / "camera.jpg.xmp").chmod(0o444)
    (box / "scans/rocket.jpg").unlink()
    report = json.loads(run("export", "--format", "xmp", "--beside", "--json", status=1).stdout)
    assert [each["reason"].split()[-1] for each in report["skipped"]] == ["read-only.", "hand"]
    assert Path(f"{cat}.xmp").is_symlink() and "photolore" in (tmp_path / "real.xmp").read_text()
    assert (tmp_path / "real.xmp").stat().st_mode & 0o777 == 0o640


def test_out_keeps_folders_apart_and_serves_every_copy(library, tmp_path):
    names = ["a/box/x.jpg", "b/box/x.jpg", os.fsdecode(b"b/box/y caf\xe9.jpg")]
    save_photo(tmp_path / names[0], "cat")
    for name in names[1:]:
        save_photo(tmp_path / name, "rocket")
    library.index(tmp_path / "a/box", tmp_path / "b/box")
    assert library.export_xmp(tmp_path / "out").written == 3
    assert set(tmp_path.rglob("*.xmp")) == {tmp_path / "out" / f"{name}.xmp" for name in names}
    (tmp_path / names[2]).unlink()
    library.index()
    report = library.export_xmp(beside=True)
    assert (report.written, report.skipped) == (2, [])


def test_a_sidecar_from_out_can_replace_the_one_beside(library, cat, export, exiftool, tmp_path):
    beside, out = Path(f"{cat}.xmp"), tmp_path / "out/scans/cat.jpg.xmp"
    beside.write_text(THEIRS)
    library.export_xmp(tmp_path / "out")
    beside.write_text(THEIRS.replace("1950", "1951"))
    before = standard(exiftool(beside))
    library.export_xmp(tmp_path / "out")
    shutil.move(out, beside)
    export()
    assert standard(exiftool(beside)) == before
    assert (library.show(cat).when.date, library.show(cat).when.source) == ("1951", "sidecar")


def test_any_text_stays_text_and_is_not_read_back(library, cat):
    record = library.show(cat)
    text = st.text(st.characters(max_codepoint=0xFFFF) | st.sampled_from("<>&\"'=\r\n ]"))

    @settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(text, st.lists(text, max_size=3), text)
    def check(caption, keywords, note):
        changed = replace(record, caption=caption, keywords=keywords, entered=Statement(note=note))
        assert not write_sidecars([changed], [], None).skipped
        assert read_recorded(cat).sidecar == Stated()
        assert write_sidecars([changed], [], None).unchanged == 1

    check()
