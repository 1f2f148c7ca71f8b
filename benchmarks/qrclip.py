"""QR-CLIP's ablation table on Im2GPS3k, cross-validated by photographer.

Of four folds, each in turn is scored, the next chooses the epoch and the strength, and the other
two train. Runs are kept in the cache folder under `benchmarks/qrclip`, so the benchmark resumes.

    python -m benchmarks.qrclip         the table
    python -m benchmarks.qrclip gpt2    a small run with GPT-2 as the source of knowledge
"""

import hashlib
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from torch import tensor

from benchmarks.harness import DATA, publish
from photolore.encoder import Encoder, cache_folder
from photolore.evaluation.qrclip import with_duplication
from photolore.evaluation.qrclip_examples import Labels, read_examples
from photolore.evaluation.qrclip_passages import passage_texts, searchable
from photolore.evaluation.qrclip_photos import Photos
from photolore.evaluation.qrclip_scores import Outcome, score_beliefs, score_logits
from photolore.metrics.whereabouts import summarise
from photolore.training.qrclip_recipe import Recipe
from photolore.training.qrclip_stages import Seen, train_language, train_quantity, train_relevance
from photolore.training.qrclip_strength import best_strength, try_strengths
from photolore.whereabouts import Whereabouts
from photolore.whereabouts.qrclip import Decoding, Settings
from photolore.whereabouts.qrclip.corpus import Corpus, Found
from photolore.whereabouts.qrclip.guide import Guide
from photolore.whereabouts.qrclip.language import LanguageModel
from photolore.whereabouts.qrclip.losses import view_cosine
from photolore.whereabouts.qrclip.quantity import Quantity
from photolore.whereabouts.qrclip.settings import TASKS, Task
from photolore.whereabouts.qrclip.trained import write

FOLDS = 4
ENCODER = Encoder()
TRAVEL = (DATA / "knowledge" / "unesco.jsonl.gz", DATA / "knowledge" / "wikivoyage.jsonl.gz")
ALONE = Settings(source="none")
GPT2_PHOTOS, GPT2_PASSAGES, GPT2_DECODING = 48, 320, Decoding(candidates=8, tokens=6)

Row = dict[str, object]


@dataclass(frozen=True)
class Variant:
    settings: Settings = Settings()  # noqa: RUF009
    files: tuple[Path, ...] = ()  # of passages; none stands for the atlas
    passages: int | None = None
    guides: bool = False  # also score the default model under its guidance


VARIANTS = {
    "plain fine-tuning": Variant(replace(ALONE, views=1, losses="global"), guides=True),
    "Quantity, 2 views": Variant(replace(ALONE, views=2)),
    "Quantity, 4 views": Variant(replace(ALONE, views=4)),
    "Quantity, 6 views": Variant(ALONE, guides=True),
    "Quantity, 8 views": Variant(replace(ALONE, views=8)),
    "Quantity, 6 views merged by an MLP": Variant(replace(ALONE, merge="mlp")),
    "Quantity, no regulariser": Variant(replace(ALONE, regulariser=0)),
    "Quantity, local loss": Variant(replace(ALONE, losses="local")),
    "Quantity, global loss": Variant(replace(ALONE, losses="global")),
    "QR-CLIP": Variant(guides=True),
    "QR-CLIP, no regulariser": Variant(Settings(regulariser=0)),
    "QR-CLIP, local loss": Variant(Settings(losses="local")),
    "QR-CLIP, global loss": Variant(Settings(losses="global")),
    "QR-CLIP, scoring images only": Variant(Settings(scoring="image")),
    "QR-CLIP, scoring knowledge only": Variant(Settings(scoring="knowledge")),
    "QR-CLIP, uniform search": Variant(Settings(search="uniform")),
    "QR-CLIP, distinct search": Variant(Settings(search="distinct")),
    "QR-CLIP, 750 atlas entries": Variant(passages=750),
    "QR-CLIP, 3,000 atlas entries": Variant(passages=3000),
    "QR-CLIP, 3,000 travel passages": Variant(files=TRAVEL, passages=3000),
}


