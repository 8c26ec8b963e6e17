"""The serpentine gait's feedback laws, and the choices that `--law` offers. docs/reference/control.md explains them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from control.body import Model
from control.crawl import Crawl, SerpentineSettings, Situation
from control.model.chain import Chain
from control.model.dynamics import inertia_ratio, mass_matrix
from control.scalars import approach, clamp, smoothed
from control.section import Section
from control.steering.suiting import LEAST_TURNING

# A servo's lag grows with its speed once its acceleration is limited, and faster corrections would ring.
MOST_CORRECTION_RAD_S = 0.4
MOST_STRAYING_RAD_S = 1.0  # more is a knock
MOST_TRIM_RAD = 0.15
QUICK_SEGMENTS = 12
CURVE_FILTER = 3.3  # how fast the curve follows its aim, for each radian of phase
SWING_FILTER_RAD_S = 10.0
SWUNG_LEAK = 0.3  # in a radian of phase
MOST_SWING_RAD_S2 = 10.0  # more is a reading that jumped after lost frames
SPEED_FILTER_RAD_S = 30.0
# The head is the published laws' only rudder. Turned further than this, it sees no speed along itself.
PUBLISHED_LEAD_RAD = math.radians(60)


class HeadingGains(NamedTuple):
    up1: float
    up2: float
    up3: float = 0.0
    up4: float = 0.0
    up5: float = 0.0


class SpeedGains(NamedTuple):
    kz: float
    kl1: float
    kl2: float
    kd: float  # the papers use kl1 here too


def heading_law(
    gains: HeadingGains,
    inertia_ratio: float,
    error_rad: float,
    error_rate_rad_s: float,
    offset_rad: float,
    offset_rate_rad_s: float,
    phase_rate_rad_s: float,
) -> float:
    """φ̈0 [47], for an offset that turns the head left. The error is the head's yaw less its goal."""
    backstep = error_rate_rad_s + gains.up2 * error_rad
    return -(
        inertia_ratio * gains.up1 * backstep
        + gains.up3 * offset_rad
        + gains.up4 * offset_rate_rad_s
        + gains.up5 * math.sin(phase_rate_rad_s)
    )


def speed_law(gains: SpeedGains, error_m_s: float, error_rate_m_s2: float, phase_rate_rad_s: float) -> float:
    """λ̈ [67, 68]. The error is the speed less its goal. With kl2 = 0 the term g is gone: the 2016 law."""
    g = gains.kl2 * error_m_s * math.sin(phase_rate_rad_s)
    return -gains.kd * error_rate_m_s2 - gains.kz * (phase_rate_rad_s + gains.kl1 * error_m_s) - g


class Laws(ABC):
    """One choice of `--law`. A plugin subclasses a built-in one, names it, and replaces any of its laws.

    An instance holds constants only; keep what changes in `crawl.own`. The gait limits and smooths what
    the laws return, and calls them only while it moves and the IMU is fresh. In the settings that it
    gives, every gain has a number.
    """

    name: ClassVar[str]
    settings_type: ClassVar[type[Section] | None] = None  # the section `laws.<name>`
    # The firmware sets these two before `__init__`.
    own_settings: Any = None  # of that type; `settings` are the gait's
    files: Mapping[str, bytes] = {}  # what each `Path` among them names

    def __init__(self, settings: SerpentineSettings, model: Model) -> None:
        self.settings = settings
        self.model = model
        self.chain = Chain.of(model.body)

    @abstractmethod
    def head(self, crawl: Crawl, now: Situation) -> float:
        """The head joint's rate in rad/s, to hold the head's yaw at `crawl.aim_rad`."""

    @abstractmethod
    def body(self, crawl: Crawl, now: Situation) -> float:
        """The offset in radians for the other yaw joints. A positive one bends the body to the left."""

    @abstractmethod
    def speed(self, crawl: Crawl, now: Situation) -> float:
        """The wave's phase acceleration λ̈, in rad/s²."""

    def head_lead_rad(self) -> float:
        """How far from the body's direction the head may aim."""
        return math.radians(self.settings.head_lead_deg)


