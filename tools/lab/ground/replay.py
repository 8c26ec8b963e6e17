"""What the model makes of a recorded drive, on any ground."""

import math
from dataclasses import dataclass

import numpy as np

from control.body import Floats
from control.model.balance import Balance
from control.model.chain import Chain, Points
from control.model.ground import Ground
from control.model.sliding import Slide, SlidingModel
from robot.core.model import build_model
from robot.settings.sections import Settings
from tools.lab.ground.drives import SAMPLE_HZ, GroundDrive

SAMPLE_RAD = 0.06  # of the joints' RMS swing, over which the encoders' steps average out
PASSES, CREEP_M = 12, 2e-4
WOBBLE_CYCLES = 1 / 8


@dataclass(frozen=True)
class Prediction:
    ground: Ground
    distance_m: float  # cycle by cycle
    nose_m: float  # in a straight line, from where the nose began to where it ended
    overturns_rad: Floats  # in each whole cycle: how much further it turned than the gyro saw
    wobbles_rad: Floats  # the same over each fraction of a cycle


class Predictor:
    def __init__(self, run: GroundDrive) -> None:
        body = build_model(Settings(body=run.body)).body
        chain = self.chain = Chain.of(body)
        yaws = np.unwrap(np.radians(run.head_yaws_deg))
        directions = np.radians(run.angles_deg)[:, body.yaw_joints] @ chain.spread.T + yaws[:, None]
        times_s = np.arange(run.times_s[0], run.times_s[-1], 1 / SAMPLE_HZ)
        self._directions = np.column_stack([np.interp(times_s, run.times_s, one) for one in directions.T])
        self._cycles = np.interp(times_s, run.times_s, run.cycles)
        samples = _evenly_swung(self._directions @ chain.difference[1:].T)
        self._sampled_cycles, self._swings = self._cycles[samples], np.diff(self._directions[samples], axis=0)
        self._middles = self._directions[samples[:-1]] + self._swings / 2
        self._whole = np.arange(int(run.cycles[-1]) + 1, dtype=float)
        self.turns_rad = np.diff(np.interp(self._whole, self._cycles, self._directions @ chain.link_shares))
        to_nose = chain.arms_m[0] + chain.membership[0] * chain.lengths_m[0] / 2
        self._nose_shift = complex(to_nose @ (np.exp(1j * directions[-1]) - np.exp(1j * directions[0])))

    def sketch(self, ground: Ground) -> Prediction:
        """Quickly, with inertia left out."""
        balance = Balance(self.chain, [ground], CREEP_M)
        slides = balance.slides(self._middles, self._swings)
        motions = balance.motions(slides, None)
        for _ in range(0 if ground.friction == "viscous" else PASSES):
            motions = balance.motions(slides, motions)
        return self._prediction(ground, self._sampled_cycles, np.vstack([np.zeros(3), motions[:, :3]]))

    def replay(self, ground: Ground) -> Prediction:
        """Step by step, as the robot's own model will."""
        model = SlidingModel(self.chain, ground, 1 / SAMPLE_HZ)
        slide, rates = Slide(self._directions[0], np.zeros(self.chain.segment_count)), []
        for directions in self._directions:
            model.step(slide, directions)
            rates.append((*slide.velocity_m_s, slide.overturn_rad_s))
        return self._prediction(ground, self._cycles, np.array(rates) / SAMPLE_HZ)

    def _prediction(self, ground: Ground, cycles: Floats, steps: Floats) -> Prediction:
        """Each row of `steps` is a move in x and y and an overturn, which ends after that many `cycles`."""
        x, y, overturn = steps.cumsum(axis=0).T
        places: Points = np.interp(self._whole, cycles, x) + 1j * np.interp(self._whole, cycles, y)
        finely = np.interp(np.arange(1, self._whole[-1], WOBBLE_CYCLES / 4), cycles, overturn)
        return Prediction(
            ground,
            distance_m=max(float(np.abs(np.diff(places)).sum()), 1e-6),
            nose_m=abs(complex(x[-1], y[-1]) + self._nose_shift),
            overturns_rad=np.diff(np.interp(self._whole, cycles, overturn)),
            wobbles_rad=finely[4:] - finely[:-4],
        )


def _evenly_swung(angles_rad: Floats) -> list[int]:
    """The rows between which the joints have swung by a sample's worth, with the first and the last."""
    rows, apart_rad = [0], SAMPLE_RAD * math.sqrt(angles_rad.shape[1])
    listed = angles_rad.tolist()
    for row in range(1, len(listed)):
        if math.dist(listed[row], listed[rows[-1]]) >= apart_rad or row == len(listed) - 1:
            rows.append(row)
    return rows
