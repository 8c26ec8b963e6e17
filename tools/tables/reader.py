"""The one reader of tables of numbers, as people type them and spreadsheets save them.

A header is optional. With one, columns may come in any order, among others, and carry units. Cells may be
parted by commas, semicolons, tabs, bars or spaces. Whatever could be read in two ways is refused.
"""

import csv
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from robot.errors import InputError
from tools.tables.numbers import decimal_marks, is_number, parse_number

MOST_BYTES = 50_000_000
MOST_ROWS = 500_000
LARGEST = 1e15
OPENING_ROWS = 200  # the header, the separator and the decimal mark are looked for in these

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "km": 1000.0, "in": 0.0254, "inches": 0.0254, "ft": 0.3048}
METRES |= dict.fromkeys(("metre", "metres", "meter", "meters"), 1.0)
SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6}
DEGREES = {"deg": 1.0, "degrees": 1.0, "°": 1.0, "rad": math.degrees(1), "radians": math.degrees(1)}

SEPARATORS = "\t;|, "
FILLER = {"pos", "position", "coord", "coordinate"}
NOT_MEASURED = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}
TOTALS = re.compile(r"(grand |sub)?(totals?|sum|mean|average)\W*", re.IGNORECASE)
SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A|#{3,12}")

Row = tuple[int, list[str]]  # the line's number, and its cells


@dataclass(frozen=True)
class Column:
    names: tuple[str, ...]  # what a header may call it; messages use the first
    units: Mapping[str, float]  # what each unit is worth in the result
    required: bool = True
    bare_scale: float = 1.0  # what a number is worth when the file gives no unit


@dataclass(frozen=True)
class _Place:
    index: int
    scale: float


def read_table(
    path: str | Path, columns: Sequence[Column], *, most_rows: int = MOST_ROWS, gaps: bool = False
) -> list[tuple[float, ...]]:
    """One tuple a row, in the order of `columns`, which is also the order of a file with no header.

    A column that is not required and not there reads as NaN. With `gaps`, so does an empty cell.
    """
    try:
        with Path(path).open("rb") as file:
            data = file.read(MOST_BYTES + 1)
        if len(data) > MOST_BYTES:
            raise ValueError(f"it is larger than the limit of {MOST_BYTES // 10**6} MB")
        if b"\0" in data:
            raise ValueError('it is not UTF-8 text; in a spreadsheet, save it as "CSV UTF-8"')
        return _parse(data.decode("utf-8-sig", errors="replace").splitlines(), columns, most_rows, gaps)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error


def _parse(
    lines: list[str], columns: Sequence[Column], most_rows: int, gaps: bool
) -> list[tuple[float, ...]]:
    separator = max(SEPARATORS, key=lambda candidate: _fit(lines, candidate))
    opening = list(islice(_rows(lines, separator), OPENING_ROWS))
    header, first_line, places = _find_header(opening, columns) or _assume_order(opening, columns)
    used = [place.index for place in places if place]
    width = len(header) if header else max(used) + 1
    marks = decimal_marks(
        cells[index] for line, cells in opening if line >= first_line for index in used if index < len(cells)
    ) or {"," if separator == ";" else "."}

    table: list[tuple[float, ...]] = []
    note: Row | None = None
    for line, cells in _rows(lines, separator):
        if line < first_line or cells == header or _is_comment(cells):
            continue
        if _is_words(cells) and sum(map(bool, cells)) == 1:
            note = note or (line, cells)  # harmless below the table, but inside it a row has gone wrong
            continue
        if note:
            raise ValueError(f"line {note[0]}: {_quote(''.join(note[1]))} is not a row of numbers")
        if any(cells[width:]) or (not header and any(cells[: min(used)])):
            raise ValueError(
                f"line {line} has more cells than {'the header' if header else 'the first row'}; "
                "if numbers have decimal commas, part the cells with semicolons"
            )
        if any(TOTALS.fullmatch(cell) for cell in cells):
            raise ValueError(f"line {line} looks like a row of totals; remove it")
        if len(table) == most_rows:
            raise ValueError(f"it has more than the limit of {most_rows} rows")
        pairs = zip(columns, places, strict=True)
        table.append(tuple(_value(line, cells, column, place, marks, gaps) for column, place in pairs))
    if not table:
        raise ValueError(f"it has no rows of numbers; give {_names(columns)} on each line")
    return table


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
    """Every row that is not blank."""
    spaced = separator == " "
    reader = csv.reader(
        map(str.strip, lines) if spaced else lines, delimiter=separator, skipinitialspace=True
    )
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}; look for a quote that is not closed") from error


def _fit(lines: list[str], separator: str) -> tuple[int, int, int]:
    """How well a separator does: the most rows of numbers, the least left over in them, the most numbers."""
    rows = left_over = total = 0
    for _, cells in islice(_rows(lines, separator), OPENING_ROWS):
        numbers = sum(map(is_number, cells))
        total += numbers
        if numbers >= 2:
            rows += 1
            left_over += sum(map(bool, cells)) - numbers
    return rows, -left_over, total


