"""The one set of messages that every client speaks, as JSON. docs/reference/telemetry.md is the reference.

People read these, so angles are in degrees. Times are the robot's monotonic clock.
"""

from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta

from drivers.st3035.protocol import HIGHEST_ID
from drivers.trouble import Trouble

VERSION = 1
LEASE_S = 0.7  # a drive ends this long after its holder's last word
MOST_MESSAGE_BYTES = 1_000_000
MOST_WAYPOINTS = 10_000
MOST_SHOWN_WAYPOINTS = 200
MOST_SEEN_TAGS = 4

State = Literal["starting", "idle", "holding", "driving", "fault", "estop"]
Outcome = Literal["done", "failed", "stopped", "displaced", "expired", "fault"]
Lying = Literal["belly", "side", "back"]
SidePart = Literal["recorder", "web", "camera", "lamp", "vision"]
EventKind = Literal[
    "state", "fault", "warning", "cleared", "accepted", "began", "ended", "tuned", "zeroed", "note"
]

# The bounds also keep NaN and infinity out.
Name = Annotated[str, Meta(max_length=200)]
Degrees = Annotated[float, Meta(ge=-1e5, le=1e5)]
Metres = Annotated[float, Meta(ge=-1e5, le=1e5)]
Seconds = Annotated[float, Meta(ge=0, le=1e10)]
Duration = Annotated[float, Meta(gt=0, le=1e7)]
Speed = Annotated[float, Meta(ge=-10, le=10)]
TurnRate = Annotated[float, Meta(ge=-180, le=180)]
Point = tuple[Metres, Metres, Metres]
Angles = Annotated[list[Degrees], Meta(max_length=100)]
ServoIds = Annotated[list[Annotated[int, Meta(ge=0, le=HIGHEST_ID)]], Meta(max_length=100)]
Waypoints = Annotated[list[tuple[Metres, Metres]], Meta(min_length=1, max_length=MOST_WAYPOINTS)]
Changes = Annotated[dict[Name, Any], Meta(max_length=500)]  # settings by dotted key


class Command(
    msgspec.Struct,
    tag_field="type",
    tag=str.lower,
    kw_only=True,
    forbid_unknown_fields=True,
    omit_defaults=True,
):
    """Every command is answered by one `Reply` with the same `id`."""

    id: Annotated[int, Meta(ge=0, le=2**53)] = 0
    version: Literal[1] = 1


class Goals(Command, kw_only=True):
    """What a drive's holder may change while it lasts."""

    holder: Name  # any text that is this client's alone
    heading_deg: Degrees | None = None  # left out of a drive: straight on
    turn_deg_s: TurnRate | None = None  # moves the heading goal, until a heading is given without it
    speed_m_s: Speed | None = None
    path_m: Waypoints | None = None  # from where the robot is
    reach_m: Point | None = None
    look_m: Point | None = None
    angles_deg: Angles | None = None


class Drive(Goals, kw_only=True):
    """Start moving and take the lease, displacing its holder."""

    issued_s: Seconds  # the latest robot time that the client knew; refused if before the last stop
    gait: Name = "serpentine"
    law: Name | None = None
    duration_s: Duration | None = None
    fresh: bool = False
    detach: bool = False  # the lease never runs out
    label: Name = ""
    settings: Changes = {}  # for this drive alone
    without: ServoIds = []  # to be left limp; their faults do not stop this drive
    retrace: bool = False  # go back the way that it came, by the gaits that it came by


class Steer(Goals):
    """Renew the lease, and change whichever goals are given. It never starts motion."""


class Stop(Command, kw_only=True):
    """Hold still. With a `holder`, only if that drive is still the one under way."""

    holder: Name | None = None


class Relax(Command):
    """Torque off."""


class Estop(Command):
    """Torque off, latched until `Reset`."""


class Reset(Command):
    """Clear a latched stop or fault."""


class Zero(Command):
    """Make the present heading 0."""


class Tune(Command, kw_only=True):
    """Change settings until the service restarts.

    The reply's data holds `settings`, now in force, and `started`, as at start-up, each by dotted key.
    """

    settings: Changes = {}
    reset: bool = False  # first go back to the settings at start-up


