"""The interface that every gait implements, built in or plugged in. docs/guide/write-a-gait.md walks through one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Generic, Literal, TypeVar

import msgspec

from control.body import Floats, Model, Vector
from control.section import Section
from control.senses import Senses
from control.turning import Turning

SettingsT = TypeVar("SettingsT", bound=Section)
StateT = TypeVar("StateT", bound=msgspec.Struct)
Headway = Literal["moving", "stuck", "unknown"]


class Goal(msgspec.Struct, kw_only=True):
    """What the operator wants. Any of it may change between two ticks."""

    heading_rad: float = 0.0  # already the turn nearest to `Senses.heading_rad` when it was given
    heading_given: bool = False  # if not, `heading_rad` is merely straight on
    speed_m_s: float | None = None  # None leaves it to the gait
    law: str = "default"
    reach_m: Vector | None = None
    look_m: Vector | None = None
    angles_rad: Floats | None = None
    cornering: bool = False  # on a path, where a slower pace may keep closer to it
    hold: bool = False  # the drive is over, and an anchored gait is to keep its grip and go nowhere


class Softness(msgspec.Struct, frozen=True):
    """Asks that each joint yield to what it meets."""

    # The most torque, as a share of what a servo can give all day: for all joints, or for each.
    rated_share: float | Floats = 0.85  # which leaves room for knocks
    most_rad: float = math.inf  # a joint that has yielded this far stands firm


class Action(msgspec.Struct):
    """A gait's answer for one tick. The core blends and limits the angles afterwards."""

    angles_rad: Floats  # every joint, head to tail
    phase_rad: float | None = None  # grows by 2π a gait cycle, so that figures can cover whole cycles
    signals: dict[str, float] = {}  # logged, and shown by `status`; put the unit in the name
    speed_m_s: float | None = None  # a gait's own speed estimate, where the embedded model has none
    anchored: bool = False  # the robot would fall without torque: `step` goes on with `Goal.hold` set
    warning: str | None = None  # announced when it appears, not when its figures change
    done: str | None = None  # ends the drive well, with these words
    failure: str | None = None  # ends the drive badly, with these words
    soft: Softness | None = None  # left out, the joints push as hard as they can
    # Since the gait began, at a positive speed: a finer count than `speed_m_s`.
    travelled_m: float | None = None
    progress: Headway = "unknown"  # from a gait that measures it, and sees to freeing itself


class Aiming(msgspec.Struct, frozen=True):
    """For whoever chooses a point to reach or look at: the points' frame, and points that work on this body."""

    anchor_link: int  # counted from 0, the head. Points are from its middle
    travels: bool  # the frame is level and along the heading goal, in place of fixed to that link
    lifts: bool  # the head can leave the floor
    look_m: Vector
    reach_m: Vector | None = None


class Gait(ABC, Generic[SettingsT, StateT]):
    """A way of moving. The first line of a subclass's docstring is shown by `snakebot gaits`.

    An instance holds constants only. All that changes lives in the state, a `msgspec.Struct` of finite
    numbers, text, lists, dicts, float arrays and other structs. That lets the core save it in logs, and
    retune a moving robot by giving the same state to a new instance.
    """

    name: ClassVar[str]
    settings_type: ClassVar[type[Section]]  # the section `gaits.<name>`
    state_type: ClassVar[type[msgspec.Struct]]
    # Which of heading, speed, law, path, reach, look and angles it acts on. The others are refused.
    accepts: ClassVar[frozenset[str]] = frozenset()
    needs_imu: ClassVar[bool] = False
    needs_belly: ClassVar[bool] = False  # it is refused, or stopped, when the IMU finds the robot rolled over
    spatial: ClassVar[bool] = False  # lifts or rolls the body, so the heading is the virtual chassis's
    goes_straight: ClassVar[bool] = True  # when it is given no heading
    zigzags: ClassVar[bool] = False  # its stride swings the whole body, so a wide swing is no miss
    explores: ClassVar[bool] = False  # it goes where walls let it, so a heading not reached is no miss
    odometry: ClassVar[bool] = False  # the embedded planar model describes how it travels
    turning: Turning | None = None  # a gait that takes a path may set it, for this body, in `__init__`
    files: Mapping[str, bytes] = {}  # what each `Path` among its settings names; set before `__init__`

    def __init__(self, settings: SettingsT, model: Model, laws: Mapping[str, type[Any]]) -> None:
        """Precompute here. `laws` are the choices for `--law`, by name."""
        self.settings = settings
        self.model = model
        self.laws = laws

    @classmethod
    def obstacle(cls, model: Model) -> str | None:
        """Why this body cannot use the gait, if it cannot. Asked before an instance is made."""
        return None

    @classmethod
    def aiming(cls, settings: SettingsT, model: Model) -> Aiming | None:
        """For a gait that accepts reach or look."""
        return None

    def caveat(self) -> str | None:
        """What this body may fail to do in the gait, though it can use it. Said before each drive."""
        return None

    def refusal(self, senses: Senses, goal: Goal) -> str | None:
        """Why this goal cannot be taken up now, if it cannot."""
        return None

    @abstractmethod
    def start(self, senses: Senses, goal: Goal) -> StateT:
        """The state at the start of a drive. A drive that takes over from the same gait keeps the old one."""

    @abstractmethod
    def step(self, state: StateT, senses: Senses, goal: Goal) -> Action:
        """Advance `state` in place by `senses.step_s`."""


AnyGait = Gait[Any, Any]
