"""Facts in words for a person: only what is likely, and never a guess dressed as a fact."""

from collections.abc import Mapping

from photolore.facts.precedence import Conflict
from photolore.facts.record import When, Where

# A wider interval says little more than that the photo is a photo.
WIDEST_YEARS = 70


def percent(p: float) -> str:
    """Only what is certain reads 100%."""
    return f"{p if p == 1 else min(p, 0.99):.0%}"


def place(where: Where) -> str:
    likely, known = where.likely, where.known
    guess = likely and f"probably {likely.label} ({percent(likely.p)})"
    if known is None:
        return guess or "cannot tell"
    finer = likely and likely.label.count(",") > known.label.count(",")
    return f"{known.label}; {guess}" if finer else known.label


def date(when: When) -> str:
    guess = f"about {when.year} (80%: {when.earliest} to {when.latest})"
    if when.known is None:
        return guess if when.latest - when.earliest <= WIDEST_YEARS else "cannot tell"
    stated = when.known.edtf.replace("T", " ").replace("/", " to ")
    stated = f"the {stated[:3]}0s" if stated.endswith("X") else stated
    stated = f"c. {stated.replace('~', '')}" if when.known.approximate else stated
    return stated if when.known.first_year == when.known.last_year else f"{stated}; {guess}"


def labels(probabilities: Mapping[str, float], top: int, min_p: float) -> str:
    ranked = sorted(probabilities.items(), key=lambda label: -label[1])[:top]
    return ", ".join(f"{name} {percent(p)}" for name, p in ranked if p >= min_p)


def conflict(found: Conflict) -> str:
    return f"conflict: {found.source} says {found.says}, overruled by {found.overruled_by}"
