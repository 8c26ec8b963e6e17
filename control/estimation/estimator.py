"""Turns joint angles and IMU samples into what a gait is told: attitude, heading, speed and odometry."""

import cmath
import math
from collections.abc import Sequence
from operator import sub

import msgspec
import numpy as np

from control.body import Floats, Model, Vector
from control.chores import rota
from control.estimation.attitude import Attitude, turned_about_up
from control.estimation.chassis import Chassis, ChassisState
from control.estimation.fixes import pair
from control.estimation.fixes.correction import Correction
from control.estimation.fixes.landmarks import Landmark
from control.estimation.fixes.tracker import Mark, ObservedPose, Tracker
from control.estimation.footing import Footing, FootingLearner
from control.estimation.imu_traits import ImuTraits
from control.estimation.rest import RestWatch
from control.estimation.silent_joints import SilentJoints
from control.estimation.warm_up import WarmUp
from control.model.embedded import EmbeddedModel, Travel
from control.senses import Senses

ImuSample = tuple[float, Vector, Vector]  # time, angular velocity and specific force, in the head's frame

FRESH_S = 0.1  # an IMU sample older than this, and than three ticks, no longer orients the robot
STILL_RAD = math.radians(0.3)  # joints that stay this close to where they were are at rest


class EstimatorState(msgspec.Struct):
    travel: Travel
    angles_rad: list[float]
    resting_angles_rad: list[float]  # where the joints were when they last moved
    oriented_angles_rad: list[float]  # where they were when the IMU last told the head's direction
    head_rad: float = 0.0  # that direction
    ticks: int = 0
    attitude: Attitude = msgspec.field(default_factory=Attitude)
    time_s: float | None = None
    travel_time_s: float = 0.0  # when `travel` was last brought up to date
    yaw_offset_rad: float = 0.0  # from the attitude's yaw to directions about heading 0
    chassis: ChassisState = msgspec.field(default_factory=ChassisState)
    tracker: Tracker | None = None  # from the first outside fix on
    first_temperature_c: float | None = None  # the IMU's
    force_m_s2: Vector = (0.0, 0.0, 0.0)
    footing: Footing = msgspec.field(default_factory=Footing)
    silent: SilentJoints | None = None

    @property
    def is_fixed(self) -> bool:
        """Whether outside fixes are correcting the position."""
        return self.tracker is not None and self.tracker.health == "live"


