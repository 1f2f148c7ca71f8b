"""Library: a collection of photos and what is known about them."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from platformdirs import user_data_path

from photolore.datasets.delimited import read_lines
from photolore.encoder import batched
from photolore.errors import PhotoloreError
from photolore.facts.dossier import Folders
from photolore.facts.labels import Relation, Vocabulary
from photolore.facts.record import Record, library_records
from photolore.facts.refresh import Progress, quietly
from photolore.library import folders, labelling, revising, showing, upkeep
from photolore.library.choice import DEFAULT, ModelChoice, model_name
from photolore.library.glance import Glance, glances
from photolore.library.indexing import IndexReport, index_folders
from photolore.library.sighting import NotInLibrary, PhotoName, photos_named
from photolore.photos import absolute
from photolore.store import Batch, Source, Store
from photolore.world import Period, Place

if TYPE_CHECKING:
    from photolore.datasets.questions import Box, Question
    from photolore.export import SidecarReport
    from photolore.library.review import Doubt
    from photolore.query import Finder, Results, TableInfo
    from photolore.reasoning import Answer, Reasoner

PathName = str | os.PathLike[str]


def default_path() -> Path:
    named = os.environ.get("PHOTOLORE_LIBRARY")
    return Path(named) if named else user_data_path("photolore") / "library.sqlite"


class Library:
    """One library file, which `index` creates. Threads and processes may share it.

    `encoder`, `whereabouts`, `vlm` and `pavcr` name models by hub name or folder. The library
    remembers those that it was indexed with; "default" goes back to the one that ships.
    `progress(stage, done, total)` is called during long work.
    """

    def __init__(
        self,
        path: PathName | None = None,
        *,
        encoder: PathName | None = None,
        whereabouts: PathName | None = None,
        vlm: PathName | None = None,
        pavcr: PathName | None = None,
        progress: Progress = quietly,
    ) -> None:
        self.path = absolute(path or default_path())
        self._store = Store(self.path)
        self._listeners = [progress]
        self._choice = ModelChoice(
            self._store, model_name(encoder), model_name(whereabouts), self._progress
        )
        self._reasoning_models = {"vlm": model_name(vlm), "pavcr": model_name(pavcr)}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    @property
    def revision(self) -> int:
        """Rises with every change, by any process; 0 before the first `index`."""
        return self._store.revision if self._choice.current() else 0

    def watch(self, progress: Progress) -> None:
        """Report progress to one more listener, which may raise to stop the job."""
        self._listeners.append(progress)

    def index(
        self,
        *paths: PathName,
        scans: bool | None = None,
        exclude: Sequence[str] | None = None,
        ray: str | None = None,
    ) -> IndexReport:
        """Add or refresh folders; with none, refresh all that the library knows.

        `scans` says that the files are copies of prints, whose camera dates and positions mean
        nothing. Each folder remembers `scans` and `exclude` until they are given again.
        `ray` is the address of a Ray cluster that does the decoding and encoding.
        """
        store, choice = self._store, self._choice
        named = folders.checked(store, paths)
        if not named and choice.current() is None:
            raise PhotoloreError("Name a folder to index.")
        choice.asked()  # a model that cannot be had must not leave an empty library behind
        store.create()
        with choice.alone():
            named = named or [folder.path for folder in store.files.folders()]
            exclude = [exclude] if isinstance(exclude, str) else exclude
            todo = [folders.register(store, path, scans, exclude) for path in named]
            for option, name in self._reasoning_models.items():
                if name:
                    store.put_setting(option, name)
            report = index_folders(choice, todo, ray)
            folders.drop_vacated(store)
            if report.encoded or report.recognised:
                self._finder.tables.link()
        return report

    def show(self, photo: PhotoName) -> Record:
        """A photo's facts. A file outside the library is judged alone and is not added."""
        if self._choice.asked() is self._choice.current() or isinstance(photo, int):
            return showing.show(self._store, self._choice.ready(), photo)
        return self.examine(photo)

    def records(self, photos: Iterable[int] | None = None) -> Iterator[Record]:
        """The facts of photos by id; by default, of all in order of path."""
        for batch in batched(self._store.files.listed_photos() if photos is None else photos, 256):
            found = library_records(self._store, self._choice.ready(), batch)
            yield from (found[photo] for photo in batch if photo in found)

    def examine(self, file: PathName) -> Record:
        """Judge a file by itself, whether or not the library knows it."""
        return showing.show_alone(self._choice.asked(), absolute(file), Folders([]))

    def find(
        self,
        query: str = "",
        top: int | None = None,
        min_p: float | None = None,
        *,
        explain: bool = False,
        guesses: bool = True,
        like: PhotoName | None = None,
        among: Sequence[int] | None = None,
        outside_files: bool = True,
    ) -> "Results":
        """The answers to English or a conjunctive query, best first. See docs/queries.md."""
        return self._finder.find(
            self._choice.ready(), query, top, min_p,
            explain=explain, guesses=guesses, like=like, among=among, outside_files=outside_files,
        )  # fmt: skip

    def add_table(self, name: str, file: PathName) -> "TableInfo":
        """Bring a CSV table that queries can join, in place of any with that name."""
        return self._finder.tables.add(name, absolute(file))

    def tables(self) -> Sequence["TableInfo"]:
        return self._finder.tables.list() if self._store.exists() else []

    def remove_table(self, name: str) -> None:
        self._finder.tables.remove(name)

    def paths(self, photos: Iterable[int]) -> dict[int, Path]:
        return self._store.files.paths(photos)

    def thumbnail(self, photo: int) -> bytes:
        """A small JPEG that the library keeps, so it is there when the original is not."""
        if jpeg := self._store.files.thumbnail(photo):
            return jpeg
        raise NotInLibrary(f"The library has no photo {photo}.")

    def preview(self, photo: PhotoName, max_side: int = 1600) -> bytes:
        """A JPEG with no metadata: of the original, or the thumbnail if that is not at hand."""
        return showing.preview(self._store, photo, max_side)

    def glance(self, photos: Sequence[int]) -> list[Glance]:
        """The name, place and date of photos, far quicker than their whole records."""
        return glances(self._store, self._choice.ready(), photos)

    def accept(self, photos: Sequence[int], about: Collection[str]) -> Batch:
        """Make each photo's own guess of its "place", "date" or "scene" a person's word."""
        from photolore.library.review import accepted

        return labelling.enter(self._choice, accepted(self.records(photos), about))

    def review(self, top: int = 20, skip: Sequence[int] = ()) -> list["Doubt"]:
        """The photos whose answer would settle the most others."""
        from photolore.library.review import review_queue

        return review_queue(self._store, self._choice.ready(), self.find().overview(), top, skip)

    def export(
        self, format: str, query: str | None = None, photos: Iterable[int] | None = None
    ) -> Iterator[str]:
        """All facts, or those of a query or of ids, as "jsonl", "csv" or "geojson" text."""
        from photolore.export import lines

        return lines(format, self.records(self._selected(query, photos)))

    def export_xmp(
        self,
        out: PathName | None = None,
        beside: bool = False,
        query: str | None = None,
        photos: Iterable[int] | None = None,
    ) -> "SidecarReport":
        """Write XMP sidecars under `out`, or `beside` the photos. See docs/export.md."""
        from photolore.export import write_sidecars

        if bool(out) == beside:
            raise PhotoloreError("Say where the sidecars go: a folder, or beside the photos.")
        records = self.records(self._selected(query, photos))
        roots = [folder.path for folder in self._store.files.folders()]
        return write_sidecars(records, roots, absolute(out) if out else None)

    def report(self, photo: PhotoName) -> str:
        """One self-contained HTML page on a photo."""
        from photolore.export import report

        return report(self.show(photo), self.preview(photo))

    def detect(self, photo: PhotoName) -> list["Box"]:
        """The objects that a question can point at as [0], [1], ..."""
        return self._reasoner.detect(showing.original(self._store, photo))

    def ask(
        self,
        photo: PhotoName,
        question: str,
        choices: Sequence[str] = (),
        rationales: Sequence[str] = (),
        boxes: Sequence["Box"] = (),
        draw: PathName | None = None,
    ) -> "Answer":
        """Answer a question about a photo, with a rationale. See docs/why.md."""
        drawing = absolute(draw) if draw else None
        file = showing.original(self._store, photo)
        return self._reasoner.ask(file, question, choices, rationales, boxes, drawing)

    def ask_many(self, questions: Iterable["Question"]) -> Iterator["Answer"]:
        return self._reasoner.ask_many(questions)

    def label(
        self,
        *photos: PhotoName,
        place: str | Place | None = None,
        date: str | Period | None = None,
        scene: str | None = None,
        attributes: Iterable[str] = (),
        affordances: Iterable[str] = (),
        alone: bool | None = None,
        note: str | None = None,
    ) -> Batch:
        """Record what a person knows of photos, or of all under a folder.

        `date="unknown"` sets a recorded date aside, "not sunny" denies a label, and `alone` takes
        a photo out of its album.
        """
        said = labelling.statement(place, date, scene, attributes, affordances, alone, note)
        models = self._choice.ready()
        ids = dict.fromkeys(p for name in photos for p in photos_named(self._store, models, name))
        if not ids:
            raise PhotoloreError("Name the photos to label.")
        return labelling.enter(self._choice, [(photo, said) for photo in ids])

    def label_from(
        self, sheet: PathName, complete: bool = False, note: str | None = None
    ) -> Batch | None:
        """Record a sheet as one batch; None if it states nothing. See docs/sheets.md."""
        models = self._choice.ready()
        said = labelling.sheet_statements(self._store, models, absolute(sheet), complete, note)
        return labelling.enter(self._choice, said) if said else None

    def undo(self, batch: int | None = None) -> Batch:
        """Take back a batch of labels, by default the last. It stays in the history."""
        return labelling.undo(self._choice, batch)

    def history(self) -> list[Batch]:
        """Every batch of labels, the newest first."""
        return self._store.entries.history()

    def learn(self, rules: PathName | None = None) -> revising.Learned:
        """Fit the models to the library's labelled, dated and placed photos.

        `rules` names a rule file to use from now on, or is "default".
        """
        text = None if rules in (None, DEFAULT) else "".join(read_lines(absolute(rules or "")))
        with self._choice.job() as models:
            text = models.edition.rules if rules is None else text
            return revising.learn(self._store, models, text, self._progress)

    def vocabulary(self) -> Vocabulary:
        return self._choice.asked().labels.vocabulary

    def relations(
        self, top: int = 10, kinds: tuple[str, str] | None = None
    ) -> tuple[list[Relation], list[Relation]]:
        """The strongest and the weakest relations between labels."""
        return self._choice.asked().labels.relations(top, kinds)

    def add_knowledge(self, path: PathName) -> int:
        """Bring the passages of a JSONL, CSV or WIT file. Returns how many."""
        with self._choice.job() as models:
            return revising.add_knowledge(self._store, models, absolute(path), self._progress)

    def knowledge(self) -> list[Source]:
        models = self._choice.current()
        return self._store.knowledge.sources(models.edition.sources) if models else []

    def remove_knowledge(self, path: PathName) -> None:
        with self._choice.job() as models:
            revising.remove_knowledge(self._store, models, absolute(path), self._progress)

    def status(self) -> upkeep.Status:
        return upkeep.status(self._store)

    def prune(self, offline: bool = False) -> upkeep.Removed:
        """Drop missing files, and with `offline` those of offline folders. Labels are kept."""
        with self._choice.job():
            return self._after_removal(upkeep.prune(self._store, offline))

    def forget(self, path: PathName) -> upkeep.Removed:
        """Erase a photo or folder from the library, labels too. The files are not touched."""
        with self._choice.job():
            return self._after_removal(upkeep.forget(self._store, absolute(path)))

    def backup(self, target: PathName) -> None:
        """Copy the library to a new file, even while it is in use."""
        self._store.backup(absolute(target))

    def warm(self) -> None:
        """Load now what searching and labelling would load on first use."""
        if self._choice.current():
            results = self.find('answer(P) :- shows(P, "a photo").', top=1)
            list(self.records(results.ids))

    def _progress(self, stage: str, done: int, total: int | None) -> None:
        for listener in self._listeners:
            listener(stage, done, total)

    def _selected(self, query: str | None, photos: Iterable[int] | None) -> list[int]:
        if query:
            hits = self.find(query, among=None if photos is None else list(photos))
            return list(dict.fromkeys(hit.photo for hit in hits if hit.photo is not None))
        return self._store.files.listed_photos() if photos is None else list(photos)

    def _after_removal(self, removed: upkeep.Removed) -> upkeep.Removed:
        self._choice.ready()  # the neighbours' facts leaned on what is gone
        self._store.compact()
        return removed

    @cached_property
    def _finder(self) -> "Finder":
        from photolore.query import Finder

        return Finder(self._store)

    @cached_property
    def _reasoner(self) -> "Reasoner":
        from photolore.reasoning import Reasoner

        names = {}
        for option, name in self._reasoning_models.items():
            name = name or (self._store.setting(option) if self._store.exists() else None)
            names[option] = None if name == DEFAULT else name
        return Reasoner(
            vlm=names["vlm"],
            pavcr=names["pavcr"],
            encoder=self._choice.encoder(),
            facts=lambda path: self.show(path).to_json(),
        )
