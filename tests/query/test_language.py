"""The grammar, its errors and its limits."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from photolore.query import QueryError
from photolore.query.parser import parse
from photolore.query.syntax import PHOTO, Atom, Query, Rule

seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)


def test_a_query_reads_back_from_its_text():
    query = parse(
        """% malls that shine
        answer(Name, P) :- malls(name=Name, path=P, floors=N), N >= 2, not shut(Name, _),
                           near(P, 'Fisherman\\'s Wharf', 2.5), like(P, “C:\\new\\a.jpg”).
        answer(Name, P) :- shops(Name, P), -1e3 < 2"""
    )
    first, second = query.rules
    assert first.body[3].terms[1:] == ("Fisherman's Wharf", 2.5)
    assert first.body[4].terms[1] == "C:\\new\\a.jpg"
    assert second.body[1].terms == (-1000.0, 2)
    assert parse(str(query)) == query


@seeded
@given(st.text(), st.floats(allow_nan=False, allow_infinity=False))
def test_any_text_stays_text(text, number):
    query = Query((Rule(Atom("answer", (PHOTO,)), (Atom("near", (PHOTO, text, number)),)),))
    assert parse(str(query)) == query


@pytest.mark.parametrize(
    ("query", "line", "column", "says"),
    [
        ('answer(P) :- scene(P, "beach"', 1, 30, "ends too soon"),
        ('answer(P) :-\n  scene(P, "beach) .', 2, 12, "never closed"),
        ('answer(P) :- scene(P "beach").', 1, 22, "expected ')' or ','"),
        ('answer(P) : scene(P, "beach").', 1, 11, "no meaning"),
        ('answer(P) scene(P, "beach").', 1, 11, "':-'"),
        ('scene(P, "beach"), attribute(P, "sunny")', 1, 18, "as in answer(P)"),
        ("answer(P) :- scene(P, beach).", 1, 23, "text in quotes"),
        ("answer(P) :- scene(P).", 1, 14, "write scene(P, name)"),
        ('answer(P) :- scen(P, "beach").', 1, 14, "did you mean scene"),
        ('answer(P) :- photo(P),\n scene(P, "beech").', 2, 2, "did you mean 'beach'"),
        ('answer(P) :- attribute(P, "beach").', 1, 14, "the scene 'beach'"),
        ('answer(P) :- inside(P, "Lisbno").', 1, 14, "'Lisbon'"),
        ('answer(P) :- inside(P, "Cambridge").', 1, 14, "several places"),
        ("answer(P) :- inside(P, Boston).", 1, 14, "put text in quotes"),
        ("answer(P) :- near(P, 95, 0, 1).", 1, 14, "no position"),
        ('answer(P) :- near(P, "Paris", -1).', 1, 14, "over 0 km"),
        ("answer(P) :- taken(P, 1969, 1950).", 1, 14, "earlier first"),
        ("answer(P) :- taken(P, 62).", 1, 14, "four digits"),
        ('answer(P) :- taken(P, "01/02/1971").', 1, 14, "either way round"),
        ("answer(P) :- like(P, 9999).", 1, 14, "no photo 9999"),
        ('answer(P) :- shows(P, " ").', 1, 14, "text in quotes"),
        ("answer(Q) :- undated(P).", 1, 1, "what Q is"),
        ("answer(P) :- undated(P), unplaced(Q).", 1, 26, "each must come from a table"),
        ('answer(P) :- year(P, Y), Y < "1950".', 1, 26, "numbers with text"),
        ("answer(P) :- undated(P). other(P) :- photo(P).", 1, 26, "head like the first"),
    ],
)
def test_a_mistake_is_an_error_at_its_place(shelf, query, line, column, says):
    with pytest.raises(QueryError) as caught:
        shelf.find(query)
    assert (caught.value.line, caught.value.column) == (line, column)
    assert says in str(caught.value)


@pytest.mark.parametrize(
    ("query", "says"),
    [
        ("dog " * 5001, "20,000 characters"),
        ("dog " * 101, "100 words"),
        ("answer(P) :- photo(P). " * 33, "32 rules"),
        ("answer(P) :- photo(P)" + ", photo(P)" * 32, "32 parts"),
        (", with ".join(f"{x}1 or {x}2" for x in "abcdef"), "32 combinations"),
        ("answer(P) :- affords(P, Any).", "too many to weigh"),
    ],
    ids=lambda text: text[:20],
)
def test_limits_are_stated(shelf, query, says):
    with pytest.raises(QueryError, match=says):
        shelf.find(query)


PIECES = [
    *"(),._=<\"'\\\n%", ":-", "not ", "answer(P)", "answer(P) :- ", "P", "Y", "1950", "-2.5",
    "1e999", '"beach"', "scene(P, ", "near(", "year(P, Y)", "undated(P)", "x(", "é", "\0",
]  # fmt: skip


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.text(max_size=40))
def test_the_parser_reads_or_refuses_anything(text):
    try:
        query = parse(text)
    except QueryError as error:
        assert error.line >= 1
        assert error.column >= 1
    else:
        assert parse(str(query)) == query


TERMS = st.sampled_from(
    ["P", "Y", "_", "0", "3", "1962", "1e300", "-5.5", "9" * 25, '""', '"Porto"', '"1962"', '"\0"']
)
NAMES = "near taken before year country caption keyword folder like scene undated".split()  # noqa: SIM905
ATOMS = st.builds(
    lambda no, name, terms: f"{no}{name}({', '.join(['P', *terms])})",
    st.sampled_from(["", "not "]),
    st.sampled_from(NAMES),
    st.lists(TERMS, min_size=1, max_size=1) | st.lists(TERMS, max_size=3),
)
COMPARISONS = st.builds("{} {} {}".format, TERMS, st.sampled_from(["<", "=", "!="]), TERMS)


@seeded
@given(TERMS, st.lists(ATOMS | COMPARISONS, min_size=1, max_size=2))
def test_a_rule_is_answered_or_refused(shelf, head, body):
    with contextlib.suppress(QueryError):
        results = shelf.find(f"answer({head}) :- {', '.join(body)}.", top=3, among=range(1, 9))
        assert all(0 <= hit.p <= 1 for hit in results)