class Fix(Command, kw_only=True):
    """Where an outside observer saw the robot, in a fixed frame of its own."""

    time_s: Seconds | None = None  # when it was seen; or else
    age_s: Annotated[float, Meta(ge=0, le=3600)] = 0.0  # how long before it arrives
    position_m: tuple[Metres, Metres] | None = None
    heading_deg: Degrees | None = None
    link: Annotated[int, Meta(ge=0, le=24)] | None = None  # the marker's link, 0 the head; None: the body
    use: bool = True  # false records it without correcting anything


class SeenTag(msgspec.Struct, kw_only=True):
    tag: int
    place_m: tuple[Metres, Metres]  # as the tags file has it
    offset_m: tuple[Metres, Metres]  # from the nose, on the level: ahead and left
    head_yaw_deg: Degrees  # in the tags' frame, by the tag's slant
    doubt_deg: Annotated[float, Meta(ge=0, le=180)]  # of that


class Sight(Command, kw_only=True):
    """What the service's own vision has made of one picture."""

    time_s: Seconds  # of the picture
    travel_m: Metres | None = None  # of the body's middle, the way that the head faces, in the last `over_s`
    over_s: Annotated[float, Meta(ge=0, le=10)] = 0.0
    tags: Annotated[list[SeenTag], Meta(max_length=MOST_SEEN_TAGS)] = []


class Lamp(Command, kw_only=True):
    level: Annotated[float, Meta(ge=0, le=1)]


class Camera(Command, kw_only=True):
    action: Literal["still", "record", "stop"]


class Ask(Command):
    """Send one `Status`, ahead of the reply. The reply's data holds `processes`, their ids by part."""


class Gaits(Command):
    """The reply's data holds `gaits`: each one's `name`, `summary`, `accepts`, `obstacle` and `settings`."""


class Subscribe(Command, kw_only=True):
    """Send every `Event`, and a `Status` at about this rate, or on every tick if that is slower."""

    rate_hz: Annotated[float, Meta(gt=0, le=1000)] = 20.0


class Report(Command, kw_only=True):
    """One of the service's own processes tells how it is, for `Status.parts`.

    `Lamp` and `Camera` commands go to the connection that last reported as that part, which answers them.
    """

    part: SidePart
    data: dict[str, Any] = {}
    trouble: Trouble | None = None
    warning: str | None = None  # words alone, for what has no name


CoreCommand = Drive | Steer | Stop | Relax | Estop | Reset | Zero | Tune | Fix | Sight | Gaits
ClientCommand = CoreCommand | Lamp | Camera | Ask | Subscribe


class Notice(msgspec.Struct, tag_field="type", tag=str.lower, kw_only=True):
    """Anything that the robot sends. Clients ignore fields that they do not know."""

    version: int = VERSION
    time_s: float


class Reply(Notice, kw_only=True):
    id: int
    refusal: str | None = None  # why not; None means that it was done
    bad_input: bool = False  # the command itself was wrong, whatever the robot's state
    data: dict[str, Any] = {}


class Event(Notice, kw_only=True):
    """Said once, when it happens. `began` is when a drive's gait starts, after any preparation."""

    kind: EventKind
    text: str
    holder: str | None = None  # on accepted, began and ended
    outcome: Outcome | None = None  # on ended
    name: str | None = None  # these two on fault, warning and cleared
    part: str | None = None


class TroubleStatus(msgspec.Struct, kw_only=True):
    """A fault or a warning, as data."""

    name: str  # a `Fault`, left as text so that a client can read those of a newer robot
    part: str
    seen: str
    remedy: str
    servos: tuple[int, ...] = ()
    severity: Literal["fault", "warning"] = "warning"
    present: bool = True  # its cause is still there
    latched: bool = False  # it stays until `reset`

    @classmethod
    def of(cls, trouble: Trouble, **facts: Any) -> Self:
        return cls(**msgspec.structs.asdict(trouble), **facts)

    __str__ = Trouble.__str__


