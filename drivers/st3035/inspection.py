"""Whether a servo's saved settings let it work as a joint. Its model number is never a reason to refuse."""

from collections.abc import Iterator
from typing import NamedTuple

from drivers.st3035 import registers as reg
from drivers.st3035.plan import Block
from drivers.st3035.registers import SIBLING_DEFAULTS, Register
from drivers.st3035.troubles import servo_setup
from drivers.trouble import Trouble

IDENTITY = Block.spanning(reg.FIRMWARE_MAJOR, reg.MODE)
PARAMETERS = Block.spanning(reg.FIRMWARE_MAJOR, reg.SPEED_GAIN_I)

_UNREACHED_STEPS = 5 * reg.STEPS_PER_DEGREE  # at either end of the count; `limit_deg` is 175 at most
_LEAST_TORQUE = 50  # the lowest `servo.torque_limit`
_LEAST_GAIN = 4  # an eighth of the usual stiffness, with which a joint trails by a third of a second
_ALLOWED_FOR = reg.FINE_SPEED | reg.ZERO_IS_TOP_SPEED | reg.MULTI_TURN  # bits of `phase`

# What each register sets. The speed loop's gains and the LED's alarms do nothing to a joint.
_EFFECTS = {
    reg.RETURN_DELAY: "how long each reply waits",
    reg.RESPONSE_LEVEL: "whether writes are answered",
    reg.MIN_POSITION: "the lowest goal that it obeys",
    reg.MAX_POSITION: "the highest goal that it obeys",
    reg.MAX_TEMPERATURE: "the heat at which it cuts out",
    reg.MAX_VOLTAGE: "the highest supply that it accepts, which is 80 on a 7.4 V servo",
    reg.MIN_VOLTAGE: "the lowest supply that it accepts",
    reg.MAX_TORQUE: "how strong it is",
    reg.PHASE: "how its motor and encoder are wired and driven",
    reg.PROTECTIONS: "which faults cut its drive",
    reg.GAIN_P: "its stiffness and lag",
    reg.GAIN_D: "its damping",
    reg.GAIN_I: "how it creeps up on its goal",
    reg.START_DRIVE: "how hard it starts",
    reg.INTEGRAL_LIMIT: "how hard it creeps up on its goal",
    reg.DEAD_BAND_UP: "its play",
    reg.DEAD_BAND_DOWN: "its play",
    reg.MAX_CURRENT: "the current at which it cuts out",
    reg.OVERLOAD_DRIVE: "the drive left after an overload",
    reg.OVERLOAD_TIME: "how long it bears an overload",
    reg.OVERLOAD_LOAD: "the load that it counts as an overload",
    reg.OVERCURRENT_TIME: "how long it bears too much current",
}


class Oddity(NamedTuple):
    """A saved value that a new servo of a sibling model does not have. A new ST3035 may."""

    register: Register
    value: int
    usual: int

    @property
    def seen(self) -> str:
        name, effect = self.register.name, _EFFECTS[self.register]
        return f"`{name}` is {self.value}, where a new STS3215 has {self.usual}; it sets {effect}"

    def remedy(self, servo_id: int) -> str:
        if self.register is reg.PHASE:
            command = _restoring(servo_id, reg.PHASE, self.usual, " --force")
            return f"A wrong one makes it run away. Only if a new ST3035 has {self.usual}, run {command}"
        return f"Unless it came so or you chose it, run {_restoring(servo_id, self.register, self.usual)}"


def inspect(servo_id: int, table: bytes, offset: int | None = None) -> Trouble | None:
    """All that would make motion unsafe or wrong in `table`, which was read from address 0 and covers IDENTITY.

    `offset` is the one with which the joint's zero was measured. With any other, that zero is wrong.
    """
    if reg.BYTE_ORDER.decode(table):
        return servo_setup(servo_id, "it is big-endian, like the SCS family", "Fit a servo of the STS family")
    if faults := list(_faults(table)):
        commands = " and ".join(_restoring(servo_id, register, value) for _, register, value in faults)
        return servo_setup(servo_id, "; ".join(seen for seen, _, _ in faults), f"Run {commands}")
    if offset is not None and (found := reg.OFFSET.decode(table)) != offset:
        seen = f"its offset is {found}, but the joint's zero belongs to an offset of {offset}"
        return servo_setup(servo_id, seen, "Run `snakebot calibrate joints` again")
    return None


def oddities(table: bytes) -> list[Oddity]:
    """What is unusual in a table that covers PARAMETERS, short of what `inspect` refuses."""
    refused = {register for _, register, _ in _faults(table)}
    found = []
    for register in _EFFECTS:
        value, usual = register.decode(table), SIBLING_DEFAULTS.get(register, 0)
        if register is reg.PHASE:
            usual = usual & ~_ALLOWED_FOR | value & _ALLOWED_FOR
        if value != usual and register not in refused:
            found.append(Oddity(register, value, usual))
    return found


def _faults(table: bytes) -> Iterator[tuple[str, Register, int]]:
    """What is seen, and the value that mends it."""
    if mode := reg.MODE.decode(table):
        yield f"it is in mode {mode}, not in position mode", reg.MODE, 0
    if (resolution := reg.RESOLUTION.decode(table)) != 1:
        yield f"its resolution is {resolution}, so a turn is not 4096 steps", reg.RESOLUTION, 1
    if (phase := reg.PHASE.decode(table)) & reg.MULTI_TURN:
        yield "multi-turn feedback is on", reg.PHASE, phase & ~reg.MULTI_TURN
    # Limits outside the joint's travel are no safer: a limp joint can be laid beyond them.
    top = reg.STEPS_PER_TURN - 1
    if (lowest := reg.MIN_POSITION.decode(table)) > _UNREACHED_STEPS:
        yield f"its lowest position is {lowest}, to which it would jump from below", reg.MIN_POSITION, 0
    if not (highest := reg.MAX_POSITION.decode(table)):
        yield "its highest position is 0, as for multi-turn use", reg.MAX_POSITION, top
    elif highest < top - _UNREACHED_STEPS:
        yield f"its highest position is {highest}, to which it would jump from above", reg.MAX_POSITION, top
    if (torque := reg.MAX_TORQUE.decode(table)) < _LEAST_TORQUE:
        yield f"its greatest torque is {torque}", reg.MAX_TORQUE, reg.FULL_TORQUE
    if (gain := reg.GAIN_P.decode(table)) < _LEAST_GAIN:
        yield (
            f"its position gain is {gain}, too low to follow a goal",
            reg.GAIN_P,
            SIBLING_DEFAULTS[reg.GAIN_P],
        )


def _restoring(servo_id: int, register: Register, value: int, option: str = "") -> str:
    return f"`snakebot servo write {servo_id} {register.name} {value} --save{option}`"
