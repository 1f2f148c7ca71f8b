"""English is compiled to the queries that a person would write."""

import datetime
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from photolore.facts.labels import LabelModel
from photolore.query import QueryError
from photolore.query.english import translate
from photolore.query.parser import parse

LAST_YEAR = datetime.date.today().year - 1


@pytest.fixture(scope="module")
def read(encoder):
    vocabulary = LabelModel.default(encoder).vocabulary
    return lambda text, tables=None: translate(text, lambda: vocabulary, tables or {})


def short(query):
    """The rules' bodies without P and quotes, joined by |."""
    bodies = (", ".join(map(str, rule.body)) for rule in query.rules)
    return re.sub(r'P, |\(P\)|"', "", " | ".join(bodies))


CASES = f"""
a modern looking mall near Fisherman's Wharf
    scene(shopping_mall/indoor), shows(a modern looking mall), near(Fisherman's Wharf)
find me a place in Boston where I can play baseball
    inside(Boston), affords(playing baseball)
sunny beaches in Portugal in the 1960s without people
    scene(beach), attribute(sunny), inside(Portugal), taken(1960, 1969), not shows(people)
outdoors before 1980
    attribute(open area), before(1980)
a kitchen with no oven or sink, but with a window
    scene(kitchen), not shows(oven), not shows(sink), shows(a window)
a bedroom with a desk lamp and no curtains
    scene(bedroom), shows(a desk lamp), not shows(curtains)
a dining room that does not have a chandelier
    scene(dining_room), not shows(a chandelier)
a man with a hat without glasses
    shows(a man with a hat), not shows(glasses)
waterfalls with nobody in them
    scene(waterfall), not shows(people)
neither cats nor dogs
    not shows(cats), not shows(dogs)
a beach but not sunny
    scene(beach), not attribute(sunny)
dog -cat
    shows(dog), not shows(cat)
a street without cars in Rome
    scene(street), not shows(cars), inside(Rome)
a street without cars, in Rome
    scene(street), not shows(cars), inside(Rome)
a dog on a beach
    shows(a dog on a beach)
a chocolate bar
    shows(a chocolate bar)
black and white photos of cars
    shows(black and white photos of cars)
a cold, dirty street at night
    scene(street), attribute(cold), attribute(dirty), shows(a cold, dirty street at night)
"no parking"
    shows(no parking)
forget me not
    shows(forget me not)
🐈
    shows(🐈)
photos
    photo
still undated
    undated
photos with no date in Paris
    undated, inside(Paris)
geotagged photos that are not dated
    not unplaced, undated
lakes in Spain, France or Italy
    scene(lake/natural), inside(Spain) | scene(lake/natural), inside(France) | scene(lake/natural), inside(Italy)
beaches in Spain or castles in Italy before 1950
    scene(beach), inside(Spain), before(1950) | scene(castle), inside(Italy), before(1950)
cats, dogs or horses
    shows(cats) | shows(dogs) | shows(horses)
not in Spain or Portugal
    not inside(Spain), not inside(Portugal)
in Trinidad and Tobago
    inside(Trinidad and Tobago)
Lisbon 1962
    inside(Lisbon), taken(1962, 1962)
a boston terrier
    shows(a boston terrier)
turkey
    shows(turkey)
a cat in bed
    shows(a cat in bed)
a girl in red at sunset
    shows(a girl in red at sunset)
a wedding taken in new york last year
    shows(a wedding), inside(new york), taken({LAST_YEAR}, {LAST_YEAR})
a church within 5 miles of Bath since 2010
    scene(church), near(Bath, 8.047), not before(2010)
a street in Zurich, Switzerland around 1934
    scene(street), inside(Zurich, Switzerland), taken(1931, 1937)
mountains between 1950 and 1969
    scene(mountain), taken(1950, 1969)
a red car on 23 May 1971 or in 1980
    shows(a red car), taken(1971-05-23) | shows(a red car), taken(1980, 1980)
tagged grandma in the sixties
    keyword(grandma), taken(1960, 1969)
a woman in her 20s
    shows(a woman in her 20s)
somewhere to swim or surf outside the USA
    affords(swimming), not inside(USA) | affords(surfing), not inside(USA)
a place where I can play tennis but not swim
    affords(playing tennis), not affords(swimming)
a kitchen where there is no microwave
    scene(kitchen), not shows(microwave)
a man who doesn't smile
    shows(a man), not shows(smile)
a trip to Paris
    shows(a trip), inside(Paris)
where can I walk my dog?
    affords(walking a dog)
similar to "/tmp/a b.jpg"
    like(/tmp/a b.jpg)
""".strip().splitlines()  # noqa: E501


@pytest.mark.parametrize(("text", "meant"), list(zip(CASES[::2], CASES[1::2], strict=True)))
def test_a_sentence_becomes_its_query(read, text, meant):
    query, notices = read(text)
    assert short(query) == meant.strip()
    assert not notices
    assert parse(str(query)) == query


@pytest.mark.parametrize(
    ("text", "kept", "notice"),
    [
        ("a cat in Lisbno", "shows(a cat in Lisbno)", "Did you mean Lisbon"),
        ("a place where I can play basebal", "shows(a place to play basebal)", "playing baseball"),
        ("a cat in Cambridge", "inside(Cambridge, United Kingdom", "Massachusetts"),
        ("a cat in 2099", "shows(a cat in 2099)", "future"),
    ],
)
def test_what_is_not_understood_is_kept_and_said(read, text, kept, notice):
    query, notices = read(text)
    assert kept in short(query)
    assert notice in notices[0]


def test_a_table_answers_for_the_noun_that_names_it(read):
    tables = {"malls": {"floors": "number", "name": "text", "path": "photo"}}
    query, _ = read("a glossy mall near Boston", tables)
    assert str(query) == (
        'answer(Name) :- malls(name=Name, path=P), attribute(P, "glossy"), near(P, "Boston").'
    )


GRAMMAR = (
    "a the photos of in near with without no not nor and or but , . where I can play swim for "
    'beach sunny Paris 1960s before undated date like tagged within 5 km - " ( nobody looking'
)
WORDS = st.sampled_from([*GRAMMAR.split(), "zebra", "quokka"])


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(WORDS, max_size=9).map(" ".join) | st.text(max_size=30))
def test_any_sentence_gives_a_query_that_keeps_its_unknown_words(read, text):
    try:
        query, _ = read(text)
    except QueryError as error:
        assert "combinations" in str(error)
        return
    assert parse(str(query)) == query
    assert all(word in str(query) for word in ("zebra", "quokka") if word in text)
