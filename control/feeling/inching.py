"""Travel for a flat body whose belly grips no more sideways than lengthways.

A wave gets such a body nowhere. But a fold that runs from tail to head slides only a few links at a time, while
the others stay put by their weight, and each one carries the body on by the length that it took up. The fold is a
zigzag, link by link: a broad hump would take up as much, but it would run into posts and push the body back.
"""

import math

import msgspec
import numpy as np

from control.body import Floats
from control.scalars import clamp, smoothed

FEWEST_JOINTS = 7  # or too few links stay put
HALF_WIDTH, APART = 0.3, 1.2  # of a fold, and from one to the next, in body lengths
SLANT_RAD, SLANT_SHARE = math.radians(48), 0.48  # of a link in the fold; the share is of the joints' travel
TAKEN_UP = 0.06  # of the body's length, by each fold
CURL_GAIN, MOST_CURL_RAD, HARD_CURL_RAD, CURL_FILTER = 0.5, 0.2, 0.3, 1.3  # the filter is for each fold


class Inch(msgspec.Struct):
    share: float = 0.0  # of the body's shape; the rest is the wave's
    passed: float = 0.0  # folds, up to 2: each begins to the other side from the last
    curl_rad: float = 0.0

    def step(self, folds: float, error_rad: float, *, hard: bool) -> None:
        """Less than 0 `folds` goes tail first."""
        self.passed = (self.passed + folds) % 2
        curl_rad = clamp(CURL_GAIN * error_rad, HARD_CURL_RAD if hard else MOST_CURL_RAD)
        self.curl_rad = smoothed(self.curl_rad, math.copysign(1.0, folds) * curl_rad, CURL_FILTER, abs(folds))

    def angles_rad(self, joints: int, travel_rad: float) -> Floats:
        links, folds = np.arange(joints + 1), np.arange(-1, 3)
        places = 0.5 + APART * (folds + 0.5 - self.passed)  # from the head
        from_folds = (((links[:, None] + 0.5) / len(links) - places) / HALF_WIDTH).clip(-1, 1)
        slants = (-1.0) ** links * (np.cos(math.pi / 2 * from_folds) @ (-1.0) ** folds)
        angles_rad: Floats = self.curl_rad - min(SLANT_RAD, SLANT_SHARE * travel_rad) * np.diff(slants)
        return angles_rad
