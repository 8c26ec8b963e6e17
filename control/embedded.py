"""The embedded dynamics model: how the centre of mass must move, given how the links were seen to move.

It needs nothing but the segments' directions at each step, so a recording of those can be replayed
through it on another ground.
"""

import cmath

import msgspec

from control.body import Floats, Model
from control.chain import Chain
from control.scalars import clamp

MOST_STEPS = 10  # a longer gap is crossed in this many steps, so that a late tick stays short


class Travel(msgspec.Struct):
    """The embedded model's state, in the frame of heading 0."""

    directions_rad: Floats  # of each segment
    velocity_m_s: tuple[float, float] = (0.0, 0.0)
    position_m: tuple[float, float] = (0.0, 0.0)
    owed_s: float = 0.0  # how far the whole steps so far fall short of the time that has passed

    def turn(self, angle_rad: float) -> None:
        """Describe the same motion in a frame where every direction is greater by this angle."""
        rotation = cmath.exp(1j * angle_rad)
        velocity, position = complex(*self.velocity_m_s) * rotation, complex(*self.position_m) * rotation
        self.directions_rad = self.directions_rad + angle_rad
        self.velocity_m_s = (velocity.real, velocity.imag)
        self.position_m = (position.real, position.imag)


class EmbeddedModel:
    """Equation [23] on viscous ground, by backward Euler at the loop's period: stable for any friction.

    A link that points along u and moves at v feels −(c₊ v + c₋ u² v̄), where c± = (ct ± cn) / 2 [17, 18].
    """

    def __init__(self, model: Model) -> None:
        self.chain = chain = Chain.of(model.body)
        self._step_s = model.step_s
        columns = chain.segment_of, chain.lengths_m / 2, chain.masses_kg / chain.mass_kg
        self._links = list(zip(*(column.tolist() for column in columns), strict=True))
        self._mean_drag = (model.ground.along + model.ground.across) / 2
        self._skew_drag = (model.ground.along - model.ground.across) / 2

    def advance(self, travel: Travel, directions_rad: Floats, elapsed_s: float) -> None:
        """Move on to newly measured directions, in as many whole steps as have passed, and at least one."""
        owed_s = travel.owed_s + elapsed_s
        steps = min(max(round(owed_s / self._step_s), 1), MOST_STEPS)
        travel.owed_s = clamp(owed_s - steps * self._step_s, 2 * self._step_s)
        before, after = travel.directions_rad.tolist(), directions_rad.tolist()
        for index in range(steps):
            self._step(travel, before, after, (index + 0.5) / steps, 1 / steps)
        travel.directions_rad = directions_rad

    def _step(self, travel: Travel, before: list[float], after: list[float], at: float, part: float) -> None:
        """Cover this `part` of the swing, whose middle is `at`. With cold caches, numpy would take twice as long."""
        # A link's sweep, times i / step, is its speed about the nose [10]. Sum what the friction needs.
        joint = centre = sweeps = squares = skewed = 0j
        for segment, half_m, mass_share in self._links:
            swing = after[segment] - before[segment]
            pointing = cmath.rect(1.0, before[segment] + at * swing)
            half = pointing * (half_m * part * swing)
            sweep, square = joint - half, pointing * pointing
            joint = sweep - half
            centre += mass_share * sweep
            sweeps += sweep
            squares += square
            skewed += square * sweep.conjugate()
        step, count = self._step_s, len(self._links)
        thrust = self._skew_drag * (skewed - squares * centre.conjugate())
        thrust -= self._mean_drag * (sweeps - count * centre)

        # Solve direct × v + mirrored × v̄ = push for the new velocity v.
        push = (self.chain.mass_kg * complex(*travel.velocity_m_s) + 1j * thrust) / step
        direct = self.chain.mass_kg / step + self._mean_drag * count
        mirrored = self._skew_drag * squares
        velocity = (direct * push - mirrored * push.conjugate()) / (direct**2 - abs(mirrored) ** 2)
        x, y = travel.position_m
        travel.velocity_m_s = (velocity.real, velocity.imag)
        travel.position_m = (x + step * velocity.real, y + step * velocity.imag)
