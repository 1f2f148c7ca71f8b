"""A user's own table, typed so that queries can join and compare its columns."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from photolore.datasets.delimited import BLANKS, FileError, Row, photo_path, read_delimited
from photolore.world.dates import DateStyle, parse_period
from photolore.world.period import PeriodError

MAX_TABLE_BYTES = 128 * 2**20

Value = int | float | str | None

_CURRENCIES = "$€£¥"
_DAY_LIKE = re.compile(
    r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}|\d\d?/\d\d?/\d\d"
    r"|\d\d?[- ][^\W\d]{3,9}[- ]\d{4}|[^\W\d]{3,9} \d\d?, \d{4}"
)
_MAX_DIGITS = 15  # a longer whole number is an identifier, and no float holds it exactly


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    # A leading zero marks a code, such as a postcode.
    whole = rf"0|[1-9]\d{{0,{_MAX_DIGITS - 1}}}|[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}}){{1,4}}"
    return re.compile(rf"[-+]?(?:(?:{whole})(?:[{decimal}]\d+)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?")


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


@dataclass(frozen=True)
class Table:
    """Each column holds numbers or text throughout, and None where a cell is empty.

    A column called `path` holds absolute paths, as text.
    """

    columns: tuple[str, ...]
    rows: tuple[tuple[Value, ...], ...]
    notices: tuple[str, ...] = ()


def read_table(path: Path | str) -> Table:
    """Read a whole table, or raise `FileError`."""
    path = Path(path)
    file = read_delimited(path, max_bytes=MAX_TABLE_BYTES)
    rows = list(file.rows)
    notices = file.notices
    if len(rows) > 1 and _holds_units(rows[0], rows[1]):
        notices.append(f"Skipped the units on line {rows.pop(0).line}")
    lines = [row.line for row in rows]
    texts = {column: [row.cells[column] for row in rows] for column in file.columns}
    del rows
    readings = {column: _readings(cells) for column, cells in texts.items() if column != "path"}
    marks = {next(iter(reading)) for reading in readings.values() if len(reading) == 1}
    columns: list[Sequence[Value]] = []
    for column, cells in texts.items():
        if column == "path":
            columns.append(
                [_path(cell, path, line) for cell, line in zip(cells, lines, strict=True)]
            )
        elif reading := readings[column]:
            columns.append(_settled(reading, marks, file.separator, cells, lines, path))
        else:
            columns.append(_days(column, cells, notices) or [_text(cell) for cell in cells])
            notices += _nearly_numbers(column, cells, lines)
    return Table(file.columns, tuple(zip(*columns, strict=True)), tuple(notices))


def _path(cell: str, table: Path, line: int) -> str | None:
    try:
        return str(photo_path(cell, table.absolute().parent)) if cell else None
    except FileError as error:
        raise FileError(f"{table}, line {line}: {error}") from error


def _holds_units(row: Row, below: Row) -> bool:
    """Whether a row has only short words above numbers, as "km" or "(EUR)", and nothing else."""
    pairs = [(cell, below.cells[column]) for column, cell in row.cells.items() if cell]
    return all(
        len(cell) <= 12 and not re.search(r"(?<![a-z^])\d", cell) and _readings([under])
        for cell, under in pairs
    )


def _text(cell: str) -> str | None:
    """Text that looks the same must join, however its accents and spaces are encoded."""
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ") or None


def _days(column: str, cells: list[str], notices: list[str]) -> list[Value] | None:
    """A column of days in ISO 8601, so that they sort and compare; None for any other column."""
    distinct = dict.fromkeys(cell for cell in cells if cell.lower() not in BLANKS)
    if not all(_DAY_LIKE.fullmatch(cell) for cell in distinct):
        return None
    style = DateStyle.of(distinct)
    try:
        days = {cell: parse_period(cell, style).edtf for cell in distinct}
    except PeriodError as error:
        if not all(re.fullmatch(r"\d{4}-\d\d-\d\d", cell) for cell in distinct):
            notices.append(f"Column {column} is kept as typed: {error}")
        return None
    return [days.get(cell) for cell in cells] if days else None


def _number(cell: str, decimal: str) -> int | float | None:
    text = " ".join(unicodedata.normalize("NFKC", cell).replace("−", "-").split())
    text = re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", text)  # negatives as accountants write them
    text = re.sub(rf"^([-+]?)[{_CURRENCIES}] ?| ?[{_CURRENCIES}]$", r"\1", text)
    if not _NUMBERS[decimal].fullmatch(text):
        return None
    text = re.sub(rf"[^-+\deE{decimal}]", "", text).replace(",", ".")
    number = int(text) if text.lstrip("+-").isdigit() else float(text)
    return number if math.isfinite(number) else None


def _readings(cells: list[str]) -> dict[str, list[Value]]:
    """The column as numbers, under each decimal mark that reads all of it."""
    distinct = {cell for cell in cells if cell.lower() not in BLANKS}
    readings: dict[str, list[Value]] = {}
    for decimal in _NUMBERS if distinct else ():
        numbers = {}
        for cell in distinct:
            if (number := _number(cell, decimal)) is None:
                break
            numbers[cell] = number
        else:
            readings[decimal] = [numbers.get(cell) for cell in cells]
    return readings


def _settled(
    reading: dict[str, list[Value]],
    marks: set[str],
    separator: str,
    cells: list[str],
    lines: list[int],
    path: Path,
) -> list[Value]:
    """Choose between 1.234 and 1234 by the decimal `marks` that other columns prove."""
    first, *others = reading.values()
    if not others or first == others[0]:
        return first
    if len(marks) == 1:
        return reading[next(iter(marks))]
    at = next(at for at, value in enumerate(first) if value != others[0][at])
    # Programs that write a decimal comma separate cells by something else.
    if separator == "," and not marks and "." in cells[at]:
        return reading["."]
    low, high = sorted(float(values[at] or 0) for values in reading.values())
    raise FileError(
        f"{path}, line {lines[at]}: {cells[at]!r} may be {low:g} or {high:g}; write whole numbers "
        "without a thousands separator, and decimals with more or fewer than three places"
    )


def _nearly_numbers(column: str, cells: list[str], lines: list[int]) -> list[str]:
    """A notice if a few cells keep a column of numbers from being one."""
    filled = [at for at, cell in enumerate(cells) if cell.lower() not in BLANKS]
    odd = min(([at for at in filled if _number(cells[at], x) is None] for x in _NUMBERS), key=len)
    if not odd or 2 * len(odd) > len(filled):
        return []
    return [f"Column {column} is text, because of {cells[odd[0]][:40]!r} on line {lines[odd[0]]}"]
