"""The probability of each answer, from the ways in which it can hold."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from photolore.query.conditions.condition import Conjunction, Literal
from photolore.query.conditions.recorded import Among
from photolore.query.formula import Formula
from photolore.query.grounding import FREE, Way
from photolore.query.joins import Row
from photolore.query.lineage import factors, p_any
from photolore.query.ranking import EXACT, best_photos
from photolore.query.snapshot import Snapshot
from photolore.query.syntax import QueryError
from photolore.query.tables import PhotoCell

MAX_PAIRS = 1_000_000  # of an answer and a photo that may support it
MAX_FORMULAS = 10_000  # different ones, among those pairs
MAX_TANGLED = 2000  # ways, among the answers that need several photos at once
NEGLIGIBLE = 1e-3  # in a large search, a photo less likely than this supports no answer

_FEW_PAIRS = 50_000
_FEW_LITERALS = 120  # as many as the snapshot remembers sieves for


@dataclass(frozen=True)
class Answers:
    """Best first. `photos` holds each one's best photo, or 0."""

    photos: np.ndarray
    p: np.ndarray
    values: Sequence[Row] | None  # None if each answer is just its photo
    # For each answer, or once for all: the conjunctions that its best photo was weighed by.
    reasons: Sequence[Sequence[Conjunction]]


def answer(ways: Sequence[Way], library: Snapshot, top: int | None, min_p: float) -> Answers:
    plain = all(len(way.values) == 1 and isinstance(way.values[0], PhotoCell) for way in ways)
    if plain and (conjunctions := _about_one_photo(ways)) is not None:
        photos, p = best_photos(Formula(conjunctions, library), top, min_p)
        return Answers(photos, p, None, [conjunctions])
    support = _Support(ways, library)
    found = sorted(support.weighed(), key=lambda answer: -answer[0])
    # An answer needs a photo, unless it is made of values that tables alone make certain.
    found = [x for x in found if x[0] >= min_p and (x[2] or (x[0] == 1 and not plain))][:top]
    return Answers(
        photos=np.array([photo for _, _, photo, _ in found], np.intp),
        p=np.array([p for p, *_ in found]),
        values=None if plain else [values for _, values, _, _ in found],
        reasons=[reasons for *_, reasons in found],
    )


def _about_one_photo(ways: Sequence[Way]) -> list[Conjunction] | None:
    """The ways as a short union of conjunctions about the answer itself, if they are one."""
    chosen = defaultdict(list)
    for (photo,), conditions in ways:
        if any(other != photo for other, _ in conditions):
            return None
        chosen[tuple(literal for _, each in conditions for literal in each)].append(photo.key)
    if len({literal for literals in chosen for literal in literals}) + len(chosen) > _FEW_LITERALS:
        return None
    return [
        literals
        if FREE.key in keys
        else (*literals, Literal(Among(frozenset(x for x in keys if isinstance(x, int)))))
        for literals, keys in chosen.items()
    ]


