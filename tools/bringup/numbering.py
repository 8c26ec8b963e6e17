"""Giving servos their ids. All come with id 1, so each must be alone on the bus when it gets its own."""

from drivers.st3035 import registers as reg
from drivers.st3035.bus import Bus
from drivers.st3035.eeprom import check_rate_change, save
from drivers.st3035.troubles import no_answer
from drivers.trouble import DeviceError, Fault
from robot.errors import RunError
from robot.service.signals import uninterrupted
from tools.bringup.scan import ScannedServo, describe, rates_to_try, scan
from tools.common.warning import warn

FACTORY_ID = 1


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


def renumber(bus: Bus, servo: ScannedServo, new_id: int, baud: int, new_baud: int | None) -> None:
    """Save `new_id`, and `new_baud` if given, in a servo that has just been found. `baud` is the settings'."""
    if servo.trouble and servo.trouble.name == Fault.DUPLICATE_ID:
        raise RunError(f"Several servos seem to answer to id {servo.id}. Connect them one at a time.")
    for rate in (*{baud, new_baud or baud} - {servo.baud}, servo.baud):
        bus.port.set_baud(rate)
        if (new_id, rate) != (servo.id, servo.baud) and bus.ping(new_id) is not None:
            raise RunError(f"Another servo already has id {new_id}. Renumber that one first, or unplug it.")
    if new_baud:
        check_rate_change(bus, servo.id, new_baud)
    # Always, since an id or a rate that reads right may never have been saved.
    with uninterrupted():
        save(bus, servo.id, reg.ID, new_id, always=True)
        if new_baud:
            save(bus, new_id, reg.BAUD, reg.BAUD_RATES.index(new_baud), always=True)


def rate_remedy(bus: Bus, servo_id: int, baud: int) -> str:
    """For a servo that answers at the port's present rate, and not at the settings' `baud`."""
    if bus.forwarded_baud(servo_id):
        return f"Set `bus.baud` to {bus.port.baud}, the rate of the board that forwards to it"
    return f"Run `snakebot servo set-id {servo_id} {servo_id} --baud {baud}`, which saves the settings' rate in it"


def warn_of_rate(bus: Bus, servo_id: int, baud: int) -> None:
    if bus.port.baud != baud:
        seen = f"servo {servo_id} answers at {bus.port.baud} bit/s, not at the settings' {baud}"
        warn(f"{seen}. {rate_remedy(bus, servo_id, baud)}.")