class Default(Laws):
    """Holds the head steady, steers with the whole body, and leaves no lasting error of heading or speed."""

    name = "default"

    def __init__(self, settings: SerpentineSettings, model: Model) -> None:
        super().__init__(settings, model)
        self._heading_gains = HeadingGains(settings.up1, settings.up2)
        self._inertia_ratio = inertia_ratio(self.chain.coupling_kg_m2)
        self._late_s = model.body.servo.lag_s + model.step_s + 1 / SWING_FILTER_RAD_S
        dry = model.ground.friction != "viscous"
        self._near_rad = math.radians(settings.steer_near_dry_deg if dry else settings.steer_near_deg)
        # On a viscous ground a longer body unwinds for so long after a turn that it would pass for drift.
        self._trim_gain = settings.steer_trim_gain * (
            1.0 if dry else min(1.0, (QUICK_SEGMENTS / self.chain.segment_count) ** 2)
        )

    def head(self, crawl: Crawl, now: Situation) -> float:
        """[47], with the drift Θ of [49] cancelled: the head joint undoes what the neck is about to do."""
        senses = now.senses
        straying_rad_s = senses.head_yaw_rate_rad_s - now.aim_rate_rad_s
        crawl.offset_rate_rad_s += senses.step_s * heading_law(
            self._heading_gains,
            self._inertia_ratio,
            senses.head_yaw_rad - crawl.aim_rad,
            straying_rad_s,
            0.0,
            crawl.offset_rate_rad_s,
            crawl.wave.rate_rad_s,
        )
        crawl.offset_rate_rad_s = clamp(crawl.offset_rate_rad_s, MOST_CORRECTION_RAD_S)
        swing = smoothed(crawl.swing_rad_s, now.direction_rate_rad_s, SWING_FILTER_RAD_S, senses.step_s)
        crawl.swing_rad_s = approach(crawl.swing_rad_s, swing, MOST_SWING_RAD_S2 * senses.step_s)
        # The swing is undone late. It is nearly a sine at the wave's rate, so where it is tells how it will change.
        pace = abs(crawl.wave.rate_rad_s)
        crawl.swung_rad += (crawl.swing_rad_s - SWUNG_LEAK * pace * crawl.swung_rad) * senses.step_s
        coming = crawl.swing_rad_s - self._late_s * pace * pace * crawl.swung_rad
        # [47] acts through an integral, a lag and the play, and rings unless something acts at once.
        damping = (
            self.settings.head_damping * self._inertia_ratio * clamp(straying_rad_s, MOST_STRAYING_RAD_S)
        )
        return now.aim_rate_rad_s - now.neck_rate_rad_s - coming - damping + crawl.offset_rate_rad_s

    def body(self, crawl: Crawl, now: Situation) -> float:
        settings, senses, pace = self.settings, now.senses, abs(crawl.wave.rate_rad_s)
        small, sense = self._near_rad, math.copysign(1.0, now.speed_m_s)
        assert settings.steer_gain is not None and settings.steer_far_gain is not None
        straight_rad = clamp(-now.drift / max(now.turning, LEAST_TURNING), MOST_TRIM_RAD)
        crawl.trim_rad = smoothed(
            crawl.trim_rad, straight_rad, self._trim_gain * pace / math.tau, senses.step_s
        )
        # The body turns on while its curve is let out through the two filters.
        letting_out_rad = 1 / CURVE_FILTER + pace / settings.steer_filter_rad_s
        bent_rad = crawl.steer_rad - crawl.trim_rad
        run_on_rad = bent_rad * (sense * now.turning * letting_out_rad - now.kick * bent_rad / 2)
        error = now.heading_rad - now.direction_rad - run_on_rad
        near = clamp(error, small)
        share = sense * now.gain_share * crawl.hunting.share
        offset = share * (settings.steer_gain * near + settings.steer_far_gain * (error - near))
        crawl.hunting.watch(crawl.curve_rad - crawl.trim_rad, now.heading_rad, pace * senses.step_s)
        # Bending shoves the heading by an amount that varies with the phase. Smoothing by phase averages that out.
        curve = smoothed(crawl.curve_rad, offset + crawl.trim_rad, CURVE_FILTER * pace, senses.step_s)
        crawl.curve_rad = clamp(curve, now.steer_limit_rad)
        return crawl.curve_rad

    def speed(self, crawl: Crawl, now: Situation) -> float:
        settings, senses = self.settings, now.senses
        kl1, ki = settings.kl1, settings.ki
        assert kl1 is not None and ki is not None
        if now.grown or not ki:
            crawl.cruise_rad_s += ki * (now.speed_m_s - senses.speed_m_s) * senses.step_s
        else:  # a wave that is still growing gives little speed, and would wind the integral up
            crawl.cruise_rad_s = now.speed_m_s / now.travel_m_rad
        gains = SpeedGains(settings.kz, kl1, settings.kl2, settings.kd)
        return _pace(gains, crawl, now, senses.speed_m_s) + settings.kz * crawl.cruise_rad_s


