"""All that the core remembers from tick to tick, and its saved form."""

from typing import Any, Literal, TypeVar

import msgspec
import numpy as np

from control.estimation.estimator import EstimatorState
from control.gait import Goal
from control.path import PathState
from drivers.trouble import Trouble
from robot.core.compliance import Yielding
from robot.core.faults import FaultBook
from robot.core.guards import GuardState
from robot.core.pursuit import Pursuit
from robot.core.readings import Readings
from robot.core.retracing import Retracing
from robot.core.shaping import ShapeState
from robot.core.timeliness import Timeliness
from robot.core.whereabouts import Whereabouts
from robot.link.messages import Drive, State

SavedT = TypeVar("SavedT")


class Lease(msgspec.Struct):
    """The one drive under way."""

    command: Drive  # with the latest goals that its holder gave
    renewed_s: float
    stage: Literal["straightening", "resting", "moving"]
    stage_began_s: float
    path: PathState | None = None
    forewarnings: list[Trouble] = []  # what was said, as it was accepted, that it may fail to do
    pursuit: Pursuit | None = None  # of a heading that was given
    retracing: Retracing | None = None

    @property
    def ends_when_done(self) -> bool:
        """One with a duration or a turn rate waits for its goal to move on."""
        return self.command.duration_s is None and self.command.turn_deg_s is None


class Running(msgspec.Struct):
    """The gait that moves the joints. It outlasts its drive while it is anchored."""

    name: str
    state: Any  # of the gait's `state_type`
    goal: Goal
    yielding: Yielding | None = None  # while the gait asks for soft joints
    yielded_rad: list[float] | None = None  # this and the next are for `Senses`
    limp: list[int] = []
    stuck_rad: dict[int, float] = {}  # by joint: where each one that is left out began
    travelled_m: float | None = None  # as it last said


class MotionState(msgspec.Struct, kw_only=True):
    """Only `Motion` changes this."""

    estopped: bool
    shape: ShapeState
    lease: Lease | None = None
    running: Running | None = None
    gait_warning: str | None = None
    anchored: bool = False
    strained: bool = False  # it jammed while anchored, and holds on more gently until the next drive
    left_out: list[int] = []  # by `Drive.without`, until torque comes off or another drive takes over
    spatial: bool = False  # the last gait to run may have left the body lifted or rolled
    on_belly_s: float = 0.0  # when a gait that needs that last found it so
    last_stop_s: float = 0.0
    halted_s: float = 0.0  # the same, of the stops that are meant for everyone who might drive
    zeroed_s: float | None = None
    holding_since_s: float = 0.0
    whereabouts: Whereabouts = msgspec.field(default_factory=Whereabouts)
    own_hold_s: float | None = None  # the last drive's own `safety.hold_s`


class CoreState(msgspec.Struct, kw_only=True):
    """`Core` changes the first two. The others are changed only by their own methods or stage."""

    mode: State
    started: bool = False
    readings: Readings
    estimator: EstimatorState
    timeliness: Timeliness
    guards: GuardState = msgspec.field(default_factory=GuardState)
    book: FaultBook = msgspec.field(default_factory=FaultBook)


def _as_list(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} cannot be saved")


# JSON keeps every bit of a float, which exact replay needs.
save = msgspec.json.Encoder(enc_hook=_as_list).encode


def load(saved: Any, kind: type[SavedT]) -> SavedT:
    """`saved` is what `save` wrote, decoded as plain JSON."""
    return msgspec.convert(
        saved, kind, dec_hook=lambda _kind, value: np.array(value, dtype=float), str_keys=True
    )
