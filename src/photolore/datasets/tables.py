"""A user's own table, typed so that queries can join and compare its columns."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from photolore.datasets.delimited import BLANKS, FileError, photo_path, read_delimited

MAX_TABLE_BYTES = 128 * 2**20

Value = int | float | str | None

_CURRENCIES = "$€£¥"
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
    lines: list[int] = []
    texts: dict[str, list[str]] = {column: [] for column in file.columns}
    for row in file.rows:
        lines.append(row.line)
        for column, cell in row.cells.items():
            texts[column].append(cell)
    notices = [f"Skipped above the header: {title[:80]!r}" for title in file.titles[:3]]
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
            columns.append([cell or None for cell in cells])
            notices += _nearly_numbers(column, cells, lines)
    return Table(file.columns, tuple(zip(*columns, strict=True)), tuple(notices))


def _path(cell: str, table: Path, line: int) -> str | None:
    try:
        return str(photo_path(cell, table.absolute().parent)) if cell else None
    except FileError as error:
        raise FileError(f"{table}, line {line}: {error}") from error


def _number(cell: str, decimal: str) -> int | float | None:
    text = " ".join(cell.replace("−", "-").split())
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