def _is_words(cells: list[str]) -> bool:
    """A mistyped row of numbers must not pass for a title or a note."""
    return not any(re.match(r"[-+−–(.,\s]*\d", cell) or SPREADSHEET_ERROR.fullmatch(cell) for cell in cells)


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and not SPREADSHEET_ERROR.fullmatch(cells[0])


def _find_header(
    opening: list[Row], columns: Sequence[Column]
) -> tuple[list[str], int, list[_Place | None]] | None:
    """The header, the line after it, and where each column is."""
    for position, (line, cells) in enumerate(opening):
        cells = cells[1:] if cells[0] == "#" and _is_spaced_comment(opening, position) else cells
        found = [
            [index for index, cell in enumerate(cells) if _unit(cell, column) is not None]
            for column in columns
        ]
        if not all(indexes for indexes, column in zip(found, columns, strict=True) if column.required):
            continue
        for earlier, above in opening[:position]:
            if sum(map(is_number, above)) == sum(map(bool, above)) > 1:
                raise ValueError(f"line {earlier} has numbers above the header on line {line}")
        units_line, below = opening[position + 1] if position + 1 < len(opening) else (line, [])
        units_below = [cell.strip("()[]").lower() for cell in below] + [""] * len(cells)
        has_units = bool(below) and set(below) <= {"", "-"}
        places: list[_Place | None] = []
        for indexes, column in zip(found, columns, strict=True):
            if len(indexes) > 1:
                raise ValueError(f"line {line} has more than one column for {column.names[0]}; keep one")
            if not indexes:
                places.append(None)
                continue
            unit = _unit(cells[indexes[0]], column)
            if units_below[indexes[0]] in column.units:
                unit, has_units = units_below[indexes[0]], True
            places.append(_Place(indexes[0], _scale(line, unit, column) if unit else column.bare_scale))
        return cells, (units_line if has_units else line) + 1, places
    return None


def _is_spaced_comment(opening: list[Row], position: int) -> bool:
    """Whether a leading `#` is numpy's mark on a header, rather than a column of row numbers."""
    return position + 1 < len(opening) and len(opening[position + 1][1]) < len(opening[position][1])


def _assume_order(
    opening: list[Row], columns: Sequence[Column]
) -> tuple[list[str], int, list[_Place | None]]:
    rows = [(line, cells) for line, cells in opening if not _is_comment(cells)]
    start = next((at for at, (_, cells) in enumerate(rows) if not _is_words(cells)), None)
    if start is None:
        raise ValueError(f"it has no rows of numbers; give {_names(columns)} on each line")
    line, cells = rows[start]
    filled = [index for index, cell in enumerate(cells) if cell]
    if start and sum(map(bool, rows[start - 1][1])) == len(filled) > 1:
        raise ValueError(
            f"line {rows[start - 1][0]} looks like a header, but does not name {_names(columns)}; "
            "use those names, each with its unit in brackets if you like"
        )
    count = filled[-1] - filled[0] + 1
    if not sum(column.required for column in columns) <= count <= len(columns):
        raise ValueError(
            f"line {line} has {count} cell{'s' * (count > 1)}, and no header says which are "
            f"{_names(columns)}; add one, and if numbers have decimal commas, part the cells with semicolons"
        )
    places = [
        _Place(filled[0] + at, column.bare_scale) if at < count else None for at, column in enumerate(columns)
    ]
    return [], line, places


def _words(text: str) -> list[str]:
    return [word for word in re.findall(r"[^\W_]+|°", text.lower()) if word not in FILLER]


def _unit(heading: str, column: Column) -> str | None:
    """The unit in a header's cell, "" if it has none, or None if the cell is not this column's."""
    words = _words(heading)
    for name in map(_words, column.names):
        if words[: len(name)] != name:
            continue
        rest = words[len(name) :]
        unit = " ".join(rest[1:] if len(rest) == 2 and rest[0] == "in" else rest)
        # An unknown word in brackets is a unit that we must refuse; outside them it makes another column.
        if not unit or unit in column.units or _words(re.split(r"[(\[]", heading)[0]) == name:
            return unit
    return None


def _scale(line: int, unit: str, column: Column) -> float:
    if unit not in column.units:
        known = ", ".join(column.units)
        raise ValueError(
            f"line {line}: {_quote(unit)} is not a unit of {column.names[0]}; use one of {known}"
        )
    return column.units[unit]


def _value(
    line: int, cells: list[str], column: Column, place: _Place | None, marks: set[str], gaps: bool
) -> float:
    if place is None:
        return math.nan
    cell = cells[place.index] if place.index < len(cells) else ""
    if gaps and cell.lower() in NOT_MEASURED:
        return math.nan
    if not cell:
        raise ValueError(f"line {line} has no {column.names[0]}")
    try:
        number, unit = parse_number(cell, marks)
        if abs(number) > LARGEST:
            raise ValueError("is too large")
    except ValueError as error:
        raise ValueError(f"line {line}: {column.names[0]} {_quote(cell)} {error}") from error
    return number * (_scale(line, unit, column) if unit else place.scale)


def _names(columns: Sequence[Column]) -> str:
    return ", ".join(column.names[0] for column in columns if column.required)


def _quote(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:40] + "…")
