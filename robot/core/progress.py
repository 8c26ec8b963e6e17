"""Whether the robot is getting anywhere. docs/reference/vision.md explains it."""

import math
from typing import NamedTuple

import msgspec

from control.estimation.fixes import Pair
from control.gait import Headway
from control.scalars import along_m, clamp
from control.senses import Senses
from drivers.trouble import Fault, Trouble

SPANS = 8  # in a cycle
FORMING_RAD = math.pi  # of phase, which is not judged: a wave that forms gives little thrust
# The camera cannot tell from less of a cycle. A robot that is stuck thrashes, and is harder to follow.
WATCHED_SHARE, WATCHED_WHILE_STUCK = 0.6, 0.25
# Shares of the travel that the model believes. A short body on poor scales may make only a quarter of it.
STUCK_BELOW, MOVING_ABOVE, FASTEST = 0.1, 0.18, 2.0
LEAST_BELIEVED_M = 0.01  # in a cycle
GIVE_UP_RAD, FORGIVING = 2 * math.tau, 0.3
ADVICE = "Back it out with a negative speed, or try `snakebot drive --gait compliant`"
STUCK = Trouble(Fault.STUCK, "body", "it is going nowhere, so odometry has stopped counting", ADVICE)


class Span(msgspec.Struct, array_like=True):
    phase_rad: float  # these two are from when it began
    reckoned_m: Pair
    counted: bool  # by odometry, which has not taken it back
    duration_s: float = 0.0
    believed_m: float = 0.0
    expected_m: float = 0.0  # the part of that which is the way that the head faces
    watched_s: float = 0.0
    seen_m: float = 0.0


class FalseCount(NamedTuple):
    """What odometry counted before the robot was found to be stuck."""

    along_m: float
    shift_m: complex


class Progress(msgspec.Struct):
    """Of one gait's crawl, over its last cycle."""

    verdict: Headway = "unknown"
    backwards: bool = False
    spans: list[Span] = []  # the last is under way
    cycled_rad: float = 0.0
    stuck_rad: float = 0.0  # of that

    @property
    def hopeless(self) -> bool:
        return self.stuck_rad >= GIVE_UP_RAD

    def see(self, travel_m: float, over_s: float, believed_m_s: float) -> None:
        """A wall that is very near makes the least shift look like a leap."""
        if self.spans:
            self.spans[-1].seen_m += clamp(travel_m, FASTEST * abs(believed_m_s) * over_s)
            self.spans[-1].watched_s += over_s

    def follow(
        self, senses: Senses, reckoned_m: Pair, phase_rad: float, *, squeezed: bool
    ) -> FalseCount | None:
        """Take in the last `senses.step_s`. `reckoned_m` is dead reckoning's position."""
        self.spans = self.spans or [Span(phase_rad, reckoned_m, counted=True)]
        span, was_stuck = self.spans[-1], self.verdict == "stuck"
        span.duration_s += senses.step_s
        span.believed_m += senses.speed_m_s * senses.step_s
        span.expected_m += along_m(complex(*senses.velocity_m_s), senses.head_yaw_rad) * senses.step_s
        if (cycled_rad := abs(phase_rad - span.phase_rad)) < math.tau / SPANS:
            return None
        self.cycled_rad += cycled_rad
        watched = WATCHED_WHILE_STUCK if was_stuck else WATCHED_SHARE
        share = (
            _seen_share(self.spans[-SPANS:], watched) if self.cycled_rad >= math.tau + FORMING_RAD else None
        )
        if share is None:
            self.verdict = "stuck" if squeezed else "unknown"
        else:
            self.verdict = "stuck" if share < (MOVING_ABOVE if was_stuck else STUCK_BELOW) else "moving"
        # The first verdict also stands for the time before it.
        judged = self.spans if self.cycled_rad < math.tau + FORMING_RAD + cycled_rad else self.spans[-SPANS:]
        stuck, counted = self.verdict == "stuck", [each for each in judged if each.counted]
        # A robot that is caught jostles to and fro, so a short spell of moving does not wipe the count.
        change = 1.0 if stuck and was_stuck else -FORGIVING if self.verdict == "moving" else 0.0
        self.stuck_rad = max(self.stuck_rad + change * cycled_rad, 0.0)
        self.spans = [*judged, Span(phase_rad, reckoned_m, counted=not stuck)]
        if not (stuck and counted):
            return None
        for each in counted:
            each.counted = False
        false = 1 - max(share or 0.0, 0.0)
        shift_m = complex(*reckoned_m) - complex(*counted[0].reckoned_m)
        return FalseCount(false * sum(each.believed_m for each in counted), false * shift_m)


def _seen_share(cycle: list[Span], least_watched: float) -> float | None:
    """What the camera saw of the believed speed. A head that faces across the way tells nothing."""
    duration_s, watched_s = sum(span.duration_s for span in cycle), sum(span.watched_s for span in cycle)
    believed_m, expected_m = sum(span.believed_m for span in cycle), sum(span.expected_m for span in cycle)
    if watched_s < least_watched * duration_s or abs(expected_m) < max(abs(believed_m) / 2, LEAST_BELIEVED_M):
        return None
    return sum(span.seen_m for span in cycle) / watched_s / (expected_m / duration_s)
