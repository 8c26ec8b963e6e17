"""Saving to a servo's EEPROM. Only tools do this, when asked to; normal running never does."""

from contextlib import suppress

from drivers.st3035 import registers as reg
from drivers.st3035.bus import TRIES, Bus
from drivers.st3035.registers import Register
from drivers.st3035.troubles import servo_setup
from drivers.trouble import DeviceError

_SAVE_PATIENCE_S = 0.1

Address = tuple[int, int]  # an id and a bit rate


def save(bus: Bus, servo_id: int, register: Register, value: int, *, always: bool = False) -> None:
    """Take torque off, unlock, write and lock again, checking each step. Raises DeviceError.

    A register that already reads `value` is spared the wear, unless `always`: a read cannot show whether a
    value was saved. After a change of `baud`, the port is at the new rate. Whatever happens, an interrupt
    included, the servo is locked again if it can still be reached.
    """
    moves_rate = register is reg.BAUD and check_rate_change(bus, servo_id, reg.BAUD_RATES[value])
    before = servo_id, bus.port.baud
    after = (
        value if register is reg.ID else servo_id,
        reg.BAUD_RATES[value] if moves_rate else bus.port.baud,
    )
    if not always and bus.read(servo_id, register) == value:
        require(bus, servo_id, reg.LOCK, 1)  # other software leaves servos unlocked
        return
    require(bus, servo_id, reg.TORQUE, 0)  # a new offset would make a powered joint jump
    try:
        require(bus, servo_id, reg.LOCK, 0)
        written = _write(bus, register, value, before, after)
    finally:
        _lock(bus, after, before)
    if not written:
        raise _not_taken(servo_id, register, value)


def check_rate_change(bus: Bus, servo_id: int, baud: int) -> bool:
    """Whether `baud` is a change for this servo. Raises DeviceError if the port could not follow it there."""
    forwarded = bus.forwarded_baud(servo_id)
    if forwarded not in (None, baud):
        seen = (
            f"it runs at {forwarded} bit/s behind a board that forwards from {bus.port.baud}, "
            f"and would be out of reach at {baud}"
        )
        remedy = "Nothing was changed. Leave its rate alone, or connect it through a plain adapter"
        raise DeviceError(servo_setup(servo_id, seen, remedy))
    return baud != (forwarded or bus.port.baud)


def set_until_power_off(bus: Bus, servo_id: int, register: Register, value: int) -> None:
    """Write any register but `id` and `baud` without saving it. Raises DeviceError."""
    if register.in_eeprom:
        require(bus, servo_id, reg.TORQUE, 0)
        require(bus, servo_id, reg.LOCK, 1)
    require(bus, servo_id, register, value)


def require(bus: Bus, servo_id: int, register: Register, value: int) -> None:
    """Write and read back, or raise DeviceError."""
    if not bus.write(servo_id, register, value, _SAVE_PATIENCE_S):
        raise _not_taken(servo_id, register, value)


def _write(bus: Bus, register: Register, value: int, before: Address, after: Address) -> bool:
    """A new id or rate holds at once, and either id may acknowledge. So only a read at `after` counts."""
    for _ in range(TRIES):
        bus.write_block(_reach(bus, before), register.address, register.encode(value), _SAVE_PATIENCE_S)
        with suppress(DeviceError):
            if bus.read(_reach(bus, after), register) == value:
                return True
    return False


def _lock(bus: Bus, after: Address, before: Address) -> None:
    for address in dict.fromkeys((after, before)):
        with suppress(DeviceError):
            require(bus, _reach(bus, address), reg.LOCK, 1)
            return
    seen = "it stopped answering while it was unlocked, so it may still be, and the write is unconfirmed"
    remedy = "Switch it off and on, then run `snakebot servo scan`"
    if after[1] != before[1]:
        remedy += f". A board that forwards cannot follow it to {after[1]} bit/s, so use a plain adapter"
    raise DeviceError(servo_setup(before[0], seen, remedy))


def _reach(bus: Bus, address: Address) -> int:
    servo_id, baud = address
    if baud != bus.port.baud:
        bus.port.set_baud(baud)
    return servo_id


def _not_taken(servo_id: int, register: Register, value: int) -> DeviceError:
    seen = f"`{register.name}` does not read {value} after it was written"
    return DeviceError(servo_setup(servo_id, seen, "Its firmware may not allow that; check its lead as well"))
