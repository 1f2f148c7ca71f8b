from pathlib import Path

import pytest

from photolore.datasets.questions import Question, read_questions
from photolore.reasoning import Reasoner
from photolore.reasoning.place_and_date import answer_from_facts, topics, topics_of_reply

RECORD = {
    "where": {"lat": 47.37, "lon": 8.54, "label": "Zurich, Switzerland, Europe", "country": "CH",
              "radius_km": 5, "source": "person"},
    "when": {"date": "1934", "year": 1934, "earliest": 1928, "latest": 1941, "source": "model"},
    "evidence": [{"about": "where", "text": "entered", "weight": 1},
                 {"about": "when", "text": "looks like the 1930s", "weight": 0.4}],
}  # fmt: skip


def question(text, *choices):
    return Question(Path("photo.jpg"), text, choices)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Where was this taken?", "where"),
        ("where's this photo from", "where"),
        ("Which country is this bridge in?", "where"),
        ("What city is shown here?", "where"),
        ("Was this taken in Paris?", "where"),
        ("When was the picture taken?", "when"),
        ("WHAT YEAR IS IT", "when"),
        ("What decade is this photo from?", "when"),
        ("How old is this photo?", "when"),
        ("Is this from the 1960s?", "when"),
        ("Where and when was this photo taken?", "where when"),
        ("Where is the cat?", ""),
        ("Where is [0]?", ""),
        ("How old is the boy?", ""),
        ("What time of day is it?", ""),
        ("What year was this car built?", ""),
        ("Which country is the flag from?", ""),
        ("Why do people wave when the train leaves?", ""),
        ("Is this a kitchen?", ""),
        ("Is it nice?", ""),
        ("Is the man running?", ""),
    ],
)
def test_open_questions(text, expected):
    assert topics(question(text)) == expected.split()


def test_choices_of_scene_and_time_of_day_are_left_to_the_model(data):
    assert not topics(question("Where was this taken?", "In a kitchen.", "Beach.", "Bath.", "Zoo."))
    assert not topics(question("When was this taken?", "Daytime.", "Night.", "At 10:30.", "Fall."))
    questions = read_questions(data / "questions" / "train.jsonl")
    assert sum(bool(topics(asked)) for asked in questions) < 0.02 * len(questions)


@pytest.mark.parametrize(
    ("text", "choices", "expected"),
    [
        ("Where is this?", ["In Bern.", "In Zürich.", "In Tokyo."], 1),
        ("Which country is this?", ["Germany", "Switzerland", "Liechtenstein"], 1),
        ("Where is this church?", ["Asia", "Africa", "Europe"], 2),
        ("Where was this taken?", ["Tokyo", "Lima", "Somewhere else"], 2),
        ("When was this taken?", ["In the 1950s.", "In the 1930s.", "1929"], 1),
        ("What year is it?", ["1999", "1938", "1910"], 1),
    ],
)
def test_choices_follow_the_facts(text, choices, expected):
    [answer] = Reasoner(facts=lambda _: RECORD).ask_many([question(text, *choices)])
    assert (answer.source, answer.answer_pick.index) == ("facts", expected)
    assert sum(answer.answer_pick.probabilities) == pytest.approx(1)


def test_a_month_is_chosen_only_if_it_is_known():
    asked = question("When was this taken?", "April.", "May.")
    assert answer_from_facts(asked, ["when"], RECORD) is None
    dated = RECORD | {"when": RECORD["when"] | {"date": "1934-05-23", "source": "camera"}}
    assert answer_from_facts(asked, ["when"], dated).answer == "May."


def test_an_open_answer_states_the_fact_its_source_and_its_evidence():
    asked = [question("Where was this taken?"), question("When was this taken?")]
    where, when = Reasoner(facts=lambda _: RECORD).ask_many(asked)
    assert (where.answer, where.rationale) == (
        RECORD["where"]["label"],
        "A person entered the place.",
    )
    assert when.answer == "Probably 1928 to 1941, best guess 1934"
    assert [item["text"] for item in when.evidence] == ["looks like the 1930s"]


def test_a_written_reply_may_not_claim_a_place_or_a_year():
    assert topics_of_reply("Where is this church?", "The church is in Rome.") == ["where"]
    assert topics_of_reply("Where is this church?", "Rome.") == ["where"]
    assert topics_of_reply("When did the parade happen?", "In 1962.") == ["when"]
    assert topics_of_reply("Where is this church?", "On a hill.") == []
    assert topics_of_reply("What does the sign say?", "Rome.") == []
