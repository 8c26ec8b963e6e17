"""A simulated robot's truth on its way into the log. It passes the loop by, so the firmware cannot read it."""

import bisect
import cmath
import math
import threading
from collections import deque
from typing import NamedTuple, Protocol, runtime_checkable

from robot.core.records import Tick
from robot.link.messages import Zero
from robot.recorder.layout import TrueState
from robot.settings.configuration import Configuration

KEPT_SIGHTINGS = 1500  # more than come while the recorder's backlog fills
KEPT_FRAMES = 100
LONGEST_GAP_S = 1.5
DECIMALS = 6  # further digits would only swell the log


class Sighting(NamedTuple):
    """In the world's frame. Directions run on past a full turn."""

    time_s: float
    centre_m: complex
    heading_rad: float
    head_yaw_rad: float


class _Frame(NamedTuple):
    since_s: float
    origin_m: complex
    zero_rad: float


class Witness:
    """Gives each tick its truth, from the robot's own origin and heading 0. Any thread may call `see`."""

    def __init__(self) -> None:
        self._sightings: deque[Sighting] = deque(maxlen=KEPT_SIGHTINGS)
        self._lock = threading.Lock()
        self._frames = deque([_Frame(-math.inf, 0j, 0.0)], maxlen=KEPT_FRAMES)
        self._matched = False
        self._number = 0

    def see(self, sighting: Sighting) -> None:
        with self._lock:
            if not self._sightings or sighting.time_s > self._sightings[-1].time_s:
                self._sightings.append(sighting)

    def follow(self, tick: Tick) -> None:
        """Take in every tick, in order, to learn where the robot counts from."""
        self._matched &= tick.number >= self._number  # a loop that restarts counts from where it then lies
        self._number, time_s, estimates = tick.number, tick.inputs.time_s, tick.outputs.estimates
        zeroed = any(event.kind == "zeroed" for event in tick.outputs.events)
        if (self._matched and not zeroed) or not (found := self._at(time_s)):
            return
        now, origin_m = found[0], self._frames[-1].origin_m
        if zeroed:
            keeps_origin = any(isinstance(command, Zero) for command in tick.inputs.commands)
            self._frames.append(_Frame(time_s, origin_m if keeps_origin else now.centre_m, now.heading_rad))
        elif estimates.heading_rad is not None:
            zero_rad = now.heading_rad - estimates.heading_rad
            travelled_m = complex(*estimates.position_m or (0, 0)) * cmath.rect(1, zero_rad)
            self._frames.append(_Frame(time_s, now.centre_m - travelled_m, zero_rad))
        else:
            return
        self._matched = True

    def truth_at(self, time_s: float) -> TrueState | None:
        if not (found := self._at(time_s)):
            return None
        now, velocity_m_s = found
        frame = next((each for each in reversed(self._frames) if each.since_s <= time_s), self._frames[0])
        turn = cmath.rect(1, -frame.zero_rad)
        return TrueState(
            position_m=_rounded((now.centre_m - frame.origin_m) * turn),
            velocity_m_s=_rounded(velocity_m_s * turn),
            heading_rad=round(now.heading_rad - frame.zero_rad, DECIMALS),
            head_yaw_rad=round(now.head_yaw_rad - frame.zero_rad, DECIMALS),
        )

    def _at(self, time_s: float) -> tuple[Sighting, complex] | None:
        """On the line through the two nearest sightings, and with the velocity along it."""
        with self._lock:
            if not (count := len(self._sightings)):
                return None
            after = bisect.bisect_left(self._sightings, time_s, 0, count - 1, key=lambda one: one.time_s)
            first, second = self._sightings[max(after - 1, 0)], self._sightings[after]
        if max(second.time_s, time_s) - min(first.time_s, time_s) > LONGEST_GAP_S:
            return None
        span_s = second.time_s - first.time_s or math.inf
        share, moved_m = (time_s - first.time_s) / span_s, second.centre_m - first.centre_m
        heading_rad = first.heading_rad + share * (second.heading_rad - first.heading_rad)
        head_yaw_rad = first.head_yaw_rad + share * (second.head_yaw_rad - first.head_yaw_rad)
        return Sighting(time_s, first.centre_m + share * moved_m, heading_rad, head_yaw_rad), moved_m / span_s


@runtime_checkable
class Witnessed(Protocol):
    """`Devices` behind which there is a world to look at."""

    def witness(self, configuration: Configuration) -> Witness: ...


def _rounded(point: complex) -> tuple[float, float]:
    return round(point.real, DECIMALS), round(point.imag, DECIMALS)
