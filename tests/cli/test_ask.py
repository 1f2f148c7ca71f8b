import json

import pytest


def test_place_and_date_are_those_of_show(run, folder):
    photo = folder / "rocket.jpg"
    run("index", folder)
    run("label", photo, "--place", "Lisbon", "--date", "1962-05-23")
    shown = json.loads(run("show", photo, "--json").stdout)
    where = json.loads(run("ask", photo, "Where was this taken?", "--json").stdout)
    assert (where["answer"], where["source"]) == (shown["where"]["label"], "facts")
    choices = ["--choice", "In the 1980s", "--choice", "In the 1960s"]
    assert run("ask", photo, "When was this taken?", *choices).stdout.startswith("In the 1960s (")


def test_a_photo_outside_any_library_gets_the_guess_of_show(run, folder):
    shown = json.loads(run("show", folder / "cat.jpg", "--json").stdout)
    answer = json.loads(run("ask", folder / "cat.jpg", "What year is this from?", "--json").stdout)
    assert f"{shown['when']['earliest']} to {shown['when']['latest']}" in answer["answer"]


def test_a_person_is_told_that_a_written_rationale_is_a_guess(run, folder):
    choices = ["--choice", "A dog", "--choice", "A cat"]
    box = ["--box", "10, 10, 200, 200, animal"]
    lines = run("ask", folder / "cat.jpg", "What is [0]?", *choices, *box).stdout.splitlines()
    assert lines[0].startswith("A cat (")
    assert lines[1].startswith("Rationale (a model's guess): ")
    assert lines[-1] == "[0] animal: 10,10,200,200"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["cat.jpg"], 2, "Give a PHOTO and a QUESTION"),
        (["cat.jpg", "Why?", "--from", "items.jsonl"], 2, "the file holds"),
        (["cat.jpg", "Why?", "--box", "1,2,3"], 2, "not a box"),
        (["cat.jpg", ""], 1, "empty"),
        (["cat.jpg", "Why?", "--draw", "coffee.jpg"], 1, "exists"),
        (["missing.jpg", "Why?"], 1, "missing.jpg"),
        (["--from", "missing.jsonl"], 1, "missing.jsonl"),
    ],
)
def test_mistakes_are_named(run, folder, monkeypatch, arguments, status, message):
    monkeypatch.chdir(folder)
    assert message in run("ask", *arguments, status=status).stderr
