"""Finding how the observer's frame lies to the robot's, from the first fixes."""

import cmath
import math

import msgspec
import numpy as np

from control.estimation.fixes import Pair, pair
from control.model.chain import Points

FEWEST, MOST = 3, 64  # fixes behind a median
AVERAGE_MOVING_S = 2.0  # any longer, and the gyro's drift would pass for part of the frame
BASELINE_M = 0.4  # the travel that shows a direction, when the fixes have no headings
SAME_AXES_RAD = math.radians(5)


class ObserverFrame(msgspec.Struct):
    """What the robot places at p, the observer sees at origin + p·exp(i rotation). None is not yet known."""

    rotation_rad: float | None = None
    origin_m: Pair | None = None
    moving_s: float = 0.0
    rotations_rad: list[float] = []  # as each heading so far would have it
    places_m: list[tuple[Pair, Pair]] = []  # as believed, and as seen

    def learn_heading(self, believed_rad: float, seen_rad: float) -> None:
        self.rotations_rad.append(seen_rad - believed_rad)
        count = len(self.rotations_rad)
        if count >= MOST or (count >= FEWEST and self.moving_s >= AVERAGE_MOVING_S):
            self._settle(cmath.phase(_median(np.exp(1j * np.array(self.rotations_rad)))))

    def learn_place(self, believed: complex, seen: complex) -> None:
        places = self.places_m = self.places_m[::2] if len(self.places_m) >= MOST else self.places_m
        places.append((pair(believed), pair(seen)))
        travelled_m = abs(believed - complex(*places[0][0]))
        if len(places) < FEWEST or (self.rotation_rad is None and travelled_m < BASELINE_M):
            return
        ours, theirs = (np.array(places) @ (1, 1j)).T
        scale = 1.0
        if travelled_m >= BASELINE_M:
            apart = ours - ours[:, None]
            far = np.abs(apart) > BASELINE_M / 2
            ratio = _median((theirs - theirs[:, None])[far] / apart[far])
            scale = abs(ratio)
            if self.rotation_rad is None:
                self._settle(cmath.phase(ratio))
        # The frames are matched where the fixes began, before odometry's scale could add an error.
        rotation = cmath.rect(1.0, self.rotation_rad or 0.0)
        self.origin_m = pair(_median(theirs - rotation * (ours[0] + scale * (ours - ours[0]))))
        self.places_m = []

    def rebase(self, shift: complex, heading_rad: float) -> None:
        """The robot now counts from this place and this heading."""
        back = cmath.rect(1.0, -heading_rad)
        self.places_m = [(pair((complex(*ours) - shift) * back), theirs) for ours, theirs in self.places_m]
        self.rotations_rad = [rotation + heading_rad for rotation in self.rotations_rad]
        if self.rotation_rad is not None:
            if self.origin_m:
                self.origin_m = pair(complex(*self.origin_m) + shift * cmath.rect(1.0, self.rotation_rad))
            self.rotation_rad += heading_rad

    def _settle(self, rotation_rad: float) -> None:
        """Axes that nearly agree were meant to, and the observer knows them better than the robot does."""
        self.rotation_rad = 0.0 if abs(rotation_rad) <= SAME_AXES_RAD else rotation_rad
        self.rotations_rad = []


def _median(points: Points) -> complex:
    # Not np.median, whose first call imports numpy.ma and would stall the loop.
    middle = slice((len(points) - 1) // 2, len(points) // 2 + 1)
    return complex(np.sort(points.real)[middle].mean(), np.sort(points.imag)[middle].mean())
