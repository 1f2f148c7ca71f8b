"""CSV and TSV files as people and spreadsheets save them."""

import csv
import gzip
import os
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from urllib.parse import unquote

from photolore.errors import PhotoloreError

MAX_FILE_BYTES = 512 * 2**20
MAX_LINE_LENGTH = 2**20
MAX_COLUMNS = 2000

# What programs and people write for "no value".
BLANKS = frozenset(
    {"", "-", "--", "–", "—", "?", "n/a", "#n/a", "na", "nan", "null", "none", "\\n"}
)

_SEPARATORS = "\t;|,"
_SAMPLE_LINES = 200
_GUARDED = re.compile(r"'(?='*[-=+@\t\r])")  # the apostrophe that keeps a cell from being a formula
_FENCE = re.compile(r"```\w*\s*")
_TOTAL = re.compile(r"(?i)(?:grand )?(?:totals?|sum|summe):?")
_NUMERIC = re.compile(r"[-+]?\d[\d\s.,:/-]*")


class FileError(PhotoloreError):
    """A sheet, table or knowledge file that cannot be read as it stands."""


@dataclass(frozen=True)
class Row:
    line: int  # where the row starts, counted from 1 as an editor does
    cells: dict[str, str]


@dataclass(frozen=True)
class Delimited:
    """An open file. `rows` can be read once; each has a cell for every column.

    `notices` tells what was skipped, and is complete once the rows are read.
    """

    columns: tuple[str, ...]
    separator: str
    rows: Iterator[Row]
    notices: list[str]


@dataclass(frozen=True)
class _Header:
    start: int  # the number of lines before it
    cells: list[str]
    separator: str
    merit: tuple[float, ...]


def read_lines(path: Path, max_bytes: int | None = None) -> Iterator[str]:
    """The lines of a UTF-8 file, gzipped if its name ends in .gz, with their line ends."""
    too_big = f"{path} is over the limit of {(max_bytes or 0) // 2**20} MB; split it"
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        if max_bytes and path.stat().st_size > max_bytes:
            raise FileError(too_big)
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            size = 0
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH + 1), ""), 1):
                size += len(line)
                if max_bytes and size > max_bytes:
                    raise FileError(too_big)
                if len(line) > MAX_LINE_LENGTH:
                    raise FileError(
                        f"{path}, line {number}: over the limit of {MAX_LINE_LENGTH:,} characters; "
                        "put one record on each line"
                    )
                if "\0" in line:
                    raise FileError(f'{path} is not UTF-8 text; save it as "CSV UTF-8"')
                # Text pasted from a web page or a chat comes between Markdown fences.
                yield "\n" if line.startswith("```") and _FENCE.fullmatch(line) else line
    except UnicodeDecodeError as error:
        around = error.object[max(error.start - 12, 0) : error.end + 12]
        raise FileError(
            f'{path} is not UTF-8 text (at {repr(around)[1:]}); save it as "CSV UTF-8"'
        ) from error
    except (OSError, EOFError, zlib.error) as error:
        raise FileError(
            f"cannot read {path}: {getattr(error, 'strerror', None) or error}"
        ) from error


def column_name(cell: str) -> str:
    """A header cell in lower case, its words joined by underscores: "Year Min" is year_min."""
    return "_".join(re.findall(r"[^\W_]+", cell.casefold()))


def read_delimited(
    path: Path, known: Collection[str] = (), max_bytes: int | None = MAX_FILE_BYTES
) -> Delimited:
    """Open a file whose header is the row with most `known` names, or else looks like a header."""
    lines = read_lines(path, max_bytes)
    sample, separators = list(islice(lines, _SAMPLE_LINES)), _SEPARATORS
    if sample and (declared := re.fullmatch(r'(?i)"?sep=([^\w"\r\n])"?[,;\s]*', sample[0])):
        sample[0], separators = "\n", declared[1]
    parsed = {separator: _sample_rows(sample, separator) for separator in separators}
    headers = [_named_header(rows, separator, known) for separator, rows in parsed.items()]
    if not any(headers):
        headers = [_likely_header(rows, separator) for separator, rows in parsed.items()]
    header = max(filter(None, headers), key=lambda header: header.merit, default=None)
    if header is None:
        raise FileError(f"{path} has no header row in its first {_SAMPLE_LINES} lines")
    columns = _columns(header, path)
    titles = (line.strip().strip(header.separator) for line in sample[: header.start])
    rows = _rows(chain(sample[header.start :], lines), header, columns, path)
    notices = [f"Skipped above the header: {title[:80]!r}" for title in titles if title][:3]
    return Delimited(columns, header.separator, _without_total(rows, notices), notices)


def _sample_rows(lines: list[str], separator: str) -> list[tuple[int, int, list[str]]]:
    """The rows that are not empty, each with the number of lines before it and up to its end."""
    reader, rows, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), [], 0
    try:
        for cells in reader:
            if any(cell.strip(f" {_SEPARATORS}\xa0") for cell in cells):
                rows.append((start, reader.line_num, [cell.strip() for cell in cells]))
            start = reader.line_num
    except csv.Error:
        pass  # if this is the right separator, reading the rows will report it
    return rows


