"""Changes to a library's models and knowledge. Each makes a new edition of its facts."""

import random
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from photolore.datasets.knowledge import read_passages
from photolore.encoder import batched
from photolore.errors import PhotoloreError
from photolore.facts.dossier import Folders, moment, principal
from photolore.facts.labels import LabelModel, LearningReport
from photolore.facts.models import Models
from photolore.facts.precedence import Known, know
from photolore.facts.refresh import BATCH, Progress, settle
from photolore.store import Edition, Statement, Store
from photolore.whereabouts import LearnReport, passage_text

# Beyond these a fit gains nothing, so larger libraries give a seeded sample.
MAX_EXAMPLES = 30_000
BACKGROUND = 3000  # unlabelled photos, against which labels given only as positives are learned
MAX_LABELS = 3000


@dataclass(frozen=True)
class Learned:
    """How each fit fared on held-out photos. One that did not help was not kept."""

    whereabouts: list[LearnReport]
    labels: LearningReport | None  # None if no photo has a label


def begin(store: Store, models: Models, edition: Edition, progress: Progress) -> Models:
    """Start an edition beside the current one, with its passages encoded."""
    encoder, knowledge = models.encoder, store.knowledge
    unencoded = knowledge.unencoded(edition.sources, encoder.fingerprint)
    for number, batch in enumerate(batched(unencoded, 256)):
        progress("Encoding passages", number * 256, len(unencoded))
        passages = knowledge.passages(batch)
        vectors = encoder.embed_texts([passage_text(passage) for passage in passages.values()])
        knowledge.put_vectors(passages, encoder.fingerprint, vectors)
    return Models(store, store.editions.begin(replace(edition, recipe=models.recipe)), encoder)


def finish(store: Store, models: Models, progress: Progress) -> None:
    """Work out a begun edition, switch to it at once, and clear away the old one."""
    settle(store, models, progress)
    store.editions.switch_to(models.edition)
    settle(store, models, progress)  # what people entered in the meantime
    with store.writing():
        store.editions.drop_others()
        store.vectors.keep_only(models.edition.space)
        store.knowledge.keep_only(models.edition.sources, models.encoder.fingerprint)
    store.compact()


def revise(store: Store, models: Models, edition: Edition, progress: Progress) -> None:
    finish(store, begin(store, models, edition, progress), progress)


def with_names(model: LabelModel, statements: Iterable[Statement], models: Models) -> LabelModel:
    """The model, extended by the label names that it lacks; itself if there are none."""
    names = dict.fromkeys((kind, name) for said in statements for kind, name, _ in said.labels())
    new = [label for label in names if model.vocabulary.find(*label) is None]
    if len(model.vocabulary) + len(new) > MAX_LABELS:
        raise PhotoloreError(
            f"These {len(new):,} new label names would take the vocabulary past {MAX_LABELS:,}. "
            "Free text belongs in a note."
        )
    return model.extended(new, models.encoder) if new else model


def all_statements(store: Store) -> dict[int, Statement]:
    return store.entries.of(store.entries.photos())


def learn(store: Store, models: Models, rules: str | None, progress: Progress) -> Learned:
    """Fit from the shipped models each time, so that what was undone leaves no trace."""
    start = Models(store, replace(models.edition, rules=rules), models.encoder)
    said, photos = all_statements(store), store.files.listed_photos()
    chance = random.Random(0)

    def sample(among: list[int], count: int) -> list[int]:
        return [among[i] for i in sorted(chance.sample(range(len(among)), min(count, len(among))))]

    labelled = sample([p for p in photos if p in said and said[p].labels()], MAX_EXAMPLES)
    unlearned = start.unlearned_labels()
    labels, label_report = with_names(unlearned, said.values(), start), None
    if labelled:
        others = sample([p for p in photos if p not in said or not said[p].labels()], BACKGROUND)
        vectors, _, groups = _examples(store, models, labelled + others, said)
        known = start.known_labels([said.get(p, Statement()) for p in labelled + others], labels)
        labels, label_report = labels.learn(
            vectors, known, groups, lambda done, total: progress("Learning labels", done, total)
        )
    progress("Learning places and dates", 0, None)
    stated = set(store.editions.stated(models.edition.id))
    whereabouts = start.unlearned_whereabouts
    reports: list[LearnReport] = []
    if examples := sample([photo for photo in photos if photo in stated], MAX_EXAMPLES):
        vectors, facts, groups = _examples(store, models, examples, said)
        whereabouts, reports = whereabouts.learn(
            vectors, [fact.place for fact in facts], [fact.period for fact in facts], groups
        )
    edition = replace(
        start.edition,
        label_model=None if labels is unlearned and rules is None else labels.to_bytes(),
        whereabouts_fit=whereabouts.to_bytes() or None,
    )
    if edition != models.edition:
        revise(store, models, edition, progress)
    return Learned(reports, label_report)


def _examples(
    store: Store, models: Models, photos: Sequence[int], said: dict[int, Statement]
) -> tuple[np.ndarray, list[Known], list[Hashable]]:
    """Vectors, what is known, and groups that keep photos taken together in one fold."""
    folders = Folders(store.files.folders())
    vectors, known, directories = [], [], []
    for batch in batched(photos, BATCH):
        with store.reading():
            copies = store.files.of(batch)
            stored = store.vectors.of(batch, models.edition.space, models.encoder.dimension)
        if len(stored) < len(batch) or len(copies) < len(batch):
            raise PhotoloreError("Some photos are not fully indexed. Run `photolore index` first.")
        files = [principal(copies[photo], folders) for photo in batch]
        vectors += [stored[photo][0] for photo in batch]
        directories += [file.path.parent for file in files]
        statements = [said.get(photo, Statement()) for photo in batch]
        known += know([(s, file.recorded) for s, file in zip(statements, files, strict=True)])
    by_folder = len(set(directories)) >= 10
    groups: list[Hashable] = []
    for index, (directory, fact) in enumerate(zip(directories, known, strict=True)):
        # Too few folders cannot make folds; then a day, or a short run of names, is a group.
        day = fact.period.first if fact.period and moment(fact.period) else None
        groups.append(str(directory if by_folder else day or index // 5))
    return np.stack(vectors), known, groups


def add_knowledge(store: Store, models: Models, path: Path, progress: Progress) -> int:
    """Add a file's passages, in place of any that it gave before. Returns how many."""
    knowledge, edition = store.knowledge, models.edition
    kept = [source.id for source in knowledge.sources(edition.sources) if source.path != path]
    source, count = knowledge.add_source(path), 0
    try:
        for batch in batched(read_passages(path), BATCH):
            knowledge.add(source, batch)
            count += len(batch)
            progress("Reading passages", count, None)
    except PhotoloreError:
        knowledge.keep_only(edition.sources, models.encoder.fingerprint)
        raise
    revise(store, models, replace(edition, sources=(*kept, source)), progress)
    return count


def remove_knowledge(store: Store, models: Models, path: Path, progress: Progress) -> None:
    """`path` is the file that was added, or only its name where that is unambiguous."""
    sources = store.knowledge.sources(models.edition.sources)
    named = [source for source in sources if source.path == path]
    named = named or [source for source in sources if source.path.name == path.name]
    if len(named) != 1:
        listing = ", ".join(str(source.path) for source in sources) or "none"
        raise PhotoloreError(f"{path.name} does not name one added file. Added: {listing}.")
    kept = tuple(source.id for source in sources if source != named[0])
    revise(store, models, replace(models.edition, sources=kept), progress)
