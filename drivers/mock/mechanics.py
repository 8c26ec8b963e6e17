"""Where the mock servos' electronics end and a world's mechanics begin."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(slots=True)
class Motors:
    """What each servo's motor does during one step of a world. The torque on a joint at angle q is

        clip(stiffness × beyond(target − q, play / 2), ±limit) − damping × q̇ − friction × sign(q̇)

    where beyond(e, d) = e − clip(e, ±d). With torque off, `limit_nm` is 0 and the damping is the gears'.
    """

    target_rad: Floats
    stiffness_nm_rad: Floats
    limit_nm: Floats
    damping_nm_s: Floats
    friction_nm: Floats  # a jammed joint has a large one
    play_rad: Floats | float
    inertia_kg_m2: Floats | float  # the rotor's, seen from the output shaft

    def drive_nm(self, angles_rad: Floats) -> Floats:
        """The torque before damping and friction. `np.clip` would take three times as long."""
        error = self.target_rad - angles_rad
        slack = self.play_rad / 2
        beyond = error - np.minimum(np.maximum(error, -slack), slack)
        return np.minimum(np.maximum(self.stiffness_nm_rad * beyond, -self.limit_nm), self.limit_nm)
