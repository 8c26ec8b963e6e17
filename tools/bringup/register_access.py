"""Reading and writing registers by name, with the writes that could do harm refused."""

from difflib import get_close_matches

from drivers.st3035 import registers as reg
from drivers.st3035.bus import Bus
from drivers.st3035.eeprom import save, set_until_power_off
from drivers.st3035.registers import REGISTERS, Register
from drivers.st3035.troubles import duplicate_id
from drivers.trouble import DeviceError
from robot.errors import InputError
from robot.service.signals import uninterrupted

_HARDWARE_PHASE_BITS = 0b1010_0011  # motor direction, bridge type, current sensor, encoder direction


def find_register(text: str) -> Register:
    """By name, or by the address at which it starts."""
    name = text.strip().lower().replace("-", "_")
    for register in REGISTERS.values():
        if name in (register.name, str(register.address), f"{register.address:#04x}"):
            return register
    near = get_close_matches(name, REGISTERS, 3)
    hint = f"Did you mean {' or '.join(near)}?" if near else "`snakebot servo read ID` lists them all."
    raise InputError(f"There is no register {text!r}. {hint}")


def check_write(register: Register, value: int, saving: bool) -> None:
    """Raise InputError for a write that is wrong whatever state the servo is in."""
    if register.limits is None:
        raise InputError(f"`{register.name}` can only be read.")
    lowest, highest = register.limits
    if not lowest <= value <= highest:
        raise InputError(f"`{register.name}` ({register.meaning}) takes {lowest} to {highest}, not {value}.")
    if register is reg.ID:
        raise InputError("Use `snakebot servo set-id`, which checks that the new id is free.")
    if register in (reg.GOAL, reg.PWM, reg.SPEED_LIMIT) or (register is reg.TORQUE and value):
        raise InputError(
            f"Writing `{register.name}` can set the servo off at full speed. Use `snakebot servo move`."
        )
    if register is reg.LOCK and not value:
        raise InputError("A servo is never left unlocked. Give --save with the write that should last.")
    if saving and not register.in_eeprom:
        raise InputError(f"`{register.name}` is in RAM and cannot be saved. Leave out --save.")
    if register is reg.BAUD and not saving:
        raise InputError("`baud` needs --save, or the servo would change its rate again at power-off.")


def write_register(bus: Bus, servo_id: int, register: Register, value: int, saving: bool, force: bool) -> int:
    """After `check_write`. Returns the value that the register had."""
    old = bus.read(servo_id, register)
    if bus.has_twins(servo_id):
        raise DeviceError(duplicate_id(servo_id))
    if register is reg.PHASE and (old ^ value) & _HARDWARE_PHASE_BITS and not force:
        raise InputError(
            f"Going from phase {old} to {value} changes a bit that describes the hardware (1, 2, 32 or 128), "
            "which can make the servo run away. Give --force if you mean it."
        )
    with uninterrupted():
        if saving:
            save(bus, servo_id, register, value, always=True)
        else:
            set_until_power_off(bus, servo_id, register, value)
    return old
