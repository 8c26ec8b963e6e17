"""What the serpentine gait shares with its laws: the settings, the state and one tick's situation."""

import math
from typing import Annotated

import msgspec

from control.estimation.cycle_mean import CycleMean
from control.model.vhc import Wave
from control.rod.gaze import Gazing
from control.section import Section, within
from control.senses import Senses
from control.steering.course import Course
from control.steering.handover import Curl
from control.steering.hunting import Hunting

USUAL_LAG_DEG = 60.0
LINK_SWING_DEG = 35.0  # of each link's direction, to either side


class SerpentineSettings(Section, frozen=True):
    speed_m_s: Annotated[float, within(-10, 10, "The speed of a drive that names none")] = 0.05
    amplitude_deg: Annotated[float, within(5, 80, "α: each joint's swing. Left out: to suit δ")] | None = None
    phase_lag_deg: (
        Annotated[float, within(15, 150, "δ: from one yaw joint to the next. Left out: to suit the body")]
        | None
    ) = None
    phase_rate_rad_s: Annotated[float, within(0.1, 20, "The greatest λ̇, where the servos allow it")] = 5.0
    phase_acceleration_rad_s2: Annotated[float, within(0.1, 20, "The greatest λ̈")] = 2.0
    play_take_up: Annotated[
        float, within(0, 2, "Share of `servo.play_deg` that goals jump at a reversal")
    ] = 1.25

    up1: Annotated[float, within(0, 100, "Head law: gain on the rate error, in 1/s")] = 12.0
    up2: Annotated[float, within(0, 100, "Head law: the rate at which a yaw error dies away, in 1/s")] = 1.2
    head_damping: Annotated[
        float, within(0, 3, "Head law: the share of the head's own turning that its joint undoes at once")
    ] = 0.7
    head_lead_deg: Annotated[float, within(0, 90, "How far the head may point from the body in a turn")] = (
        25.0
    )
    head_turn_deg_s: Annotated[float, within(1, 180, "How fast the head's aim moves")] = 35.0

    look_links: Annotated[int, within(1, 24, "How many links bend towards the point of `--look`")] = 2

    steer_gain: (
        Annotated[float, within(0, 20, "Body law: offset for each unit of error. Left out: to suit the body")]
        | None
    ) = None
    steer_far_gain: (
        Annotated[float, within(0, 20, "Body law: the gain beyond `steer_near_deg`. Left out: the same")]
        | None
    ) = None
    steer_near_deg: Annotated[float, within(0.1, 45, "Body law: an error that counts as small")] = 3.0
    steer_near_dry_deg: Annotated[
        float, within(0.1, 45, "The same where `ground.friction` is dry, and the direction ripples more")
    ] = 8.0
    steer_trim_gain: Annotated[
        float, within(0, 10, "Body law: how fast the trim follows the drift, for each cycle")
    ] = 3.0
    steer_filter_rad_s: Annotated[float, within(0.1, 10, "Bandwidth of the joint offset")] = 3.0
    steer_limit_deg: Annotated[float, within(0, 45, "The greatest offset on one joint")] = 24.0
    curl_limit_deg: Annotated[float, within(0, 300, "The greatest sum of the joints' offsets")] = 175.0

    kz: Annotated[float, within(0, 50, "Speed law: the rate at which λ̇ reaches its aim, in 1/s")] = 4.0
    kl1: (
        Annotated[
            float, within(0, 1e4, "Speed law: λ̇ for each m/s of error, in rad/m. Left out: to suit the body")
        ]
        | None
    ) = None
    kl2: Annotated[float, within(0, 1e5, "Speed law: gain of the term g, in rad/(m·s)")] = 0.0
    ki: (
        Annotated[float, within(0, 1e4, "Speed law: integral gain, in rad/(m·s). Left out: likewise")] | None
    ) = None
    kd: Annotated[float, within(0, 1e4, "Speed law: gain on the error's rate, in rad/m")] = 0.0

    published_up1: Annotated[float, within(0, 1e4, "`up1` of the laws `published` and `2016`")] = 10.0
    published_up2: Annotated[float, within(0, 100, "Their `up2`")] = 4.0
    published_up3: Annotated[float, within(0, 100, "Their pull of the head's offset towards zero")] = 1.0
    published_up4: Annotated[float, within(0, 100, "Their damping of that offset")] = 1.0
    published_up5: Annotated[float, within(-100, 100, "Their gain on sin λ̇")] = 0.0
    published_kz: Annotated[float, within(0, 1e3, "Their `kz`")] = 2.0
    published_kl1: Annotated[float, within(0, 1e4, "Their `kl1`, which also multiplies the error's rate")] = (
        200.0
    )
    published_kl2: Annotated[float, within(0, 1e7, "`kl2` of the law `published`; `2016` has none")] = 300.0

    def wave_shape_rad(self, segments: int) -> tuple[float, float]:
        """α and δ, where neither torque nor thrust is short. The body is at least one wave long."""
        lag = math.radians(self.phase_lag_deg or max(USUAL_LAG_DEG, 360 / segments))
        return math.radians(self.amplitude_deg or 2 * LINK_SWING_DEG * math.sin(lag / 2)), lag


