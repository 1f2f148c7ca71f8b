"""Trains through the command line, on a few generated scenes in VCR's format."""

import csv
import json

import pytest
import torch
from click.testing import CliRunner
from safetensors.torch import load_file

from benchmarks.generated_scenes import write_scenes
from photolore.cli.pavcr import train_pavcr
from photolore.datasets.questions import read_questions
from photolore.reasoning import Reasoner
from photolore.reasoning.pavcr.features import Task
from photolore.reasoning.pavcr.model import WEIGHTS, Pavcr
from photolore.reasoning.pavcr.settings import Settings

TINY = ["--width", "48", "--blocks", "1"]


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    for seed, (split, count) in enumerate([("train", 30), ("val", 8), ("one", 1)]):
        write_scenes(folder, split, count, seed)
    return folder


@pytest.fixture(scope="module", autouse=True)
def _own_feature_cache(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("photolore.reasoning.pavcr.features.cache_folder", lambda: cache)
        yield


@pytest.fixture(scope="module")
def trained(scenes):
    files = [scenes / "train.jsonl", "--val", scenes / "val.jsonl", "--out", scenes / "model"]
    options = [*TINY, "--epochs", "20", "--batch-size", "16", "--learning-rate", "0.003"]
    result = CliRunner().invoke(train_pavcr, [*map(str, files), *options], catch_exceptions=False)
    assert result.exit_code == 0
    return scenes / "model"


def test_it_learns_to_look_in_the_tagged_box(run, scenes, trained):
    command = ["eval", "pavcr", scenes / "val.jsonl", "--pavcr", trained, "--json"]
    assert json.loads(run(*command).stdout)["q_ar"] > 0.8
    assert json.loads(run(*command, "--shuffle", "boxes").stdout)["q_ar"] < 0.5


def test_a_submission_needs_no_labels(run, scenes, trained, tmp_path):
    rows = [json.loads(line) for line in (scenes / "val.jsonl").read_text().splitlines()]
    unlabelled = [{k: v for k, v in row.items() if not k.endswith("_label")} for row in rows]
    (scenes / "test.jsonl").write_text("\n".join(map(json.dumps, unlabelled)))
    command = ["eval", "pavcr", scenes / "test.jsonl", "--pavcr", trained]
    assert "no right answer" in run(*command, status=1).stderr
    run(*command, "--submission", tmp_path / "submission.csv")
    with (tmp_path / "submission.csv").open() as file:
        written = list(csv.DictReader(file))
    assert [line["annot_id"] for line in written] == [row["annot_id"] for row in rows]
    assert len(written[0]) == 1 + 4 + 16
    [judged] = Pavcr.load(trained).judge([Task(read_questions(scenes / "test.jsonl")[0], 2)])
    given_third = [float(written[0][f"rationale_conditioned_on_a2_{j}"]) for j in range(4)]
    assert given_third == pytest.approx(judged.probabilities, abs=1e-4)


def test_ask_answers_a_file_in_order(run, scenes, trained):
    lines = run("ask", "--from", scenes / "val.jsonl", "--pavcr", trained, "--json").stdout
    records = [json.loads(line) for line in lines.splitlines()]
    questions = read_questions(scenes / "val.jsonl")
    assert [record["id"] for record in records] == [question.id for question in questions]
    right = [
        (record["answer_index"], record["rationale_index"]) == (question.answer, question.rationale)
        for record, question in zip(records, questions, strict=True)
    ]
    assert sum(right) > 0.8 * len(right)


def test_it_ranks_what_the_language_model_proposes(encoder, scenes, trained, tmp_path):
    asked = read_questions(scenes / "one.jsonl")[0]
    answer = Reasoner(pavcr=trained, encoder=encoder).ask(
        asked.photo,
        "What colour is [0]?",
        rationales=asked.rationales,
        boxes=asked.boxes,
        draw=tmp_path / "drawn.jpg",
    )
    weights = [item["weight"] for item in answer.evidence]
    assert len(weights) > 1
    assert sum(weights) == pytest.approx(1, abs=1e-3)
    assert answer.answer in answer.evidence[weights.index(max(weights))]["text"]
    assert (tmp_path / "drawn.jpg").is_file()


def test_a_folder_with_another_run_is_left_alone(run, scenes, trained):
    before = {path.name: path.read_bytes() for path in trained.iterdir()}
    files = [scenes / "one.jsonl", "--val", scenes / "one.jsonl", "--out", trained]
    assert "differs in" in run("train", "pavcr", *files, status=1).stderr
    assert {path.name: path.read_bytes() for path in trained.iterdir()} == before


def test_the_papers_preset_tunes_resnets_last_block_alone_and_repeats(run, scenes, tmp_path):
    one = scenes / "one.jsonl"
    for out in ("first", "second"):
        options = ["--preset", "paper", *TINY, "--epochs", "1", "--out", tmp_path / out]
        run("train", "pavcr", one, "--val", one, *options)
    first, second = (load_file(tmp_path / out / WEIGHTS) for out in ("first", "second"))
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    tuned = Pavcr.load(tmp_path / "first").resnet
    stock = type(tuned)(Settings().resnet, tune=False)
    weights = zip(tuned.state_dict().items(), stock.state_dict().values(), strict=True)
    changed = {name for (name, ours), theirs in weights if not torch.equal(ours, theirs)}
    assert {name.partition(".")[0] for name in changed} == {"last_block"}
    assert not any("running" in name for name in changed)


def test_a_folder_without_a_model_is_named(run, scenes):
    result = run("eval", "pavcr", scenes / "one.jsonl", "--pavcr", scenes, status=1)
    assert "no usable PAVCR model" in result.stderr