def _named_header(
    rows: list[tuple[int, int, list[str]]], separator: str, known: Collection[str]
) -> _Header | None:
    def names(cells: list[str]) -> int:
        return len({column_name(cell) for cell in cells if len(cell) < 50}.intersection(known))

    headers = (_Header(at, cells, separator, (names(cells), len(cells))) for at, _, cells in rows)
    best = max(headers, key=lambda header: header.merit[0], default=None)
    return best if best and best.merit[0] else None


def _likely_header(rows: list[tuple[int, int, list[str]]], separator: str) -> _Header | None:
    """The first row that names the columns which most rows fill."""
    filled = [{at for at, cell in enumerate(cells) if cell} for _, _, cells in rows]
    counts = Counter(chain.from_iterable(filled))
    # The first column may be an unnamed index.
    usual = {at for at, count in counts.items() if 2 * count >= len(rows) and at}
    least = 2 if usual or 2 * sum(len(row[2]) > 1 for row in rows) > len(rows) else 1
    least = min(least, len(counts))
    for at, (start, end, cells) in enumerate(rows):
        if not usual <= filled[at] or len(filled[at]) < least:
            continue
        below = rows[at + 1 : at + 3]
        set_apart = len(below) == 2 and below[0][0] > end and below[1][0] == below[0][1]
        if set_apart and (least == 1 or _has_number(cells)) and not _has_number(below[0][2]):
            continue  # a title as wide as the table: "Exported on, 2024-01-05"
        alike = sum(len(row[2]) == len(cells) for row in rows[at:])
        unsplit = any(mark in cell for cell in cells for mark in "\t;|") or (
            len(cells) == 1 and "," in cells[0]
        )
        merit = (not unsplit, not _has_number(cells), alike if len(cells) > 1 else 0, len(cells))
        return _Header(start, cells, separator, merit)
    return None


def _has_number(cells: list[str]) -> bool:
    return any(_NUMERIC.fullmatch(cell) for cell in cells)


def _columns(header: _Header, path: Path) -> tuple[str, ...]:
    width = max(at for at, cell in enumerate(header.cells, 1) if cell)
    where = f"{path}, line {header.start + 1}"
    if width > MAX_COLUMNS:
        raise FileError(f"{where}: {width} columns are over the limit of {MAX_COLUMNS}")
    columns = [
        column_name(cell) or f"column_{at}" for at, cell in enumerate(header.cells[:width], 1)
    ]
    name, count = Counter(columns).most_common(1)[0]
    if count > 1:
        raise FileError(
            f"{where}: {count} columns are called {name!r}; rename or remove all but one"
        )
    return tuple(columns)


def _rows(
    lines: Iterable[str], header: _Header, columns: tuple[str, ...], path: Path
) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    width, line = len(columns), header.start + 1
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            if any(cells[width:]):
                raise FileError(
                    f"{path}, line {line}: {next(filter(None, cells[width:]))[:50]!r} lies beyond "
                    f"the header's {width} columns; name its column, or put double quotes round a "
                    f"value that holds {header.separator!r}"
                )
            cells = cells[:width] + [""] * (width - len(cells))
            # The header is skipped here, and again wherever joined files repeat it.
            if any(cells) and cells != header.cells[:width]:
                yield Row(line, dict(zip(columns, map(_unguarded, cells), strict=True)))
            line = header.start + reader.line_num + 1
    except csv.Error as error:
        raise FileError(
            f"{path}, line {line}: a double quote is out of place or never closed, or a cell is "
            f'too long ({error}); a quote within a quoted value is written twice ("")'
        ) from error


def _without_total(rows: Iterator[Row], notices: list[str]) -> Iterator[Row]:
    """The rows, less a last one that only adds up the others."""
    last, count = None, 0
    for row in rows:
        if last:
            yield last
        last, count = row, count + 1
    if last:
        name, *sums = [cell for cell in last.cells.values() if cell] or [""]
        if count > 1 and _TOTAL.fullmatch(name) and all(re.search(r"\d", cell) for cell in sums):
            notices.append(f"Skipped the totals on line {last.line}")
        else:
            yield last


def _unguarded(cell: str) -> str:
    """The text of a cell that was protected from a spreadsheet's conversions."""
    if cell[:1] not in "'=":
        return cell
    if cell.startswith('="') and cell.endswith('"'):
        return cell[2:-1]
    return cell[1:] if _GUARDED.match(cell) else cell


def photo_path(cell: str, folder: Path) -> Path:
    """The absolute path that a cell names, in a file that lies in the absolute `folder`."""
    if cell.startswith("file://"):
        cell = unquote(cell.removeprefix("file://"), errors="surrogateescape")
        cell = re.sub(r"^/(?=[A-Za-z]:)", "", cell)
    if "\\" in cell and not os.path.lexists(folder / cell):
        cell = cell.replace("\\", "/")
    if re.match(r"[A-Za-z]:/", cell) and not Path(cell).is_absolute():
        raise FileError(f"{cell!r} is on a Windows drive; write it relative to this file's folder")
    if cell.startswith("~/"):
        return Path(cell).expanduser()
    return Path(os.path.normpath(folder / cell))
