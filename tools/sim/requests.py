"""What is said on the mock robot's socket: one JSON request a packet, and one `Answer` to each."""

from typing import Annotated

import msgspec

LARGEST_PACKET = 1 << 16
Byte = Annotated[int, msgspec.Meta(ge=0, le=255)]
Degrees = Annotated[float, msgspec.Meta(ge=-360, le=360)]


class Request(msgspec.Struct, tag=True, forbid_unknown_fields=True):
    """Joints are given by their place in the body: 1 is the one behind the head."""


class I2cRead(Request):
    address: Byte
    register: Byte
    length: Annotated[int, msgspec.Meta(ge=0, le=32)]


class I2cWrite(Request):
    address: Byte
    register: Byte
    value: Byte


class AskState(Request):
    """Ask for a `MockState`."""


class Inject(Request):
    text: str


class Plug(Request):
    joints: list[int] | None  # only these joints' servos stay on the bus; None means all


class BendJoints(Request):
    angles_deg: dict[int, Degrees] | None  # None lays every joint straight


class HoldHead(Request):
    attitude_deg: tuple[Degrees, Degrees, Degrees]  # roll, pitch and yaw from how the head lies


class TurnRound(Request):
    """Pick the robot up, turn it about the vertical, and put it down: as well as hands can."""

    turns: Annotated[float, msgspec.Meta(ge=-20, le=20)]  # positive is to the left


class Release(Request):
    """Let go of the joints and put the head down."""


AnyRequest = I2cRead | I2cWrite | AskState | Inject | Plug | BendJoints | HoldHead | TurnRound | Release


class MockServoState(msgspec.Struct):
    id: int
    plugged: bool
    torque_on: bool
    goal_writes: int
    angle_deg: float
    temperature_c: float
    axis: str  # these three are what `calibrate joints` ought to find
    sign: int
    zero: float


class MockState(msgspec.Struct):
    """The truth about the mock robot."""

    time_s: float  # since it started
    centre_m: tuple[float, float]
    heading_deg: float
    head_deg: tuple[float, float, float]  # roll, pitch and yaw about x forward, y left and z up
    servos: list[MockServoState]  # head to tail
    imu_mounting_deg: tuple[float, float, float]
    faults: list[str]  # the kinds in force now
    hands_busy: bool
    skipped_s: float = 0.0  # time that the world has left out, because the machine could not keep up
    nose_m: tuple[float, float, float] = (0.0, 0.0, 0.0)


class Answer(msgspec.Struct, omit_defaults=True):
    refusal: str | None = None
    errno: int = 0
    data: list[int] = []
    busy_s: float = 0.0  # how long the transaction takes on the wires
    state: MockState | None = None
