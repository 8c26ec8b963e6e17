"""Reading results.csv back, also after a spreadsheet has saved it."""

import csv
import io
import re
from collections import Counter
from pathlib import Path
from typing import Any

from robot.errors import InputError
from tools.lab.experiment.columns import (
    COLUMNS_AFTER,
    COLUMNS_BEFORE,
    FIGURES,
    REQUIRED_AFTER,
    RESULTS_FORMAT,
    SOURCES,
    Row,
)
from tools.logs.export import as_text
from tools.tables.numbers import decimal_marks, parse_number
from tools.tables.sheet import filled_width, quote

MOST_BYTES = 100_000_000
TRIAL_NAME = re.compile(r"[0-9a-f]{8}(-\d+){1,2}")
# As spreadsheets show them in English, German, French, Spanish, Italian, Portuguese and Dutch.
TRUTHS = dict.fromkeys(("true", "1", "yes", "wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar"), True)
TRUTHS |= dict.fromkeys(("false", "0", "no", "falsch", "faux", "falso", "onwaar"), False)
NO_VALUE = ("", "na", "n/a", "#n/a", "nan")  # the last four as R and pandas write an empty cell

_COUNTS = ("repeat", "format", "robot")
_NUMBERS = (*FIGURES, "began_s")


def read_results(path: Path) -> tuple[list[str], list[Row]]:
    """The grid's keys, and the rows. What cannot be read for certain is refused, by its line and column."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise ValueError(f"it is over the limit of {MOST_BYTES // 10**6} MB")
        return _parse(path.read_bytes().decode("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        problem = 'it is not UTF-8 text; in a spreadsheet, save it as "CSV UTF-8"'
    except (ValueError, csv.Error) as error:
        problem = str(error)
    raise InputError(f"{path}: {problem}. The file is left as it is.")


def _parse(text: str) -> tuple[list[str], list[Row]]:
    opening = re.search(r"trial\"? *([,;\t|])", text, re.IGNORECASE)
    separator = opening[1] if opening else ","
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    lines = [
        (reader.line_num, [cell.strip() for cell in cells]) for cells in reader if "".join(cells).strip()
    ]
    if lines and lines[0][1][0].lower().startswith("sep="):
        del lines[0]
    if not lines:
        raise ValueError("it is empty; delete it to begin again")
    (line, header), *lines = lines
    ours = (*COLUMNS_BEFORE, *COLUMNS_AFTER)
    header = [
        name.lower() if name.lower() in ours else _text(name) for name in header[: filled_width(header)]
    ]
    keys = _grid_keys(line, header)
    numeric = [index for index, name in enumerate(header) if name in _NUMBERS]
    marks = decimal_marks(cells[index] for _, cells in lines for index in numeric if index < len(cells))
    marks = marks or {"," if separator == ";" else "."}
    rows: dict[str, Row] = {}
    for line, cells in lines:
        try:
            row = _row(header, cells, keys, marks)
        except ValueError as error:
            raise ValueError(f"line {line}: {error}") from None
        if rows.setdefault(row["trial"], row) is not row:
            raise ValueError(f"line {line}: the trial {row['trial']} is there twice; keep one")
    return keys, list(rows.values())


def _grid_keys(line: int, header: list[str]) -> list[str]:
    if tuple(header[: len(COLUMNS_BEFORE)]) != COLUMNS_BEFORE:
        raise ValueError(
            f"line {line} begins with {quote(', '.join(header))}, but an experiment's results begin with the "
            f"columns {', '.join(COLUMNS_BEFORE)}; put nothing above or before those"
        )
    if missing := [name for name in REQUIRED_AFTER if name not in header]:
        raise ValueError(f"it has no column `{missing[0]}`")
    if twice := [name for name, count in Counter(header).items() if count > 1 or not name]:
        raise ValueError(f"it has two columns `{twice[0]}`" if twice[0] else "one of its columns has no name")
    keys = header[len(COLUMNS_BEFORE) : header.index("failed")]
    if moved := [key for key in keys if key in COLUMNS_AFTER]:
        raise ValueError(f"the column `{moved[0]}` has been moved; it belongs after `failed`")
    return keys


def _row(header: list[str], cells: list[str], keys: list[str], marks: set[str]) -> Row:
    if filled_width(cells) > len(header):
        raise ValueError(f"it has {filled_width(cells)} cells, and the header only {len(header)}")
    if not TRIAL_NAME.fullmatch(cells[0]):
        raise ValueError(f"{quote(cells[0])} is not a trial's name; keep notes and totals in another file")
    given = dict(zip(header, cells + [""] * len(header), strict=False))
    row: Row = dict.fromkeys(COLUMNS_AFTER) | {name: _text(cell) or None for name, cell in given.items()}
    for name in given.keys() & {*_NUMBERS, *_COUNTS}:
        try:
            row[name] = None if given[name].lower() in NO_VALUE else _number(given[name], marks)
        except ValueError as error:
            raise ValueError(f"{name}: {quote(given[name])} {error}") from None
    if row["format"] is None:
        raise ValueError("it is cut short, or its `format` is empty; delete the row to run that trial again")
    if row["format"] != RESULTS_FORMAT:
        raise ValueError(
            f"it has format {row['format']:g}, and this snakebot reads {RESULTS_FORMAT}; upgrade it"
        )
    if (failed := TRUTHS.get(given["failed"].lower())) is None:
        raise ValueError(f"failed: {quote(given['failed'])} is neither true nor false")
    row["source"] = given["source"].lower()
    if row["source"] not in SOURCES:
        raise ValueError(f"source: {quote(given['source'])} is none of {', '.join(SOURCES)}")
    free = [name for name in header if name not in (*COLUMNS_BEFORE, *COLUMNS_AFTER)]
    return row | {"failed": failed} | {name: _value(given[name], marks, name in keys) for name in free}


def _number(cell: str, marks: set[str]) -> float:
    number, unit = parse_number(cell, marks)
    if unit:
        raise ValueError("is not a plain number")
    return number


def _value(cell: str, marks: set[str], in_grid: bool) -> Any:
    """A cell of the grid's, or of a column of the user's own, where 007 stays 007 but -7 must not become text."""
    try:
        number = _number(cell, marks)
    except ValueError:
        return TRUTHS.get(cell.lower(), _text(cell) or None) if in_grid else _text(cell)
    if in_grid or number < 0:
        return int(number) if number.is_integer() else number
    return cell


def _text(cell: str) -> str:
    """Without the mark that kept it from being a formula, which saving puts back."""
    return cell[1:] if cell == as_text(cell[1:]) != cell[1:] else cell
