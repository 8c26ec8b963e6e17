"""The one reader of tables of numbers, as people type them and spreadsheets save them.

A header is optional. With one, columns may come in any order, among others, and carry units. Whatever could be
read in two ways is refused.
"""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tools.tables.header import Column, Placed, RowBlock, assume_order, find_header, no_rows
from tools.tables.numbers import parse_number
from tools.tables.sheet import MOST_LINES, Row, Sheet, is_comment, is_words, open_sheet, quote

LARGEST = 1e20  # a date in nanoseconds has 19 digits
NOT_MEASURED = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-"}
TOTALS = re.compile(r"(grand |sub)?(totals?|sum|mean|average)\W*", re.IGNORECASE)


def read_table(
    path: str | Path, columns: Sequence[Column], *, most_rows: int = MOST_LINES, gaps: bool = False
) -> list[tuple[float, ...]]:
    """One tuple a row, in the order of `columns`, which is also the order of a file with no header.

    A column that is not required and not there reads as NaN. With `gaps`, so does an empty cell.
    """
    with open_sheet(path) as sheet:
        block = find_header(sheet.opening, columns) or assume_order(sheet.opening, columns)
        return [values for _, values in read_block(sheet, block, most_rows, gaps)]


def read_block(
    sheet: Sheet, block: RowBlock, most_rows: int = MOST_LINES, gaps: bool = False
) -> Iterator[tuple[int, tuple[float, ...]]]:
    """Each row's line and values. Raises ValueError."""
    header, used = block.header, [place.index for place in block.places if place.index is not None]
    width = len(header) if header else max(used) + 1
    marks = sheet.marks(block.first_line, range(width) if block.all_numbers else used)
    count = 0
    note: Row | None = None
    for line, cells in sheet.rows(block.first_line):
        if line >= block.end_line:
            break
        if cells == header or is_comment(cells):
            continue
        if is_words(cells) and sum(map(bool, cells)) == 1:
            note = note or (line, cells)  # harmless below the table, but inside it a row has gone wrong
            continue
        if note:
            raise ValueError(f"line {note[0]}: {quote(''.join(note[1]))} is not a row of numbers")
        if any(cells[width:]) or (not header and any(cells[: min(used)])):
            raise ValueError(
                f"line {line} has more cells than {'the header' if header else 'the first row'}; "
                "if numbers have decimal commas, part the cells with semicolons"
            )
        if any(map(TOTALS.fullmatch, cells)):
            raise ValueError(f"line {line} looks like a row of totals; remove it")
        if count == most_rows:
            raise ValueError(f"it has more than the limit of {most_rows} rows")
        count += 1
        yield line, tuple(_value(line, cells, place, marks, gaps) for place in block.places)
    if not count:
        raise no_rows([place.column for place in block.places])


def _value(line: int, cells: list[str], place: Placed, marks: set[str], gaps: bool) -> float:
    if place.index is None:
        return math.nan
    cell, name = cells[place.index] if place.index < len(cells) else "", place.column.names[0]
    if gaps and cell.lower() in NOT_MEASURED:
        return math.nan
    if not cell:
        raise ValueError(f"line {line} has no {name}")
    try:
        number, unit = parse_number(cell, marks)
        if abs(number) > LARGEST:
            raise ValueError("is too large")
    except ValueError as error:
        raise ValueError(f"line {line}: {name} {quote(cell)} {error}") from error
    return number * (place.column.scale(unit, line) if unit else place.scale)
