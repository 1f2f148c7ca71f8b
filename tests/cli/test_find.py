"""The `find` and `table` commands."""

import json
import os
import subprocess
import sys

import pytest


@pytest.fixture
def indexed(library, folder):
    odd = folder / os.fsdecode(b"caf\xe9\nau lait.jpg")
    (folder / "coffee.jpg").rename(odd)
    library.index(folder)
    return odd


def test_a_pipe_gets_bare_paths_and_stderr_the_query(run, indexed, folder):
    result = run("find", "a", "cat", "without", "a", "dog")
    assert result.stdout == f"{folder / 'cat.jpg'}\n"
    assert result.stderr == 'answer(P) :- shows(P, "a cat"), not shows(P, "a dog").\n'
    assert run("find", "-0", "a cup of coffee").stdout_bytes == bytes(indexed) + b"\0"
    assert run("find", "-0", "").stdout_bytes.count(b"\0") == 3
    nothing = run("find", "a giraffe")
    assert not nothing.stdout
    assert "Nothing is likely" in nothing.stderr


def test_json_and_explanations(run, indexed, folder):
    hits = [json.loads(x) for x in run("find", "a cat", "--top", 3, "--json").stdout.splitlines()]
    assert [list(hit) for hit in hits] == [["path", "p"]] * 3
    assert hits[0]["path"] == str(folder / "cat.jpg")
    assert str(indexed) in [hit["path"] for hit in hits]
    first, part = run("find", "a cup of coffee", "--explain").stdout.splitlines()
    assert first.split()[0].endswith("%")
    assert first.endswith("\\nau lait.jpg")
    assert part.endswith("%  showing a cup of coffee")
    assert run("find", "--like", folder / "cat.jpg").stdout == f"{folder / 'cat.jpg'}\n"
    assert not run("find", "before 2020", "--no-guesses").stdout


def test_mistakes(run, indexed):
    assert "line 1, column 30" in run("find", 'answer(P) :- scene(P, "beach"', status=1).stderr
    for wrong in ([], ["cat", "--top", 0], ["cat", "--min-p", 2], ["cat", "-0", "--json"]):
        run("find", *wrong, status=2)


def test_a_table_is_added_joined_and_removed(run, indexed, folder, tmp_path):
    (tmp_path / "pets.csv").write_text("name,path,age\nTom,photos/cat.jpg,3\n")
    described = "pets(name: text, path: photo, age: number), 1 row\n"
    assert run("table", "add", "pets", tmp_path / "pets.csv").stdout == described
    assert run("table", "list").stdout == described
    query = 'answer(Name, Age) :- pets(Name, P, Age), shows(P, "a cat").'
    assert run("find", query).stdout == f"Tom\t3\t{folder / 'cat.jpg'}\n"
    hit = json.loads(run("find", query, "--json").stdout)
    assert (hit["values"], hit["path"]) == (["Tom", 3], str(folder / "cat.jpg"))
    run("table", "remove", "pets")
    assert "no predicate or table pets" in run("find", query, status=1).stderr
    assert "missing.csv" in run("table", "add", "x", tmp_path / "missing.csv", status=1).stderr


def test_a_plain_search_loads_no_heavy_library(indexed):
    program = (
        "import sys; from photolore.cli import main\n"
        "main(['find', 'a beach in Spain in 1962 without a cat'], standalone_mode=False)\n"
        "print({'numba', 'scipy', 'torch', 'transformers', 'lark'} & set(sys.modules))"
    )
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert ran.stdout.endswith(b"set()\n")
