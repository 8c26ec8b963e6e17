"""Whole, indexed copies of a log: as it is, or with ground truth added."""

import heapq
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from robot.errors import InputError
from robot.link.messages import Fix
from robot.recorder import layout
from robot.recorder.writer import TopicWriter
from tools.logs.reader import Log
from tools.tables.reader import DEGREES, METRES, SECONDS, Column, read_table

FARTHEST_M = 1e5  # as far as a `Fix` may be


@dataclass(frozen=True)
class FixFile:
    """A table of fixes, and how to take it."""

    path: Path
    offset_s: float  # the robot's clock when the table's reads 0
    link: int | None  # the marker's, from 0 at the head; None for the centre of mass and mean direction
    frame: tuple[float, float, float] | None  # the robot's origin and heading 0, as the observer sees them
    up: str
    unit: str  # where the table names none
    columns: Sequence[str]  # its own words for time, x, y and heading, if it has any

    def wanted_columns(self) -> list[Column]:
        usual = [
            ("time", "t", "timestamp"),
            ("x",),
            ("y" if self.up == "z" else "z",),
            ("heading", "yaw", "theta"),
        ]
        time, first, second, heading = [(name,) for name in self.columns] + usual[len(self.columns) :]
        return [
            Column(time, SECONDS),
            Column(first, METRES, bare_scale=METRES[self.unit]),
            Column(second, METRES, bare_scale=METRES[self.unit]),
            Column(heading, DEGREES, required=len(self.columns) == 4),
        ]


def repair(log: Log, path: Path) -> int:
    """Copy all that is whole, and return the number of ticks."""
    return _write(log, log.messages(), path)


def add_fixes(log: Log, source: FixFile, path: Path) -> tuple[int, int]:
    """Copy the log with these fixes in place of any added before. Returns how many fit, and of how many."""
    rows = [
        row for row in read_table(source.path, source.wanted_columns(), gaps=True) if not math.isnan(row[0])
    ]
    rows = sorted(row for row in rows if not (math.isnan(row[1] + row[2]) and math.isnan(row[3])))
    if not rows:
        raise InputError(f"{source.path} has no row with both a time and a position.")
    first_s, last_s = math.inf, -math.inf
    for _, time_s, _ in log.messages():
        first_s, last_s = min(first_s, time_s), max(last_s, time_s)
    inside = [row for row in rows if first_s <= row[0] + source.offset_s <= last_s]
    if not inside:
        raise InputError(
            f"No fix falls within the log, which runs from {first_s:.2f} to {last_s:.2f} s. With this "
            f"--offset they run from {rows[0][0] + source.offset_s:.2f} to "
            f"{rows[-1][0] + source.offset_s:.2f} s."
        )
    added = ((layout.ADDED_FIX, row[0] + source.offset_s, _encode(source, *row)) for row in inside)
    kept = (message for message in log.messages() if message[0] != layout.ADDED_FIX)
    _write(log, heapq.merge(kept, added, key=lambda message: message[1]), path)
    return len(inside), len(rows)


def _encode(source: FixFile, time_s: float, first_m: float, second_m: float, heading_deg: float) -> bytes:
    # Seen from above in a right-handed frame with y up, z points the opposite way to our y.
    place = complex(first_m, second_m if source.up == "z" else -second_m)
    if source.frame:
        x_m, y_m, turn_deg = source.frame
        origin = complex(x_m, y_m if source.up == "z" else -y_m)
        turn_rad = math.radians(turn_deg)
        place = (place - origin) * complex(math.cos(turn_rad), -math.sin(turn_rad))
        heading_deg -= turn_deg
    if abs(place) > FARTHEST_M:
        raise InputError(
            f"{source.path}: the fix at {time_s} s is over {FARTHEST_M:.0f} m away; check --unit."
        )
    fix = Fix(
        time_s=time_s + source.offset_s,
        position_m=None if math.isnan(abs(place)) else (place.real, place.imag),
        heading_deg=None if math.isnan(heading_deg) else math.remainder(heading_deg, 360),
        link=source.link,
        use=False,
    )
    return msgspec.json.encode(layout.AddedFix(fix=fix, aligned=source.frame is not None))


def _write(log: Log, messages: Iterable[tuple[str, float, bytes]], path: Path) -> int:
    ticks = count = 0
    with path.open("wb") as file:
        writer = TopicWriter(file)
        for topic, time_s, data in messages:
            writer.add(topic, time_s, data)
            count += 1
            ticks += topic == layout.TICK
        if not count:
            raise InputError(f"{log.path} was cut before its first message, so there is nothing to copy.")
        writer.finish()
    return ticks
