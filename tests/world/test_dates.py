import datetime as dt

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from photolore.world import Period, PeriodError, parse_period
from photolore.world.dates import DateStyle

READINGS = {
    "1971-05-23": [
        *("1971-05-23", "1971-5-23", "1971/05/23", "1971:05:23", "1971.05.23", "19710523"),
        *("23 May 1971", "May 23, 1971", "23.05.1971", "5/23/1971", "23/5/1971", "23-May-1971"),
        *("Sunday, May 23rd, 1971", "the 23rd of May 1971", "23. Mai 1971", "1971 May 23"),
        *("23 de mayo de 1971", " 1971–05–23 ", "'1971-05-23"),
    ],
    "1971-02-01": ["01.02.1971"],
    "1971-05-05": ["5/5/1971"],
    "1971-05-23T14:30:00": [
        *("1971:05:23 14:30:00", "1971-05-23T14:30", "5/23/1971 2:30 PM", "19710523T143000"),
        "May 23, 1971 at 2:30 p.m.",
    ],
    "1971-05-23T00:30:00": ["5/23/1971 12:30 AM"],
    "1971-05-23T14:30:00+00:00": ["1971-05-23T14:30:00Z", "1971-05-23 14:30:00 UTC"],
    "1971-05-23T14:30:00.250000-05:30": ["1971-05-23T14:30:00.25-0530"],
    "1971-05": ["May 1971", "1971-05", "05/1971", "1971-05-XX", "1971:05:00", "may, 1971"],
    "1971-03": ["März 1971", "Mar. 1971"],
    "1971-12": ["Dec 1971", "Christmas 1971"],
    "1934": ["1934", "1934.0", "1934,0", "1,934", "[1934]", "1934-00-00"],
    "1962~": ["c. 1962", "c1962", "ca 1962?", "1962~", "circa 1962", "[ca. 1962]", "1962?"],
    "193X": ["1930s", "193X", "1930's", "1930/1939", "the 1930s", "193-", "[193-]", "1930er"],
    "1930~/1939~": ["[193-?]", "c. 1930s"],
    "1950/1953": ["early 1950s"],
    "1953/1956": ["mid-1950s"],
    "1956/1959": ["late 1950s"],
    "1969-06/1969-08": ["summer 1969", "Summer of 1969", "1969-22", "June-August 1969"],
    "1969-12/1970-02": ["winter 1969/70"],
    "1935/1944": ["1935-1944", "1935–44", "1935 to 1944", "between 1935 and 1944", "1935 - 44"],
    "1930/1949": ["1930s-1940s", "1930s-40s"],
    "1999/2000": ["1999/00"],
    "1971-05-23/1971-05-25": ["23-25 May 1971", "May 23-25, 1971", "5/23/1971 - 5/25/1971"],
    "1820/1949": ["before 1950", "pre-1950", "../1949", "1949 or earlier"],
    "1820/1900": ["19th century"],
    "1901/2000": ["20 century"],
}


@pytest.mark.parametrize(("edtf", "texts"), READINGS.items())
def test_spellings_of_one_period(edtf, texts):
    assert {text: parse_period(text).edtf for text in texts} == dict.fromkeys(texts, edtf)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("01/02/1971", "1971-02-01 or 1971-01-02"),
        ("5/23/71", "two-digit year"),
        ("May-71", "two-digit year"),
        ("the 60s", "two-digit year"),
        ("May 23", "no four-digit year"),
        ("2004/05", "a month or two years"),
        ("2971", "future"),
        ("1950-2950", "future"),
        ("1750", "before 1820"),
        ("1944-1935", "ends before"),
        ("1971-02-30", "no calendar"),
        ("0000:00:00 00:00:00", "no calendar"),
        ("1971-05-23 25:00", "no calendar or clock"),
        ("26076", "day number"),
        ("1934.5", "write it like"),
        ("", "write it like"),
        ("1" * 10**6, "characters long"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_their_cause(text, cause):
    with pytest.raises(PeriodError, match=cause):
        parse_period(text)


def test_the_column_settles_order_and_century():
    def read(text, *column):
        return parse_period(text, DateStyle.of([text, *column])).edtf

    assert read("01/02/1971", "23/05/1971") == "1971-02-01"
    assert read("01/02/1971", "5/23/1971") == "1971-01-02"
    assert read("01.02.1971", "05.23.1971") == "1971-01-02"
    assert read("5/23/71", "1968") == "1971-05-23"
    with pytest.raises(PeriodError, match="either way"):
        read("01/02/1971", "23/05/1971", "5/23/1971")
    with pytest.raises(PeriodError, match="two-digit"):
        read("5/23/21", "1925", "2019")


def test_agreement_and_precision():
    about, sixties, day = map(parse_period, ["c. 1962", "1960s", "1964-05-23"])
    assert day.within(sixties) and not sixties.within(day)
    assert about.agrees(day) and not parse_period("1962").agrees(day)
    assert not about.agrees(Period.years(1970))
    assert [p.iso for p in (about, day, parse_period("May 1971"))] == [
        "1962",
        "1964-05-23",
        "1971-05",
    ]
    assert parse_period("after 1950").last_year >= dt.date.today().year


days = st.dates(dt.date(1820, 1, 1), dt.date(2024, 12, 31))
zones = st.sampled_from([None, dt.UTC, dt.timezone(dt.timedelta(hours=-3, minutes=-30))])
periods = st.one_of(
    st.builds(lambda a, b, c: Period(min(a, b), max(a, b), None, c), days, days, st.booleans()),
    st.builds(
        lambda day, time: Period(day, day, time), days, st.none() | st.times(timezones=zones)
    ),
    st.builds(lambda a, n: Period.years(a, a + n), st.integers(1820, 2000), st.integers(0, 20)),
    st.builds(lambda a, b: parse_period(f"{min(a, b):%b %Y} to {max(a, b):%b %Y}"), days, days),
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(periods)
def test_written_forms_read_back(period):
    assert parse_period(period.edtf) == period
    assert parse_period(period.iso).agrees(period)


PIECES = "1971 1930 0000 9999 05 23 1 0 71 - / . : , ~ ? s x T c. May early before after to winter "
pieces = st.sampled_from([*PIECES.split(), " ", "century", "10:30", "+99", "pm", "٣", "²"])


@settings(derandomize=True, max_examples=800, deadline=None)
@given(st.lists(pieces, max_size=8).map("".join) | st.text(max_size=12))
def test_any_text_gives_a_sound_period_or_a_clear_error(text):
    try:
        period = parse_period(text)
    except PeriodError as error:
        assert repr(text) in str(error)
    else:
        assert period.first_year >= 1820
        assert parse_period(period.edtf) == period
