"""Joins to users' tables, and answers that are not photos."""

import itertools
from pathlib import Path

import numpy as np
import pytest

from photolore.query import QueryError, TableError, answers, joins

BEACH, SEA = 'scene(P, "beach")', 'shows(P, "the sea")'


def at(photo):
    return f"/album/{photo}/{photo}.jpg"


@pytest.fixture
def add(copy, tmp_path):
    def table(name, header, *rows):
        file = tmp_path / f"{name}.csv"
        file.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
        return copy.add_table(name, file)

    return table


@pytest.fixture
def unsure(copy, chances):
    """Photos that may well be beaches and may well not."""
    p = chances(copy, BEACH)
    return np.argsort(np.abs(p - 0.5))[:4].tolist()


def by_value(results):
    return {hit.values[0]: hit.p for hit in results}


def test_an_answer_holds_if_any_of_its_photos_does(copy, add, chances, unsure):
    a, b, c, _ = unsure
    rows = [("North", at(a), 3), ("North", at(b), 3), ("North", at(b), 4), ("South", at(c), 1)]
    info = add("resorts", "name,path,stars", *rows, ("Lost", "/nowhere.jpg", 5), ("Bare", "", 5))
    assert info.kinds == ("text", "photo", "number")
    assert "1 of 4 paths are not in the library" in info.notices[0]
    p = chances(copy, BEACH)

    results = copy.find(f"answer(N) :- resorts(N, P, _), {BEACH}.", top=9, explain=True)
    assert by_value(results) == pytest.approx({"North": 1 - (1 - p[a]) * (1 - p[b]), "South": p[c]})
    best = max(a, b, key=p.__getitem__)
    assert (results[0].path, results[0].parts[0].p) == (Path(at(best)), p[best])
    assert results.columns == ("N",)
    assert "/nowhere.jpg" in results.notices[0]
    assert copy.find("resorts").text == "answer(Name) :- resorts(name=Name, path=P)."

    good = f"answer(N) :- resorts(stars=S, name=N, path=P), S > 3, {BEACH}."
    assert by_value(copy.find(good, top=9)) == {"North": pytest.approx(p[b])}
    twice = f"answer(N) :- resorts(N, P, 1), {BEACH}. answer(N) :- resorts(N, P, 1), not {BEACH}."
    assert by_value(copy.find(twice)) == {"South": 1}
    plain = copy.find("answer(N, S) :- resorts(N, _, S), S >= 5.")
    assert [(hit.values, hit.p, hit.path) for hit in plain] == [
        (("Lost", 5), 1, None),
        (("Bare", 5), 1, None),
    ]


def test_photos_shared_between_rows_are_counted_once(copy, add, chances, unsure):
    pairs = [(0, 1), (1, 2), (2, 0), (0, 3), (3, 3)]
    add("pairs", "trip,first,second", *[("x", at(unsure[i]), at(unsure[j])) for i, j in pairs])
    p, expected = chances(copy, BEACH)[unsure], 0
    for world in itertools.product([False, True], repeat=4):
        holds = any(world[i] and not world[j] for i, j in pairs)
        expected += holds * np.where(world, p, 1 - p).prod()
    query = f'answer(T) :- pairs(T, P, Q), {BEACH}, not scene(Q, "beach").'
    assert by_value(copy.find(query, top=1)) == {"x": pytest.approx(expected)}


@pytest.mark.parametrize("few", [0, 10**6])
def test_a_table_can_give_places_and_years(copy, add, chances, monkeypatch, few):
    monkeypatch.setattr(answers, "_FEW_PAIRS", few)
    monkeypatch.setattr(answers, "_FEW_LITERALS", few)
    add(
        "trips", "place,from,to", ("Portugal", 1960, 1969), ("Lisbon", 1965, 1980), ("Spain", "", 1)
    )
    bodies = [
        'inside(P, "Portugal"), taken(P, 1960, 1969)',
        'inside(P, "Lisbon"), taken(P, 1965, 1980)',
    ]
    joined = chances(copy, "trips(W, A, B), inside(P, W), taken(P, A, B)")
    assert joined == pytest.approx(chances(copy, *bodies), abs=2 * answers.NEGLIGIBLE)
    query = f"answer(W) :- trips(W, A, B), inside(P, W), taken(P, A, B), {SEA}."
    each = chances(copy, f"{bodies[1]}, {SEA}")
    assert by_value(copy.find(query, top=2))["Lisbon"] == pytest.approx(
        1 - (1 - each).prod(), abs=0.02
    )