class DriveStatus(msgspec.Struct, kw_only=True):
    holder: str
    gait: str
    law: str
    label: str
    stage: Literal["straightening", "resting", "moving"]
    elapsed_s: float  # since the gait began
    heading_deg: float | None
    speed_m_s: float | None
    phase_rad: float | None
    without: list[int] = []
    retrace_m: float | None = None  # how much of the way back is left
    turn_deg_s: float | None = None
    path_m: list[tuple[float, float]] | None = None  # the next waypoints, from where the robot is now
    reach_m: tuple[float, float, float] | None = None
    look_m: tuple[float, float, float] | None = None
    watched: bool = False  # the camera is wanted, to tell whether it gets anywhere


class JointStatus(msgspec.Struct):
    """One entry a joint, head to tail. None means not measured lately."""

    ids: list[int]
    axes: list[str]
    angles_deg: list[float | None]
    goals_deg: list[float] | None
    loads: list[float | None]
    temperatures_c: list[float | None]


class LoopStatus(msgspec.Struct, kw_only=True):
    rate_hz: float
    ticks: int = 0
    missed_ticks: int = 0
    lateness_s: float = 0.0  # the worst since the previous status
    busy_s: float = 0.0  # likewise: from waking to the end of the tick


class Status(Notice, kw_only=True):
    state: State
    started_s: float | None = None  # when the loop started; another value means that it has restarted
    zeroed_s: float | None = None  # when heading 0 or the origin was last set anew
    halted_s: float | None = None  # of the last `relax`, `estop`, or `stop` with no holder; 0 if none
    faults: list[str] = []
    warnings: list[str] = []
    troubles: list[TroubleStatus] = []  # the two lists above, as data
    torque: bool = False
    may_pull: list[int] = []  # the ids of the servos that have not confirmed that their torque is off
    can_drive_without: list[int] = []  # the ids of failed servos, if they are all that is wrong
    can_reset: bool = False  # a stop or a fault is latched, and no cause is left to refuse `reset`
    anchored: bool = False
    heading_deg: float | None = None  # from -180 to 180
    head_yaw_deg: float | None = None
    attitude: tuple[float, float, float, float] | None = None  # head to world: w, x, y, z
    gyro_deg_s: tuple[float, float, float] | None = None  # in the head's frame, less the bias
    acceleration_m_s2: tuple[float, float, float] | None = None  # likewise; +9.81 on z when level and at rest
    roll_deg: float | None = None  # the body's: 90 on its right side
    pitch_deg: float | None = None  # positive with the head uphill
    lying: Lying | None = None
    progress: Literal["moving", "stuck", "unknown"] = "unknown"
    speed_m_s: float | None = None
    speed_source: Literal["assumed", "calibrated"]
    speed_uncertainty: float | None = None  # as a share of a crawl's speed; None if the ground was stated
    position_m: tuple[float, float] | None = None
    no_position: str | None = None  # why odometry has not held since it last started afresh
    way_m: float | None = None  # the length of the way that `retrace` would go back; None if it is not known
    fixes: Literal["none", "live", "lost"] = "none"
    battery_v: float | None = None
    power_w: float | None = None  # the servos' volts times amperes, if all of them answered on this tick
    drive: DriveStatus | None = None
    joints: JointStatus
    link_lengths_m: list[float]
    signals: dict[str, float] = {}
    counters: dict[str, int] = {}
    loop: LoopStatus
    parts: dict[str, dict[str, Any]] = {}


AnyNotice = Reply | Event | Status


def is_slow(command: Command) -> bool:
    """Such a command takes the loop milliseconds, so it gets one at a time."""
    return isinstance(command, Drive | Tune | Gaits)


def takes_torque_off(command: Command) -> bool:
    return isinstance(command, Relax | Estop)


def halts(command: Command) -> bool:
    """No limit may ever refuse or delay such a command."""
    return isinstance(command, Stop | Relax | Estop)


class _Numbered(msgspec.Struct):
    id: int = 0


def id_of(message: bytes) -> int:
    """The id of a message that is wrong in some other way, so that its sender gets the refusal."""
    try:
        return msgspec.json.decode(message, type=_Numbered).id
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return 0