class Outlook(msgspec.Struct):
    """The fields of `Situation` that change slowly, and so are worked out as a chore."""

    direction_rad: float
    turning: float
    gain_share: float
    drift: float
    kick: float


class Crawl(msgspec.Struct):
    """The state of a serpentine drive. A law may change the last group of fields, and only read the rest."""

    wave: Wave
    law: str
    head_rad: float  # the head joint's goal
    aim_rad: float  # the yaw that the head is to hold
    head_rate_rad_s: float = 0.0
    aim_rate_rad_s: float = 0.0
    steer_rate_rad_s: float = 0.0
    steer_rad: float = 0.0  # the offset on the other yaw joints; positive turns left when going forwards
    head_wave_rad: float = 0.0  # Φ of the head joint
    neck_rad: float = 0.0  # where the joints' goals put the second segment, from the body's direction
    flat_out: CycleMean = msgspec.field(default_factory=CycleMean)  # of the speed at the greatest λ̇
    top_speed_m_s: float | None = None
    curl: Curl | None = None
    gazing: Gazing | None = None
    course: Course | None = None
    outlook: Outlook | None = None
    coasting_rad: float = 0.0  # the turn that the body's momentum has yet to make
    bent_rad: float = 0.0  # the part of `neck_rad` that is left of the shape in which the drive began
    levels_rad: dict[int, float] = {}  # by pitch joint: the angle at which it lies flat

    offset_rate_rad_s: float = 0.0  # φ̇0
    swing_rad_s: float = 0.0  # how fast the body's direction turns
    swung_rad: float = 0.0  # and how far it has, lately
    heading_error: CycleMean = msgspec.field(default_factory=CycleMean)  # for a plugin's trim
    curve_rad: float = 0.0  # the body law's offset
    hunting: Hunting = msgspec.field(default_factory=Hunting)
    trim_rad: float = 0.0  # the offset that goes straight
    cruise_rad_s: float = 0.0  # the speed law's integral, as the λ̇ that it asks for
    speed_m_s: float = 0.0  # as the speed law last saw it
    own: dict[str, float] = {}  # for a plugin's numbers


class Situation(msgspec.Struct):
    """What a law is told on one tick."""

    senses: Senses
    heading_rad: float  # the goal
    speed_m_s: float  # the goal; never 0, and negative for tail first
    direction_rad: float  # the course: where `Senses.heading_rad` would settle, without its ripple
    direction_rate_rad_s: float
    aim_rate_rad_s: float = 0.0
    head_wave_rate_rad_s: float = 0.0
    neck_rate_rad_s: float = 0.0
    turning: float = 1.0  # radians that the body turns in a radian of phase, for each radian of offset
    gain_share: float = 1.0  # of the steering's gains, for how the body has turned and how fast the wave runs
    drift: float = 0.0  # radians that it turns in a radian of phase with no offset, as wrong zeros make it
    kick: float = 0.0  # letting an offset β out now would turn the body by −kick × β² / 2
    steer_limit_rad: float = math.inf
    travel_m_rad: float = 0.06  # how far the body goes in a radian of phase, by the model
    grown: bool = True  # the wave has its whole amplitude
    signals: dict[str, float] = {}  # a law may put numbers here, which are logged beside the gait's