def test_a_negated_table_leaves_photos_out(copy, add, chances, unsure):
    add("done", "path", *[(at(photo),) for photo in unsure])
    expected = chances(copy, BEACH)
    assert chances(copy, f"done(P), {BEACH}").nonzero()[0].tolist() == sorted(unsure)
    expected[unsure] = 0
    assert chances(copy, f"{BEACH}, not done(P)") == pytest.approx(expected)


def test_labels_years_and_countries_can_be_answers(shelf):
    scenes = by_value(shelf.find("answer(S) :- scene(P, S).", top=2, among=[5]))
    shown = sorted(shelf.show(5).to_json()["scene"].items(), key=lambda scene: -scene[1])
    assert scenes == pytest.approx(dict(shown[:2]), abs=1e-3)
    years = shelf.find('answer(Y) :- year(P, Y), keyword(P, "dogs").')
    assert [(hit.values, hit.p, hit.photo) for hit in years] == [((1962,), 1, 12)]
    countries = shelf.find('answer(C, P) :- country(P, C), caption(P, "grandma").')
    assert {hit.values for hit in countries} == {("PT", Path(at(3))), ("ES", Path(at(6)))}


def test_rows_follow_a_photo_that_moves(library, folder, tmp_path):
    (tmp_path / "pets.csv").write_text("Name;Photo\nTom;photos/cat.jpg\nLater;more/rocket.jpg\n")
    (folder / "rocket.jpg").rename(tmp_path / "rocket.jpg")
    library.index(folder)
    assert library.add_table("Pets", tmp_path / "pets.csv").kinds == ("text", "photo")
    (tmp_path / "more").mkdir()
    (tmp_path / "rocket.jpg").rename(tmp_path / "more" / "rocket.jpg")
    library.index(tmp_path / "more")
    (folder / "cat.jpg").rename(folder / "tom.jpg")
    (tmp_path / "more" / "rocket.jpg").rename(folder / "launch.jpg")
    library.index()
    for text, name, file in [("a cat", "Tom", "tom.jpg"), ("a rocket", "Later", "launch.jpg")]:
        (hit,) = library.find(f'answer(N) :- pets(N, P), shows(P, "{text}").')
        assert (hit.values, hit.path) == ((name,), folder / file)


@pytest.mark.parametrize(
    ("body", "says"),
    [
        ("shop(N, _, _)", "did you mean shops"),
        ("shops(N)", "has the columns name, zip, size"),
        ("shops(nam=N)", "and no nam"),
        ("shops(N, 1234, _)", "text with numbers"),
        ("shops(N, X, _), shops(_, _, X)", "text with numbers"),
        ("shops(N, _, _), undated(N)", "N is no photo here"),
        ("shops(N, _, _), not shops(M, _, 1)", "write _ for M"),
        ("shops(N, _, _), inside(P, N)", "no place called 'Qqq0'"),
        ("shops(N, _, _), shops(M, _, _), shops(O, _, _)", "1,000 rows"),
    ],
)
def test_a_join_that_cannot_work_says_why(copy, add, monkeypatch, body, says):
    monkeypatch.setattr(joins, "MAX_JOINED", 999)
    add("shops", "name,zip,size", *[(f"Qqq{x}", f"0123{x}", x) for x in range(10)])
    with pytest.raises(QueryError, match=says):
        copy.find(f"answer(N) :- {body}.")


def test_tables_are_replaced_listed_and_removed(copy, add):
    add("shops", "name", ("a",))
    assert add("shops", "name,size", ("a", 1), ("b", 2)).notices == ("Replaced the table shops.",)
    assert [(x.name, x.columns, x.rows) for x in copy.tables()] == [("shops", ("name", "size"), 2)]
    for name in ("scene", "my shops", "2024"):
        with pytest.raises(TableError):
            add(name, "name", ("a",))
    with pytest.raises(TableError, match="did you mean shops"):
        copy.remove_table("shop")
    copy.remove_table("shops")
    assert not copy.tables()
