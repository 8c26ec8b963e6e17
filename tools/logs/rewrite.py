"""Whole, indexed copies of a log: as it is, or with ground truth added."""

import heapq
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec

from robot.errors import InputError
from robot.link.messages import Fix
from robot.recorder import layout
from robot.recorder.writer import TopicWriter
from tools.logs.reader import Log
from tools.tables.reader import DEGREES, METRES, SECONDS, Column, read_table

FARTHEST_M = 1e5  # as far as a `Fix` may be


class TrackerRow(NamedTuple):
    time_s: float
    place: complex  # x + iy, in metres
    heading_deg: float


@dataclass(frozen=True)
class FixFile:
    """A table of fixes, and how to take it."""

    path: Path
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

    def read(self) -> list[TrackerRow]:
        """In order of time, with z up."""
        # Seen from above in a right-handed frame with y up, z points the opposite way to our y.
        rows = [
            TrackerRow(time_s, complex(first_m, second_m if self.up == "z" else -second_m), heading_deg)
            for time_s, first_m, second_m, heading_deg in read_table(
                self.path, self.wanted_columns(), gaps=True
            )
            if not (math.isnan(time_s) or (math.isnan(first_m + second_m) and math.isnan(heading_deg)))
        ]
        if not rows:
            raise InputError(f"{self.path} has no row with both a time and a position.")
        return sorted(rows, key=lambda row: row.time_s)


def repair(log: Log, path: Path) -> int:
    """Copy all that is whole, and return the number of ticks."""
    return _write(log, log.messages(), path)


def add_fixes(log: Log, source: FixFile, rows: list[TrackerRow], offset_s: float, path: Path) -> int:
    """Copy the log with these fixes in place of any added before, and return how many fall within it.

    `offset_s` is the robot's clock when the table's reads 0.
    """
    first_s, last_s = math.inf, -math.inf
    for _, time_s, _ in log.messages():
        first_s, last_s = min(first_s, time_s), max(last_s, time_s)
    inside = [row for row in rows if first_s <= row.time_s + offset_s <= last_s]
    if not inside:
        raise InputError(
            f"No fix falls within the log, which runs from {first_s:.2f} to {last_s:.2f} s. With this "
            f"--offset they run from {rows[0].time_s + offset_s:.2f} to {rows[-1].time_s + offset_s:.2f} s."
        )
    added = ((layout.ADDED_FIX, row.time_s + offset_s, _encode(source, offset_s, *row)) for row in inside)
    kept = (message for message in log.messages() if message[0] != layout.ADDED_FIX)
    _write(log, heapq.merge(kept, added, key=lambda message: message[1]), path)
    return len(inside)


def _encode(source: FixFile, offset_s: float, time_s: float, place: complex, heading_deg: float) -> bytes:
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
        time_s=time_s + offset_s,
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
