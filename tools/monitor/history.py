"""What the monitor remembers of the robot."""

import math
import time
from collections import deque

from robot.link.messages import Event, Status

WINDOW_S = 60.0
RATE_HZ = 5.0
STALE_S = 1.0
TRACK_STEP_M = 0.02


class History:
    def __init__(self) -> None:
        self.statuses: deque[Status] = deque(maxlen=int(2 * WINDOW_S * RATE_HZ))
        self.track: deque[tuple[float, float]] = deque(maxlen=1000)
        self.events: deque[Event] = deque(maxlen=50)
        self.problem: str | None = None  # why there is no link
        self.answer: str | None = None  # what came of the last key
        self._heard_s = -math.inf

    @property
    def age_s(self) -> float:
        return time.monotonic() - self._heard_s

    def add(self, status: Status, events: list[Event]) -> None:
        self._heard_s = time.monotonic()
        self.problem = None
        self.events.extend(events)
        if self.statuses and status.time_s < self.statuses[-1].time_s:  # the robot rebooted
            self.statuses.clear()
        self.statuses.append(status)
        if any(event.kind == "zeroed" for event in events):
            self.track.clear()
        position = status.position_m
        if position and (not self.track or math.dist(position, self.track[-1]) > TRACK_STEP_M):
            self.track.append(position)
