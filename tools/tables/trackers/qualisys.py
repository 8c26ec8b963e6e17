"""The TSV of Qualisys Track Manager, with rigid bodies (6D) or markers (3D), in millimetres.

Lines of keys and values come first. The header, and the columns Frame and Time, are each a choice of the export.
"""

import re
from itertools import islice, takewhile

from tools.tables.header import Placed, RowBlock
from tools.tables.numbers import is_number
from tools.tables.sheet import OPENING_ROWS, Row, Sheet, filled_width, quote
from tools.tables.trackers import rotations
from tools.tables.trackers.layout import (
    ANGLE,
    ELEMENT,
    TIME,
    Hints,
    TrackedThing,
    Trajectory,
    choose,
    folded,
    positions,
    stated_rate,
)

KEY = re.compile(r"(?!NULL|NAN)[A-Z][A-Z_]+")
ANGLES, MATRIX = ("roll", "pitch", "yaw"), tuple(f"rot[{at}]" for at in range(9))
BODY_COLUMNS = ("x", "y", "z", *ANGLES, "residual", *MATRIX)


def find(sheet: Sheet, hints: Hints) -> Trajectory | None:
    start = next((line for line, cells in sheet.opening if cells[0].upper() == "NO_OF_FRAMES"), None)
    if start is None:
        return None
    keyed = list(
        takewhile(
            lambda row: KEY.fullmatch(row[1][0].upper()) and row[1][0].upper() != "FRAME", sheet.rows(start)
        )
    )
    settings = {cells[0].upper(): (line, [*cells[1 : filled_width(cells)], ""]) for line, cells in keyed}
    line, (kind, *_) = settings.get("DATA_INCLUDED", (start, [""]))
    if kind.upper() not in ("3D", "6D"):
        raise ValueError(
            f"line {line}: this Qualisys export's DATA_INCLUDED is {quote(kind)}; export 6D or 3D"
        )
    rigid = kind.upper() == "6D"
    names = settings.get("BODY_NAMES" if rigid else "MARKER_NAMES", (start, [""]))[1][:-1]
    rows = list(islice(sheet.rows(keyed[-1][0] + 1), OPENING_ROWS))
    if not rows:
        raise ValueError("it is a Qualisys export with no frames")
    first_line, header = rows[0]
    if any(cell == "x" or cell.endswith(" x") for cell in folded(header)):
        _check_order(header, first_line)
        first_line += 1
    else:
        header = _implied_header(rows, names, rigid)
    thing = choose(_things(header, names, rigid), hints.body)
    timed = "time" in folded(header)
    places = [TIME.at(folded(header).index("time")) if timed else Placed(TIME, None)]
    places += positions(hints, [thing.indexes[axis] for axis in "xyz"], "mm")
    rotation: rotations.Rotation | None = None
    # The matrix goes first, since the angles' order is a setting that the file does not record.
    if thing.has(*MATRIX):
        rotation = rotations.from_columns
        places += [ELEMENT.at(thing.indexes[key]) for key in MATRIX]
    elif thing.has(*ANGLES):
        rotation = rotations.from_euler("XYZ")
        places += [ANGLE.at(thing.indexes[key]) for key in ANGLES]
    rate_line, (rate, *_) = settings.get("FREQUENCY", (start, [""]))
    marks, frames = sheet.marks(first_line, range(len(header))), settings["NO_OF_FRAMES"][1][0]
    return Trajectory(
        "a Qualisys export",
        RowBlock(header, first_line, places, all_numbers=True),
        rotation,
        thing.name,
        clock="time" if timed else "row",
        rate_hz=stated_rate(rate, marks, rate_line) if is_number(rate) and not timed else None,
        rows=int(frames) if frames.isdecimal() else None,
        zero_is_lost=not thing.has(*MATRIX),
    )


def _check_order(header: list[str], line: int) -> None:
    """Only a body's first column bears its name, so columns that were moved would go to another body."""
    keys = [cell.rpartition(" ")[2] for cell in folded(header)]
    if "time" in keys[3:] or any(
        keys[at : at + 3] != list("xyz") for at, key in enumerate(keys) if key == "x"
    ):
        raise ValueError(
            f"line {line}: its columns are not in QTM's order: Frame, Time, then each X, Y and Z"
        )


def _implied_header(rows: list[Row], names: list[str], rigid: bool) -> list[str]:
    """The one that fits the rows' width. An empty column may part one body from the next."""
    width = max(filled_width(cells) for _, cells in rows)
    columns = list(BODY_COLUMNS if rigid else BODY_COLUMNS[:3])
    for parting in ([""], []):
        for clock in (["frame", "time"], []):
            header = clock + (columns + parting) * len(names)
            blanks = [index for index, key in enumerate(header) if not key]
            if filled_width(header) == width and not any(
                any(cells[at : at + 1]) for _, cells in rows for at in blanks
            ):
                return header
    raise ValueError(
        f"line {rows[0][0]}: {width} columns do not suit the {len(names)} names above; "
        "export it from QTM with the column header"
    )


def _things(header: list[str], names: list[str], rigid: bool) -> list[TrackedThing]:
    things: list[TrackedThing] = []
    for index, cell in enumerate(header):
        name, _, key = cell.rpartition(" ")
        if key.lower() == "x":
            listed = names[len(things)] if len(things) < len(names) else name
            things.append(TrackedThing(name or listed, rigid))
        if things:
            things[-1].indexes.setdefault(key.lower(), index)
    return [thing for thing in things if thing.has(*"xyz")]
