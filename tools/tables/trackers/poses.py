"""From any tracker's file to one body's track on the floor, in seconds, metres and degrees."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from control.body import Floats
from robot.errors import InputError
from tools.tables.reader import read_block, read_table
from tools.tables.sheet import Sheet, open_sheet
from tools.tables.trackers import benchmarks, motive, plain, qualisys, vicon
from tools.tables.trackers.layout import Hints, Trajectory
from tools.tables.trackers.rotations import are_rotations

LAYOUTS = (vicon.find, motive.find, qualisys.find, benchmarks.find)
# For each choice of up: our x, y and z in the file's axes, and the bearing of a body's forward axis among them.
# With y down the file is a camera's, which looks along its z.
AXES = {
    "z": (np.eye(3), 0.0),
    "y": (np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]), 0.0),
    "-y": (np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]), 90.0),
}
LATEST_S = 1e11  # past any date in seconds
MOST_FRAMES = 1e8  # a count that is larger is a date
MOST_REPEATED = 0.1  # of the times; real trajectories repeat one now and then
LEAST_CLIMB_M = 0.2


class TrackerRow(NamedTuple):
    time_s: float
    place: complex  # x + iy, in metres
    heading_deg: float


@dataclass(frozen=True)
class TrackerPoses:
    path: Path
    rows: list[TrackerRow]  # in order of time, with z up
    up: str  # in the file
    account: str  # how it was read
    warnings: list[str]


def read_poses(path: Path, hints: Hints) -> TrackerPoses:
    with open_sheet(path) as sheet:
        found, warnings = _recognise(sheet, hints)
        rows = ((line, *values) for line, values in read_block(sheet, found.block, gaps=True))
        table = np.fromiter(chain.from_iterable(rows), float).reshape(-1, len(found.block.places) + 1)
        up = hints.up or found.up
        times_s, clock = _times(table[:, 1], found, hints)
        places_m, headings_deg = _on_floor(table, found, up, hints.facing_deg)
        seen = np.isfinite(times_s) & (np.isfinite(places_m[:, :2]).all(axis=1) | np.isfinite(headings_deg))
        if not seen.any():
            lost = f"; the tracker never saw {found.body!r}" if found.body else ""
            raise ValueError(f"it has no row with both a time and a position{lost}")
        order = np.flatnonzero(seen)[np.argsort(times_s[seen], kind="stable")]
        times_s, places_m, headings_deg = times_s[order], places_m[order], headings_deg[order]
        warnings += _doubts_of_time(times_s, found, hints) + _doubts_of_height(places_m, up)
    parts = [
        found.body and f"the body {found.body!r}",
        clock,
        f"{up} up",
        "with headings" if np.isfinite(headings_deg).any() else "no headings",
    ]
    places = map(complex, places_m[:, 0].tolist(), places_m[:, 1].tolist())
    return TrackerPoses(
        path,
        list(map(TrackerRow, times_s.tolist(), places, headings_deg.tolist())),
        up,
        f"{path.name} is {found.kind}: {', '.join(filter(None, parts))}.",
        [f"{path.name}: {warning}." for warning in warnings],
    )


def _recognise(sheet: Sheet, hints: Hints) -> tuple[Trajectory, list[str]]:
    """With a warning for each hint that the file overrules."""
    finders = [*LAYOUTS, plain.find]
    # Names that pick out columns of times and places are followed in any file.
    if hints.columns and not plain.counts_frames(hints.columns[0]):
        with suppress(ValueError):
            if plain.find(sheet, hints).block.header:
                finders = [plain.find]
    found = next(filter(None, (find(sheet, hints) for find in finders)))
    if hints.body is not None and found.body is None:
        raise ValueError(f"it is read as {found.kind}, which has one body; leave out --body")
    unused = {
        "--columns": hints.columns and found.kind != plain.KIND,
        "--rate": hints.rate_hz and (found.clock == "time" or hints.times),
        "--times": hints.times and found.clock != "row",
    }
    return found, [
        f"{option} is not used, since it is {found.kind} that needs none"
        for option, idle in unused.items()
        if idle
    ]


def _times(clock: Floats, found: Trajectory, hints: Hints) -> tuple[Floats, str]:
    """In seconds, and where they came from."""
    if found.clock == "time":
        if (np.abs(clock) > LATEST_S).any():
            raise ValueError(
                f"its times, such as {np.nanmax(clock):.4g}, are too large for seconds; give --time-unit"
            )
        return clock, ""
    if found.clock == "row":
        if found.rows not in (None, len(clock)):
            raise ValueError(f"it has {len(clock)} of its {found.rows} frames, and no times to tell which")
        if hints.times:
            return _listed_times(hints.times, hints, len(clock)), f"times from {hints.times.name}"
        clock = np.arange(len(clock), dtype=float)
    rate_hz = found.rate_hz or hints.rate_hz
    if rate_hz is None:
        lack, other = ("counts frames", "") if found.clock == "frame" else ("has no times", ", or --times")
        raise ValueError(f"it is {found.kind} that {lack}; give the frames a second with --rate{other}")
    if hints.rate_hz not in (None, rate_hz):
        raise ValueError(f"it states {rate_hz:g} frames a second, and --rate says {hints.rate_hz:g}")
    return clock / rate_hz, f"{rate_hz:g} frames a second"


def _listed_times(path: Path, hints: Hints, count: int) -> Floats:
    rows = read_table(path, [hints.time(*plain.TIMES)])
    if len(rows) != count:
        raise InputError(f"{path}: it has {len(rows)} times, for {count} poses")
    return np.ravel(rows)


def _on_floor(table: Floats, found: Trajectory, up: str, facing_deg: float) -> tuple[Floats, Floats]:
    """Places along our axes, and headings. The table has each row's line, and then the block's columns."""
    axes, forward_deg = AXES[up]
    places_m, turns = table[:, 2:5].copy(), table[:, 5:]
    at_origin = (places_m == 0).all(axis=1)
    lost = at_origin & found.zero_is_lost
    if found.rotation is None:
        headings_deg = turns[:, 0] + facing_deg if turns.size else np.full(len(table), np.nan)
    else:
        matrices = found.rotation(turns)
        zeroed = ~matrices.any(axis=(1, 2))  # some trackers write zeros for a body that they lost
        lost |= at_origin & zeroed
        known = np.isfinite(matrices).all(axis=(1, 2)) & ~zeroed
        if (wrong := known & ~are_rotations(matrices)).any():
            form = "quaternion's length is not 1" if turns.shape[1] == 4 else "matrix is not a rotation"
            raise ValueError(
                f"line {table[wrong, 0][0]:.0f}: the {form}; were columns moved or numbers changed?"
            )
        bearing_rad = np.radians(forward_deg + facing_deg)
        pointing = matrices @ (axes.T @ [np.cos(bearing_rad), np.sin(bearing_rad), 0]) @ axes.T
        headings_deg = np.where(known, np.degrees(np.arctan2(pointing[:, 1], pointing[:, 0])), np.nan)
    places_m[lost] = headings_deg[lost] = np.nan
    # Not a product with `axes`, through which an unknown height would spoil the rest.
    return places_m[:, np.abs(axes).argmax(axis=1)] * axes.sum(axis=1), headings_deg


def _doubts_of_time(times_s: Floats, found: Trajectory, hints: Hints) -> list[str]:
    steps_s = np.diff(times_s)
    if (steps_s == 0).sum() > MOST_REPEATED * len(times_s):
        cause = (
            f"{(steps_s == 0).sum()} of its {len(times_s)} rows repeat a time, as when a spreadsheet has rounded "
            "the times or several bodies share the columns"
        )
        if found.kind != plain.KIND:
            raise ValueError(f"{cause}; use the file as it was first written")
        return [cause]
    unnamed = found.clock == "time" and not any(found.block.header) and not hints.time_unit
    if unnamed and len(steps_s) and (steps_s == 1).all() and times_s[0] % 1 == 0 and times_s[0] < MOST_FRAMES:
        return ["its first column counts up by 1, and is taken as seconds; if those are frames, give --rate"]
    return []


def _doubts_of_height(places_m: Floats, up: str) -> list[str]:
    known = places_m[np.isfinite(places_m).all(axis=1)]
    spans_m = np.ptp(known, axis=0) if len(known) else np.zeros(3)
    if spans_m[2] > max(LEAST_CLIMB_M, 2 * spans_m[:2].min()):
        return [f"with {up} up, the body climbs or falls by {spans_m[2]:.2f} m; check --up"]
    return []
