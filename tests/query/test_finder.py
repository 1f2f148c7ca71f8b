"""Results, recorded words, likeness, and a Finder that stays warm."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from photolore.library import Library
from photolore.query import MIN_P, Overview, QueryError, snapshot
from photolore.store.columns import Columns
from tests.pictures import save_photo


def names(results):
    return [hit.path.stem for hit in results]


def test_real_photos_are_found_by_what_they_show(library, folder):
    save_photo(folder / "astronaut.jpg", "astronaut")
    library.index(folder)
    for text, name in [("a cat", "cat"), ("a cup of coffee", "coffee"), ("people", "astronaut")]:
        assert names(library.find(text)) == [name]
    assert sorted(names(library.find("without people", min_p=0.5))) == ["cat", "coffee", "rocket"]
    assert names(library.find("not a cat", top=4))[-1] == "cat"
    nothing = library.find("a giraffe")
    assert not nothing
    assert "Nothing is likely" in nothing.notices[0]
    assert len(library.find("a giraffe", top=9)) == 4


def test_an_example_is_an_id_a_path_or_an_outside_file(library, folder, tmp_path):
    library.index(folder)
    outside = save_photo(tmp_path / "other.jpg", "cat", crop=60)
    cat = library.find("a cat")[0]
    for example in (cat.photo, cat.path, outside):
        results = library.find(like=example, outside_files=False)
        assert names(results) == ["cat"]
        assert names(library.find(results.text)) == ["cat"]
    assert names(library.find(f'like "{outside}"')) == ["cat"]
    with pytest.raises(QueryError, match="not in the library"):
        library.find(f'like "{outside}"', outside_files=False)
    assert library.status().photos == 3


@pytest.mark.parametrize(
    ("body", "photos"),
    [
        ('caption(P, "grandma rose")', [3]),
        ('caption(P, "GRANDMA")', [3, 6]),
        ('caption(P, "a puppy")', [3]),
        ('caption(P, "grand")', []),
        ('caption(P, "タワー")', [9]),
        ('caption(P, "family")', [3, 12]),
        ('keyword(P, "family")', [3]),
        ('keyword(P, "dog")', [12]),
        ('shows(P, "Grandma Rose")', [3]),
        ('folder(P, "/album/12")', [12]),
    ],
)
def test_recorded_words_are_searchable(shelf, body, photos):
    assert shelf.find(f"answer(P) :- {body}.", min_p=0.9).ids.tolist() == photos


def test_top_and_min_p(shelf):
    everything = shelf.find("a beach", min_p=0).p
    assert len(everything) == 600
    assert (np.diff(everything) <= 0).all()
    assert 3 < len(shelf.find("a beach")) == np.count_nonzero(everything >= MIN_P) < 400
    assert len(shelf.find("a beach", top=400)) == 400
    assert len(shelf.find("a beach", top=400, min_p=0.5)) == np.count_nonzero(everything >= 0.5)


def test_a_hit_says_how_likely_each_part_is(shelf, chances):
    results = shelf.find("beaches in Portugal without people", top=3, explain=True)
    assert results.english
    assert [part.words for part in results[0].parts] == [
        "beach",
        "in Portugal",
        "not showing people",
    ]
    for hit in results:
        assert hit.p == pytest.approx(np.prod([part.p for part in hit.parts]))
    assert [chances(shelf, part.text)[hit.photo] for part in hit.parts] == pytest.approx(
        [part.p for part in hit.parts]
    )
    assert shelf.find(results.text, top=3, explain=True)[:] == list(results)


def test_chips_give_the_edited_queries(shelf):
    beach, spain, people, italy = shelf.find("beaches in Spain or Italy without people", 1).chips
    assert (people.words, people.negated) == ("not showing people", True)
    assert people.flipped == shelf.find("beaches in Spain or Italy with people", 1).text
    assert spain.without == shelf.find("beaches in Italy without people", 1).text
    assert beach.without == shelf.find("in Spain or Italy without people", 1).text
    assert italy.text == 'inside(P, "Italy")'
    assert shelf.find("beaches", 1).chips[0].without == shelf.find("", 1).text


def test_an_overview_of_all_photos_agrees_with_show(shelf):
    results = shelf.find("")
    overview = results.overview()
    assert overview.ids.tolist() == list(range(1, 601))
    assert results[-1].path == Path("/album/600/600.jpg")
    assert str(overview.date[11]) == "1962-02-15T10:30:00"
    for row in (0, 2, 11):
        record = shelf.show(row + 1).to_json()
        where, when = record["where"], record["when"]
        assert (overview.lat[row], overview.lon[row]) == pytest.approx(
            (where["lat"], where["lon"]), abs=1e-4
        )
        years = overview.earliest[row], overview.year[row], overview.latest[row]
        assert years == (when["earliest"], when["year"], when["latest"])
        assert Overview.SOURCES[overview.place_source[row]] == where["source"]
        assert Overview.SOURCES[overview.date_source[row]] == when["source"]


def test_a_warm_finder_reads_only_what_changed(copy, monkeypatch):
    query = "a kitchen in Japan in 1931"
    assert not copy.find(query)
    read, changed = [], Columns.changed

    def counting(*arguments):
        for photos, values in changed(*arguments):
            read.extend(photos.tolist())
            yield photos, values

    monkeypatch.setattr(Columns, "changed", counting)
    with Library(copy.path) as other:
        other.label(7, scene="kitchen", place="Kyoto", date="1931")
        assert copy.find(query).ids.tolist() == [7]
        assert set(read) == {7}
        other.undo()
        assert not copy.find(query)
        other.forget("/album/3")
        assert 3 not in copy.find("").ids
        other.label(8, attributes=["haunted"])
    assert copy.find('answer(P) :- attribute(P, "haunted").', min_p=1).ids.tolist() == [8]


def test_a_library_may_outgrow_the_columns(library, folder, monkeypatch):
    monkeypatch.setattr(snapshot, "_SPARE_ROWS", 0)
    library.index(folder)
    assert not library.find("a motorcycle")
    save_photo(folder / "motorcycle.jpg", "motorcycle", caption="Dad's pride")
    save_photo(folder / "cat.jpg", "cat", caption="Tibbles")
    library.index()
    assert (
        names(library.find("a motorcycle")) == names(library.find("dad's pride")) == ["motorcycle"]
    )
    assert names(library.find("captioned tibbles")) == ["cat"]


def test_threads_may_search_while_another_labels(copy):
    def search(_):
        return len(copy.find("sunny beaches in Portugal", top=5))

    with ThreadPoolExecutor(4) as pool:
        counts = pool.map(search, range(24))
        for photo in range(1, 4):
            copy.label(photo, scene="beach")
        assert set(counts) == {5}


def test_another_encoder_answers_too(folder, tiny_clip):
    with Library(encoder=tiny_clip) as library:
        library.index(folder)
        assert len(library.find("a sunny beach without a dog", top=3)) == 3
        assert names(library.find(like=folder / "cat.jpg", top=1)) == ["cat"]


def test_a_library_with_no_photos_has_no_answers(library, folder):
    library.index(folder)
    library.forget(folder)
    for query in (
        "",
        "a sunny beach near Lisbon in 1962 without a dog",
        "answer(Y) :- year(P, Y).",
    ):
        results = library.find(query, top=3, explain=True)
        assert not results
        assert not len(results.overview().lat)
