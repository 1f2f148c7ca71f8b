"""What to ask a person next, and what it means for them to accept a guess."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from photolore.errors import PhotoloreError
from photolore.facts import albums
from photolore.facts.dossier import load_dossiers
from photolore.facts.models import Models
from photolore.facts.record import Record
from photolore.facts.wording import WIDEST_YEARS
from photolore.query import Overview
from photolore.store import Statement, Store
from photolore.world import Period

TOPICS = ("place", "date")
# A guess is settled at a town or at two years, and wholly open at a continent or twenty years.
SETTLED_KM, OPEN_KM = 25, 2500
SETTLED_YEARS, OPEN_YEARS = 2, 20
# Links are worked out for this many runs of photos at most, whatever the size of the library.
RUNS, RUN_LENGTH = 16, 64
# A neighbour is listed if the answer would take away this much of its doubt.
NOTICEABLE = 0.1
LIKELY = 0.5


@dataclass(frozen=True)
class Doubt:
    """A photo to ask about. `settles` is how many others an answer is expected to settle."""

    photo: int
    about: tuple[str, ...]  # "place", "date" or both
    settles: float
    others: tuple[int, ...]  # the photos that it would help, the most helped first


def review_queue(
    store: Store, models: Models, photos: Overview, top: int, skip: Collection[int] = ()
) -> list[Doubt]:
    """The photos whose answer would settle the most others, each given those before it."""
    by_id = np.argsort(photos.ids)
    ids, doubt = photos.ids[by_id], doubts(photos)[:, by_id]
    skipped = np.isin(ids, list(skip))
    rows = _most_doubtful_runs(doubt.sum(axis=0) * ~skipped)
    ids, doubt = ids[rows], doubt[:, rows]
    return [
        Doubt(int(ids[row]), about, settles, tuple(ids[others].tolist()))
        for row, about, settles, others in best_questions(_links(store, models, ids), doubt, top)
    ]


def doubts(photos: Overview) -> np.ndarray:
    """(topics, photos), from 0 for a fact or a tight guess to 1 for no idea."""
    first_guess = photos.SOURCES.index("album")
    spread = np.log(np.maximum(photos.radius_km, SETTLED_KM) / SETTLED_KM)
    years = photos.latest.astype(float) - photos.earliest - SETTLED_YEARS
    place = spread / np.log(OPEN_KM / SETTLED_KM) * (photos.place_source >= first_guess)
    date = years / (OPEN_YEARS - SETTLED_YEARS) * (photos.date_source >= first_guess)
    return np.clip([place, date], 0, 1).astype(np.float32)


def best_questions(
    links: np.ndarray, doubt: np.ndarray, top: int
) -> list[tuple[int, tuple[str, ...], float, np.ndarray]]:
    """Greedy maximum coverage. `links[topic, a, b]` is the chance that a's answer holds for b."""
    unknown, left = doubt > 0, doubt.copy()
    open_rows = unknown.sum(axis=0) > 0
    questions = []
    for _ in range(min(top, open_rows.sum())):
        gain = (np.einsum("tab,tb->ta", links, left) * unknown).sum(axis=0)
        # Among photos that help no other, the least certain comes first.
        row = int(np.where(open_rows, gain + left.sum(axis=0) / 100, -1).argmax())
        removed = links[:, row] * left * unknown[:, row, None]
        helped = removed.max(axis=0)
        others = np.argsort(-helped, kind="stable")[: np.count_nonzero(helped >= NOTICEABLE)]
        about = tuple(topic for topic, asked in zip(TOPICS, unknown[:, row], strict=True) if asked)
        questions.append((row, about, round(float(helped.sum()), 2), others))
        left -= removed
        left[:, row], open_rows[row] = 0, False
    return questions


def _most_doubtful_runs(doubt: np.ndarray) -> np.ndarray:
    """Rows in doubt, by runs of ids. Ids rise as folders are walked, so a run stays together."""
    rows = np.flatnonzero(doubt)
    run = np.arange(len(rows)) // RUN_LENGTH
    best = np.argsort(-np.bincount(run, doubt[rows]), kind="stable")[:RUNS]
    return rows[np.isin(run, best)]


def _links(store: Store, models: Models, ids: np.ndarray) -> np.ndarray:
    """(topics, photos, photos), as the album model has them."""
    row = {photo: index for index, photo in enumerate(ids.tolist())}
    with store.reading():
        neighbours = store.orders.neighbours(row, albums.WINDOW)
        dossiers = load_dossiers(store, models, row)
    members = [dossier.member for dossier in dossiers.values()]
    index = {member.id: number for number, member in enumerate(members)}
    candidates = {
        index[photo]: [index[other] for other in neighbours[photo] if other in index]
        for photo in index
    }
    links = np.zeros((len(TOPICS), len(ids), len(ids)), np.float32)
    if members:
        found = albums.links(models.whereabouts, members, candidates)
        rows = np.array([row[member.id] for member in members])
        links[:, rows[found.neighbour], rows[found.target]] = found.place, found.year
    return links


def accepted(records: Iterable[Record], about: Collection[str]) -> list[tuple[int, Statement]]:
    """Each photo's guesses as a person sees them: the likely place, the 80% years, the scene."""
    statements = []
    for record in records:
        where, when = record.where, record.when
        likely = where.belief.likely() if "place" in about and where.known is None else None
        dated = "date" in about and not when.known and when.latest - when.earliest <= WIDEST_YEARS
        scene = max(record.scene, key=record.scene.__getitem__, default=None)
        if (
            "scene" not in about
            or record.entered.scene
            or record.scene.get(scene or "", 0) < LIKELY
        ):
            scene = None
        said = Statement(
            place=likely[0] if likely else None,
            period=Period.years(when.earliest, when.latest) if dated else None,
            scene=scene,
        )
        if record.id and said != Statement():
            statements.append((record.id, said))
    if not statements:
        raise PhotoloreError("Nothing to accept: that is known already, or no guess is likely.")
    return statements