@cache
def parts(fold: int) -> tuple[Photos, ...]:
    """The training, validation and scored photos. No photographer is in two."""
    photos = all_photos()
    folds: list[list[int]] = [[] for _ in range(FOLDS)]
    groups = [example.group for example in photos.examples]
    for group, _ in Counter(groups).most_common():
        min(folds, key=len).extend(row for row, own in enumerate(groups) if own == group)
    scored, held, *rest = folds[fold:] + folds[:fold]
    return tuple(photos.some(rows) for rows in (np.concatenate(rest), held, scored))


@cache
def all_photos() -> Photos:
    return Photos.read(read_examples(DATA / "places" / "labels.csv"), ENCODER, tokens=True)


def run_folder(*identity: object) -> Path:
    name = hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]
    return cache_folder() / "benchmarks" / "qrclip" / name


@cache
def first_stage(settings: Settings, fold: int) -> tuple[Quantity, list[np.ndarray], list[dict]]:
    """The module, its views of each of `parts`, and its history."""
    taught, held, _ = parts(fold)
    recipe = Recipe(settings)
    quantity, history = train_quantity(taught, held, recipe, run_folder(recipe, fold), {})
    return quantity, [quantity.look(photos.batches()) for photos in parts(fold)], history


def first_stage_of(variant: Variant, fold: int) -> tuple[Quantity, list[np.ndarray], list[dict]]:
    return first_stage(replace(variant.settings, source="none", search="own", scoring="both"), fold)


@cache
def knowledge(files: tuple[Path, ...], count: int | None) -> Corpus:
    return searchable(passage_texts(files, count), first_stage(ALONE, 0)[0])


def second_stage(variant: Variant, fold: int) -> Guide:
    if variant.settings.source == "none":
        return Guide()
    quantity, views, _ = first_stage_of(variant, fold)
    known, search = knowledge(variant.files, variant.passages), variant.settings.search
    found = [known.find(some, search) for some in views[:2]]
    recipe, scorers = Recipe(variant.settings), {}
    for task in TASKS:
        seen = [Seen.of(quantity, task, *x) for x in zip(parts(fold), views, found, strict=False)]
        out = run_folder(recipe, variant, fold, task, known.texts)
        scorers[task] = train_relevance(*seen, recipe, out, {})[0]
    return Guide(scorers, known, search)


def ranked(name: str, photos: Photos, task: Task, vectors: np.ndarray, keys: np.ndarray) -> Outcome:
    """With each photo's loss: equation 7 against all labels of its fold."""
    labels, logits = Labels.of(photos.examples, task), vectors @ keys.T
    outcome = score_logits(name, photos.examples, labels, logits)
    loss = np.logaddexp.reduce(logits, axis=1) - logits[labels.rows, labels.truth]
    return replace(outcome, scores=outcome.scores | {"loss": loss})


def prompts(photos: Photos, task: Task) -> list[str]:
    return Labels.of(photos.examples, task).prompts


def believed(name: str, photos: Photos, guide: Guide | None, views: np.ndarray | None) -> list:
    evidence = replace(Whereabouts.default(ENCODER), guide=guide).evidence(photos.vectors, views)
    examples = photos.examples
    return [score_beliefs(name, examples, Labels.of(examples, task), evidence) for task in TASKS]


def outcomes(fold: int) -> Iterator[Outcome]:
    _, held, scored = parts(fold)
    yield from believed("default model", scored, None, None)
    for task in TASKS:
        # At the scale that the training photos chose, so that a lower loss is no mere rescaling.
        keys = first_stage(ALONE, fold)[0].keys(task, prompts(scored, task))
        yield ranked("zero-shot", scored, task, scored.vectors, keys)
    for name, variant in VARIANTS.items():
        quantity, views, history = first_stage_of(variant, fold)
        guide = second_stage(variant, fold)
        _, found = guide.find(views[2])
        cosines = np.array([float(view_cosine(tensor(x[None]))) for x in views[2]])
        for task in TASKS:
            keys = quantity.keys(task, prompts(scored, task))
            outcome = ranked(name, scored, task, guide.fused(task, views[2], found), keys)
            if views[2].shape[1] > 1:
                outcome = replace(outcome, scores=outcome.scores | {"view_cosine": cosines})
            yield with_duplication(outcome, found)
        strengths = {}
        if variant.guides:
            tried = try_strengths(held, views[1], guide, TASKS)
            strengths = {task: best_strength(tried[task]) for task in TASKS}
            guide = replace(guide, strengths=strengths)
            yield from believed(f"default model guided by {name}", scored, guide, views[2])
        losses = -history[0]["fit"], -max(figures["fit"] for figures in history)
        print(f"fold {fold}, {name}: validation loss", *np.round(losses, 3), strengths, flush=True)


