"""How far the body really went between two pauses, from the accelerometer.

Wheels that slip against a wall load the joints hardly more than wheels that roll, so the joints cannot tell.
Summed twice, the head's acceleration can, but only for a few seconds. Each pause is a known speed of 0, which
shows the errors to a Kalman filter, as a footfall does to a walker's tracker. Level vectors are complex numbers.
"""

import cmath
import math
from typing import NamedTuple

import msgspec
import numpy as np

from control.body import Body, Floats
from control.estimation.attitude import rotate
from control.model.kinematics import link_frames
from control.scalars import along_m
from control.senses import Senses

# The filter's state. A tilt's error is fixed in the world. An offset turns with the head, and so does the
# tilt that a crooked gyro invents.
PLACE, VELOCITY, TILT, OFFSET = range(4)
UNCHANGED = np.eye(4, dtype=complex)
FIRST_DOUBTS = (0.0, 0.2, 0.5, 0.5)  # in m, m/s and m/s²
WANDERING = np.diag(np.square((0.0, 0.01, 0.06, 0.001)))  # in a second
STILL_M_S = 0.01  # how still a pause is, over STILL_OVER_S
STILL_OVER_S = 0.02
STILL_RAD_S, STILL_M_S2 = 0.12, 0.25  # past either, the body is coasting or rocking


class Moved(NamedTuple):
    body_m: float  # along itself, head first
    head_m: complex
    tail_m: complex


class Reckoning(msgspec.Struct):
    """The arrays hold complex numbers, as pairs."""

    state: Floats = msgspec.field(default_factory=lambda: np.zeros(8))
    doubts: Floats = msgspec.field(
        default_factory=lambda: np.diag(np.square(FIRST_DOUBTS)).astype(complex).view(float)
    )
    last_pause: Floats | None = None  # where its centre, head and tail were, and its mean direction

    def follow(self, senses: Senses, *, paused: bool) -> bool:
        """Take in one tick. Returns whether the body lies still."""
        state, doubts, step_s = self.state.view(complex), self.doubts.view(complex), senses.step_s
        east, north, _ = rotate(senses.attitude, senses.force_m_s2)
        facing = cmath.rect(1.0, senses.head_yaw_rad)
        place, velocity, tilt, offset = state.tolist()
        acceleration = complex(east, north) - tilt - facing * offset
        state = np.array([place + velocity * step_s, velocity + acceleration * step_s, tilt, offset])
        change = UNCHANGED.copy()
        change[PLACE, VELOCITY], change[VELOCITY, TILT], change[VELOCITY, OFFSET] = (
            step_s,
            -step_s,
            -step_s * facing,
        )
        doubts = change.dot(doubts).dot(change.conj().T) + WANDERING * step_s

        still = paused and abs(senses.head_yaw_rate_rad_s) < STILL_RAD_S
        if still:
            errors = np.array([1, facing])
            doubt_m_s2 = math.sqrt(abs(errors.dot(doubts[TILT:, TILT:]).dot(errors.conj())))
            still = abs(acceleration) < STILL_M_S2 + 2 * doubt_m_s2
        if still:
            gains = doubts[:, VELOCITY] / (doubts[VELOCITY, VELOCITY] + STILL_M_S**2 * STILL_OVER_S / step_s)
            state -= gains * state[VELOCITY]
            doubts -= np.outer(gains, doubts[VELOCITY])
        self.state, self.doubts = state.view(float), doubts.view(float)
        return still

    def doubt_anew(self) -> None:
        """A wrong tilt looks like coasting, and so would never be put right."""
        self.doubts = (self.doubts.view(complex) + np.diag(np.square(FIRST_DOUBTS)) * (0, 1, 1, 0)).view(
            float
        )

    def moved(self, body: Body, senses: Senses) -> Moved:
        """Since this was last asked."""
        frames = link_frames(body.link_lengths_m, body.axes, senses.angles_rad)
        centre_m, tail_m, along = (
            complex(*rotate(senses.attitude, tuple(each.tolist()))[:2])
            for each in (
                frames.centres_m.mean(axis=0),
                frames.centres_m[-1],
                frames.rotations[:, :, 0].mean(axis=0),
            )
        )
        head_m = self.state.view(complex)[PLACE]
        now = np.array([head_m + centre_m, head_m, head_m + tail_m, along])
        before = now if self.last_pause is None else self.last_pause.view(complex)
        self.last_pause = now.view(float)
        centre_m, head_m, tail_m, _ = (now - before).tolist()
        return Moved(along_m(centre_m, cmath.phase(along + before[-1])), head_m, tail_m)
