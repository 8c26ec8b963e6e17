"""The course: the heading, less the swing that the wave gives it and the shove that the steering gave it.

The model says what both should be. A Kalman filter learns what the model misses, and how well the body turns.
All is counted by the wave's phase and not by time, so it holds at any speed, forwards or backwards.
"""

import math
from operator import mul

import msgspec
import numpy as np

from control.body import Floats
from control.model.stride import Stride, harmonics
from control.model.vhc import Wave
from control.scalars import confined

LEARN_EVERY_RAD = math.tau / 24
# The filter's state: the course, its drift, the turning as a share of the model's, and the ripple's harmonics.
COURSE, DRIFT, RESPONSE, RIPPLE = 0, 1, 2, slice(3, None)
FIRST_DOUBTS = np.array([0.1, math.radians(0.45), 0.4, *np.radians([2.5, 2.5, 0.3, 0.3, 0.4, 0.4])])
# How far each may wander in a radian of phase, as when the floor changes.
WANDER = np.array([*np.radians([0.15, 0.025]), 0.02, *np.radians([0.1, 0.1, 0.03, 0.03, 0.03, 0.03])])
NOISE_RAD = math.radians(0.25)
RIPPLE_ERROR = 0.15  # of the steering, and of the head's lead
SHOVE_ERROR = 0.5  # of a change of shape
TURN_ERROR = 0.5  # of a turn, which is uneven within a cycle
# A body that has turned coasts and unwinds for a while, and that is no drift. A longer one takes longer.
LEAST_UNREST_RAD, UNREST_SHARE = 4.0, 0.45  # of phase, and of the phase that the wave takes from head to tail
LEAST_RESPONSE, FIRST_RESPONSE, MOST_RESPONSE = 0.2, 1.1, 2.0


class Course(msgspec.Struct):
    estimate: Floats
    doubts: Floats  # the covariance, row by row
    ripple_rad: list[float]  # the estimate's, as plain numbers
    phase_rad: float  # when it last followed
    learnt_at_rad: tuple[float, float, float]  # the phase, the steering and the amplitude
    unrest_rad: float  # the phase over which `unrest` fades
    turned_rad: float = 0.0  # since then, by the model
    unrest: float = 0.0  # the fastest that it has lately turned, for each radian of phase
    response: float = 1.0
    drift: float = 0.0  # radians that it turns in a radian of phase with no steering
    course_rad: float = 0.0

    @classmethod
    def start(cls, heading_rad: float, wave: Wave, steer_rad: float, joints: int) -> "Course":
        estimate = np.zeros(len(FIRST_DOUBTS))
        estimate[COURSE], estimate[RESPONSE] = heading_rad, FIRST_RESPONSE
        shape = wave.phase_rad, steer_rad, wave.amplitude_rad
        return cls(
            estimate,
            np.diag(FIRST_DOUBTS**2).ravel(),
            estimate[RIPPLE].tolist(),
            wave.phase_rad,
            shape,
            max(LEAST_UNREST_RAD, UNREST_SHARE * wave.lag_rad * (joints - 1)),
            course_rad=heading_rad,
        )

    def follow(
        self, stride: Stride, wave: Wave, heading_rad: float, steer_rad: float, aim_rad: float
    ) -> float:
        """A chore: take in the heading, and return the course. The head points at `aim_rad`."""
        grown = wave.amplitude_rad / stride.amplitude_rad
        waves = [grown * each for each in harmonics(wave.phase_rad)]
        by_steering = stride.shove + sum(map(mul, waves, stride.steered_ripple))
        seen_rad = heading_rad - sum(map(mul, waves, stride.ripple_rad)) - by_steering * steer_rad
        lead_rad = aim_rad - self.course_rad
        turning = grown * (stride.turning * steer_rad + stride.following * lead_rad)
        self.turned_rad += turning * (wave.phase_rad - self.phase_rad)
        self.phase_rad = wave.phase_rad
        phase, steer, amplitude = self.learnt_at_rad
        if abs(wave.phase_rad - phase) >= LEARN_EVERY_RAD:
            self._predict(
                wave.phase_rad - phase, math.hypot(steer_rad - steer, wave.amplitude_rad - amplitude)
            )
            self._correct(
                seen_rad, waves, math.hypot(NOISE_RAD, RIPPLE_ERROR * math.hypot(steer_rad, lead_rad))
            )
            self.learnt_at_rad, self.turned_rad = (wave.phase_rad, steer_rad, wave.amplitude_rad), 0.0
        self.course_rad = seen_rad - sum(map(mul, waves, self.ripple_rad))
        return self.course_rad

    def _predict(self, cycled_rad: float, reshaped_rad: float) -> None:
        onward = np.eye(len(self.estimate))
        onward[COURSE, DRIFT], onward[COURSE, RESPONSE] = cycled_rad, self.turned_rad
        doubts = onward @ self.doubts.reshape(onward.shape) @ onward.T + np.diag(WANDER**2 * abs(cycled_rad))
        self.unrest = max(
            self.unrest * math.exp(-abs(cycled_rad) / self.unrest_rad), abs(self.turned_rad / cycled_rad)
        )
        doubts[COURSE, COURSE] += (SHOVE_ERROR * reshaped_rad) ** 2 + (
            TURN_ERROR * self.unrest * cycled_rad
        ) ** 2
        self.estimate, self.doubts = onward @ self.estimate, ((doubts + doubts.T) / 2).ravel()

    def _correct(self, seen_rad: float, waves: list[float], noise_rad: float) -> None:
        sight = np.array([1.0, 0.0, 0.0, *waves])
        shared = self.doubts.reshape(len(sight), -1) @ sight
        gains = shared / (sight @ shared + noise_rad**2)
        self.estimate = self.estimate + gains * (seen_rad - sight @ self.estimate)
        self.doubts = self.doubts - np.outer(gains, shared).ravel()
        self.ripple_rad = self.estimate[RIPPLE].tolist()
        self.drift = self.estimate.item(DRIFT)
        self.response = confined(self.estimate.item(RESPONSE), LEAST_RESPONSE, MOST_RESPONSE)
