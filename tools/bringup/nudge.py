"""Moving one servo slowly and weakly, and letting go of it however that ends."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from drivers.st3035 import registers as reg
from drivers.st3035.bus import TRIES, Bus
from drivers.st3035.eeprom import require
from drivers.st3035.plan import Block
from drivers.st3035.registers import STEPS_PER_DEGREE
from drivers.st3035.release import release
from drivers.st3035.troubles import servo_setup, torque_stuck
from drivers.trouble import DeviceError
from robot.errors import InputError, RunError
from robot.service.latch import is_latched
from robot.service.signals import uninterrupted
from tools.bringup.scan import read_sound_table, warn_of_oddities

_ACCELERATION = 20  # 176°/s²
_ARRIVED_STEPS = 2 * STEPS_PER_DEGREE  # play, and sag under a light load
_MOVED_STEPS = 3
_STILL_S, _STUCK_S = 0.2, 1.0
_POLL_S = 0.02
_WATCHED = Block.spanning(reg.TORQUE, reg.POSITION)


@dataclass(frozen=True)
class NudgeLimits:
    speed_deg_s: float = 30.0
    torque: float = 0.3  # a share of stall torque
    hold_s: float = 0.0


def nudge(bus: Bus, servo_id: int, goal: int, limits: NudgeLimits) -> int:
    """Move to the count `goal`, and return the count reached. Torque is off afterwards, on every servo."""
    table = read_sound_table(bus, servo_id)
    warn_of_oddities(servo_id, table)
    lowest, highest = reg.MIN_POSITION.decode(table), reg.MAX_POSITION.decode(table)
    if not lowest <= goal <= highest:
        raise InputError(f"That is count {goal}, and servo {servo_id} goes only from {lowest} to {highest}.")
    speed = reg.speed_setting(limits.speed_deg_s * STEPS_PER_DEGREE, reg.PHASE.decode(table))
    with holding(bus, servo_id, speed, limits.torque):
        # The servo paces the move itself. With no more goals coming, an `estop` from elsewhere stays in force.
        require(bus, servo_id, reg.GOAL, goal)
        return _watch(bus, servo_id, goal, limits.hold_s)


@contextmanager
def holding(bus: Bus, servo_id: int, speed: int, torque: float) -> Iterator[None]:
    """The servo holds still where it is, with this share of stall torque, and lets go at the end."""
    usual_limit = bus.read(servo_id, reg.TORQUE_LIMIT)
    try:
        require(bus, servo_id, reg.TORQUE_LIMIT, round(torque * reg.FULL_TORQUE))
        _take_hold(bus, servo_id, speed)
        yield
    finally:
        with uninterrupted():
            if release(bus.port, bus.clock, [servo_id]):
                raise DeviceError(torque_stuck(servo_id))
            require(bus, servo_id, reg.TORQUE_LIMIT, usual_limit)


def goal_record(acceleration: int, goal: int, speed: int) -> bytes:
    """The registers from the acceleration to the speed limit."""
    return struct.pack("<BHHH", acceleration, goal, 0, speed)


def goal_not_taken(servo_id: int) -> DeviceError:
    return DeviceError(servo_setup(servo_id, "it does not take a goal", "Check its lead"))


def check_torque(servo_id: int, block: bytes) -> None:
    """`block` was read from the torque switch onwards."""
    if not reg.TORQUE.decode(block, reg.TORQUE.address):
        position = reg.POSITION.decode(block, reg.TORQUE.address)
        raise RunError(f"Servo {servo_id} lost its torque at count {position}: a stop, or a dip in power.")


def refuse_if_latched(state_folder: Path) -> None:
    if is_latched(state_folder):
        raise RunError("An emergency stop is latched. Clear it with `snakebot reset`.")


def _take_hold(bus: Bus, servo_id: int, speed: int) -> None:
    """Torque comes on only once the goal is known to be where the shaft already is."""
    record = goal_record(_ACCELERATION, bus.read(servo_id, reg.POSITION), speed)
    for _ in range(TRIES):
        bus.write_block(servo_id, reg.ACCELERATION.address, record)
        block = bus.read_block(servo_id, reg.ACCELERATION.address, len(record)).data
        if all(
            each.decode(block, reg.ACCELERATION.address) == each.decode(record, reg.ACCELERATION.address)
            for each in (reg.GOAL, reg.SPEED_LIMIT)
        ):
            require(bus, servo_id, reg.TORQUE, 1)
            return
    raise goal_not_taken(servo_id)


def _watch(bus: Bus, servo_id: int, goal: int, hold_s: float) -> int:
    mark, moved_s = -reg.STEPS_PER_TURN, 0.0
    end_s = None
    while True:
        block, now_s = bus.read_block(servo_id, *_WATCHED).data, bus.clock.monotonic()
        position = reg.POSITION.decode(block, _WATCHED.address)
        check_torque(servo_id, block)
        if abs(position - mark) >= _MOVED_STEPS:
            mark, moved_s = position, now_s
        if end_s is None and abs(position - goal) <= _ARRIVED_STEPS and now_s - moved_s > _STILL_S:
            end_s = now_s + hold_s
        if end_s is None and now_s - moved_s > _STUCK_S:
            raise RunError(
                f"Servo {servo_id} stopped at count {position}, short of {goal}. "
                "Free whatever is in its way, or allow more with --torque."
            )
        if end_s is not None and now_s >= end_s:
            return position
        bus.clock.sleep(_POLL_S)
