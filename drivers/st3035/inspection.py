"""Whether a servo's saved settings let it work as a joint. Its model number is never a reason to refuse."""

from drivers.st3035 import registers as reg
from drivers.st3035.plan import Block
from drivers.st3035.registers import Register
from drivers.st3035.troubles import servo_setup
from drivers.trouble import Trouble

IDENTITY = Block.spanning(reg.FIRMWARE_MAJOR, reg.MODE)


def inspect(servo_id: int, table: bytes, offset: int | None = None) -> Trouble | None:
    """The first thing wrong in `table`, which was read from address 0 and covers IDENTITY.

    `offset` is the one with which the joint's zero was measured. With any other, that zero is wrong.
    """

    def mend(seen: str, register: Register, value: int) -> Trouble:
        return servo_setup(
            servo_id, seen, f"Run `snakebot servo write {servo_id} {register.name} {value} --save`"
        )

    phase = reg.PHASE.decode(table)
    if reg.BYTE_ORDER.decode(table):
        return servo_setup(servo_id, "it is big-endian, like the SCS family", "Fit a servo of the STS family")
    if mode := reg.MODE.decode(table):
        return mend(f"it is in mode {mode}, not in position mode", reg.MODE, 0)
    if (resolution := reg.RESOLUTION.decode(table)) != 1:
        return mend(f"its resolution is {resolution}, so a turn is not 4096 steps", reg.RESOLUTION, 1)
    if phase & reg.MULTI_TURN:
        return mend("multi-turn feedback is on", reg.PHASE, phase & ~reg.MULTI_TURN)
    if not reg.MAX_POSITION.decode(table):
        return mend(
            "its highest position is 0, as for multi-turn use", reg.MAX_POSITION, reg.STEPS_PER_TURN - 1
        )
    if not reg.MAX_TORQUE.decode(table):
        return mend("its greatest torque is 0", reg.MAX_TORQUE, reg.FULL_TORQUE)
    if offset is not None and (found := reg.OFFSET.decode(table)) != offset:
        seen = f"its offset is {found}, but the joint's zero belongs to an offset of {offset}"
        return servo_setup(servo_id, seen, "Run `snakebot calibrate joints` again")
    return None
