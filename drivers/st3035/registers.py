"""The STS register table, as data. Its layout is the maker's; none is published for the ST3035 itself."""

from typing import NamedTuple

from drivers.st3035.protocol import HIGHEST_ID, from_signed, to_signed

STEPS_PER_TURN = 4096
STEPS_PER_DEGREE = STEPS_PER_TURN / 360
BAUD_RATES = (1_000_000, 500_000, 250_000, 128_000, 115_200, 76_800, 57_600, 38_400)  # by `baud` index
RATED_V = 12.0  # at which the maker gives speed and torque
AMPS_PER_COUNT = 0.0065
COARSE_SPEED_STEPS_S = 50
ACCELERATION_STEPS_S2 = 100  # one count of `acceleration`
TOP_ACCELERATION = 254
FULL_TORQUE = 1000
CALIBRATE_MIDDLE = 128  # written to `torque`, makes the present position read 2048

# Bits of `phase`.
FINE_SPEED = 0x04  # speeds count steps/s, and without it fifties
ZERO_IS_TOP_SPEED = 0x08
MULTI_TURN = 0x10
NO_CURRENT_SENSOR = 0x20


class Register(NamedTuple):
    name: str
    address: int
    size: int
    meaning: str
    limits: tuple[int, int] | None = None  # None if it can only be read
    sign_bit: int | None = None

    @property
    def end(self) -> int:
        return self.address + self.size

    @property
    def in_eeprom(self) -> bool:
        return not TORQUE.address <= self.address < FACTORY_START

    def encode(self, value: int) -> bytes:
        raw = value if self.sign_bit is None else from_signed(value, self.sign_bit)
        return raw.to_bytes(self.size, "little")

    def decode(self, block: bytes | bytearray, start: int = 0) -> int:
        """This register's value within `block`, which was read from address `start`."""
        raw = int.from_bytes(block[self.address - start : self.end - start], "little")
        return raw if self.sign_bit is None else to_signed(raw, self.sign_bit)


REGISTERS: dict[str, Register] = {}


def _add(
    name: str,
    address: int,
    size: int,
    meaning: str,
    limits: tuple[int, int] | None = None,
    sign_bit: int | None = None,
) -> Register:
    REGISTERS[name] = Register(name, address, size, meaning, limits, sign_bit)
    return REGISTERS[name]


FIRMWARE_MAJOR = _add("firmware_major", 0, 1, "version")
FIRMWARE_MINOR = _add("firmware_minor", 1, 1, "version")
BYTE_ORDER = _add("byte_order", 2, 1, "0 is little-endian")
MODEL = _add("model", 3, 2, "model number")
ID = _add("id", 5, 1, "address on the bus", (0, HIGHEST_ID))
BAUD = _add("baud", 6, 1, "0 is 1 Mbit/s, 7 is 38400 bit/s", (0, len(BAUD_RATES) - 1))
RETURN_DELAY = _add("return_delay", 7, 1, "2 µs, on old firmware", (0, 254))
RESPONSE_LEVEL = _add("response_level", 8, 1, "0 leaves writes unanswered", (0, 1))
MIN_POSITION = _add("min_position", 9, 2, "steps", (0, 4094))
MAX_POSITION = _add("max_position", 11, 2, "steps; both 0 is multi-turn", (0, STEPS_PER_TURN - 1))
MAX_TEMPERATURE = _add("max_temperature", 13, 1, "°C", (0, 100))
MAX_VOLTAGE = _add("max_voltage", 14, 1, "0.1 V", (0, 254))
MIN_VOLTAGE = _add("min_voltage", 15, 1, "0.1 V", (0, 254))
MAX_TORQUE = _add("max_torque", 16, 2, "0.1 %; torque_limit at power-up", (0, FULL_TORQUE))
PHASE = _add("phase", 18, 1, "bits: 4 fine speed, 16 multi-turn", (0, 255))
PROTECTIONS = _add("protections", 19, 1, "error bits that cut the drive", (0, 255))
LED_ALARMS = _add("led_alarms", 20, 1, "error bits that blink the LED", (0, 255))
GAIN_P = _add("gain_p", 21, 1, "position loop", (0, 254))
GAIN_D = _add("gain_d", 22, 1, "position loop", (0, 254))
GAIN_I = _add("gain_i", 23, 1, "position loop", (0, 254))
START_DRIVE = _add("start_drive", 24, 1, "0.1 %", (0, 254))
INTEGRAL_LIMIT = _add("integral_limit", 25, 1, "× 4; 0 is none", (0, 254))
DEAD_BAND_UP = _add("dead_band_up", 26, 1, "steps", (0, 32))
DEAD_BAND_DOWN = _add("dead_band_down", 27, 1, "steps", (0, 32))
MAX_CURRENT = _add("max_current", 28, 2, "6.5 mA", (0, 511))
RESOLUTION = _add("resolution", 30, 1, "1 gives 4096 steps a turn", (1, 128))
OFFSET = _add("offset", 31, 2, "steps taken off the encoder", (-2047, 2047), 11)
MODE = _add("mode", 33, 1, "0 position, 1 speed, 2 PWM, 3 step", (0, 3))
OVERLOAD_DRIVE = _add("overload_drive", 34, 1, "% left after an overload", (0, 100))
OVERLOAD_TIME = _add("overload_time", 35, 1, "10 ms", (0, 254))
OVERLOAD_LOAD = _add("overload_load", 36, 1, "%", (0, 100))
SPEED_GAIN_P = _add("speed_gain_p", 37, 1, "speed loop", (0, 254))
OVERCURRENT_TIME = _add("overcurrent_time", 38, 1, "10 ms", (0, 254))
SPEED_GAIN_I = _add("speed_gain_i", 39, 1, "speed loop", (0, 254))

