"""A file of text as rows of cells, whichever of commas, semicolons, tabs, bars or spaces part them."""

import csv
import io
import re
from collections.abc import Container, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from robot.errors import InputError
from tools.tables.numbers import decimal_marks, is_number

MOST_BYTES = 500_000_000
MOST_LINES = 2_000_000
OPENING_ROWS = 200  # the header, the separator and the decimal mark are looked for in these

SEPARATORS = "\t;|, "
COMMENT_MARKS = ("#", "%")
SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A|#{3,12}")
RECORDINGS = (".c3d", ".tak", ".qtm", ".x2d", ".mat", ".fbx", ".bag", ".db3", ".mcap")

Row = tuple[int, list[str]]  # the line's number, and its cells


class Sheet:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self.separator = max(SEPARATORS, key=self._fit)
        self.opening = list(islice(self.rows(), OPENING_ROWS))

    def rows(self, first_line: int = 1) -> Iterator[Row]:
        """Every row that is not blank."""
        return (row for row in self._rows(self.separator) if row[0] >= first_line)

    def marks(self, first_line: int, indexes: Container[int]) -> set[str]:
        """The decimal marks of the numbers in these columns."""
        return decimal_marks(
            cell
            for _, cells in islice(self.rows(first_line), OPENING_ROWS)
            for index, cell in enumerate(cells)
            if index in indexes
        ) or {"," if self.separator == ";" else "."}

    def _rows(self, separator: str) -> Iterator[Row]:
        lines = io.TextIOWrapper(io.BytesIO(self._data), encoding="utf-8-sig", errors="replace")
        reader = csv.reader(
            map(str.strip, lines) if separator == " " else lines, delimiter=separator, skipinitialspace=True
        )
        try:
            for row in reader:
                cells = [cell.strip() for cell in row]
                if any(cells):
                    yield reader.line_num, cells
        except csv.Error as error:
            raise ValueError(
                f"line {reader.line_num}: {error}; look for a quote that is not closed"
            ) from error

    def _fit(self, separator: str) -> tuple[int, int, int]:
        """How well a separator does: the most rows of numbers, the least left over in them, the most numbers."""
        rows = left_over = total = 0
        for _, cells in islice(self._rows(separator), OPENING_ROWS):
            numbers = sum(map(is_number, cells))
            total += numbers
            if numbers >= 2:
                rows += 1
                left_over += sum(map(bool, cells)) - numbers
        return rows, -left_over, total


@contextmanager
def open_sheet(path: str | Path) -> Iterator[Sheet]:
    """A ValueError from within the block becomes an InputError that names the file."""
    try:
        yield Sheet(_read(Path(path)))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error


def is_words(cells: list[str]) -> bool:
    """A mistyped row of numbers must not pass for a title or a note."""
    return not any(re.match(r"[-+−–(.,\s]*\d", cell) or SPREADSHEET_ERROR.fullmatch(cell) for cell in cells)


def is_comment(cells: list[str]) -> bool:
    return cells[0].startswith(COMMENT_MARKS) and not SPREADSHEET_ERROR.fullmatch(cells[0])


def filled_width(cells: list[str]) -> int:
    """A spreadsheet pads every row to the longest."""
    return max((index + 1 for index, cell in enumerate(cells) if cell), default=0)


def quote(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:40] + "…")


def _read(path: Path) -> bytes:
    size, data = path.stat().st_size, b""
    if size <= MOST_BYTES:
        with path.open("rb") as file:
            data = file.read(size if size and path.is_file() else MOST_BYTES + 1)  # a pipe has no size
    if max(size, len(data)) > MOST_BYTES:
        raise ValueError(f"it is larger than the limit of {MOST_BYTES // 10**6} MB")
    if b"\0" in data and path.suffix.lower() in RECORDINGS:
        raise ValueError(f"it is a binary {path.suffix} recording; export it as CSV, TSV or a TUM trajectory")
    if b"\0" in data:
        raise ValueError('it is not UTF-8 text; in a spreadsheet, save it as "CSV UTF-8"')
    if (data.count(b"\n") or data.count(b"\r")) > MOST_LINES:
        raise ValueError(f"it has more than the limit of {MOST_LINES:,} lines")
    return data
