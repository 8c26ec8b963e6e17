"""Noticing ground truth that is wildly unlike the robot's own estimate, as after a wrong unit, rate or axis."""

import math

import numpy as np

from control.model.chain import Points
from tools.logs.arrays import Arrays
from tools.logs.truth import PREFIX

STRIDE_S = 4.0  # distance is summed in steps this long, which leaves out the wriggle and the fixes' noise
MEDIAN_S = 1.0
MOST_RATIO = 3.0  # a robot misjudges its ground by less, and a wrong unit is out by more
LEAST_DISTANCE_M = 0.1
MOST_SKEW_DEG = 45.0
LEAST_TURN_RAD, LEAST_TURNING_RAD = math.radians(10), math.radians(45)  # in a stride, and in all


def disagreement(track: Arrays) -> str | None:
    """What to tell the user about one drive, judged only where both are known."""
    doubt = _of_distance(track) or _of_turning(track) or _of_direction(track)
    return doubt and f"The fixes are wildly unlike the robot's own estimate: {doubt}."


def _of_distance(track: Arrays) -> str | None:
    if (marks := _marks(track, "x_m", "y_m")) is None:
        return None
    seen_m, believed_m = (np.abs(strides).sum() for strides in _strides(marks))
    if max(seen_m, believed_m) <= max(MOST_RATIO * min(seen_m, believed_m), LEAST_DISTANCE_M):
        return None
    stuck = ", unless the robot was stuck or slipping" if seen_m < believed_m else ""
    return (
        f"they travel {seen_m:.3g} m where it reckoned {believed_m:.3g} m. Check the tracker's units, "
        f"frame rate, body and offset{stuck}"
    )


def _of_turning(track: Arrays) -> str | None:
    if (marks := _marks(track, "heading_rad")) is None:
        return None
    seen, believed = (np.diff(marks[side + "heading_rad"]) for side in (PREFIX, ""))
    larger = np.maximum(np.abs(seen), np.abs(believed))
    turning = larger > LEAST_TURN_RAD
    apart_rad = np.abs(seen - believed)[turning].sum()
    if apart_rad <= max(LEAST_TURNING_RAD, (1 - 1 / MOST_RATIO) * larger[turning].sum()):
        return None
    return (
        f"their turns differ by {math.degrees(apart_rad):.0f}° in all. Check the tracker's unit of angle, "
        "frame rate, up axis, link and offset"
    )


def _of_direction(track: Arrays) -> str | None:
    if (marks := _marks(track, "heading_rad", "x_m", "y_m")) is None:
        return None
    seen, believed = _strides(marks)
    # Each against its own heading, so that a drifting gyro plays no part.
    drift = np.exp(1j * (marks[PREFIX + "heading_rad"] - marks["heading_rad"]))
    skew_deg = np.angle(np.vdot(believed * (drift[1:] + drift[:-1]), seen), deg=True)
    if abs(skew_deg) <= MOST_SKEW_DEG or np.abs(believed).sum() < LEAST_DISTANCE_M:
        return None
    return (
        f"for the way that they face, they travel {abs(skew_deg):.0f}° further "
        f"{'left' if skew_deg > 0 else 'right'} than it reckoned. If the tracked body's axes do not follow its "
        f"link, add about {skew_deg:.0f} to --facing; or else check the frame rate and offset"
    )


def _strides(marks: Arrays) -> list[Points]:
    """The fixes', and the estimate's."""
    return [np.diff(marks[side + "x_m"] + 1j * marks[side + "y_m"]) for side in (PREFIX, "")]


def _marks(track: Arrays, *names: str) -> Arrays | None:
    """These signals from both sides, about a stride apart. Each is a median, which a tracker's glitch leaves be."""
    keys = [side + name for side in (PREFIX, "") for name in names]
    if any(key not in track for key in keys):
        return None
    values = np.array([track[key] for key in keys])
    known = np.isfinite(values).all(axis=0)
    if known.sum() < 2:
        return None
    times_s, values = track["time_s"][known], values[:, known]
    strides = max(1, round((times_s[-1] - times_s[0]) / STRIDE_S))
    marks_s = times_s[np.searchsorted(times_s, np.linspace(times_s[0], times_s[-1], strides + 1))]
    spans = np.searchsorted(times_s, marks_s[:, None] + [-MEDIAN_S / 2, MEDIAN_S / 2])
    medians = np.array([np.median(values[:, first:last], axis=1) for first, last in spans])
    return dict(zip(keys, medians.T, strict=True))
