"""Finding the gyro's scale from whole turns by hand, between two rests against the same straight edge.

The turns go through the firmware's own attitude filter, so wobble on the way costs nothing. What is left is how
well the head was put back, shared among the turns.
"""

import math

import numpy as np

from control.body import Floats
from control.estimation.attitude import Attitude
from drivers.imu.chip import GRAVITY_M_S2
from drivers.imu.mounting import chip_to_head
from drivers.reports import ImuReport
from robot.errors import RunError
from robot.settings.calibration import ImuCalibration
from tools.bringup.imu_access import Imu
from tools.bringup.imu_survey import lay_down, measure_lying
from tools.bringup.imu_warm_up import HeatSurvey
from tools.bringup.owner import Owner, turning

FEWEST_TURNS, MOST_TURNS = 2, 8  # with more, one turn too many could pass for the scale's error
MOST_SCALE_ERROR = 0.05  # datasheets allow 0.03

_TRIES = 3
_POLL_S = 0.05
_LONGEST_GAP_S = 0.15
_MOVING_RAD_S, _MARGIN_S = math.radians(2), 1.0
_SAME_TILT_M_S2 = GRAVITY_M_S2 * math.radians(5)


class TurnsError(RunError):
    """These turns give no scale, but others might."""


class RecordedTurns:
    """What the IMU felt from one rest to the next, in chip axes."""

    def __init__(self, imu: Imu, owner: Owner, count: int, heat: HeatSurvey) -> None:
        self._imu = imu
        self._before = lay_down(imu, owner, "with the side of its HEAD against a straight edge")
        self._samples = list(self._before.samples)
        self._temperatures_c = [self._before.temperature_c or 0.0] * len(self._samples)
        request = (
            f"Turn the robot through {count} whole turns, all one way and roughly level. Put its head back "
            "against the edge just as it was. Let go, and press Enter."
        )
        owner.ask(request, turning(count), self._listen)
        # Enter may come before the robot has settled, so all is kept while its rest is waited for.
        self._after = measure_lying(Imu(self._collect, imu.clock))
        heat.add(self._before)
        heat.add(self._after)
        self._slope_rad_s_per_c = np.array(heat.fit.slope_rad_s_per_c)

    def counted(self, found: ImuCalibration) -> float:
        """How many turns the gyro made of it. Raises TurnsError."""
        if (
            math.dist(self._before.acceleration_m_s2.mean, self._after.acceleration_m_s2.mean)
            > _SAME_TILT_M_S2
        ):
            raise TurnsError("The robot does not lie as it did before the turns: put it on its belly again.")
        times_s = np.array([sample.time_s for sample in self._samples])
        rates = self._without_bias(times_s)
        moving_s = times_s[np.linalg.norm(rates, axis=1) > _MOVING_RAD_S]
        if not len(moving_s):
            raise TurnsError("The gyro felt no turn. Turn the robot first, and press Enter afterwards.")
        # However long the robot lay waiting, what is left of the bias must not add up meanwhile.
        during = (times_s > moving_s[0] - _MARGIN_S) & (times_s < moving_s[-1] + _MARGIN_S)
        if (gap_s := np.diff(times_s)[during[1:] | during[:-1]].max()) > _LONGEST_GAP_S:
            raise TurnsError(
                f"The IMU gave no samples for {gap_s:.1f} s of the turns. Turn more gently, and check its leads."
            )
        offset_m_s2 = np.array(found.accelerometer_offset_mg or 0.0) * GRAVITY_M_S2 / 1000
        forces = np.array([sample.acceleration_m_s2 for sample in self._samples]) - offset_m_s2
        to_head, attitude = np.array(chip_to_head(found.mounting_deg)), Attitude()
        columns = times_s[during], rates[during] @ to_head.T, forces[during] @ to_head.T
        for time_s, rate, force in zip(*(column.tolist() for column in columns), strict=True):
            attitude.update(time_s, rate, force, joints_still=False)
        return abs(attitude.yaw_rad) / math.tau

    def _listen(self) -> None:
        self._imu.clock.sleep(_POLL_S)
        self._collect()

    def _collect(self) -> ImuReport:
        report = self._imu.collect()
        self._samples += report.samples
        self._temperatures_c += [report.temperature_c or 0.0] * len(report.samples)
        return report

    def _without_bias(self, times_s: Floats) -> Floats:
        """The bias follows the temperature, and what that leaves goes in a straight line from rest to rest."""
        warming = np.outer(self._temperatures_c, self._slope_rad_s_per_c)
        rates: Floats = np.array([sample.gyro_rad_s for sample in self._samples]) - warming
        first, last = slice(len(self._before.samples)), slice(-len(self._after.samples), None)
        share = (times_s - times_s[first].mean()) / (times_s[last].mean() - times_s[first].mean())
        rates -= np.outer(1 - share, rates[first].mean(axis=0)) + np.outer(share, rates[last].mean(axis=0))
        return rates


def measure_scale(imu: Imu, owner: Owner, found: ImuCalibration, count: int, heat: HeatSurvey) -> float:
    """What the rate about the head's z must be multiplied by."""
    problem = ""
    for _ in range(_TRIES):
        if problem:
            owner.tell(f"{problem} Once more:")
        try:
            return _scale(RecordedTurns(imu, owner, count, heat).counted(found), count)
        except TurnsError as error:
            problem = str(error)
    raise RunError(f"{problem} Nothing was saved.")


def _scale(counted: float, count: int) -> float:
    if abs(counted / count - 1) <= MOST_SCALE_ERROR:
        return round(count / counted, 5)
    whole = round(counted)
    if not whole:
        raise TurnsError(f"The gyro counted {counted:.2f} turns, not {count}. Make them all the same way.")
    if abs(counted / whole - 1) <= MOST_SCALE_ERROR:
        raise TurnsError(
            f"The gyro counted {whole} whole turn{'s' * (whole > 1)}, not {count}. Count them aloud."
        )
    raise TurnsError(
        f"The gyro counted {counted:.2f} turns for {count}, but no sound one is off by over {MOST_SCALE_ERROR:.0%}. "
        "End with the head as it began; if it was, check `imu.model`, or replace the IMU."
    )
