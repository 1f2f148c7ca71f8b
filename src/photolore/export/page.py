"""One photo's facts as an HTML page that is safe to send to someone else."""

import base64
import html
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from photolore.export.drawings import curve_of, map_of
from photolore.export.summary import printable
from photolore.facts import wording
from photolore.facts.record import ORIGINS, Record
from photolore.whereabouts import Evidence

_STYLE = Path(__file__).with_name("page.css")
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_SOURCES = ORIGINS | {"album": "guessed from its context", "model": "guessed"}
_NEIGHBOUR = re.compile(r'.*, (taken|kept) with it, is from ([^"]*)', re.DOTALL)
_LOOKS = re.compile(r"the look of (a photo|\d+ photos) (taken|kept) with it")
_LOCAL_PATH = re.compile(
    r"""(?<![^\s"'(=])(?:file://|~?/[^\s/]+/|[A-Za-z]:[\\/]|\\\\)(?:[^\n"'/\\]*[/\\])*[^\s"')]*"""
)


def report(record: Record, jpeg: bytes) -> str:
    """The page, with `jpeg` as its picture. It loads nothing and runs no script."""
    name, where, when = _text(record.path.name), record.where, record.when
    position = f"{where.lat:.4f}, {where.lon:.4f}"
    if where.radius_km:
        share = "Within" if where.known and not where.alternatives else "80% within"
        position = f"{share} {where.radius_km:,.0f} km of {where.lat:.2f}, {where.lon:.2f}"
    others = _bars((other.label, other.p) for other in where.alternatives if other.p >= 0.01)
    one_year = when.known and when.earliest == when.latest
    words = {
        "Caption": record.caption,
        "Keywords": ", ".join(record.keywords),
        "Note": record.entered.note,
    }
    said = "".join(f"<dt>{k}</dt><dd>{_private(text)}</dd>" for k, text in words.items() if text)
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{name}</title>
<style>{_STYLE.read_text(encoding="utf-8")}</style>
</head>
<body>
<header><h1>{name}</h1><p class="quiet">{record.width:,} × {record.height:,} pixels</p></header>
<main>
<figure>
<img src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}" alt="The photo">
<dl>{said}</dl>
</figure>
<section class="where">
{_heading("Where", wording.place(where), where.source)}
{map_of(where)}
<p class="quiet">{position}</p>
{others}
{_reasons(record, "where")}
</section>
<section class="when">
{_heading("When", wording.date(when), when.source)}
{"" if one_year else curve_of(when)}
{_reasons(record, "when")}
</section>
<section class="what">
{_labels("Scene", record.scene, 3, 0.1)}
{_labels("Looks", record.attributes, 6, 0.5)}
{_labels("To do", record.affordances, 5, 0.5)}
</section>
</main>
<footer class="quiet">Made with photolore. Guesses are a model's estimates, not records.
Towns from GeoNames (CC BY 4.0).</footer>
</body>
</html>
"""


def _text(text: str) -> str:
    return html.escape(printable(text))


def _private(text: str) -> str:
    return _text(_LOCAL_PATH.sub("[a local file]", text))


def _heading(question: str, answer: str, source: str) -> str:
    kind = "stated" if source in ORIGINS else "guessed"
    return (
        f'<h2>{question} <span class="source {kind}">{_SOURCES[source]}</span></h2>'
        f'<p class="answer">{_text(answer[:1].upper() + answer[1:])}</p>'
    )


def _bars(shares: Iterable[tuple[str, float]]) -> str:
    rows = "".join(
        f'<li style="--p:{p:.0%}"><span>{_text(name)}</span><b>{wording.percent(p)}</b></li>'
        for name, p in shares
    )
    return rows and f'<ul class="bars">{rows}</ul>'


def _labels(title: str, labels: Mapping[str, float], top: int, min_p: float) -> str:
    ranked = sorted(labels.items(), key=lambda label: -label[1])[:top]
    bars = _bars(label for label in ranked if label[1] >= min_p)
    return f"<div><h2>{title}</h2>{bars or '<p class=quiet>Cannot tell</p>'}</div>"


def _reasons(record: Record, about: str) -> str:
    lines = [_reason(line) for line in record.evidence if line.about == about]
    lines += [wording.conflict(found) for found in record.conflicts if found.about == about]
    items = "".join(f"<li>{_private(line)}</li>" for line in dict.fromkeys(lines))
    return items and f'<h3>Evidence</h3><ul class="reasons">{items}</ul>'


def _reason(line: Evidence) -> str:
    """The line without the names of folders and other files. An unknown wording is not quoted."""
    if not line.photos:
        return "the name of its folder" if line.text.startswith("its folder") else line.text
    if stated := _NEIGHBOUR.fullmatch(line.text):
        return f"a photo {stated[1]} with it is from {stated[2]}"
    return line.text if _LOOKS.fullmatch(line.text) else "what is known of a photo taken with it"