def table(found: Sequence[Outcome], baselines: dict[str, str]) -> list[Row]:
    """A row for each task and model, over all folds, with its paired gain over a baseline."""
    joined: dict[tuple[str, str], list[Outcome]] = {}
    for outcome in found:
        joined.setdefault((outcome.task, outcome.model), []).append(outcome)
    scores = {
        key: {name: np.concatenate([x.scores[name] for x in folds]) for name in folds[0].scores}
        for key, folds in joined.items()
    }
    rows = []
    for (task, model), folds in sorted(joined.items(), key=lambda item: item[0][0]):
        own, baseline = scores[task, model], baselines.get(model)
        if baseline:
            theirs = scores[task, baseline]
            own = own | {
                f"{name}_change": own[name] - theirs[name] for name in own if name in theirs
            }
        row: Row = {"task": task, "model": model, "baseline": baseline}
        row |= {name: float(np.mean([x.f1[name] for x in folds])) for name in folds[0].f1}
        for name, estimate in summarise(own, [group for x in folds for group in x.groups]).items():
            row |= {
                name: estimate.value,
                f"{name}_low": estimate.low,
                f"{name}_high": estimate.high,
            }
        rows.append(row)
    return rows


def ablations() -> list[Row]:
    baselines = {name: "Quantity, 6 views" for name in VARIANTS if name.startswith("Quantity")}
    baselines |= {name: "QR-CLIP" for name in VARIANTS if name.startswith("QR-CLIP")}
    baselines |= dict.fromkeys(["plain fine-tuning", "Quantity, 6 views"], "zero-shot")
    baselines |= {f"default model guided by {name}": "default model" for name in VARIANTS}
    baselines["QR-CLIP"] = "Quantity, 6 views"
    return table([outcome for fold in range(FOLDS) for outcome in outcomes(fold)], baselines)


def gpt2() -> list[Row]:
    """One fold's model with its knowledge swapped, as `eval qrclip --source` does."""
    variant = Variant(files=TRAVEL, passages=3000)
    (quantity, views, _), guide = first_stage_of(variant, 0), second_stage(variant, 0)
    recipe, texts = Recipe(batch_size=16), passage_texts(TRAVEL, GPT2_PASSAGES)
    language = LanguageModel(recipe.settings.language_model)
    print(*train_language(language, texts, recipe, run_folder(recipe, texts), {}), sep="\n")
    rows = np.random.default_rng(0).choice(len(views[2]), GPT2_PHOTOS, replace=False)
    photos, some = parts(0)[2].some(rows), views[2][rows]
    written = write(language, quantity, some, GPT2_DECODING)
    for example, passages in list(zip(photos.examples, written.texts, strict=True))[:8]:
        print(example.labels["place"][0], sorted(set(passages)))
    sources: dict[str, Found | None] = {"none": None, "passages": guide.find(some)[1]}
    keys = quantity.keys("place", prompts(photos, "place"))
    found = []
    for name, source in (sources | {"GPT-2": written}).items():
        outcome = ranked(name, photos, "place", guide.fused("place", some, source), keys)
        if source:
            match = (some * source.vectors).sum(axis=-1).mean(axis=1)
            outcome = replace(outcome, scores=outcome.scores | {"cosine_to_view": match})
        found.append(with_duplication(outcome, source))
    return table(found, {"passages": "none", "GPT-2": "none"})


if __name__ == "__main__":
    if sys.argv[1:] == ["gpt2"]:
        publish("qrclip_gpt2", gpt2())
    else:
        publish("qrclip", ablations())
