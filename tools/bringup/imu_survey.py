"""Finding how the IMU sits in the head from where gravity points in a few poses. Vectors are in chip axes."""

import math

import msgspec
import numpy as np

from control.body import Floats, Vector
from control.estimation.rest import could_be_bias
from drivers.imu.chip import GRAVITY_M_S2
from drivers.imu.mounting import chip_to_head
from robot.errors import InputError, RunError
from robot.settings.calibration import ImuCalibration
from tools.bringup.imu_access import Imu, ImuStatistics
from tools.bringup.owner import Gestures, Owner, holding_head

SQUARE_WITHIN_DEG = 3.0  # hands and floors are no better than this
OFFSET_TILT_DEG = 8.5  # an offset of 80 mg on each axis looks like a tilt of up to 8°
AT_REST_DEG_S = 0.6

_REST_S, _HOLD_S = 3.0, 0.5
_LARGEST_OFFSET_G = 0.3  # twice what any datasheet allows
_HELD_DEG_S = 8.0  # a hand trembles
_SETTLE_PATIENCE_S = 15.0
_LEAST_TILT = math.sin(math.radians(35))  # with such an offset, 45° may look like 39°
_AGREEING = math.cos(math.radians(25))
_POLL_S = 0.02
_TRIES = 5
_OFFSET_ROUNDS = 4


def measure_lying(imu: Imu) -> ImuStatistics:
    measured = _steady(imu, _REST_S, AT_REST_DEG_S)
    if not could_be_bias(measured.gyro_rad_s.mean):
        raise RunError("The gyro reads over 25°/s. If the robot is not turning, replace the IMU.")
    return measured


def lay_down(imu: Imu, owner: Owner, where: str = "on a level floor") -> ImuStatistics:
    request = f"Lay the robot on its belly {where}. Let go, and press Enter."
    owner.ask(request, holding_head(0, 0), lambda: imu.clock.sleep(_POLL_S))
    return measure_lying(imu)


def guide(imu: Imu, owner: Owner, lying: ImuStatistics) -> ImuCalibration:
    """Nose up gives the forward axis. The third pose gives it again, and shows a mistake in either."""
    level = _force_g(lying)
    for _ in range(_TRIES):
        nose = _raised(imu, owner, level, "with its NOSE pointing UP", holding_head(0, -70))
        side = _raised(imu, owner, level, "level but rolled over, its LEFT side UP", holding_head(70, 0))
        _, by_nose, by_side = _directions(level, nose, side)
        if by_nose @ by_side > _AGREEING:
            true_g = _without_offset(np.array([level, nose, side]))
            up, by_nose, by_side = _directions(*true_g)
            found = _to_head(up, by_nose + by_side)
            mounted = _calibration(lying, _settled(found, [np.rint(found)], SQUARE_WITHIN_DEG))
            return msgspec.structs.replace(mounted, accelerometer_offset_mg=_offset_mg(level - true_g[0]))
        owner.tell("Those two poses disagree. Left is the robot's own, as it looks ahead. Once more:")
    raise RunError("The poses still disagree. Check that the IMU is fixed in the head. Nothing was saved.")


def from_lying(lying: ImuStatistics, forward: Vector | None, believed_deg: Vector) -> ImuCalibration:
    """Gravity cannot show which way the nose is. Without `forward`, the believed mounting says.

    Nor can one pose tell a small tilt from the accelerometer's offset, so that is no reason for a change.
    """
    up, believed = _unit(_force_g(lying)), np.array(chip_to_head(believed_deg))
    ahead = believed[0] if forward is None else np.array(forward)
    if np.linalg.norm(_level(ahead, up)) < _LEAST_TILT:
        if forward is not None:
            raise InputError("The axis given as --forward points up or down. Is the robot on its belly?")
        ahead = np.cross(believed[1], up)
    found = _to_head(up, ahead)
    return _calibration(lying, _settled(found, [believed, np.rint(found)], OFFSET_TILT_DEG))


def _raised(imu: Imu, owner: Owner, level: Floats, pose: str, gestures: Gestures) -> Floats:
    """What the accelerometer reads in that pose, in g."""
    for _ in range(_TRIES):
        request = f"Hold the head {pose}, by 45° or more. Keep it still, and press Enter."
        owner.ask(request, gestures, lambda: imu.clock.sleep(_POLL_S))
        force = _force_g(_steady(imu, _HOLD_S, _HELD_DEG_S))
        if (tilt := float(np.linalg.norm(_level(_unit(force), _unit(level))))) >= _LEAST_TILT:
            return force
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


def _force_g(measured: ImuStatistics) -> Floats:
    force: Floats = np.array(measured.acceleration_m_s2.mean) / GRAVITY_M_S2
    if not 0.8 < (size := float(np.linalg.norm(force))) < 1.2:
        raise RunError(f"The IMU feels {size:.2f} g at rest. Check `imu.model`, or replace it.")
    return force


def _without_offset(forces_g: Floats) -> Floats:
    """Three poses fix the accelerometer's offset, since each must read 1 g without it. By Newton's method."""
    for _ in range(_OFFSET_ROUNDS):
        sizes = np.linalg.norm(forces_g, axis=1)
        forces_g = forces_g - np.linalg.solve(forces_g / sizes[:, None], sizes - 1)
    return forces_g


def _offset_mg(offset_g: Floats) -> Vector | None:
    """None for one so large that the head must have been swinging."""
    x, y, z = (round(1000 * float(offset), 1) + 0.0 for offset in offset_g)
    return (x, y, z) if np.abs(offset_g).max() < _LARGEST_OFFSET_G else None


def _directions(level: Floats, nose: Floats, side: Floats) -> tuple[Floats, Floats, Floats]:
    """Up, and forward as each of the two raised poses gives it."""
    up = _unit(level)
    return up, _unit(_level(nose, up)), _unit(np.cross(side, up))


def _unit(vector: Floats) -> Floats:
    return vector / float(np.linalg.norm(vector))


def _level(vector: Floats, up: Floats) -> Floats:
    return vector - float(vector @ up) * up


def _to_head(up: Floats, forward: Floats) -> Floats:
    ahead = _unit(_level(forward, up))
    return np.array([ahead, np.cross(up, ahead), up])


def _settled(found: Floats, likely: list[Floats], within_deg: float) -> Floats:
    """The first of the likely mountings that is a rotation and this near to what was found, or else that."""
    for each in likely:
        cosine = (np.trace(each.T @ found) - 1) / 2
        if np.allclose(each @ each.T, np.eye(3)) and cosine > math.cos(math.radians(within_deg)):
            return each
    return found


def _calibration(lying: ImuStatistics, to_head: Floats) -> ImuCalibration:
    x, y, z = (round(float(rate), 3) for rate in to_head @ lying.rate_deg_s)
    return ImuCalibration(_angles_deg(to_head), (x, y, z))


def _angles_deg(to_head: Floats) -> Vector:
    """The inverse of `chip_to_head`. With the chip's x upright, roll and yaw are one turn, given as yaw."""
    # Adding makes −0 into 0, and so −180° into 180°.
    (a, b, _), (d, e, _), (g, h, i) = (to_head + 0.0).tolist()
    pitch = math.atan2(-g, math.hypot(h, i))
    roll, yaw = (math.atan2(h, i), math.atan2(d, a)) if math.hypot(h, i) > 1e-9 else (0.0, math.atan2(-b, e))
    x, y, z = (round(math.degrees(angle), 1) + 0.0 for angle in (roll, pitch, yaw))
    return x, y, z
