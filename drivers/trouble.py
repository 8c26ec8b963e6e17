"""The one shape in which anything that goes wrong with the robot is told."""

from enum import StrEnum, auto

import msgspec


class Fault(StrEnum):
    """Every fault and warning. Logs hold these names in lower case, so none may be renamed or removed."""

    ADAPTER_LOST = auto()
    BUS_IN_USE = auto()
    RATE_TOO_HIGH = auto()
    SERVO_SILENT = auto()
    BROWN_OUT = auto()
    DUPLICATE_ID = auto()
    SERVO_SETUP = auto()
    TORQUE_STUCK = auto()
    BUS_NOISY = auto()
    SINGLE_READS = auto()
    FIRMWARE_MIX = auto()
    ACCELERATION_LIMITED = auto()
    STALLED = auto()
    TRACKING = auto()
    SERVO_OVERLOAD = auto()
    OVERLOAD_FLAG = auto()
    ENCODER = auto()
    SERVO_FLAG = auto()
    SERVO_VOLTAGE = auto()
    SERVO_WARM = auto()
    OVERHEATED = auto()
    BATTERY_LOW = auto()
    BATTERY_EMPTY = auto()
    SHORT_TRAVEL = auto()
    IMU_MISSING = auto()
    IMU_STALE = auto()
    IMU_NOISY = auto()
    IMU_UNKNOWN = auto()
    FIXES_LOST = auto()
    GAIT_FAILED = auto()
    GAIT_OVERRAN = auto()
    GAIT_WARNING = auto()
    LOOP_LATE = auto()
    LOOP_OVERLOADED = auto()
    LOOP_STALLED = auto()
    LOOP_REPLACED = auto()
    PROCESS_ENDED = auto()
    LOG_DISK = auto()
    VIDEO_DISK = auto()
    WEB_PORT = auto()
    WEB_TOKEN = auto()
    LAMP_FAILED = auto()
    CAMERA_LIBRARY = auto()
    CAMERA_MISSING = auto()
    CAMERA_FAILED = auto()
    CAMERA_STALLED = auto()
    CAMERA_HUNG = auto()


class Trouble(msgspec.Struct, frozen=True):
    name: Fault
    part: str  # "servo 3", "bus /dev/ttyUSB0", "IMU"
    seen: str
    remedy: str

    @property
    def key(self) -> str:
        """What stays the same while the figures in its words change."""
        return f"{self.name} {self.part}"

    def __str__(self) -> str:
        return f"{self.name}: {self.part}: {self.seen}. {self.remedy}."


class DeviceError(Exception):
    """A device could not do what a tool asked. The command prints it and exits with 1."""

    def __init__(self, trouble: Trouble) -> None:
        super().__init__(str(trouble))
        self.trouble = trouble
