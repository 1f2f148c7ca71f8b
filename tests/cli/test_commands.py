import json
import re
from pathlib import Path

import click

from photolore.cli import main
from tests.pictures import LISBON, save_photo


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_index_then_show_gives_the_documented_record(run, folder):
    (folder / "broken.jpg").write_bytes(b"not a photo")
    result = run("index", folder)
    assert "3 encoded" in result.stdout and "broken.jpg" in result.stderr
    (record,) = lines(run("show", folder / "coffee.jpg", "--json"))
    assert record["path"] == str(folder / "coffee.jpg")
    assert {"lat", "lon", "label", "country", "radius_km", "source", "alternatives"} <= {
        *record["where"]
    }
    assert record["when"]["earliest"] <= record["when"]["year"] <= record["when"]["latest"]
    assert "market/outdoor" in record["scene"] and "sunny" in record["attributes"]
    assert 0 <= record["affordances"]["shopping"] <= 1
    assert {"about", "text", "weight"} <= {*record["evidence"][0]}


def test_show_reads_well_and_keeps_control_characters_out(run, tmp_path):
    photo = save_photo(tmp_path / "a\x1b[2J.jpg", "cat", "2008:05:30 15:56:01", LISBON, "Asleep")
    text = run("show", photo).stdout
    assert "Lisbon, Portugal" in text and "2008-05-30 15:56:01" in text and "Asleep" in text
    assert "\x1b" not in text and "not in the library" in text


def test_show_goes_on_after_a_bad_file_and_fails_at_the_end(run, folder):
    result = run("show", folder / "typo.jpg", folder / "cat.jpg", "--json", status=1)
    assert len(lines(result)) == 1 and "typo.jpg" in result.stderr


def test_label_undo_and_history(run, folder):
    run("index", folder)
    assert "3 photos" in run("label", folder, "--date", "c. 1962", "--note", "Box lid").stdout
    assert "c. 1962" in run("show", folder / "cat.jpg").stdout
    run("label", "--undo")
    (batch,) = lines(run("label", "--history", "--json"))
    assert batch["undone_at"] and batch["example"] == {"period": "1962~", "note": "Box lid"}
    assert "Nothing to learn" in run("learn").stdout
    assert len(lines(run("relations", "scene", "attribute", "--top", 3, "--json"))) == 6


def test_upkeep(run, folder, tmp_path):
    assert "no library" in run("status").stdout
    run("index", folder)
    (folder / "cat.jpg").unlink()
    assert "1 file and 1 photo" in run("prune").stdout
    run("backup", tmp_path / "copy.sqlite")
    run("forget", folder)
    assert lines(run("status", "--json"))[0]["photos"] == 0
    assert lines(run("--library", tmp_path / "copy.sqlite", "status", "--json"))[0]["photos"] == 2
    assert "2 in 2 files" in run("status", "--library", tmp_path / "copy.sqlite").stdout


def test_wrong_usage_is_2_and_failure_is_1(run, folder):
    for arguments in (
        ["index"],
        ["show"],
        ["label", folder],
        ["label", "--date", "1962"],
        ["nope"],
    ):
        run(*arguments, status=2)
    assert "no folder" in run("index", folder / "typo", status=1).stderr
    assert "no library" in run("prune", status=1).stderr
    assert (
        "not a photolore library" in run("status", "--library", folder / "cat.jpg", status=1).stderr
    )


def leaves(group, prefix=""):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from leaves(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def test_every_command_and_option_is_documented():
    manual = "".join(
        page.read_text("utf-8") for page in Path(__file__).parents[2].glob("docs/*.md")
    )
    wanted = set()
    for name, command in leaves(main):
        assert command.help, name
        wanted.add(name)
        options = [option for option in command.params if isinstance(option, click.Option)]
        if name.startswith("train"):  # the manual leaves rates and epochs to --help
            assert all(option.help or option.show_default for option in options), name
        else:
            wanted |= {option.opts[0] for option in options}
    assert {word for word in wanted if not re.search(rf"[` ]{word}\b", manual)} == set()
