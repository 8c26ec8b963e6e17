"""The paper's robot under the paper's laws, in continuous time: the reduced model and the full one."""

import cmath
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from control.body import Floats
from control.laws import HeadingGains, SpeedGains, heading_law, speed_law
from control.model import dynamics
from control.model.chain import Chain
from control.model.vhc import Wave, phase_from_paper

# The places in a state. The full model's goes on with the other segments' directions and then their rates.
PHASE, PHASE_RATE, OFFSET, OFFSET_RATE, X, Y, X_RATE, Y_RATE, ADVANCE, YAW, YAW_RATE, REDUCED_SIZE = range(12)


@dataclass(frozen=True)
class ClosedLoop:
    chain: Chain
    along: float
    across: float
    amplitude_rad: float
    lag_rad: float
    heading_rad: float
    speed_m_s: float
    heading_gains: HeadingGains
    speed_gains: SpeedGains
    kp: float
    kd: float

    @cached_property
    def joints(self) -> int:
        return self.chain.segment_count - 1

    def start(self, full: bool) -> Floats:
        """The paper's variables all at zero: the reduced model lies in its wave, and the full one straight."""
        state = np.zeros(REDUCED_SIZE + (2 * self.joints if full else 0))
        state[PHASE] = phase_from_paper(0.0, self.joints, self.lag_rad)
        return state

    def reduced(self, state: Floats) -> Floats:
        """The state's derivative on the constraint [45, 46, 49]."""
        wave, slopes, angles, rates = self._reference(state)
        directions = state[YAW] + self.chain.spread @ angles
        mass, loads = self._model(state, directions, state[YAW_RATE] + self.chain.spread @ rates)
        change, accelerations = self._control(state, wave, slopes, mass, loads)
        return np.array([*change, dynamics.head_acceleration(self.chain, mass, loads, accelerations)])

    def full(self, state: Floats) -> Floats:
        """The derivative with every link free [22], and the joints driven by the torque law [37, 41]."""
        change, spins, torques, mass, loads = self._drive(state)
        head, *others = dynamics.link_accelerations(self.chain, mass, loads, torques)
        return np.concatenate([change, [head], spins[1:], others])

    def torques_nm(self, state: Floats) -> Floats:
        """At the joints of the full model."""
        return self._drive(state)[2]

    def directions_rad(self, state: Floats) -> Floats:
        if len(state) > REDUCED_SIZE:
            return np.append(state[YAW], state[REDUCED_SIZE : -self.joints])
        directions: Floats = state[YAW] + self.chain.spread @ self._reference(state)[2]
        return directions

    def constraint_error_rad(self, state: Floats) -> Floats:
        return self._reference(state)[2] - self.chain.difference @ self.directions_rad(state)

    def _drive(self, state: Floats) -> tuple[list[float], Floats, Floats, Floats, dynamics.Loads]:
        wave, slopes, angles, rates = self._reference(state)
        directions, spins = self.directions_rad(state), np.append(state[YAW_RATE], state[-self.joints :])
        mass, loads = self._model(state, directions, spins)
        change, wanted = self._control(state, wave, slopes, mass, loads)
        errors = angles - self.chain.difference @ directions, rates - self.chain.difference @ spins
        accelerations = dynamics.joint_law(self.kp, self.kd, *errors, wanted)
        return change, spins, dynamics.torque_law(self.chain, mass, loads, accelerations), mass, loads

    def _reference(self, state: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Φ, Φ′, and the joints' angles and rates on the constraint [35]."""
        wave = Wave(self.lag_rad, self.amplitude_rad, state[PHASE])
        shape, slopes = np.array([wave.angles(self.joints), wave.slopes(self.joints)])
        angles, rates = shape.copy(), slopes * state[PHASE_RATE]
        angles[0] += state[OFFSET]
        rates[0] += state[OFFSET_RATE]
        return shape, slopes, angles, rates

    def _model(self, state: Floats, directions: Floats, spins: Floats) -> tuple[Floats, dynamics.Loads]:
        velocity = complex(state[X_RATE], state[Y_RATE])
        loads = dynamics.viscous_loads(self.chain, self.along, self.across, directions, spins, velocity)
        return dynamics.mass_matrix(self.chain, directions), loads

    def _control(
        self, state: Floats, wave: Floats, slopes: Floats, mass: Floats, loads: dynamics.Loads
    ) -> tuple[list[float], Floats]:
        """The derivatives of the state up to the head's yaw, and the constraint's joint accelerations."""
        _, phase_rate, offset, offset_rate, _, _, x_rate, y_rate, _, yaw, yaw_rate = state[
            :REDUCED_SIZE
        ].tolist()
        acceleration = loads.force_n / self.chain.mass_kg
        to_head = cmath.exp(-1j * yaw)
        velocity = complex(x_rate, y_rate) * to_head
        gaining = (acceleration * to_head).real + yaw_rate * velocity.imag  # [64]
        phase_change = speed_law(self.speed_gains, velocity.real - self.speed_m_s, gaining, phase_rate)
        ratio, error = dynamics.inertia_ratio(mass), yaw - self.heading_rad
        offset_change = heading_law(
            self.heading_gains, ratio, error, yaw_rate, offset, offset_rate, phase_rate
        )
        joint_accelerations = slopes * phase_change - wave * (phase_rate * phase_rate)
        joint_accelerations[0] += offset_change
        change = [phase_rate, phase_change, offset_rate, offset_change, x_rate, y_rate]
        return [*change, acceleration.real, acceleration.imag, velocity.real, yaw_rate], joint_accelerations