class Estimator:
    """Holds constants only, so a new one can take over the state when settings change."""

    def __init__(self, model: Model, imu: ImuTraits | None = None) -> None:
        self._model, self._imu = model, imu or ImuTraits()
        self._embedded = EmbeddedModel(model)
        self.chassis = Chassis(model)
        chain = self._embedded.chain
        self._learner = FootingLearner(chain) if model.learns_ground else None
        self._spread = np.zeros((chain.segment_count, model.body.joint_count))
        self._spread[:, model.body.yaw_joints] = chain.spread
        self._fresh_s = max(FRESH_S, 3 * model.step_s)
        self._rota = rota(model.step_s)

    def start(self) -> EstimatorState:
        segments, joints = self._spread.shape
        watch = RestWatch(warm_up=WarmUp(self._imu.doubt_rad_s_per_c, self._imu.thermometer_coarseness_c))
        straight = [0.0] * joints
        return EstimatorState(
            Travel(np.zeros(segments)), straight, straight, straight, attitude=Attitude(watch=watch)
        )

    def step(
        self,
        state: EstimatorState,
        time_s: float,
        angles_rad: list[float],
        loads: list[float],
        imu_samples: Sequence[ImuSample],
        spatial: bool,
        imu_temperature_c: float | None = None,
        crawling: bool = False,
        stuck: bool = False,
    ) -> Senses:
        """Take in one tick's measurements. `angles_rad` is kept, and must not be changed afterwards.

        The planar model does not describe a `spatial` gait, so speed and odometry stand still under one.
        An unknown ground is learnt only while `crawling`: a robot that is handled or between walls would mislead.
        While it is `stuck`, the position stands still, and what was learnt as it got caught is forgotten.
        """
        attitude, travel = state.attitude, state.travel
        chores, first = self._rota[state.ticks % len(self._rota)], attitude.time_s is None
        state.ticks += 1
        rates = self._follow_joints(state, time_s, angles_rad)
        if imu_samples:
            self._follow_imu(state, time_s, loads, imu_samples, imu_temperature_c)

        oriented = attitude.time_s is not None and time_s - attitude.time_s <= self._fresh_s
        if oriented or (first and imu_samples):
            self.chassis.follow(state.chassis, angles_rad, attitude, spatial)
            state.oriented_angles_rad, state.head_rad = angles_rad, attitude.yaw_rad + state.yaw_offset_rad
            if first or "model" in chores or not self._embedded.is_chore:
                self._follow_travel(state, time_s, modelled=not (first or spatial), stuck=stuck)
            if first:
                self.zero(state)
        if "learning" in chores:
            self._learn(state, crawling=crawling and oriented, stuck=stuck)

        heading = self._heading(state)
        velocity_x, velocity_y = travel.velocity_m_s
        position, velocity, turn = travel.position_m, travel.velocity_m_s, 0.0
        if tracker := state.tracker:
            tracker.follow(self._mark(state), not attitude.at_rest)
            position, turn = tracker.position_m, tracker.turn_rad
            velocity = pair(complex(*velocity) * cmath.rect(1.0, turn))
        return Senses(
            time_s=time_s,
            step_s=self._model.step_s,
            angles_rad=np.array(angles_rad),
            rates_rad_s=np.array(rates),
            loads=np.array(loads),
            oriented=oriented,
            attitude=turned_about_up(attitude.quaternion, state.yaw_offset_rad + turn),
            up=attitude.up,
            head_yaw_rad=attitude.yaw_rad + state.yaw_offset_rad + turn,
            head_yaw_rate_rad_s=attitude.yaw_rate_rad_s,
            heading_rad=heading + turn,
            speed_m_s=velocity_x * math.cos(heading) + velocity_y * math.sin(heading),
            position_m=position,
            velocity_m_s=velocity,
            force_m_s2=state.force_m_s2,
            chores=chores,
            chore_ticks=len(self._rota),
        )

    def with_silent_joints(
        self, state: EstimatorState, angles_rad: list[float], silent: Sequence[int]
    ) -> list[float]:
        """`angles_rad`, with an estimate for each yaw joint among these. The body must lie flat."""
        body, yaw_rad = self._model.body, state.attitude.yaw_rad
        if not (joints := [joint for joint in silent if body.axes[joint] == "yaw"]):
            state.silent = None
            return angles_rad
        angles = np.array(angles_rad)
        if state.silent is None or state.silent.joints != joints:
            state.silent = SilentJoints.start(body, joints, angles, yaw_rad)
        return list(state.silent.follow(body, angles, yaw_rad, self._model.step_s).tolist())

    def zero(self, state: EstimatorState) -> None:
        """Make the present mean link direction heading 0. Odometry keeps its origin and turns with it."""
        heading = self._heading(state)
        state.yaw_offset_rad -= heading
        state.head_rad -= heading
        state.travel.turn(-heading)
        if state.tracker:
            state.tracker.rebase(self._mark(state), origin_too=False)

    def restart(self, state: EstimatorState) -> None:
        """Make the present direction heading 0 and the present place the origin."""
        self.zero(state)
        state.travel = Travel(state.travel.directions_rad)
        if state.tracker:
            state.tracker.rebase(self._mark(state), origin_too=True)

    def fix(self, state: EstimatorState, observed: ObservedPose) -> None:
        """Take in an outside fix. What it corrects shows from the next tick on, gradually."""
        self._tracker(state).take(observed, self._embedded.chain)

    def sight(self, state: EstimatorState, seen_s: float, landmark: Landmark) -> None:
        """Likewise for a tag that the head's camera saw."""
        self._tracker(state).take_landmark(seen_s, landmark, self._embedded.chain)

    def take_back(self, state: EstimatorState, shift_m: complex) -> None:
        """Odometry has counted this, which the robot did not go."""
        state.travel.position_m = pair(complex(*state.travel.position_m) - shift_m)

    def forget_bias(self, state: EstimatorState) -> None:
        """Measure the gyro's bias anew, in the rest that follows."""
        state.attitude.forget_bias()

    def rested_s(self, state: EstimatorState) -> float:
        """Seconds of rest over which the gyro's bias is averaged."""
        return state.attitude.rest_s

    def speed_uncertainty(self, state: EstimatorState) -> float | None:
        """About one standard deviation, as a share of the speed. Nothing is known of a ground that was stated."""
        return state.footing.uncertainty if self._learner else self._model.ground.uncertainty

    def _tracker(self, state: EstimatorState) -> Tracker:
        state.tracker = state.tracker or Tracker(self._mark(state), Correction(state.travel.position_m))
        return state.tracker

    def _mark(self, state: EstimatorState) -> Mark:
        position_m = state.travel.position_m
        return Mark(state.time_s or 0.0, position_m, self._heading(state), self._directions_rad(state))

    def _directions_rad(self, state: EstimatorState) -> Floats:
        """Of each segment."""
        directions_rad: Floats = self._spread.dot(state.oriented_angles_rad) + state.head_rad
        return directions_rad

    def _heading(self, state: EstimatorState) -> float:
        return (
            state.head_rad + self.chassis.bent_rad(state.oriented_angles_rad) + state.chassis.correction_rad
        )

    def _follow_joints(self, state: EstimatorState, time_s: float, angles_rad: list[float]) -> list[float]:
        """Note the angles, and return their rates."""
        if state.time_s is None:
            state.time_s, state.angles_rad, state.resting_angles_rad = time_s, angles_rad, angles_rad
        # The tick after a late one comes early, and dividing by that short time would magnify noise.
        elapsed_s = max(time_s - state.time_s, self._model.step_s)
        rates = [moved_rad / elapsed_s for moved_rad in map(sub, angles_rad, state.angles_rad)]
        state.time_s, state.angles_rad = time_s, angles_rad
        return rates

    def _follow_imu(
        self,
        state: EstimatorState,
        time_s: float,
        loads: list[float],
        samples: Sequence[ImuSample],
        temperature_c: float | None,
    ) -> None:
        still, warmed_c = self._joints_still(state), self._follow_heat(state, temperature_c)
        state.attitude.watch.creep.follow(time_s, state.angles_rad, loads, still)
        x = y = z = 0.0
        for sampled_s, raw_rad_s, raw_m_s2 in samples:
            gyro_rad_s, force_m_s2 = self._imu.corrected(raw_rad_s, raw_m_s2, warmed_c)
            state.attitude.update(sampled_s, gyro_rad_s, force_m_s2, still)
            x, y, z = x + force_m_s2[0], y + force_m_s2[1], z + force_m_s2[2]
        count = len(samples)
        state.force_m_s2 = x / count, y / count, z / count

    def _follow_travel(self, state: EstimatorState, time_s: float, *, modelled: bool, stuck: bool) -> None:
        travel, directions_rad = state.travel, self._directions_rad(state)
        if modelled:
            scale, from_m = state.footing.scale if self._learner else 1.0, travel.position_m
            self._embedded.advance(travel, directions_rad, time_s - state.travel_time_s, scale)
            travel.position_m = from_m if stuck else travel.position_m
        else:
            travel.directions_rad, travel.velocity_m_s, travel.dry = directions_rad, (0.0, 0.0), None
        state.travel_time_s = time_s

    def _learn(self, state: EstimatorState, *, crawling: bool, stuck: bool) -> None:
        if stuck:
            state.footing = Footing()
        elif self._learner:
            directions_rad = state.travel.directions_rad if crawling else None
            self._learner.follow(state.footing, state.travel_time_s, directions_rad)

    def _follow_heat(self, state: EstimatorState, temperature_c: float | None) -> float:
        """Note the IMU's temperature, and return how far it has risen since it was first read."""
        if temperature_c is None:
            return 0.0
        if state.first_temperature_c is None:
            state.first_temperature_c = temperature_c
        state.attitude.watch.temperature_c = temperature_c
        return temperature_c - state.first_temperature_c

    def _joints_still(self, state: EstimatorState) -> bool:
        if max(map(abs, map(sub, state.angles_rad, state.resting_angles_rad))) <= STILL_RAD:
            return True
        state.resting_angles_rad = state.angles_rad
        return False
