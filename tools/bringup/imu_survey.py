"""Finding how the IMU sits in the head from where gravity points in a few poses. Vectors are in chip axes."""

import math

import numpy as np

from control.body import Floats, Vector
from control.estimation.rest import could_be_bias
from drivers.imu.chip import GRAVITY_M_S2
from drivers.imu.mounting import chip_to_head
from robot.errors import InputError, RunError
from robot.settings.calibration import ImuCalibration
from tools.bringup.imu_access import Imu, ImuStatistics
from tools.bringup.owner import Gestures, Owner, holding_head

SQUARE_WITHIN_DEG = 3.0  # hands and an accelerometer's own offset are no better than this
AT_REST_DEG_S = 0.6

_REST_S, _HOLD_S = 3.0, 0.5
_HELD_DEG_S = 8.0  # a hand trembles
_SETTLE_PATIENCE_S = 15.0
_LEAST_TILT = math.sin(math.radians(40))
_AGREEING = math.cos(math.radians(25))
_POLL_S = 0.02
_TRIES = 5


def measure_lying(imu: Imu) -> ImuStatistics:
    measured = _steady(imu, _REST_S, AT_REST_DEG_S)
    if not could_be_bias(measured.gyro_rad_s.mean):
        raise RunError("The gyro reads over 25°/s. If the robot is not turning, replace the IMU.")
    return measured


def guide(imu: Imu, owner: Owner) -> ImuCalibration:
    """Nose up gives the forward axis. The third pose gives it again, and shows a mistake in either."""
    request = "Lay the robot on its belly on a level floor. Let go, and press Enter."
    owner.ask(request, holding_head(0, 0), lambda: imu.clock.sleep(_POLL_S))
    lying = measure_lying(imu)
    up = _up(lying)
    for _ in range(_TRIES):
        forward = _raised(imu, owner, up, "with its NOSE pointing UP", holding_head(0, -70))
        left = _raised(imu, owner, up, "level but rolled over, its LEFT side UP", holding_head(70, 0))
        if forward @ np.cross(left, up) > _AGREEING:
            return _calibration(lying, forward + np.cross(left, up))
        owner.tell("Those two poses disagree. Left is the robot's own, as it looks ahead. Once more:")
    raise RunError("The poses still disagree. Check that the IMU is fixed in the head. Nothing was saved.")


def from_lying(lying: ImuStatistics, forward: Vector | None, believed_deg: Vector) -> ImuCalibration:
    """Gravity cannot show which way the nose is. Without `forward`, the believed mounting says."""
    up = _up(lying)
    if forward is not None:
        if np.linalg.norm(_level(np.array(forward), up)) < _LEAST_TILT:
            raise InputError("The axis given as --forward points up or down. Is the robot on its belly?")
        return _calibration(lying, np.array(forward))
    ahead, left, _ = np.array(chip_to_head(believed_deg))
    is_level = np.linalg.norm(_level(ahead, up)) > _LEAST_TILT
    return _calibration(lying, ahead if is_level else np.cross(left, up))


def _raised(imu: Imu, owner: Owner, up: Floats, pose: str, gestures: Gestures) -> Floats:
    """The side of the head that was raised."""
    for _ in range(_TRIES):
        request = f"Hold the head {pose}, by 45° or more. Keep it still, and press Enter."
        owner.ask(request, gestures, lambda: imu.clock.sleep(_POLL_S))
        side = _level(_up(_steady(imu, _HOLD_S, _HELD_DEG_S)), up)
        if (tilt := float(np.linalg.norm(side))) >= _LEAST_TILT:
            return side / tilt
        owner.tell(f"It is only {math.degrees(math.asin(tilt)):.0f}° from level.")
    raise RunError("The IMU does not feel the head being tilted. Check that it is fixed in the head.")


def _steady(imu: Imu, seconds: float, shake_deg_s: float) -> ImuStatistics:
    give_up_s = imu.clock.monotonic() + _SETTLE_PATIENCE_S
    while (measured := imu.measure(seconds)).shake_deg_s > shake_deg_s:
        if imu.clock.monotonic() > give_up_s:
            raise RunError(
                f"The gyro shakes by {measured.shake_deg_s:.1f}°/s. Keep the robot still; if it was, run "
                "`snakebot doctor`. Nothing was saved."
            )
    return measured


def _up(measured: ImuStatistics) -> Floats:
    force = np.array(measured.acceleration_m_s2.mean)
    size = float(np.linalg.norm(force))
    if not 0.8 < size / GRAVITY_M_S2 < 1.2:
        raise RunError(
            f"The IMU feels {size / GRAVITY_M_S2:.2f} g at rest. Check `imu.model`, or replace it."
        )
    up: Floats = force / size
    return up


def _level(vector: Floats, up: Floats) -> Floats:
    return vector - float(vector @ up) * up


def _calibration(lying: ImuStatistics, forward: Floats) -> ImuCalibration:
    up = _up(lying)
    ahead = _level(forward, up) / np.linalg.norm(_level(forward, up))
    to_head = np.array([ahead, np.cross(up, ahead), up])
    square = np.rint(to_head)
    cosine = (np.trace(square.T @ to_head) - 1) / 2
    if np.array_equal(square @ square.T, np.eye(3)) and cosine > math.cos(math.radians(SQUARE_WITHIN_DEG)):
        to_head = square
    x, y, z = (round(float(rate), 3) for rate in to_head @ lying.rate_deg_s)
    return ImuCalibration(_angles_deg(to_head), (x, y, z))


def _angles_deg(to_head: Floats) -> Vector:
    """The inverse of `chip_to_head`. With the chip's x upright, roll and yaw are one turn, given as yaw."""
    (a, b, _), (d, e, _), (g, h, i) = (
        to_head + 0.0
    ).tolist()  # adding makes −0 into 0, and so −180° into 180°
    pitch = math.atan2(-g, math.hypot(h, i))
    roll, yaw = (math.atan2(h, i), math.atan2(d, a)) if math.hypot(h, i) > 1e-9 else (0.0, math.atan2(-b, e))
    x, y, z = (round(math.degrees(angle), 1) + 0.0 for angle in (roll, pitch, yaw))
    return x, y, z
