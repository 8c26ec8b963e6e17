"""The embedded dynamics model: how the centre of mass must move, given how the links were seen to move.

It needs nothing but the segments' directions at each step, so a recording of those can be replayed
through it on another ground.
"""

import cmath
import math

import msgspec
import numpy as np

from control.body import Floats, Model
from control.chores import chore_step_s
from control.model.chain import Chain
from control.model.sliding import Slide, SlidingModel
from control.scalars import clamp, smoothed

MOST_STEPS = 10  # a longer gap is crossed in this many steps, so that a late tick stays short
PACE_FILTER_RAD_S = 15.0
MEMORY_RAD = 1.2  # of swing: about half a gait cycle
FIRST_SWING_RAD = 0.02


class DryTravel(msgspec.Struct):
    """The further state on dry ground. The pace is the RMS rate at which the wave swings the joints."""

    slide: Slide
    pace_rad_s: float = 0.0
    swung_rad: float = FIRST_SWING_RAD  # lately: this and the next fade as the swinging goes on
    moved_m: tuple[float, float] = (0.0, 0.0)  # along and across the body


class Travel(msgspec.Struct):
    """The embedded model's state, in the frame of heading 0."""

    directions_rad: Floats  # of each segment
    velocity_m_s: tuple[float, float] = (0.0, 0.0)
    position_m: tuple[float, float] = (0.0, 0.0)
    owed_s: float = 0.0  # how far the whole steps so far fall short of the time that has passed
    dry: DryTravel | None = None

    def turn(self, angle_rad: float) -> None:
        """Describe the same motion in a frame where every direction is greater by this angle."""
        rotation = cmath.exp(1j * angle_rad)
        velocity, position = complex(*self.velocity_m_s) * rotation, complex(*self.position_m) * rotation
        self.directions_rad = self.directions_rad + angle_rad
        self.velocity_m_s = (velocity.real, velocity.imag)
        self.position_m = (position.real, position.imag)
        self.dry = None


class EmbeddedModel:
    """Equation [23] on viscous ground, by backward Euler at the loop's period: stable for any friction.

    A link that points along u and moves at v feels −(c₊ v + c₋ u² v̄), where c± = (ct ± cn) / 2 [17, 18].
    Dry ground is left to `SlidingModel`, which costs far more, and so is a chore.
    """

    def __init__(self, model: Model) -> None:
        self.chain = chain = Chain.of(model.body)
        viscous = model.ground.friction == "viscous"
        self.is_chore = not viscous
        self._step_s = model.step_s if viscous else chore_step_s(model.step_s)
        columns = chain.segment_of, chain.lengths_m / 2, chain.masses_kg / chain.mass_kg
        self._links = list(zip(*(column.tolist() for column in columns), strict=True))
        self._mean_drag = (model.ground.along + model.ground.across) / 2
        self._skew_drag = (model.ground.along - model.ground.across) / 2
        # The joints behind the neck, less their mean: the wave, without the steering and the head's turning.
        behind = chain.difference[1:]
        self._to_wave = behind - behind.sum(axis=0) / max(len(behind), 1)
        self._sliding = None if viscous else SlidingModel(self.chain, model.ground, self._step_s)

    def advance(self, travel: Travel, directions_rad: Floats, elapsed_s: float, scale: float = 1.0) -> None:
        """Move on to newly measured directions, in as many whole steps as have passed, and at least one.

        On dry ground, the body travels `scale` times as far as the model says.
        """
        owed_s = travel.owed_s + elapsed_s
        steps = min(max(round(owed_s / self._step_s), 1), MOST_STEPS)
        travel.owed_s = clamp(owed_s - steps * self._step_s, 2 * self._step_s)
        if self._sliding:
            swing = (directions_rad - travel.directions_rad) / steps
            for index in range(steps):
                self._dry_step(
                    self._sliding, travel, travel.directions_rad + (index + 1) * swing, swing, scale
                )
        else:
            travel.dry = None
            before, after = travel.directions_rad.tolist(), directions_rad.tolist()
            for index in range(steps):
                self._step(travel, before, after, (index + 0.5) / steps, 1 / steps)
        travel.directions_rad = directions_rad

    def _dry_step(
        self, model: SlidingModel, travel: Travel, directions_rad: Floats, swing_rad: Floats, scale: float
    ) -> None:
        """The model's own velocity is jerky and late, and a speed law would hunt on it.

        So the velocity given is the present pace times the travel that each radian of swing has lately made.
        """
        step, shares = self._step_s, self.chain.link_shares
        if travel.dry is None:
            travel.dry = DryTravel(Slide(directions_rad, np.zeros_like(swing_rad), travel.velocity_m_s))
        dry = travel.dry
        model.step(dry.slide, directions_rad)
        (x, y), moved = travel.position_m, scale * step * complex(*dry.slide.velocity_m_s)
        travel.position_m = (x + moved.real, y + moved.imag)

        # The part of the swing that is like the smoothed one, so that the encoders' steps average out.
        waving = self._to_wave.dot(dry.slide.rates_rad_s)
        swing = float(self._to_wave.dot(swing_rad).dot(waving))
        swing /= math.sqrt(len(waving) * waving.dot(waving) + 1e-6)
        dry.pace_rad_s = smoothed(dry.pace_rad_s, swing / step, PACE_FILTER_RAD_S, step)
        swung, facing = abs(dry.pace_rad_s) * step, cmath.rect(1.0, shares.dot(directions_rad))
        kept = math.exp(-swung / MEMORY_RAD)
        lately = kept * complex(*dry.moved_m) + moved / facing
        dry.swung_rad, dry.moved_m = kept * dry.swung_rad + swung, (lately.real, lately.imag)
        velocity = lately * facing * (dry.pace_rad_s / dry.swung_rad)
        travel.velocity_m_s = (velocity.real, velocity.imag)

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
