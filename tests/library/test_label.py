import gzip
import json

import pytest

from photolore import Library, PhotoloreError
from photolore.facts import models
from tests.pictures import LISBON, save_photo


@pytest.fixture
def indexed(library, folder):
    library.index(folder)
    return library


def test_a_persons_word_is_certain_and_can_be_undone(indexed, folder):
    cat = folder / "cat.jpg"
    before = indexed.show(cat).to_json()
    indexed.label(cat, place="zürich", date="May 1971", scene="Market/Outdoor",
                  attributes=["not sunny"], affordances=["shopping"])  # fmt: skip
    record = indexed.show(cat)
    assert (record.where.country, record.where.source, record.when.date) == (
        "CH",
        "person",
        "1971-05",
    )
    assert record.scene["market/outdoor"] == sum(record.scene.values()) == 1
    assert (record.attributes["sunny"], record.affordances["shopping"]) == (0, 1)
    assert indexed.undo().undone_at
    assert indexed.show(cat).to_json() == before
    with pytest.raises(PhotoloreError, match="Nothing to undo"):
        indexed.undo()


def test_the_latest_word_stands_and_any_batch_can_be_undone(indexed, folder):
    first = indexed.label(folder, date="1930s", place="Portugal")
    indexed.label(folder / "cat.jpg", date="1962")
    assert first.photos == 3 and indexed.show(folder / "cat.jpg").when.date == "1962"
    indexed.undo(first.id)
    record = indexed.show(folder / "cat.jpg")
    assert (record.when.date, record.where.known) == ("1962", None)
    assert [bool(batch.undone_at) for batch in indexed.history()] == [False, True]


def test_a_coarse_fact_narrows_the_guess(indexed, folder):
    indexed.label(folder / "rocket.jpg", place="Portugal", date="1960s")
    record = indexed.show(folder / "rocket.jpg")
    assert (record.where.label, record.where.country) == ("Portugal, Europe", "PT")
    assert 1960 <= record.when.earliest <= record.when.year <= record.when.latest <= 1969


def test_a_correction_reaches_its_album_until_it_is_taken_out(library, tmp_path):
    first = save_photo(tmp_path / "x" / "1.jpg", "cat", "2008:05:30 15:00:00")
    second = save_photo(tmp_path / "x" / "2.jpg", "coffee", "2008:05:30 15:01:00")
    library.index(tmp_path / "x")
    library.label(first, place="Lisbon")
    where = library.show(second).where
    assert (where.country, where.source) == ("PT", "album")
    assert library.status().place_sources == {"person": 1, "album": 1}
    library.label(second, alone=True)
    assert library.status().place_sources == {"person": 1, "model": 1}


def test_an_unknown_date_sets_the_cameras_aside(library, tmp_path):
    photo = save_photo(tmp_path / "x" / "1.jpg", "camera", "2008:05:30 15:00:00", LISBON)
    library.index(photo.parent)
    library.label(photo, date="unknown")
    assert (library.show(photo).when.source, library.show(photo).where.source) == (
        "model",
        "camera",
    )


def test_a_new_name_extends_the_vocabulary_with_near_matches(indexed, folder, caplog):
    indexed.label(folder / "cat.jpg", attributes=["sunnny"])
    assert "near matches: sunny" in caplog.text
    assert indexed.show(folder / "cat.jpg").attributes["sunnny"] == 1
    assert 0 < indexed.show(folder / "coffee.jpg").attributes["sunnny"] < 1


def test_a_mistake_records_nothing(indexed, folder, tmp_path):
    stranger = save_photo(tmp_path / "stranger.jpg", "stars")
    for photos, said, message in [
        ([folder / "cat.jpg", stranger], {"date": "1962"}, "not in the library"),
        ([folder], {"place": "Springfield", "date": "1962"}, "Springfield"),
        ([folder], {"date": "01/02/1971"}, "01/02/1971"),
        ([folder], {}, "Nothing to record"),
    ]:
        with pytest.raises(PhotoloreError, match=message):
            indexed.label(*photos, **said)
    assert indexed.history() == []


def test_a_sheet_is_one_batch_and_names_rows_it_cannot_use(indexed, folder, caplog):
    sheet = folder / "sheet.csv"
    sheet.write_text("Path;Year;Place\ncat.jpg;1934;Lisbon\nCOFFEE.JPG;1935;\nlost.jpg;1936;\n")
    assert indexed.label_from(sheet).photos == 2
    assert "line 4" in caplog.text
    assert indexed.show(folder / "coffee.jpg").when.date == "1935"
    indexed.undo()
    assert "person" not in indexed.status().date_sources


def test_learning_from_few_photos_harms_nothing(indexed, folder):
    assert indexed.learn().labels is None
    indexed.label(folder / "cat.jpg", date="1962", place="Lisbon", attributes=["whiskered"])
    learned = indexed.learn()
    assert not any(fit.kept for fit in learned.whereabouts)
    record = Library(indexed.path).show(folder / "cat.jpg")
    assert (record.attributes["whiskered"], record.when.date) == (1, "1962")


def test_knowledge_becomes_evidence_and_can_be_removed(indexed, folder, tmp_path):
    before = indexed.show(folder / "rocket.jpg").to_json()
    passage = {"title": "Launch Complex 40", "lat": 28.562, "lon": -80.577, "year": 2015,
               "text": "A Falcon 9 rocket stands on the launch pad at dusk."}  # fmt: skip
    file = tmp_path / "passages.jsonl.gz"
    file.write_bytes(gzip.compress(json.dumps(passage).encode()))
    assert indexed.add_knowledge(file) == indexed.add_knowledge(file) == 1
    assert [(source.path, source.passages) for source in indexed.knowledge()] == [(file, 1)]
    assert any("Launch Complex 40" in e.text for e in indexed.show(folder / "rocket.jpg").evidence)
    indexed.remove_knowledge(file.name)
    assert indexed.show(folder / "rocket.jpg").to_json() == before


def test_a_new_release_works_out_the_facts_again_without_the_photos(indexed, folder, monkeypatch):
    indexed.label(folder / "cat.jpg", date="1962")
    edition = indexed._store.editions.current_id()
    folder.rename(folder.with_name("away"))
    monkeypatch.setattr(models, "RECIPE", models.RECIPE + 1)
    assert Library(indexed.path).show(folder / "cat.jpg").when.date == "1962"
    assert indexed._store.column("SELECT DISTINCT edition FROM facts") == [edition + 1]
