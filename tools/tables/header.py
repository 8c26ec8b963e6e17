"""Where the wanted columns are in a plain table: as its header names them, or else in their usual order."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tools.tables.numbers import is_number
from tools.tables.sheet import COMMENT_MARKS, Row, filled_width, is_comment, is_words, quote

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "km": 1000.0, "in": 0.0254, "inches": 0.0254, "ft": 0.3048}
SECONDS = {"s": 1.0, "sec": 1.0, "secs": 1.0, "seconds": 1.0, "ms": 1e-3, "msec": 1e-3, "milliseconds": 1e-3}
SECONDS |= dict.fromkeys(("us", "µs", "μs", "usec", "microseconds"), 1e-6)
SECONDS |= dict.fromkeys(("ns", "nsec", "nanoseconds"), 1e-9)
SECONDS |= {"min": 60.0, "minutes": 60.0, "h": 3600.0, "hours": 3600.0}
METRES |= {
    prefix + word: scale
    for prefix, scale in (("", 1.0), ("centi", 0.01), ("milli", 0.001))
    for word in ("metre", "metres", "meter", "meters")
}
DEGREES = {"deg": 1.0, "degrees": 1.0, "°": 1.0, "rad": math.degrees(1), "radians": math.degrees(1)}

FILLER = {"pos", "position", "coord", "coordinate"}


@dataclass(frozen=True)
class Column:
    names: tuple[str, ...]  # what a header may call it; messages use the first
    units: Mapping[str, float]  # what each unit is worth in the result
    required: bool = True
    bare_scale: float = 1.0  # what a number is worth when the file gives no unit

    def at(self, index: int, unit: str = "", line: int = 0) -> "Placed":
        """In the file's column `index`, with the `unit` that `line` gives."""
        return Placed(self, index, self.scale(unit, line) if unit else self.bare_scale)

    def scale(self, unit: str, line: int) -> float:
        if unit not in self.units:
            known = f"use one of {', '.join(self.units)}" if self.units else "it has none"
            raise ValueError(f"line {line}: {quote(unit)} is not a unit of {self.names[0]}; {known}")
        return self.units[unit]


@dataclass(frozen=True)
class Placed:
    column: Column
    index: int | None  # None if the file lacks it
    scale: float = 1.0


@dataclass(frozen=True)
class RowBlock:
    """A run of rows, and the columns to take from them."""

    header: list[str]  # empty if there is none
    first_line: int
    places: Sequence[Placed]
    end_line: float = math.inf  # the first that is not part of it
    all_numbers: bool = False  # one program wrote every cell, so any of them may show the decimal mark


def find_header(opening: list[Row], columns: Sequence[Column]) -> RowBlock | None:
    for position, (line, cells) in enumerate(opening):
        if is_comment(cells):
            cells = _commented_headings(cells, opening[position + 1 :])
        found = [_indexes(cells, column) for column in columns]
        if not all(indexes for indexes, column in zip(found, columns, strict=True) if column.required):
            continue
        last = filled_width(cells) - 1
        if cells[0] in COMMENT_MARKS and [last] in found and _width(opening[position + 1 :]) == last:
            raise ValueError(
                f"line {line}: {cells[0]} may mark a comment or head the rows' numbers, since the column "
                f"{quote(cells[last])} is empty; remove one of the two"
            )
        for earlier, above in opening[:position]:
            if sum(map(is_number, above)) == sum(map(bool, above)) > 1:
                raise ValueError(f"line {earlier} has numbers above the header on line {line}")
        units_line, below = opening[position + 1] if position + 1 < len(opening) else (line, [])
        if below and is_comment(below):
            below = _commented_headings(below, opening[position + 2 :])
        units_below = [cell.strip("#% ()[]").lower() for cell in below] + [""] * len(cells)
        has_units = bool(below) and set(below) <= {"", "-"}
        places = []
        for indexes, column in zip(found, columns, strict=True):
            if len(indexes) > 1:
                raise ValueError(f"line {line} has more than one column for {column.names[0]}; keep one")
            if not indexes:
                places.append(Placed(column, None))
                continue
            unit = _unit(cells[indexes[0]], column)
            if units_below[indexes[0]] in column.units:
                unit, has_units = units_below[indexes[0]], True
            places.append(column.at(indexes[0], unit or "", line))
        return RowBlock(cells, (units_line if has_units else line) + 1, places)
    return None


