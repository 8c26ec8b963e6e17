"""The plainest gait: a sine wave down the yaw joints, with no feedback."""

import math
from typing import Annotated

import msgspec
import numpy as np

from control.body import Model
from control.gait import Action, Gait, Goal
from control.model import vhc
from control.scalars import approach, clamp
from control.section import Section, within
from control.senses import Senses


class OpenLoopSettings(Section, frozen=True):
    amplitude_deg: Annotated[float, within(0, 90, "How far each yaw joint swings to either side")] = 35.0
    frequency_hz: Annotated[float, within(-3, 3, "Waves a second; a negative value crawls backwards")] = 0.3
    phase_lag_deg: Annotated[float, within(0, 180, "How far each yaw joint trails the one ahead")] = 60.0
    offset_deg: Annotated[float, within(-45, 45, "Added to every yaw joint; positive turns left")] = 0.0


class OpenLoopState(msgspec.Struct):
    wave: vhc.Wave
    offset_rad: float = 0.0


class OpenLoop(Gait[OpenLoopSettings, OpenLoopState]):
    """Crawls with a fixed wave and no feedback. It needs no IMU, so try it first."""

    name = "open-loop"
    needs_belly = True
    settings_type = OpenLoopSettings
    state_type = OpenLoopState
    odometry = True

    @classmethod
    def obstacle(cls, model: Model) -> str | None:
        return vhc.too_few_joints(model.body, 2)

    def start(self, senses: Senses, goal: Goal) -> OpenLoopState:
        return OpenLoopState(vhc.Wave(lag_rad=math.radians(self.settings.phase_lag_deg)))

    def step(self, state: OpenLoopState, senses: Senses, goal: Goal) -> Action:
        settings, body, wave, step = self.settings, self.model.body, state.wave, senses.step_s
        count = len(body.yaw_joints)
        amplitude, asked = math.radians(settings.amplitude_deg), math.tau * settings.frequency_hz
        fastest = vhc.fastest_phase_rate(body.servo, max(amplitude, wave.amplitude_rad))
        wave.reshape(amplitude, math.radians(settings.phase_lag_deg), count, step)
        most = vhc.PHASE_ACCELERATION_RAD_S2 * step
        wave.advance(approach(wave.rate_rad_s, clamp(asked, fastest), most), step)
        state.offset_rad = approach(
            state.offset_rad, math.radians(settings.offset_deg), vhc.RESHAPE_RAD_S * step
        )

        angles = np.zeros(body.joint_count)
        angles[body.yaw_joints] = [angle + state.offset_rad for angle in wave.angles(count)]
        warning = None
        if abs(asked) > fastest:
            warning = (
                f"the servos cannot follow {abs(settings.frequency_hz):g} Hz at this amplitude; "
                f"the fastest is {fastest / math.tau:.2f} Hz"
            )
        return Action(angles, wave.cycled_rad, warning=warning)
