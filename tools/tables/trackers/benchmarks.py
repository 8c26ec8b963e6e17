"""The trajectories of the odometry benchmarks, which `evo` also reads and writes: TUM, KITTI and EuRoC."""

import numpy as np

from tools.tables.header import SECONDS, Column, Placed, RowBlock, find_header, heading_words
from tools.tables.numbers import is_number
from tools.tables.reader import read_block
from tools.tables.sheet import Sheet, filled_width, is_comment, is_words
from tools.tables.trackers import rotations
from tools.tables.trackers.layout import ELEMENT, FRAME, TIME, Hints, Trajectory, positions

TUM_NAMES = ["timestamp", "tx", "ty", "tz", "qx", "qy", "qz", "qw"]
TUM_WIDTH, KITTI_WIDTH, EUROC_WIDTH = 8, 12, 17


def find(sheet: Sheet, hints: Hints) -> Trajectory | None:
    return _euroc(sheet, hints) or _unnamed(sheet, hints)


def _euroc(sheet: Sheet, hints: Hints) -> Trajectory | None:
    columns = [
        Column(("timestamp", "time"), SECONDS, bare_scale=SECONDS[hints.time_unit or "ns"]),
        *(hints.length(f"p_RS_R_{axis}") for axis in "xyz"),
        *(Column((f"q_RS_{axis}",), {}, required=False) for axis in "xyzw"),
    ]
    block = find_header(sheet.opening, columns)
    return Trajectory("a EuRoC trajectory", block, rotations.from_quaternions) if block else None


def _unnamed(sheet: Sheet, hints: Hints) -> Trajectory | None:
    """Only their width tells these apart from other tables, so each must also hold a rotation where it should."""
    rows = sheet.opening
    start = next((at for at, (_, cells) in enumerate(rows) if _is_numbers(cells)), None)
    if start is None or any(_names_other_columns(cells) for _, cells in rows[:start]):
        return None
    line, cells = rows[start]
    first = next(index for index, cell in enumerate(cells) if cell)
    at = range(first, filled_width(cells))
    rotation: rotations.Rotation
    if len(at) == TUM_WIDTH:
        kind, rotation, turn = "a TUM trajectory", rotations.from_quaternions, list(at[4:])
        places = [(FRAME if hints.rate_hz else hints.time("time")).at(at[0]), *positions(hints, at[1:4])]
    elif len(at) == EUROC_WIDTH:
        kind, rotation, turn = "a EuRoC trajectory", rotations.from_quaternions, [*at[5:8], at[4]]
        places = [TIME.at(at[0], hints.time_unit or "ns"), *positions(hints, at[1:4])]
    elif len(at) == KITTI_WIDTH:
        kind, rotation, turn = "a KITTI trajectory", rotations.from_rows, [*at[:3], *at[4:7], *at[8:11]]
        places = [Placed(TIME, None), *positions(hints, at[3::4])]
    else:
        return None
    block = RowBlock([""] * at.stop, line, [*places, *map(ELEMENT.at, turn)], all_numbers=True)
    matrix = rotation(np.array([next(read_block(sheet, block, gaps=True))[1][4:]]))
    if matrix.any() and np.isfinite(matrix).all() and not rotations.are_rotations(matrix)[0]:
        raise ValueError(
            f"line {line} has the {len(at)} cells of {kind}, but no rotation where that has one; "
            "add a header that says which are time, x and y"
        )
    if len(at) == KITTI_WIDTH:
        return Trajectory(kind, block, rotation, clock="row", up="-y")
    return Trajectory(kind, block, rotation, clock="frame" if places[0].column is FRAME else "time")


def _is_numbers(cells: list[str]) -> bool:
    return (
        not is_comment(cells) and sum(map(is_number, cells)) > 1 and not is_words([next(filter(None, cells))])
    )


def _names_other_columns(cells: list[str]) -> bool:
    """Whether this is a header, perhaps in a comment, that the plain reader should follow."""
    words = heading_words(" ".join(cells))
    if words[-len(TUM_NAMES) :] == TUM_NAMES:
        return False
    named = {"x", "y"} <= set(words) or {"tx", "ty"} <= set(words) or "qw" in words
    return named or (not is_comment(cells) and sum(map(bool, cells)) >= TUM_WIDTH)
