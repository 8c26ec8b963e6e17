"""Writing a study's figures into the manual's tables, so that none is copied by hand."""

import fcntl
import statistics
from contextlib import contextmanager
from pathlib import Path

REFERENCE = Path(__file__).parents[2] / "docs/reference"


def spread(values, unit="", digits=0):
    """The median, and the range."""
    low, middle, high = (f"{each(values):.{digits}f}" for each in (min, statistics.median, max))
    return f"{middle}{unit}" + (f" ({low} to {high})" if low != high else "")


@contextmanager
def _lines_of(path):
    """To be changed in place."""
    with path.open("r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # studies may run side by side
        yield (lines := file.read().split("\n"))
        file.seek(0)
        file.write("\n".join(lines))
        file.truncate()


def _line(cells, *, missed):
    name, *rest = map(str, cells)
    return (
        "|"
        + "|".join(f" {cell} " if cell else " " for cell in (f"**{name}**" if missed else name, *rest))
        + "|"
    )


def write_row(page, row, cells, *, missed=False):
    """Fill these columns of the one row of that name, in a table that has them all. A miss is put in bold."""
    with _lines_of(REFERENCE / page) as lines:
        found = 0
        for number, line in enumerate(lines):
            name, *old = (cell.strip() for cell in line[1:-1].split("|"))
            if not lines[number - 1].startswith("|"):
                columns = old
            elif name.strip("*") == row and set(cells) <= set(columns):
                new = [cells.get(column, cell) for column, cell in zip(columns, old, strict=True)]
                lines[number], found = _line([row, *new], missed=missed), found + 1
        assert found == 1, f"{page} has {found} rows {row!r} with the columns {list(cells)}"


def write_table(page, heading, rows):
    """Replace the rows of the first table under that heading. Each is its cells, and whether it missed."""
    with _lines_of(REFERENCE / page) as lines:
        below = next(number for number, line in enumerate(lines) if line.lstrip("#") == f" {heading}")
        first = next(number for number in range(below, len(lines)) if lines[number].startswith("|---")) + 1
        lines[first : lines.index("", first)] = [_line(cells, missed=missed) for cells, missed in rows]
