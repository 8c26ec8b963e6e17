"""Whole, indexed copies of a log: as it is, or with ground truth added."""

import heapq
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from robot.errors import InputError
from robot.link.messages import Fix
from robot.recorder import layout
from robot.recorder.writer import TopicWriter
from tools.logs.reader import Log
from tools.tables.trackers.poses import TrackerPoses

FARTHEST_M = 1e5  # as far as a `Fix` may be


@dataclass(frozen=True)
class Placement:
    """How a tracker's poses lie against the log."""

    offset_s: float  # the robot's clock when the tracker's reads 0
    link: int | None  # the marker's, from 0 at the head; None for the centre of mass and mean direction
    frame: tuple[float, float, float] | None  # the robot's origin and heading 0, as the observer sees them


def repair(log: Log, path: Path) -> int:
    """Copy all that is whole, and return the number of ticks."""
    return _write(log, log.messages(), path)


def add_fixes(log: Log, poses: TrackerPoses, placement: Placement, path: Path) -> int:
    """Copy the log with these fixes in place of any added before, and return how many fall within it."""
    rows, offset_s = poses.rows, placement.offset_s
    first_s, last_s = math.inf, -math.inf
    for _, time_s, _ in log.messages():
        first_s, last_s = min(first_s, time_s), max(last_s, time_s)
    inside = [row for row in rows if first_s <= row.time_s + offset_s <= last_s]
    if not inside:
        raise InputError(
            f"No fix falls within the log, which runs from {first_s:.2f} to {last_s:.2f} s. With this "
            f"--offset they run from {rows[0].time_s + offset_s:.2f} to {rows[-1].time_s + offset_s:.2f} s."
        )
    added = ((layout.ADDED_FIX, row.time_s + offset_s, _encode(poses, placement, *row)) for row in inside)
    kept = (message for message in log.messages() if message[0] != layout.ADDED_FIX)
    _write(log, heapq.merge(kept, added, key=lambda message: message[1]), path)
    return len(inside)


def _encode(
    poses: TrackerPoses, placement: Placement, time_s: float, place: complex, heading_deg: float
) -> bytes:
    if placement.frame:
        x_m, y_m, turn_deg = placement.frame
        origin = complex(x_m, -y_m if poses.up == "y" else y_m)
        turn_rad = math.radians(turn_deg)
        place = (place - origin) * complex(math.cos(turn_rad), -math.sin(turn_rad))
        heading_deg -= turn_deg
    if abs(place) > FARTHEST_M:
        raise InputError(
            f"{poses.path}: the fix at {time_s} s is over {FARTHEST_M:.0f} m away; check --unit."
        )
    fix = Fix(
        time_s=time_s + placement.offset_s,
        position_m=None if math.isnan(abs(place)) else (place.real, place.imag),
        heading_deg=None if math.isnan(heading_deg) else math.remainder(heading_deg, 360),
        link=placement.link,
        use=False,
    )
    return msgspec.json.encode(layout.AddedFix(fix=fix, aligned=placement.frame is not None))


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