class Published(Laws):
    """The 2026 paper's structure at gains that servos survive: head-only steering, and no integral."""

    name = "published"

    def __init__(self, settings: SerpentineSettings, model: Model) -> None:
        super().__init__(settings, model)
        self._heading_gains = HeadingGains(
            settings.published_up1,
            settings.published_up2,
            settings.published_up3,
            settings.published_up4,
            settings.published_up5,
        )
        kl1 = settings.published_kl1
        self._speed_gains = SpeedGains(settings.published_kz, kl1, settings.published_kl2, kl1)

    def head(self, crawl: Crawl, now: Situation) -> float:
        senses = now.senses
        shape = self.chain.spread @ senses.angles_rad[self.model.body.yaw_joints]
        crawl.offset_rate_rad_s += senses.step_s * heading_law(
            self._heading_gains,
            inertia_ratio(mass_matrix(self.chain, shape)),
            senses.head_yaw_rad - crawl.aim_rad,
            senses.head_yaw_rate_rad_s - now.aim_rate_rad_s,
            crawl.head_rad - crawl.head_wave_rad,
            crawl.offset_rate_rad_s,
            crawl.wave.rate_rad_s,
        )
        return now.head_wave_rate_rad_s + crawl.offset_rate_rad_s

    def body(self, crawl: Crawl, now: Situation) -> float:
        return 0.0

    def speed(self, crawl: Crawl, now: Situation) -> float:
        (x, y), yaw = now.senses.velocity_m_s, now.senses.head_yaw_rad
        return _pace(self._speed_gains, crawl, now, x * math.cos(yaw) + y * math.sin(yaw))  # vt of [64]

    def head_lead_rad(self) -> float:
        return PUBLISHED_LEAD_RAD


class Published2016(Published):
    """The same without the term g, as Mohammadi, Rezapour, Maggiore and Pettersen gave it."""

    name = "2016"

    def __init__(self, settings: SerpentineSettings, model: Model) -> None:
        super().__init__(settings, model)
        self._speed_gains = self._speed_gains._replace(kl2=0.0)


def _pace(gains: SpeedGains, crawl: Crawl, now: Situation, speed_m_s: float) -> float:
    """The speed law, on a speed with the encoders' steps smoothed out, and mirrored for going backwards."""
    before, step, sense = crawl.speed_m_s, now.senses.step_s, math.copysign(1.0, now.speed_m_s)
    crawl.speed_m_s = smoothed(before, speed_m_s, SPEED_FILTER_RAD_S, step)
    error, error_rate = crawl.speed_m_s - now.speed_m_s, (crawl.speed_m_s - before) / step
    return sense * speed_law(gains, sense * error, sense * error_rate, sense * crawl.wave.rate_rad_s)
