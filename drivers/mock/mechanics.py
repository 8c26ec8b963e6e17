"""Where the mock servos' electronics end and a world's mechanics begin."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(slots=True)
class Motors:
    """What each servo's motor does during one step of a world. The torque on a joint at angle q is

        clip(stiffness × beyond(target − q, play / 2), ±limit) − damping × q̇ − friction × sign(q̇)

    where beyond(e, d) = e − clip(e, ±d). With torque off, `limit_nm` is 0 and the damping is the gears'.
    """

    target_rad: NDArray[np.float64]
    stiffness_nm_rad: NDArray[np.float64]
    limit_nm: NDArray[np.float64]
    damping_nm_s: NDArray[np.float64]
    friction_nm: NDArray[np.float64]  # a jammed joint has a large one
    play_rad: float
    inertia_kg_m2: float  # the rotor's, seen from the output shaft
