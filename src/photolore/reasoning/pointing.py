"""Shows a language model which objects a question points at, since it cannot read tags."""

import numpy as np

from photolore.datasets.questions import Question, spell_tags, tags_in
from photolore.reasoning.regions import WHOLE

Window = tuple[float, float, float, float]
# The share of their size by which the window reaches past the boxes, for context.
MARGIN = 0.2
_ORDINALS = ("second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")


def window(question: Question, regions: np.ndarray) -> Window:
    """The part of the photo to show: around the tagged boxes if the question itself has a tag."""
    if not tags_in(question.text):
        return WHOLE
    tagged = regions[sorted(question.tags)]
    low, high = tagged[:, :2].min(axis=0), tagged[:, 2:].max(axis=0)
    margin = np.maximum(MARGIN * (high - low), 0.01)
    x1, y1, x2, y2 = np.concatenate([low - margin, high + margin]).clip(0, 1).tolist()
    return x1, y1, x2, y2


def in_words(text: str, question: Question, regions: np.ndarray, shown: Window) -> str:
    """Replace each tag by words such as "the person on the left", true within the window."""
    centres = (regions[:, :2] + regions[:, 2:]) / 2
    visible = ((centres >= shown[:2]) & (centres <= shown[2:])).all(axis=1)

    def describe(box: int) -> str:
        name = question.boxes[box].name
        alike = [i for i, other in enumerate(question.boxes) if other.name == name and visible[i]]
        if len(alike) == 1:
            return f"the {name}"
        across, down = np.ptp(centres[alike], axis=0)
        axis, first, last = (0, "left", "right") if across >= down else (1, "top", "bottom")
        rank = sorted(alike, key=lambda i: centres[i, axis]).index(box)
        if rank in (0, len(alike) - 1):
            return f"the {name} on the {last if rank else first}"
        if len(alike) == 3 or rank > len(_ORDINALS):
            return f"the {name} in the middle"
        return f"the {_ORDINALS[rank - 1]} {name} from the {first}"

    return spell_tags(text, describe)[0]
