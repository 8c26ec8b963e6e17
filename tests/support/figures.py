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


def _find(page, lines, row, wanted):
    """The line's number and its cells by column, for the one row of that name in a table with these columns."""
    found = []
    for number, line in enumerate(lines):
        name, *cells = (cell.strip() for cell in line[1:-1].split("|"))
        if not lines[number - 1].startswith("|"):
            columns = cells
        elif name.strip("*") == row and set(wanted) <= set(columns):
            found.append((number, list(zip(columns, cells, strict=True))))
    assert len(found) == 1, f"{page} has {len(found)} rows {row!r} with the columns {list(wanted)}"
    return found[0]


def _first_under(lines, heading, start):
    """The number of the line after the first that begins so, under that heading."""
    below = next(number for number, line in enumerate(lines) if line.lstrip("#") == f" {heading}")
    return next(number for number in range(below, len(lines)) if lines[number].startswith(start)) + 1


def read_row(page, row, column):
    """By column, the cells of the one row of that name in a table that has this column."""
    return dict(_find(page, (REFERENCE / page).read_text().split("\n"), row, [column])[1])


def write_row(page, row, cells, *, missed=False):
    """Fill these columns of the one row of that name, in a table that has them all. A miss is put in bold."""
    with _lines_of(REFERENCE / page) as lines:
        number, old = _find(page, lines, row, cells)
        lines[number] = _line([row, *(cells.get(column, cell) for column, cell in old)], missed=missed)


def write_table(page, heading, rows):
    """Replace the rows of the first table under that heading. Each is its cells, and whether it missed."""
    with _lines_of(REFERENCE / page) as lines:
        first = _first_under(lines, heading, "|---")
        lines[first : lines.index("", first)] = [_line(cells, missed=missed) for cells, missed in rows]


def write_block(page, heading, shown):
    """Replace the lines of the first block of code under that heading."""
    with _lines_of(REFERENCE / page) as lines:
        first = _first_under(lines, heading, "```")
        lines[first : lines.index("```", first)] = shown
