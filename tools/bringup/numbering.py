"""Giving servos their ids. All come with id 1, so each must be alone on the bus when it gets its own."""

from collections.abc import Callable, Sequence

from drivers.st3035 import registers as reg
from drivers.st3035.bus import Bus
from drivers.st3035.eeprom import save
from drivers.st3035.troubles import no_answer
from drivers.trouble import DeviceError, Fault
from robot.errors import RunError
from tools.bringup.bus_access import uninterrupted
from tools.bringup.scan import ScannedServo, describe, rates_to_try, scan, sweep

FACTORY_ID = 1

_POLL_S = 0.1


def find_at_any_rate(bus: Bus, servo_id: int, baud: int) -> ScannedServo:
    """Leaves the port at the servo's rate. Raises DeviceError if it is not there."""
    for rate in rates_to_try(baud):
        bus.port.set_baud(rate)
        if found := describe(bus, servo_id):
            return found
    raise DeviceError(no_answer(servo_id, baud))


def find_lone_servo(bus: Bus, baud: int) -> ScannedServo | None:
    """The one servo on the bus, at any id and rate. Raises RunError if there are more."""
    for rate in rates_to_try(baud):
        found = scan(bus, rate, [FACTORY_ID])
        if len(found) > 1:
            ids = ", ".join(str(each.id) for each in found)
            raise RunError(f"Servos {ids} all answer. Leave only the one to be numbered on the bus.")
        if found:
            return found[0]
    return None


def renumber(bus: Bus, servo: ScannedServo, new_id: int, baud: int) -> None:
    """Save `new_id`, and `baud` too, in a servo that has just been found."""
    if servo.trouble and servo.trouble.name == Fault.DUPLICATE_ID:
        raise RunError(f"Several servos seem to answer to id {servo.id}. Connect them one at a time.")
    for rate in dict.fromkeys((baud, servo.baud)):
        bus.port.set_baud(rate)
        if (new_id, rate) != (servo.id, servo.baud) and bus.ping(new_id) is not None:
            raise RunError(f"Another servo already has id {new_id}. Renumber that one first, or unplug it.")
    with uninterrupted():
        save(bus, servo.id, reg.ID, new_id)
        save(bus, new_id, reg.BAUD, reg.BAUD_RATES.index(baud))


def wait_for_next_servo(
    bus: Bus, baud: int, ids: Sequence[int], done: Sequence[int], wait_s: float
) -> ScannedServo:
    """Watch for a lone servo that has none of the ids in `done`, unless that is the factory's."""
    give_up_s = bus.clock.monotonic() + wait_s
    while bus.clock.monotonic() < give_up_s:
        # A full search takes seconds, so first allow a moment for the usual case.
        bus.port.set_baud(baud)
        for _ in range(10):
            if sweep(bus, dict.fromkeys((FACTORY_ID, *ids))):
                break
            bus.clock.sleep(_POLL_S)
        servo = find_lone_servo(bus, baud)
        if servo and (servo.id == FACTORY_ID or servo.id not in done):
            return servo
    raise RunError(f"No new servo answered within {wait_s:g} s. Check its lead and the servo power.")


def wait_until_unplugged(bus: Bus, servo_id: int, wait_s: float) -> None:
    give_up_s = bus.clock.monotonic() + wait_s
    while bus.ping(servo_id) is not None:
        if bus.clock.monotonic() > give_up_s:
            raise RunError(f"Servo {servo_id} was not unplugged within {wait_s:g} s.")
        bus.clock.sleep(_POLL_S)


def number_in_turn(
    bus: Bus,
    ids: Sequence[int],
    first_joint: int,
    baud: int,
    next_servo: Callable[[int], ScannedServo],
    tell: Callable[[str], None],
) -> None:
    """`next_servo(joint)` has that joint's servo connected alone, and finds it. Joints count from 1."""
    for joint, new_id in enumerate(ids[first_joint - 1 :], first_joint):
        try:
            servo = next_servo(joint)
            renumber(bus, servo, new_id, baud)
        except BaseException:
            tell(f"To go on from here, run the same command with `--start {joint}`.")
            raise
        tell(f"Joint {joint}: id {servo.id} is now id {new_id}. Label the servo.")
