"""Moving the encoder's wrap out of a joint's travel, by saving an offset in its servo.

A servo cannot be sent across the point where its count wraps. Each joint is stored with the offset under
which its zero holds, and stored first. So if the saving is cut short, the firmware sees the difference and
refuses that servo.
"""

import msgspec

from drivers.st3035 import registers as reg
from drivers.st3035.bus import Bus
from drivers.st3035.eeprom import save
from drivers.st3035.registers import STEPS_PER_DEGREE, STEPS_PER_TURN
from drivers.st3035.troubles import servo_setup
from drivers.trouble import DeviceError
from robot.settings.sections import Joint
from tools.bringup.joint_survey import shortest_way

_NEAR_ENOUGH_STEPS = 15 * STEPS_PER_DEGREE  # spares the EEPROM when the joints are calibrated again
_SLIP_STEPS = 10 * STEPS_PER_DEGREE  # that a joint may be moved while its offset is saved
_LARGEST_OFFSET = STEPS_PER_TURN // 2 - 1


def centred(joint: Joint, table: bytes) -> Joint:
    """The joint as it will be once its servo, whose registers are `table`, has been given `.offset`."""
    offset, zero = reg.OFFSET.decode(table), joint.zero
    lowest, highest = reg.MIN_POSITION.decode(table), reg.MAX_POSITION.decode(table)
    middle = (lowest + highest + 1) // 2
    if abs(zero - middle) > _NEAR_ENOUGH_STEPS:
        encoder = zero + offset
        offset = max(round(shortest_way(encoder - middle)), -_LARGEST_OFFSET)
        zero = (encoder - offset) % STEPS_PER_TURN
    room_deg = max(min(zero - lowest, highest - zero) // STEPS_PER_DEGREE, 1.0)
    return msgspec.structs.replace(joint, zero=zero, offset=offset, limit_deg=min(joint.limit_deg, room_deg))


def save_offset(bus: Bus, servo_id: int, offset: int, stored: int | None) -> None:
    """Raises DeviceError unless the count moves as the offset says, and then puts the old one back.

    `stored` is the last calibration's offset. Any other is saved even if it reads so, as it may until power-off.
    """
    old, before = bus.read(servo_id, reg.OFFSET), bus.read(servo_id, reg.POSITION)
    save(bus, servo_id, reg.OFFSET, offset, always=offset != (stored or 0))
    after = bus.read(servo_id, reg.POSITION)
    if offset != old and abs(shortest_way(after + offset - before - old)) > _SLIP_STEPS:
        save(bus, servo_id, reg.OFFSET, old)
        seen = f"its count went from {before} to {after} when its offset went from {old} to {offset}"
        remedy = (
            f"Keep it still and try again; or refit its horn straight during `snakebot servo move {servo_id} "
            "--count 2048 --hold 20`, so that it needs no offset"
        )
        raise DeviceError(servo_setup(servo_id, seen, remedy))
