"""The one shape in which anything that goes wrong with the robot is told."""

import msgspec


class Trouble(msgspec.Struct, frozen=True):
    name: str  # a row of docs/faults.md, such as "adapter_lost"
    part: str  # "servo 3", "bus /dev/ttyUSB0", "IMU"
    seen: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.name}: {self.part}: {self.seen}. {self.remedy}."


class DeviceError(Exception):
    """A device could not do what a tool asked. The command prints it and exits with 1."""

    def __init__(self, trouble: Trouble) -> None:
        super().__init__(str(trouble))
        self.trouble = trouble
