"""Writing a study's figures into the manual's tables, so that none is copied by hand."""

import fcntl
import statistics
from pathlib import Path

REFERENCE = Path(__file__).parents[2] / "docs/reference"


def spread(values, unit="", digits=0):
    """The median, and the range."""
    low, middle, high = (f"{each(values):.{digits}f}" for each in (min, statistics.median, max))
    return f"{middle}{unit}" + (f" ({low} to {high})" if low != high else "")


def write_row(page, row, cells, *, missed=False, folder=REFERENCE):
    """Fill these columns of the one row that begins with `row`, in a table that has them all.

    The row's name is put in bold if it `missed` its target.
    """
    with (folder / page).open("r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # studies run side by side
        lines, found = file.read().split("\n"), 0
        for number, line in enumerate(lines):
            if not line.startswith("|"):
                continue
            old = [cell.strip() for cell in line[1:-1].split("|")]
            if not lines[number - 1].startswith("|"):
                header = old
            elif old[0].strip("*") == row and set(cells) <= set(header):
                new = [str(cells.get(column, cell)) for column, cell in zip(header, old, strict=True)]
                new[0], found = f"**{row}**" if missed else row, found + 1
                lines[number] = "|" + "|".join(f" {cell} " if cell else " " for cell in new) + "|"
        assert found == 1, f"{page} has {found} rows {row!r} with the columns {list(cells)}"
        file.seek(0)
        file.write("\n".join(lines))
        file.truncate()
