"""A small policy, as a gait: a wave whose shape, pace and reflexes train.py learns."""

import io
from pathlib import Path

import numpy as np

from snakebot.plugin import Policy, Section

# A faint, slow wave that does not steer. Weights of 0 give this, and a weight of 1 adds one of STEPS.
START = np.array([0.3, 0.25, 0.0, 0.0, 0.7, 0.0, 0.0])
STEPS = np.array([0.12, 0.1, 0.06, 0.06, 0.2, 0.1, 0.1])


def clock_hz(weights):
    return float(np.clip(START[0] + STEPS[0] * weights[0], 0.05, 2))


def act(weights, observation):
    _, swing, taper, belly, lag_rad, steering, yielding = START + STEPS * weights
    joints = np.arange(len(observation["loads"]))
    place = np.linspace(-1, 1, len(joints))
    cos, sin = observation["clock"]
    wave = (swing + taper * place + belly * place**2) * np.sin(np.arctan2(sin, cos) - lag_rad * joints)
    action = wave + steering * observation["heading_error"][1] - yielding * observation["loads"]
    return np.clip(action, -1, 1).astype(np.float32)


class RippleSettings(Section, frozen=True):
    weights: Path = Path("ripple.txt")


class Ripple(Policy):
    """Crawls as it was trained to in Snake-v0."""

    name = "ripple"
    settings_type = RippleSettings

    def __init__(self, settings, model, laws):
        super().__init__(settings, model, laws)
        self.weights = np.loadtxt(io.BytesIO(self.files["weights"]))
        self.clock_hz = clock_hz(self.weights)

    def decide(self, observation):
        return act(self.weights, observation)
