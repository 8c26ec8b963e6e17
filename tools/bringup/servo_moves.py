"""Short moves of one servo, each recorded as finely as the bus allows.

Each move is a single goal that the servo paces itself. Nothing is streamed, so an `estop` from another
terminal stays in force.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from control.body import Floats
from drivers.st3035 import registers as reg
from drivers.st3035.bus import TRIES, Bus
from drivers.st3035.plan import Block
from drivers.st3035.protocol import sync_write_request
from drivers.st3035.registers import COARSE_SPEED_STEPS_S, STEPS_PER_DEGREE
from drivers.st3035.troubles import no_answer
from drivers.trouble import DeviceError
from robot.errors import RunError
from tools.bringup.nudge import check_torque, goal_not_taken, goal_record

_WATCHED = Block.spanning(reg.TORQUE, reg.VOLTAGE)
_PAUSE_S = 0.002
_SILENT_S = 0.3
_LONGEST_TICK_S = 0.01
_STAGGER_S = _LONGEST_TICK_S * 5 / 12  # six moves in a row start evenly spread
_ARRIVED_STEPS = 6 * STEPS_PER_DEGREE  # half the most play that the settings allow, and some sag
_MOVED_STEPS = 2
_STILL_S, _STUCK_S = 0.15, 0.5
_LONGEST_OVERRUN_S = 3.0
_PUSHING = 0.3  # a duty that no free joint needs at rest


@dataclass
class Move:
    """In degrees from the previous goal, and positive the way that it went. Times count from the goal's arrival."""

    distance_deg: float
    speed_deg_s: float
    times_s: Floats
    angles_deg: Floats
    drives_v: Floats  # duty × supply


class Mover:
    """For a servo that is holding. `before_move` may raise, to stop the next move."""

    def __init__(self, bus: Bus, servo_id: int, phase: int, before_move: Callable[[], None]) -> None:
        self._bus, self._id, self._phase, self._before_move = bus, servo_id, phase, before_move
        self._goal = self.home = bus.read(servo_id, reg.GOAL)
        self._start_s = 0.0

    def move(self, to_deg: float, speed_deg_s: float) -> Move:
        """Go to this far from home. Raises RunError if the joint is blocked or loses its torque."""
        goal = self.home + round(to_deg * STEPS_PER_DEGREE)
        steps_s = max(round(speed_deg_s * STEPS_PER_DEGREE / COARSE_SPEED_STEPS_S), 1) * COARSE_SPEED_STEPS_S
        record = goal_record(reg.TOP_ACCELERATION, goal, reg.speed_setting(steps_s, self._phase))
        for _ in range(TRIES):
            self._before_move()
            self._stagger()
            self._look()  # a goal would turn on a torque that someone has just taken off
            sent_s = self._bus.clock.monotonic()
            self._bus.port.write(sync_write_request(reg.ACCELERATION.address, {self._id: record}))
            if reg.GOAL.decode(self._look()[0], _WATCHED.address) == goal:
                break
        else:
            raise goal_not_taken(self._id)
        start, self._goal = self._goal, goal
        asked_s, took_s, counts, drives_v = self._record(sent_s + abs(goal - start) / steps_s).T
        # A request and a goal take equally long to reach the servo. A slow exchange has no certain time.
        prompt = took_s <= np.median(took_s) + _PAUSE_S
        way = 1 if goal > start else -1
        return Move(
            distance_deg=abs(goal - start) / STEPS_PER_DEGREE,
            speed_deg_s=steps_s / STEPS_PER_DEGREE,
            times_s=asked_s[prompt] - sent_s,
            angles_deg=way * (counts[prompt] - start) / STEPS_PER_DEGREE,
            drives_v=way * drives_v[prompt],
        )

    def _stagger(self) -> None:
        """A servo takes up a goal on a tick of its own. Spreading the starts over those evens the wait out."""
        self._start_s += _STAGGER_S
        self._bus.clock.sleep((self._start_s - self._bus.clock.monotonic()) % _LONGEST_TICK_S)

    def _record(self, due_s: float) -> Floats:
        rows, mark, moved_s = [], -reg.STEPS_PER_TURN, 0.0
        while True:
            block, asked_s, took_s = self._look()
            count, load, volts = (
                each.decode(block, _WATCHED.address) for each in (reg.POSITION, reg.LOAD, reg.VOLTAGE)
            )
            rows.append((asked_s, took_s, count, load / 1000 * volts / 10))
            if abs(count - mark) >= _MOVED_STEPS:
                mark, moved_s = count, asked_s
            still_s, pushing = asked_s - moved_s, abs(load) / 1000 > _PUSHING
            arrived = abs(count - self._goal) <= _ARRIVED_STEPS and not pushing
            if arrived and min(still_s, asked_s - due_s) > _STILL_S:
                return np.array(rows)
            blocked = still_s > (_STILL_S if pushing else _STUCK_S) and (pushing or asked_s > due_s)
            if blocked or asked_s > due_s + _LONGEST_OVERRUN_S:
                raise RunError(
                    f"Servo {self._id} did not come to rest at count {self._goal}, but is at {count}. Free "
                    "whatever is in its way, or choose another with --joint. Nothing was saved."
                )
            self._bus.clock.sleep(_PAUSE_S)

    def _look(self) -> tuple[bytes, float, float]:
        """The watched registers, when they were asked for, and how long that took."""
        clock = self._bus.clock
        give_up_s = clock.monotonic() + _SILENT_S
        while (asked_s := clock.monotonic()) < give_up_s:
            exchange = self._bus.try_read(self._id, *_WATCHED)
            if exchange.answered:
                block = exchange.replies[self._id].data
                check_torque(self._id, block)
                return block, asked_s, exchange.took_s
        raise DeviceError(no_answer(self._id, self._bus.port.baud))
