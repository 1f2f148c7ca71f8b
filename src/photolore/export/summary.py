"""What every format picks from a record."""

import re
from collections.abc import Collection, Mapping

from photolore.facts.precedence import Source
from photolore.facts.record import Record

_LIKELY = 0.5
_MAX_LIKELY_LABELS = 10
# What XML or UTF-8 cannot hold, and what would steer a terminal.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n").replace("\r", "\n"))


def scene_of(record: Record) -> tuple[str, Source]:
    if record.entered.scene:
        return record.entered.scene, "person"
    return max(record.scene, key=record.scene.__getitem__), "model"


def likely_labels(labels: Mapping[str, float], entered: Collection[str]) -> list[str]:
    """The guessed labels that are more likely than not, the likeliest first."""
    names = [name for name, p in labels.items() if p >= _LIKELY and name not in entered]
    return sorted(names, key=labels.__getitem__, reverse=True)[:_MAX_LIKELY_LABELS]
