"""From outside fixes of a marker to the measured heading and centre of mass, in the robot's own frame.

The body is taken to lie flat. Points in the plane are complex numbers, x + iy.
"""

from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from control.body import Floats
from control.model.chain import Chain, Points
from robot.core.model import build_model
from robot.errors import InputError
from robot.settings.sections import BodySettings, Settings
from tools.logs.arrays import Arrays, Thinned, fix_blocks, join
from tools.logs.reader import Log

MOST_FIXES = 400_000
LONGEST_GAP_S = 2.5  # nothing counts as measured between two fixes further apart
ALIGN_S = 1.0  # the two frames are matched over this much of a drive's first fixes
ALIGN_M = 0.5  # or over this much of its path, if the fixes have no headings
SPEED_SPAN_S = 2.0
MEASURED = ("heading_rad", "head_yaw_rad", "speed_m_s", "x_m", "y_m")
PREFIX = "measured_"


def read_fixes(log: Log) -> Arrays:
    """In order of time. Those added afterwards go before live ones, since the two need not share a frame."""
    added, live = Thinned(MOST_FIXES), Thinned(MOST_FIXES)
    for block in fix_blocks(log):
        for store, chosen in ((added, block["added"] == 1), (live, block["added"] == 0)):
            if chosen.any():
                store.add({name: values[chosen] for name, values in block.items()})
    fixes = added.arrays() or live.arrays()
    return _rows(fixes, np.argsort(fixes["time_s"], kind="stable")) if fixes else {}


def recorded_chain(log: Log) -> Chain:
    try:
        body = msgspec.convert(log.context.settings.get("body"), BodySettings)
    except msgspec.ValidationError as error:
        raise InputError(f"{log.path}: its settings do not describe a body ({error}).") from error
    return Chain.of(build_model(Settings(body=body)).body)


def measure(track: Arrays, opening: Arrays, fixes: Arrays, chain: Chain) -> Arrays:
    """The `measured_` signals that the fixes can give, at the times of one drive's `track`."""
    times_s = track["time_s"]
    # The frames are matched while the body first curls, which thinned rows would cut short.
    track = join([opening, _rows(track, times_s > opening["time_s"][-1])])
    fixes = _rows(fixes, (fixes["time_s"] >= times_s[0]) & (fixes["time_s"] <= times_s[-1]))
    fixes = _rows(fixes, ~(fixes["link"] >= len(chain.lengths_m)))
    seen_s = fixes["time_s"]
    if len(seen_s) < 2:
        return {}

    def at_fixes(values: Floats) -> Floats:
        return fill(seen_s, track["time_s"], values)

    angles_rad = np.array([at_fixes(one) for one in track["angle_rad"].T]).T
    bends, marker_bend, marker_arm = marker_offsets(chain, angles_rad, fixes["link"])
    believed_heading = at_fixes(track["heading_rad"])
    believed_centre = at_fixes(track["x_m"]) + 1j * at_fixes(track["y_m"])
    marker = fixes["x_m"] + 1j * fixes["y_m"]
    heading = fixes["heading_rad"] - marker_bend
    has_heading = np.isfinite(heading)
    heading[has_heading] = np.unwrap(heading[has_heading])
    aligned = bool(fixes["aligned"][0])

    measured = {}
    if has_heading.any():
        # With no IMU there is no belief, and the drive starts at heading 0.
        turn = _at_start(seen_s, np.nan_to_num(believed_heading) - heading).real
        turn = 2 * np.pi * round(turn / (2 * np.pi)) if aligned else turn
        heading += turn
        measured["heading_rad"] = fill(times_s, seen_s, heading, LONGEST_GAP_S)
        measured["head_yaw_rad"] = fill(times_s, seen_s, heading + bends[:, 0], LONGEST_GAP_S)
        facing = fill(seen_s, seen_s, heading)
    else:
        facing = believed_heading
        turn = 0.0 if aligned else _turn_between(marker, believed_centre + marker_arm * np.exp(1j * facing))
    # With no heading from anywhere, the marker has to stand for the centre.
    centre = marker * np.exp(1j * turn) - np.nan_to_num(marker_arm * np.exp(1j * facing))
    if np.isfinite(centre).sum() >= 2:
        if not aligned:
            centre += _at_start(seen_s, np.nan_to_num(believed_centre) - centre)
        measured |= _travel(times_s, seen_s, centre, facing)
    return {PREFIX + name: values for name, values in measured.items()}