class _Support:
    """By answer, the conjunctions that each photo may meet. Photos count as independent."""

    def __init__(self, ways: Sequence[Way], library: Snapshot) -> None:
        self._library = library
        # Hashing a conjunction is slow, so each goes by its number.
        numbers: dict[Conjunction, int] = defaultdict(lambda: len(numbers))
        self._single: dict[Row, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
        self._tangled: dict[Row, list[Way]] = defaultdict(list)
        self._certain: set[Row] = set()
        free: dict[int, set[Row]] = defaultdict(set)
        for way in ways:
            if len(way.photos) > 1:
                self._tangled[way.values].append(way)
            elif not way.photos:
                self._certain.add(way.values)
            elif (photo := way.photos[0][0]) is FREE:
                free[numbers[way.photos[0][1]]].add(way.values)
            else:
                self._single[way.values][int(photo.key)].add(numbers[way.photos[0][1]])
        self._order = list(dict.fromkeys(way.values for way in ways if FREE not in way.values))
        self._conjunctions = list(numbers)
        self._search(free)

    def _search(self, free: dict[int, set[Row]]) -> None:
        everything = sum(map(len, free.values())) * int(self._library.listed.sum())
        floor, pairs = 0 if everything <= _FEW_PAIRS else NEGLIGIBLE, 0
        for number, answers in free.items():
            formula = Formula([self._conjunctions[number]], self._library)
            photos = np.flatnonzero(formula.screen(floor))
            photos = photos[formula.ceiling(photos) >= floor]
            photos = photos[formula.bounds(photos)[1] >= floor].tolist()
            if (pairs := pairs + len(photos) * len(answers)) > MAX_PAIRS:
                raise QueryError(
                    f"over {MAX_PAIRS:,} pairs of an answer and a photo would have to be weighed; "
                    "add a condition that leaves fewer photos"
                )
            for values in answers:
                for photo in photos:
                    own = values
                    if FREE in values:
                        own = tuple(PhotoCell(photo) if x is FREE else x for x in values)
                    self._single[own][photo].add(number)

    def weighed(self) -> list[tuple[float, Row, int, list[Conjunction]]]:
        """Each answer's probability, values and best photo, and that photo's conjunctions."""
        alone, result = self._each_photo(), []
        tangled = sum(len(ways) + len(self._single.get(x, ())) for x, ways in self._tangled.items())
        if tangled > MAX_TANGLED:
            raise QueryError(
                f"rules about several photos can hold in at most {MAX_TANGLED:,} ways, "
                f"not {tangled:,}; select fewer rows"
            )
        for values in dict.fromkeys([*self._order, *self._single]):
            each = {
                photo: alone[frozenset(numbers)][photo]
                for photo, numbers in self._single.get(values, {}).items()
            }
            best = max(each, key=each.__getitem__, default=0)
            reasons = [self._conjunctions[x] for x in self._single[values][best]] if best else []
            p = 0.0
            for chance in each.values():
                p += (1 - p) * chance
            if values in self._tangled:
                p = self._together(values)
                chance, way = max(map(self._on_its_own, self._tangled[values]), key=lambda x: x[0])
                if chance >= each.get(best, 0):
                    best, reasons = int(way.photos[0][0].key), [way.photos[0][1]]
            own = [x.key for x in values if isinstance(x, PhotoCell) and isinstance(x.key, int)]
            if (own := list(filter(self._library.has, own))) and best not in own:
                best, reasons = own[0], []
            result.append((1.0 if values in self._certain else p, values, best, reasons))
        return result

    def _each_photo(self) -> dict[frozenset[int], dict[int, float]]:
        """By set of conjunctions, each photo's probability of meeting one of them."""
        wanted = defaultdict(set)
        for photos in self._single.values():
            for photo, numbers in photos.items():
                wanted[frozenset(numbers)].add(photo)
        if len(wanted) > MAX_FORMULAS:
            raise QueryError(
                f"the tables put over {MAX_FORMULAS:,} different demands on photos; "
                "select fewer rows, or add a condition that leaves fewer photos"
            )
        result = {}
        for key, ids in wanted.items():
            formula = Formula([self._conjunctions[x] for x in sorted(key)], self._library)
            rows = np.array(sorted(ids))
            p = formula.p(rows, formula.bounds(rows), EXACT)
            result[key] = dict(zip(rows.tolist(), p.tolist(), strict=True))
        return result

    def _together(self, values: Row) -> float:
        ways = [way.photos for way in self._tangled[values]]
        for photo, numbers in self._single.get(values, {}).items():
            ways += [((PhotoCell(photo), self._conjunctions[number]),) for number in numbers]
        return self._p_any(ways)

    def _on_its_own(self, way: Way) -> tuple[float, Way]:
        return self._p_any([way.photos]), way

    def _p_any(self, ways: Sequence[Sequence[tuple[PhotoCell, Conjunction]]]) -> float:
        by_photo = defaultdict(list)
        for number, way in enumerate(ways):
            for photo, conjunction in way:
                by_photo[photo.key].append((number, conjunction))
        independent = [
            factor
            for photo, conjunctions in by_photo.items()
            for factor in factors(conjunctions, self._library, np.array([photo]))
        ]
        return float(p_any(independent, len(ways), 1)[0])
