"""The trapezoid profiles and position loops of all mock servos at once, in joint angles."""

import math
from collections.abc import Sequence

import numpy as np

from drivers.mock.mechanics import Floats, Motors
from drivers.mock.st3035.figures import ServoRatings
from drivers.st3035.registers import RATED_V

Shaft = tuple[float, float, float, float]  # angle, rate, duty from -1 to 1, current in amperes

_JAM_NM = 50.0


class Drives:
    def __init__(self, ratings: Sequence[ServoRatings]) -> None:
        def each(figure: str) -> Floats:
            return np.array([getattr(one, figure) for one in ratings], dtype=float)

        self.ratings, count = ratings, len(ratings)
        self.goal_rad = np.zeros(count)
        self.speed_rad_s = np.zeros(count)
        self.acceleration_rad_s2 = np.ones(count)
        self._profile_rad = np.zeros(count)
        self._profile_rad_s = np.zeros(count)
        self._trailing_rad = np.zeros(count)
        self._outputs = [(0.0, 0.0, 1.0)] * count  # stiffness, torque limit and stall torque, as they are now
        self._angles_rad: Floats = np.zeros(count)
        self._rates_rad_s: Floats = np.zeros(count)
        self._step_s = 0.0
        self._shafts: list[Shaft] | None = None
        self._lag_s, back_emf_nm_s = each("lag_s"), each("stall_torque_nm") / each("top_speed_rad_s")
        # The motor's own lag as a share of the one asked for. A lead-lag filter makes up the difference.
        self._own_lag_share = back_emf_nm_s / each("stiffness_nm_rad") / self._lag_s
        self._filtered = np.abs(self._own_lag_share - 1).max() > 0.02
        self._back_emf_nm_s: list[float] = back_emf_nm_s.tolist()
        self._slack_rad = [one.play_rad / 2 for one in ratings]
        self._amps_per_nm = [one.stall_current_a / one.stall_torque_nm for one in ratings]
        self.motors = Motors(
            target_rad=np.zeros(count),
            stiffness_nm_rad=each("stiffness_nm_rad"),
            limit_nm=np.zeros(count),
            damping_nm_s=each("gear_damping_nm_s"),
            friction_nm=each("friction_nm"),
            play_rad=each("play_rad"),
            inertia_kg_m2=each("inertia_kg_m2"),
        )

    def angle_rad(self, index: int) -> float:
        return float(self._angles_rad[index])

    def start_from_shaft(self, index: int) -> None:
        angle_rad = self._angles_rad[index]
        self._profile_rad[index] = self._trailing_rad[index] = self.motors.target_rad[index] = angle_rad
        self._profile_rad_s[index] = 0.0

    def set_output(self, index: int, share: float | None, volts: float, gain: float, jammed: bool) -> None:
        """`share` is the most duty allowed, or None when the bridge is open and the shaft free."""
        ratings, motors = self.ratings[index], self.motors
        strength = max(volts, 0.1) / RATED_V
        stall_nm = ratings.stall_torque_nm * strength
        motors.limit_nm[index] = limit_nm = stall_nm * (share or 0.0)
        motors.stiffness_nm_rad[index] = stiffness_nm_rad = ratings.stiffness_nm_rad * strength * gain
        self._outputs[index] = stiffness_nm_rad, limit_nm, stall_nm
        motors.damping_nm_s[index] = (
            ratings.gear_damping_nm_s if share is None else self._back_emf_nm_s[index]
        )
        motors.friction_nm[index] = _JAM_NM if jammed else ratings.friction_nm
        self._shafts = None

    def advance(self, step_s: float, angles_rad: Floats, rates_rad_s: Floats) -> Motors:
        # The next request finds the world one step on.
        self._angles_rad = angles_rad + rates_rad_s * step_s
        self._rates_rad_s = rates_rad_s.copy()
        self._step_s = step_s
        self._shafts = None

        # The fastest speed from which whole steps of braking still end at the goal.
        error = self.goal_rad - self._profile_rad
        distance = np.abs(error)
        change = self.acceleration_rad_s2 * step_s
        arriving = distance / step_s
        braking = np.sqrt(change * (0.25 * change + 2.0 * arriving)) - 0.5 * change
        wanted = np.copysign(np.minimum(np.minimum(braking, arriving), self.speed_rad_s), error)
        speed = self._profile_rad_s
        np.minimum(np.maximum(wanted, speed - change), speed + change, out=speed)
        # A world holds this against the angles at the start of its step. Whole steps at the new speed also
        # put the profile half a step ahead of a smooth one. Both would shorten the lag.
        aim_rad = self._profile_rad - speed * (0.5 * step_s)
        self._profile_rad += speed * step_s

        if self._filtered:
            ahead = (aim_rad - self._trailing_rad) * (self._lag_s / (self._lag_s + step_s))
            self._trailing_rad = aim_rad - ahead
            self.motors.target_rad[:] = self._trailing_rad + self._own_lag_share * ahead
        else:
            self.motors.target_rad[:] = aim_rad
        return self.motors

    def shafts(self) -> list[Shaft]:
        """What each servo's sensors find now."""
        if self._shafts is not None:
            return self._shafts
        # Plain floats: for a robot's worth of servos, a dozen numpy calls cost more.
        figures = self._slack_rad, self._back_emf_nm_s, self._amps_per_nm
        columns = self._angles_rad.tolist(), self._rates_rad_s.tolist(), self.motors.target_rad.tolist()
        shafts = self._shafts = []
        for angle, rate, target, output, slack_rad, back_emf_nm_s, amps_per_nm in zip(
            *columns, self._outputs, *figures, strict=True
        ):
            stiffness, limit, stall = output
            error = target - angle + rate * self._step_s  # as the motor had it during the step
            drive = stiffness * (error - slack_rad if error > slack_rad else min(error + slack_rad, 0.0))
            if not -limit <= drive <= limit:
                drive = math.copysign(limit, drive)
            current_a = abs(drive - back_emf_nm_s * rate) * amps_per_nm if limit else 0.0
            shafts.append((angle, rate, drive / stall, current_a))
        return shafts