TORQUE = _add("torque", 40, 1, "0 off, 1 on", (0, 1))
ACCELERATION = _add("acceleration", 41, 1, "100 steps/s²; 0 is the most", (0, TOP_ACCELERATION))
GOAL = _add("goal", 42, 2, "steps", (-32767, 32767), 15)
PWM = _add("pwm", 44, 2, "0.1 %, in mode 2", (-1000, 1000), 10)
SPEED_LIMIT = _add("speed_limit", 46, 2, "steps/s; 0 is the most", (-32767, 32767), 15)
TORQUE_LIMIT = _add("torque_limit", 48, 2, "0.1 %", (0, FULL_TORQUE))
LOCK = _add("lock", 55, 1, "0 lets writes reach the EEPROM", (0, 1))
POSITION = _add("position", 56, 2, "steps", sign_bit=15)
SPEED = _add("speed", 58, 2, "steps/s", sign_bit=15)
LOAD = _add("load", 60, 2, "0.1 % of duty", sign_bit=10)
VOLTAGE = _add("voltage", 62, 1, "0.1 V")
TEMPERATURE = _add("temperature", 63, 1, "°C")
WRITE_HELD = _add("write_held", 64, 1, "1 while a write awaits its action")
STATUS = _add("status", 65, 1, "error bits")
MOVING = _add("moving", 66, 1, "1 on the way to a goal")
GOAL_IN_FORCE = _add("goal_in_force", 67, 2, "steps", sign_bit=15)
CURRENT = _add("current", 69, 2, "6.5 mA", sign_bit=15)

FACTORY_START = 80
ACCELERATION_LIMIT = _add("acceleration_limit", 85, 1, "100 steps/s², set at the factory", (0, 254))

# As read from new 12 V STS3215 servos. What is not listed is 0.
SIBLING_DEFAULTS = {
    FIRMWARE_MAJOR: 3,
    FIRMWARE_MINOR: 10,
    RESPONSE_LEVEL: 1,
    MAX_POSITION: STEPS_PER_TURN - 1,
    MAX_TEMPERATURE: 70,
    MAX_VOLTAGE: 140,
    MIN_VOLTAGE: 40,
    MAX_TORQUE: 1000,
    PHASE: 12,
    PROTECTIONS: 44,
    LED_ALARMS: 47,
    GAIN_P: 32,
    GAIN_D: 32,
    START_DRIVE: 16,
    DEAD_BAND_UP: 1,
    DEAD_BAND_DOWN: 1,
    MAX_CURRENT: 310,
    RESOLUTION: 1,
    OVERLOAD_DRIVE: 20,
    OVERLOAD_TIME: 200,
    OVERLOAD_LOAD: 80,
    SPEED_GAIN_P: 10,
    OVERCURRENT_TIME: 200,
    SPEED_GAIN_I: 10,
}


def firmware_version(table: bytes) -> str:
    """From a block that was read from address 0."""
    return f"{FIRMWARE_MAJOR.decode(table)}.{FIRMWARE_MINOR.decode(table)}"


def speed_setting(steps_s: float, phase: int) -> int:
    """What to write to `speed_limit`. Never 0, which would mean as fast as possible."""
    unit = 1 if phase & FINE_SPEED else COARSE_SPEED_STEPS_S
    return min(max(1, round(steps_s / unit)), 0x7FFF)
