"""The one shape in which anything that goes wrong with the robot is told."""

from enum import IntEnum, StrEnum, auto
from typing import Self

import msgspec


class Response(IntEnum):
    WARN = 0
    HOLD_IF_STEERING = 1  # as HOLD for a gait that needs the IMU; any other carries on
    HOLD = 2
    LIMP = 3  # but a robot anchored in a channel keeps its grip
    LET_GO = 4  # limp even then


class Fault(StrEnum):
    """Each with what the robot does about it. Logs hold the names in lower case, so none may ever change."""

    response: Response

    def __new__(cls, name: str, response: Response) -> Self:
        fault = str.__new__(cls, name)
        fault._value_, fault.response = name, response
        return fault

    IMU_MISSING = auto(), Response.HOLD_IF_STEERING
    IMU_STALE = auto(), Response.HOLD_IF_STEERING
    GAIT_FAILED = auto(), Response.HOLD
    GAIT_OVERRAN = auto(), Response.HOLD
    TIPPED_OVER = auto(), Response.HOLD
    LOOP_OVERLOADED = auto(), Response.HOLD
    SERVO_SILENT = auto(), Response.LIMP  # held, it would jump to its last goal on coming back
    ADAPTER_LOST = auto(), Response.LIMP
    BUS_IN_USE = auto(), Response.LIMP
    BROWN_OUT = auto(), Response.LIMP
    DUPLICATE_ID = auto(), Response.LIMP
    RATE_TOO_HIGH = auto(), Response.LIMP
    SERVO_SETUP = auto(), Response.LIMP
    TORQUE_STUCK = auto(), Response.LIMP
    STALLED = auto(), Response.LIMP
    TRACKING = auto(), Response.LIMP
    SERVO_OVERLOAD = auto(), Response.LIMP
    ENCODER = auto(), Response.LIMP
    OVERHEATED = auto(), Response.LET_GO
    BATTERY_EMPTY = auto(), Response.LET_GO
    GRIP_LOST = auto(), Response.LET_GO
    LOOP_STALLED = auto(), Response.LET_GO  # someone may have taken torque off meanwhile, past the loop
    BUS_NOISY = auto(), Response.WARN
    SINGLE_READS = auto(), Response.WARN
    FIRMWARE_MIX = auto(), Response.WARN
    ACCELERATION_LIMITED = auto(), Response.WARN
    OVERLOAD_FLAG = auto(), Response.WARN
    SERVO_FLAG = auto(), Response.WARN
    SERVO_VOLTAGE = auto(), Response.WARN
    SERVO_WARM = auto(), Response.WARN
    BATTERY_LOW = auto(), Response.WARN
    SHORT_TRAVEL = auto(), Response.WARN
    IMU_NOISY = auto(), Response.WARN
    IMU_UNKNOWN = auto(), Response.WARN
    FIXES_LOST = auto(), Response.WARN
    PATH_TOO_TIGHT = auto(), Response.WARN
    HEMMED_IN = auto(), Response.WARN
    LEFT_OUT = auto(), Response.WARN
    GAIT_WARNING = auto(), Response.WARN
    LOOP_LATE = auto(), Response.WARN
    LOOP_REPLACED = auto(), Response.WARN
    LATCH_UNSAVED = auto(), Response.WARN
    SETTINGS_EMPTY = auto(), Response.WARN
    PROCESS_ENDED = auto(), Response.WARN
    LOG_DISK = auto(), Response.WARN
    VIDEO_DISK = auto(), Response.WARN
    WEB_PORT = auto(), Response.WARN
    WEB_TOKEN = auto(), Response.WARN
    STUCK = auto(), Response.WARN
    LAMP_FAILED = auto(), Response.WARN
    CAMERA_LIBRARY = auto(), Response.WARN
    CAMERA_MISSING = auto(), Response.WARN
    CAMERA_FAILED = auto(), Response.WARN
    CAMERA_STALLED = auto(), Response.WARN
    CAMERA_HUNG = auto(), Response.WARN
    VISION_FAILED = auto(), Response.WARN
    LENS_ASSUMED = auto(), Response.WARN


class Trouble(msgspec.Struct, frozen=True):
    name: Fault
    part: str  # "servo 3", "bus /dev/ttyUSB0", "IMU"
    seen: str
    remedy: str
    servos: tuple[int, ...] = ()  # the ids of those that have failed, if it is theirs alone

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