def assume_order(opening: list[Row], columns: Sequence[Column], advice: str = "") -> RowBlock:
    """`advice` is added to the refusal of a header that has other names."""
    rows = [(line, cells) for line, cells in opening if not is_comment(cells)]
    start = next((at for at, (_, cells) in enumerate(rows) if not is_words(cells)), None)
    if start is None:
        raise no_rows(columns)
    line, cells = rows[start]
    filled = [index for index, cell in enumerate(cells) if cell]
    if start and sum(map(bool, rows[start - 1][1])) == len(filled) > 1:
        raise ValueError(
            f"line {rows[start - 1][0]} looks like a header, but does not name {_names(columns)}; "
            f"use those names, each with its unit in brackets if you like{advice}"
        )
    count = filled[-1] - filled[0] + 1
    if not sum(column.required for column in columns) <= count <= len(columns):
        raise ValueError(
            f"line {line} has {count} cell{'s' * (count > 1)}, and no header says which are "
            f"{_names(columns)}; add one, and if numbers have decimal commas, part the cells with semicolons"
        )
    places = [
        column.at(filled[0] + at) if at < count else Placed(column, None) for at, column in enumerate(columns)
    ]
    return RowBlock([], line, places)


def no_rows(columns: Sequence[Column]) -> ValueError:
    return ValueError(f"it has no rows of numbers; give {_names(columns)} on each line")


def heading_words(text: str) -> list[str]:
    return [word for word in re.findall(r"[^\W_]+|°", text.lower()) if word not in FILLER]


def _commented_headings(cells: list[str], below: list[Row]) -> list[str]:
    """A comment's words in line with the numbers below, though its mark or its units took cells of their own."""
    rows = [row for _, row in below if not is_comment(row)]
    if not rows:
        return cells
    width = _width(below)
    # A `#` may also head a column of the rows' numbers or names.
    numbered = all(not is_number(row[0]) or re.fullmatch(r"\d{1,5}", row[0]) for row in rows)
    if cells[0] in COMMENT_MARKS and len(rows[0]) >= len(cells) and numbered:
        return cells
    if filled_width(cells) != width or cells[0] in COMMENT_MARKS:
        words = re.findall(r"[^\s,;(\[]+(?: ?[(\[][^)\]]*[)\]])?", " ".join(cells).lstrip("#% "))
        if len(words) == width:
            return words
    return cells[1:] if cells[0] in COMMENT_MARKS and len(rows[0]) < len(cells) else cells


def _width(rows: list[Row]) -> int:
    return max((filled_width(cells) for _, cells in rows if not is_comment(cells)), default=0)


def _indexes(cells: list[str], column: Column) -> list[int]:
    """Of the cells that name this column. One that repeats it in a unit listed later gives way."""
    scales = [1.0, *column.units.values()]
    ranks = {
        index: scales.index(column.units.get(unit, 1.0))
        for index, cell in enumerate(cells)
        if (unit := _unit(cell, column)) is not None
    }
    return [index for index, rank in ranks.items() if rank == min(ranks.values())]


def _unit(heading: str, column: Column) -> str | None:
    """The unit in a header's cell, "" if it has none, or None if the cell is not this column's."""
    words = heading_words(heading)
    for name in map(heading_words, column.names):
        if words[: len(name)] != name:
            continue
        rest = words[len(name) :]
        unit = " ".join(rest[1:] if len(rest) == 2 and rest[0] == "in" else rest)
        # An unknown word in brackets is a unit that we must refuse; outside them it makes another column.
        if not unit or unit in column.units or heading_words(re.split(r"[(\[]", heading)[0]) == name:
            return unit
    return None


def _names(columns: Sequence[Column]) -> str:
    return ", ".join(column.names[0] for column in columns if column.required)
