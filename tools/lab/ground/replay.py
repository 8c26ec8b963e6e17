"""What the model makes of a recorded drive, on any ground."""

import math
from dataclasses import dataclass

import numpy as np

from control.body import Floats
from control.model.balance import Balance
from control.model.chain import Chain, Points
from control.model.ground import Ground
from robot.core.model import build_model
from robot.settings.sections import Settings
from tools.lab.ground.drives import GroundDrive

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
        chain = self._chain = Chain.of(body)
        angles = np.radians(run.angles_deg)[:, body.yaw_joints]
        samples = _evenly_swung(angles[:, 1:])
        directions = (angles @ chain.spread.T + np.unwrap(np.radians(run.head_yaws_deg))[:, None])[samples]
        self._swings = np.diff(directions, axis=0)
        self._middles = directions[:-1] + self._swings / 2
        self._cycles = np.array(run.cycles)[samples]
        self._whole = np.arange(int(run.cycles[-1]) + 1, dtype=float)
        self.turns_rad = np.diff(self._at(self._whole, directions @ chain.link_shares))
        to_nose = chain.arms_m[0] + chain.membership[0] * chain.lengths_m[0] / 2
        self._nose_shift = complex(to_nose @ (np.exp(1j * directions[-1]) - np.exp(1j * directions[0])))

    def replay(self, ground: Ground) -> Prediction:
        balance = Balance(self._chain, [ground], CREEP_M)
        slides = balance.slides(self._middles, self._swings)
        motions = balance.motions(slides, None)
        for _ in range(0 if ground.friction == "viscous" else PASSES):
            motions = balance.motions(slides, motions)
        x, y, overturn = np.vstack([np.zeros(3), motions[:, :3].cumsum(axis=0)]).T
        places: Points = self._at(self._whole, x) + 1j * self._at(self._whole, y)
        finely = self._at(np.arange(1, self._whole[-1], WOBBLE_CYCLES / 4), overturn)
        return Prediction(
            ground,
            distance_m=max(float(np.abs(np.diff(places)).sum()), 1e-6),
            nose_m=abs(complex(x[-1], y[-1]) + self._nose_shift),
            overturns_rad=np.diff(self._at(self._whole, overturn)),
            wobbles_rad=finely[4:] - finely[:-4],
        )

    def _at(self, cycles: Floats, values: Floats) -> Floats:
        return np.interp(cycles, self._cycles, values)


def _evenly_swung(angles_rad: Floats) -> list[int]:
    """The rows between which the joints have swung by a sample's worth, with the first and the last."""
    rows, apart_rad = [0], SAMPLE_RAD * math.sqrt(angles_rad.shape[1])
    listed = angles_rad.tolist()
    for row in range(1, len(listed)):
        if math.dist(listed[row], listed[rows[-1]]) >= apart_rad or row == len(listed) - 1:
            rows.append(row)
    return rows