def marker_offsets(chain: Chain, angles_rad: Floats, links: Floats) -> tuple[Floats, Floats, Points]:
    """Each segment's direction, and the marker's direction and place, from the body's mean direction and centre.

    Each row of joint angles has its own link, which is NaN if the marker stands for the whole body.
    """
    bends = angles_rad[:, np.diff(chain.segment_of) == 1] @ chain.spread.T
    bends -= (bends @ chain.link_shares)[:, None]
    on_link = np.isfinite(links)
    link = np.where(on_link, links, 0).astype(int)
    marker_bend = np.where(on_link, bends[np.arange(len(link)), chain.segment_of[link]], 0)
    return bends, marker_bend, np.where(on_link, (chain.arms_m[link] * np.exp(1j * bends)).sum(axis=1), 0)


def fill(times_s: Floats, known_s: Floats, values: Floats, longest_gap_s: float | None = None) -> Floats:
    """`values` at other times, bridging their NaNs; or given a longest gap, NaN beyond it and their ends."""
    known = np.isfinite(values)
    if not known.any():
        return np.full(len(times_s), np.nan)
    known_s = known_s[known]
    filled: Floats = np.interp(times_s, known_s, values[known])
    if longest_gap_s is not None:
        gaps_s = np.diff(known_s, prepend=-np.inf, append=np.inf)
        beyond = gaps_s[np.searchsorted(known_s, times_s)] > longest_gap_s
        filled[beyond & ~np.isin(times_s, known_s)] = np.nan
    return filled


def _travel(times_s: Floats, seen_s: Floats, centre: Points, facing: Floats) -> Arrays:
    def place(at_s: Floats, longest_gap_s: float | None) -> Points:
        points = np.empty(len(at_s), dtype=complex)
        points.real = fill(at_s, seen_s, np.where(np.isfinite(centre), centre.real, np.nan), longest_gap_s)
        points.imag = fill(at_s, seen_s, np.where(np.isfinite(centre), centre.imag, np.nan), longest_gap_s)
        return points

    path = place(times_s, LONGEST_GAP_S)
    first_s, last_s = seen_s[np.isfinite(centre)][[0, -1]]
    before_s, after_s = (np.clip(times_s + side * SPEED_SPAN_S / 2, first_s, last_s) for side in (-1, 1))
    velocity = (place(after_s, None) - place(before_s, None)) / np.maximum(after_s - before_s, 1e-9)
    direction = fill(times_s, seen_s, facing)
    speed = np.where(np.isfinite(direction), (velocity * np.exp(-1j * direction)).real, np.abs(velocity))
    return {"x_m": path.real, "y_m": path.imag, "speed_m_s": np.where(np.isfinite(path), speed, np.nan)}


def _at_start(seen_s: Floats, values: Floats | Points) -> complex:
    known = np.isfinite(values)
    return complex(values[known & (seen_s <= seen_s[known][0] + ALIGN_S)].mean())


def _turn_between(seen: Points, believed: Points) -> float:
    """The rotation that best lays the start of one path on the other's, whatever their scales."""
    known = np.isfinite(seen) & np.isfinite(believed)
    seen, believed = seen[known], believed[known]
    if not len(seen):
        return 0.0
    beyond = np.flatnonzero(np.abs(seen - seen[0]) > ALIGN_M)
    start = slice(beyond[0] + 1 if len(beyond) else None)
    return float(
        np.angle(np.vdot(seen[start] - seen[start].mean(), believed[start] - believed[start].mean()))
    )


def _rows(table: Arrays, chosen: NDArray[Any]) -> Arrays:
    return {name: values[chosen] for name, values in table.items()}
