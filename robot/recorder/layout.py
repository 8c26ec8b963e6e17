"""What a log holds: its topics, the type of each one's messages, and the version of it all."""

from typing import Any

import msgspec

from robot.core.records import Snapshot, Tick
from robot.link.messages import CoreCommand, Event, Fix, Reply, State

FORMAT = 1  # adding a topic or a field with a default leaves this alone
LIBRARY = "snakebot"  # in the MCAP header
LABELS = "labels"  # a metadata record of the drives' labels, which spares `log list` reading the file
SHUTDOWN = "shutdown"  # the name of the note that ends a log when the service does


class Context(msgspec.Struct, kw_only=True):
    """Opens each file. Settings are plain data here, so that a log outlives changes to their types."""

    format: int = FORMAT
    software: dict[str, str] = {}
    settings: dict[str, Any] = {}
    calibration: dict[str, Any] = {}
    sim: dict[str, Any] | None = None  # None on a real robot


class Idle(msgspec.Struct, kw_only=True):
    """Stands for a run of ticks that were left out because the robot lay limp."""

    time_s: float  # of the last of them
    first_number: int
    ticks: int
    state: State
    battery_v: float | None
    hottest_c: float | None


class AddedFix(msgspec.Struct, kw_only=True):
    """Ground truth that was put into the log afterwards."""

    fix: Fix  # its `time_s` is on the log's clock
    aligned: bool  # it is in the robot's own frame, not the observer's


class TrueState(msgspec.Struct, kw_only=True):
    """Where a simulated robot really is at the tick that follows, from its own origin and heading 0."""

    position_m: tuple[float, float]  # of the centre of mass
    velocity_m_s: tuple[float, float]
    heading_rad: float
    head_yaw_rad: float


CONTEXT, SNAPSHOT, TICK, IDLE, TRUTH = "/context", "/snapshot", "/tick", "/idle", "/truth"
COMMAND, REFUSAL, EVENT, ADDED_FIX = "/command", "/refusal", "/event", "/added_fix"

TOPICS: dict[str, Any] = {
    CONTEXT: Context,
    SNAPSHOT: Snapshot,
    TICK: Tick,
    IDLE: Idle,
    # These three repeat what is inside the ticks: viewers can list them, and they outlast thinning.
    COMMAND: CoreCommand,
    REFUSAL: Reply,
    EVENT: Event,
    ADDED_FIX: AddedFix,
    TRUTH: TrueState,
}
