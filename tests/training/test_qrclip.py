import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import GPT2Config, GPT2Model

from photolore.encoder import Encoder, model_folder
from photolore.evaluation.qrclip_examples import read_examples
from photolore.evaluation.qrclip_photos import Photos
from photolore.training import loop
from photolore.training.qrclip import train_qrclip
from photolore.training.qrclip_recipe import Recipe
from photolore.training.qrclip_stages import train_quantity
from photolore.training.qrclip_strength import Tried, best_strength
from photolore.whereabouts import Whereabouts
from photolore.whereabouts.qrclip import Decoding, QrClipError, Settings, load_trained
from photolore.whereabouts.qrclip.trained import MODEL
from tests.pictures import picture, save_photo

SUBJECTS = {
    "cat": ("Lisbon, Portugal, Europe", "1962-5-23"),
    "coffee": ("Tokyo, Japan, Asia", "2010s"),
    "rocket": ("Orlando, Florida, United States, North America", "2017"),
}
PASSAGES = [f"{word} is in passage {number}" for number, word in enumerate([*SUBJECTS] * 3)]
QUICK = Recipe(Settings(views=3), epochs=3, relevance_epochs=2, batch_size=6, strength=0.5)


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture(scope="module")
def tara(tmp_path_factory):
    """Files in TARA's format, in which a photo's subject gives its labels away."""
    folder = tmp_path_factory.mktemp("tara")
    gold = ("gold_location_suggest", "gold_time_suggest")
    for split, fields, crops in (
        ("train", ("location", "date"), (0, 10, 20, 30)),
        ("gold_dev", gold, (5, 15)),
    ):
        rows = []
        for name, crop in ((name, crop) for name in SUBJECTS for crop in crops):
            save_photo(folder / "images" / f"{name}-{crop}.jpg", name, crop=crop)
            url = f"https://static01.nyt.com/{name}/{crop}"
            rows.append({"image_url": url} | dict(zip(fields, SUBJECTS[name], strict=True)))
        (folder / f"{split}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (folder / "passages.csv").write_text("\n".join(["text", *PASSAGES]))
    return folder


@pytest.fixture(scope="module")
def tiny(tiny_clip):
    return Encoder(tiny_clip)


@pytest.fixture(scope="module")
def fit(tara, tiny):
    sets = [read_examples(tara / f"{split}.jsonl") for split in ("train", "gold_dev")]
    return lambda out, recipe=QUICK: train_qrclip(*sets, PASSAGES, tiny, recipe, out)


@pytest.fixture(scope="module")
def finished(fit, tmp_path_factory):
    out = tmp_path_factory.mktemp("finished")
    fit(out)
    return out


@pytest.fixture(scope="module")
def sheets(data, tmp_path_factory):
    """Real photos, a few from each photographer, none of whom is in both sheets."""
    with (data / "places" / "labels.csv").open(newline="") as file:
        rows = [row | {"path": data / "places" / row["path"]} for row in csv.DictReader(file)]
    people = sorted({row["photographer"] for row in rows})
    folder = tmp_path_factory.mktemp("sheets")
    for name, some in (("train", people[:40]), ("val", people[40:])):
        with (folder / f"{name}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            for person in some:
                writer.writerows([row for row in rows if row["photographer"] == person][:3])
    return folder / "train.csv", folder / "val.csv"


def test_real_photos_lower_the_loss_and_the_regulariser_spreads_views(sheets, encoder, tmp_path):
    photos = [Photos.read(read_examples(sheet), encoder, tokens=True) for sheet in sheets]
    recipe = Recipe(epochs=3, batch_size=16)
    free = replace(recipe, settings=Settings(regulariser=0))
    _, spread = train_quantity(*photos, recipe, tmp_path / "spread", {})
    _, close = train_quantity(*photos, free, tmp_path / "close", {})
    assert spread[-1]["fit"] > spread[0]["fit"] + 0.02
    assert spread[-1]["view_cosine"] < close[-1]["view_cosine"] - 0.005


def test_a_library_shows_what_a_model_trained_on_a_sheet_believes(
    sheets, run, library, folder, tmp_path
):
    out, knowledge = tmp_path / "model", tmp_path / "knowledge.csv"
    knowledge.write_text("title,text\nFlorida,A rocket on its launch pad at Cape Canaveral\n")
    options = ("--epochs", 1, "--relevance-epochs", 1, "--passages", 50, "--strength", 1)
    said = run("train", "qrclip", sheets[0], "--val", sheets[1], "--out", out, *options).stdout
    assert "Quantity: validation loss" in said and "Relevance to time" in said

    def shown():
        return lines(run("show", folder / "rocket.jpg", "--json"))[0]

    run("index", folder)
    default = shown()
    run("index", folder, "--whereabouts", out)
    guided = shown()
    assert guided["where"] != default["where"] and guided["when"] != default["when"]
    assert guided["scene"] == default["scene"]
    assert any("QR-CLIP" in line["text"] for line in guided["evidence"])

    run("knowledge", "add", knowledge)
    models = library._choice.ready()
    found = models.whereabouts.guide.find(models.look([picture("rocket")])[:, 1:])[1]
    assert all("Cape Canaveral" in text for text in found.texts[0])


def test_full_fine_tuning_learns_both_towers_of_a_clip(fit, tiny, tara, run, tmp_path):
    settings = Settings(views=3, tuned="all")
    report = fit(tmp_path, replace(QUICK, settings=settings, epochs=12, trunk_rate=3e-3))
    assert (
        report.stages["quantity"][-1]["place_loss"] < report.stages["quantity"][0]["place_loss"] / 2
    )
    tuned = load_trained(tmp_path, tiny).quantity.embed_texts(PASSAGES)
    assert not np.allclose(tuned, tiny.embed_texts(PASSAGES), atol=0.02)
    options = ("--whereabouts", tmp_path, "--encoder", tiny.name, "--model", "qr-clip", "--json")
    place, _ = lines(run("eval", "qrclip", tara / "gold_dev.jsonl", *options))
    assert place["accuracy"] == place["example_f1"] == place["within_25_km"] == 100


def test_a_stopped_run_resumes_to_the_same_model(fit, finished, tiny, tmp_path, monkeypatch):
    end_epoch = loop._end_epoch

    def stop_in_second_epoch(job, progress, out):
        if progress.history:
            raise KeyboardInterrupt
        end_epoch(job, progress, out)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "_end_epoch", stop_in_second_epoch)
        fit(tmp_path)
    with pytest.raises(QrClipError, match="no finished"):
        load_trained(tmp_path, tiny)
    with pytest.raises(loop.TrainingError, match="differs in views"):
        fit(tmp_path, replace(QUICK, settings=Settings(views=2)))
    fit(tmp_path)
    assert (tmp_path / MODEL).read_bytes() == (finished / MODEL).read_bytes()
    fit(tmp_path / "other", replace(QUICK, seed=1))
    assert len({load_trained(x, tiny).fingerprint for x in (tmp_path, tmp_path / "other")}) == 2


def test_training_that_only_hurts_leaves_the_pretrained_model(tara, tiny, tmp_path):
    taught, held = (read_examples(tara / f"{x}.jsonl") for x in ("train", "gold_dev"))
    misled = [replace(x, labels=held[row - 2].labels) for row, x in enumerate(held)]
    recipe = replace(QUICK, learning_rate=0.05, epochs=2, batch_size=3)
    photos = [Photos.read(examples, tiny) for examples in (taught, misled)]
    quantity, history = train_quantity(*photos, recipe, tmp_path, {})
    assert max(history, key=lambda figures: figures["fit"])["epoch"] == 0
    views = quantity.look(photos[1].batches())
    assert ((views.mean(axis=1) * photos[1].vectors).sum(axis=1) > 0.99).all()


def test_strength_needs_likelier_truths_and_no_worse_guesses():
    default = Tried(0, -2.0, 60)
    assert best_strength([default, Tried(0.5, -1.9, 59), Tried(1, -1.8, 61)]) == 0.5
    assert best_strength([default, Tried(1, -2.1, 50)]) == best_strength([]) == 0


def test_at_no_strength_a_library_believes_what_it_would_without(fit, tiny, tmp_path):
    report = fit(tmp_path, replace(QUICK, strength=None, tasks=("time",)))
    assert report.strengths == {"time": best_strength(report.tried["time"])}
    fit(tmp_path, replace(QUICK, strength=0, tasks=("time",)))
    trained, default = load_trained(tmp_path, tiny), Whereabouts.default(tiny)
    seen = trained.look(tiny.prepare(picture("cat"))[None])
    assert trained.guiding(default).evidence(seen[:, 0], seen[:, 1:]) == default.evidence(
        seen[:, 0]
    )


def test_gpt2_is_post_trained_and_writes_for_training_and_for_a_library(fit, tiny, tmp_path):
    torch.manual_seed(0)
    GPT2Model(GPT2Config(n_embd=8, n_layer=1, n_head=1)).save_pretrained(tmp_path / "gpt2")
    shutil.copy(model_folder(Settings().language_model) / "tokenizer.json", tmp_path / "gpt2")
    settings = Settings(views=2, source="gpt2", language_model=str(tmp_path / "gpt2"))
    settings = replace(settings, decoding=Decoding(candidates=2, tokens=2))
    report = fit(tmp_path, replace(QUICK, settings=settings, language_rate=0.01))
    before, after = report.stages["language"]
    assert after["token_loss"] < before["token_loss"] and {"place", "time"} <= {*report.stages}

    trained = load_trained(tmp_path, tiny)
    published = GPT2Model.from_pretrained(tmp_path / "gpt2")
    assert not torch.equal(trained.language.trunk.wte.weight, published.wte.weight)
    seen = trained.look(tiny.prepare(picture("cat"))[None])
    assert seen.shape == (1, 5, tiny.dimension)
    assert (trained.guide.find(seen[:, 1:])[1].vectors == seen[:, 3:]).all()


def test_eval_scores_every_model_and_takes_ablations(finished, tiny, tara, run):
    command = ("eval", "qrclip", tara / "gold_dev.jsonl", "--encoder", tiny.name)
    assert "place, default (6 photos, 3 labels)" in run(*command).stdout
    assert "--whereabouts" in run(*command, "--model", "qr-clip", status=1).stderr
    command += ("--whereabouts", finished, "--json")
    records = lines(run(*command))
    assert len(records) == 10 and all({"rank_5", "f1", "coverage"} <= {*x} for x in records)
    command += ("--model", "qr-clip", "--task", "place")
    assert lines(run(*command, "--search", "uniform"))[0]["duplication"] == 100
    assert lines(run(*command, "--search", "distinct"))[0]["duplication"] == 0
    assert lines(run(*command, "--passages", 1))[0]["duplication"] == 100
    assert "duplication" in lines(run(*command, "--knowledge", tara / "passages.csv"))[0]
    assert lines(run(*command, "--source", "none"))[0] == records[2] | {"model": "qr-clip"}


@pytest.mark.parametrize(
    ("switches", "expected"),
    [
        ("--plain", Settings(views=1, losses="global", source="none")),
        (
            "--merge mlp --views 2 --losses local --scoring image --passages 9 --tune image",
            Settings(2, "image", "mlp", "local", scoring="image"),
        ),
    ],
)
def test_switches_reach_the_saved_model(switches, expected, tara, tiny, run, tmp_path):
    files = (tara / "train.jsonl", "--val", tara / "gold_dev.jsonl", "--out", tmp_path)
    quick = ("--epochs", 1, "--relevance-epochs", 1, "--strength", 1, "--tune", "views")
    run("--encoder", tiny.name, "train", "qrclip", *files, *quick, *switches.split())
    trained = load_trained(tmp_path, tiny)
    assert trained.settings == expected
    assert trained.look(tiny.prepare(picture("cat"))[None]).shape == (1, 2, tiny.dimension)


def test_sets_with_nothing_to_tell_apart_are_refused(tara, tiny, tmp_path):
    cats = read_examples(tara / "train.jsonl")[:4]
    with pytest.raises(QrClipError, match="two different labels"):
        train_qrclip(cats, cats, PASSAGES, tiny, QUICK, tmp_path)


def test_too_few_passages_are_refused_before_training(fit, tmp_path):
    with pytest.raises(QrClipError, match="12 passages or more, not 9"):
        fit(tmp_path / "out", replace(QUICK, settings=Settings(views=12, search="distinct")))
    assert not (tmp_path / "out").exists()


def test_a_wrong_or_damaged_checkpoint_is_refused(finished, encoder, tiny, tmp_path):
    with pytest.raises(QrClipError, match="--encoder"):
        load_trained(finished, encoder)
    (tmp_path / MODEL).write_bytes((finished / MODEL).read_bytes()[:-10])
    with pytest.raises(QrClipError, match="damaged"):
        load_trained(tmp_path, tiny)


def test_guiding_needs_no_torch(finished, tiny):
    script = f"""
import sys, numpy
from photolore.encoder import Encoder
from photolore.whereabouts.qrclip import load_trained
views = numpy.ones((1, 3, 16), "f4")
load_trained({str(finished)!r}, Encoder({tiny.name!r})).guide.queries(views[:, 0], views)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
