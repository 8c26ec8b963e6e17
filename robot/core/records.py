"""What goes into and comes out of the core, in SI units. Logs store these, so fields may only be added."""

import msgspec

from drivers.reports import BusReport, ImuReport
from robot.link.messages import CoreCommand, Event, Reply, State


class Inputs(msgspec.Struct, kw_only=True):
    time_s: float
    bus: BusReport
    imu: ImuReport
    commands: list[CoreCommand] = []
    missed_ticks: int = 0  # deadlines skipped since the previous tick
    compute_s: float = 0.0  # how long the previous step took


class Estimates(msgspec.Struct, kw_only=True):
    """None means not known. Directions run on past a full turn."""

    angles_rad: list[float | None]
    heading_rad: float | None
    head_yaw_rad: float | None
    speed_m_s: float | None
    position_m: tuple[float, float] | None


class Aims(msgspec.Struct, kw_only=True):
    """What the gait was asked for, and what it made of it."""

    heading_rad: float | None
    speed_m_s: float | None
    phase_rad: float | None
    signals: dict[str, float]


class Outputs(msgspec.Struct, kw_only=True):
    state: State
    goal_counts: list[int] | None  # None: torque off, and no goal is written
    goals_rad: list[float] | None
    estimates: Estimates
    aims: Aims | None  # while a gait runs
    replies: list[Reply] = []
    events: list[Event] = []
    left_out: list[int] = []  # the ids of servos that get torque-off in place of their goals


class Tick(msgspec.Struct, tag_field="type", tag="tick", kw_only=True):
    number: int
    inputs: Inputs
    outputs: Outputs
    lateness_s: float  # how long after its deadline the loop woke
    busy_s: float  # from waking until the goals were written
    withheld: bool = False  # they were not, since torque may have been taken off past the loop meanwhile


class Snapshot(msgspec.Struct, tag_field="type", tag="snapshot", kw_only=True):
    """The core just before tick `number`. The loop sends one first, each second, and soon after a dropped tick."""

    number: int
    time_s: float
    dropped_ticks: int  # counts from start-up
    core: msgspec.Raw  # for `Core.restore`


Record = Tick | Snapshot
