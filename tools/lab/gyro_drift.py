"""The gyro's error through a simulated drive. No steering can know of it, so steering is judged without it."""

import math

import numpy as np

from robot.core.records import Tick
from tools.analysis.figures import Track, cycle_means
from tools.sim.simulation import Simulation


class GyroDrift:
    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        # The time, the phase, and the head's yaw less its estimate.
        self._samples: list[tuple[float, float, float]] = []

    def watch(self, tick: Tick) -> None:
        aims, believed_rad = tick.outputs.aims, tick.outputs.estimates.head_yaw_rad
        if (tick.number % 10 and self._samples) or not aims or aims.phase_rad is None or believed_rad is None:
            return
        error_rad = self._simulation.rig.truth().head_yaw_rad - believed_rad
        self._samples.append((tick.inputs.time_s, aims.phase_rad, error_rad))

    def has_watched(self, cycles: float, seconds: float) -> bool:
        if not self._samples:
            return False
        (first_s, first_rad, _), (last_s, last_rad, _) = self._samples[0], self._samples[-1]
        return last_rad - first_rad >= cycles * math.tau and last_s - first_s >= seconds

    def taken_from(self, track: Track) -> Track:
        assert track.headings_rad is not None and track.head_yaws_rad is not None
        times_s, phases_rad, errors_rad = np.array(self._samples).T
        # A mean over each cycle, so that the estimate's lag cannot hide any of the sway.
        drift_rad = cycle_means(times_s, phases_rad, errors_rad - errors_rad[0])
        drift_rad = np.interp(track.times_s, times_s - times_s[0], drift_rad)
        return track._replace(
            headings_rad=track.headings_rad - drift_rad, head_yaws_rad=track.head_yaws_rad - drift_rad
        )
