"""A mock servo's register file, and the EEPROM behind it."""

from drivers.mock.st3035.figures import Quirks
from drivers.st3035 import registers as reg
from drivers.st3035.registers import Register

_ADDRESSES = 256
_WRITABLE = frozenset(
    address
    for register in reg.REGISTERS.values()
    if register.limits
    for address in range(register.address, register.end)
)
_PARAMETERS = slice(reg.BAUD.address, reg.TORQUE.address)  # what `restore` brings back


class Memory:
    """Indexing by a Register gets or sets its present value, with no side effect."""

    def __init__(self, servo_id: int, quirks: Quirks) -> None:
        self.live = bytearray(_ADDRESSES)
        self.saved = bytearray(_ADDRESSES)
        self.saves = 0  # writes from the bus that reached the EEPROM
        self._quirks = quirks
        for register, value in reg.SIBLING_DEFAULTS.items():
            self.preset(register, value)
        self._backup = self.saved[_PARAMETERS]
        self.preset(reg.ID, servo_id)
        self.preset(reg.MODEL, quirks.model)
        self.preset(reg.OFFSET, quirks.factory_offset)
        self.preset(reg.ACCELERATION_LIMIT, quirks.acceleration_limit)
        self.power_up()

    def __getitem__(self, register: Register) -> int:
        return register.decode(self.live)

    def __setitem__(self, register: Register, value: int) -> None:
        self.live[register.address : register.end] = register.encode(value)

    def preset(self, register: Register, value: int) -> None:
        self[register] = value
        if register.in_eeprom:
            self.saved[register.address : register.end] = register.encode(value)

    def power_up(self) -> None:
        self.live[:] = self.saved
        self[reg.TORQUE_LIMIT] = self[reg.MAX_TORQUE]
        self[reg.LOCK] = self._quirks.locked_at_power_up

    def write(self, start: int, data: bytes) -> None:
        """The lock blocks nothing: it only decides whether a write outlives the power."""
        saved = False
        for address, byte in enumerate(data, start):
            factory = address >= reg.FACTORY_START
            if address not in _WRITABLE or (factory and not self._quirks.acceleration_limit_writable):
                continue
            self.live[address] = byte
            if (factory or address < reg.TORQUE.address) and not self[reg.LOCK]:
                self.saved[address] = byte
                saved = True
        self.saves += saved

    def back_up(self) -> None:
        if not self[reg.LOCK]:
            self._backup = self.live[_PARAMETERS]
            self.saves += 1

    def restore(self) -> None:
        self.live[_PARAMETERS] = self._backup
        if not (self._quirks.restore_needs_unlock and self[reg.LOCK]):
            self.saved[_PARAMETERS] = self._backup
            self.saves += 1
        self[reg.TORQUE], self[reg.GOAL], self[reg.LOCK] = 0, 0, 1
