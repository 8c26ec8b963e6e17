"""The moves that `calibrate servos` makes with one joint, and the figures that they give."""

import math
from contextlib import suppress

import numpy as np

from drivers.st3035 import registers as reg
from drivers.st3035.bus import Bus
from drivers.st3035.eeprom import set_until_power_off
from drivers.st3035.registers import RATED_V, STEPS_PER_DEGREE
from drivers.trouble import DeviceError
from robot.errors import RunError
from robot.settings.calibration import ServoCalibration
from robot.settings.configuration import Configuration
from robot.settings.sections import Joint
from tools.bringup.imu_access import open_imu
from tools.bringup.nudge import holding, refuse_if_latched
from tools.bringup.scan import read_sound_table, warn_of_oddities
from tools.bringup.servo_fit import fastest_deg_s, fit_delays, fit_drive, fit_weight
from tools.bringup.servo_moves import Move, Mover
from tools.common.warning import warn

SWING_DEG = 20.0  # to either side of where the joint lies

_CRAWL_DEG_S, _WALK_DEG_S = 4.4, 35.0
_DASH_SHARE = 0.5  # of the top speed, which leaves torque for accelerating
_LEVEL_DEG = 20.0
_LOOK_S = 0.2
# Shares of the supply. Weight that pulls to the middle passes for speed; one that pulls one way mostly cancels.
_MOST_LIFT, _MOST_LEAN = 0.01, 0.02
_MOST_SPEED_RATIO = 1.1


def refuse_unless_on_belly(configuration: Configuration, mock: bool) -> None:
    """By the IMU, if one answers."""
    settings = configuration.settings.imu
    if settings.model == "none":
        return
    try:
        with open_imu(configuration, mock, settings.mounting_deg) as imu:
            x, y, z = imu.measure(_LOOK_S).acceleration_m_s2.mean
    except DeviceError as error:
        warn(f"the IMU cannot tell how the robot lies: {error.trouble.seen}.")
        return
    if (tilt_deg := math.degrees(math.atan2(math.hypot(x, y), z))) > _LEVEL_DEG:
        raise RunError(
            f"The IMU says that the head is {tilt_deg:.0f}° from level. Lay the robot on its belly, on a level "
            "floor; if it lies so, run `snakebot calibrate imu` first. Nothing was moved."
        )


def measure_servo(bus: Bus, configuration: Configuration, joint: Joint) -> ServoCalibration:
    servo = configuration.settings.servo
    table = read_sound_table(bus, joint.id, joint.offset)
    warn_of_oddities(joint.id, table)
    _check_room(joint, bus.read(joint.id, reg.POSITION), table)
    ceiling_deg_s2 = _lift_acceleration_limit(bus, joint.id) * reg.ACCELERATION_STEPS_S2 / STEPS_PER_DEGREE
    phase = reg.PHASE.decode(table)
    speed = reg.speed_setting(_WALK_DEG_S * STEPS_PER_DEGREE, phase)
    with holding(bus, joint.id, speed, servo.torque_limit):
        mover = Mover(bus, joint.id, phase, lambda: refuse_if_latched(configuration.paths.state))
        walks = _swing(mover, SWING_DEG / 2, _WALK_DEG_S, 6)
        one, other = fit_weight(walks)
        if (one + other) / 2 > _MOST_LIFT or abs(one - other) / 2 > _MOST_LEAN:
            raise _lifts_weight(joint, "drive")
        crawls = _swing(mover, 1.5 + _play_seen_deg(walks) / 2, _CRAWL_DEG_S, 2)
        drive = fit_drive([*crawls, *walks])
        if drive is None:
            sprints = _swing(mover, SWING_DEG, servo.speed_limit_deg_s, 2)
            slower, faster = sorted(fastest_deg_s([each]) for each in sprints)
            if faster > _MOST_SPEED_RATIO * slower:
                raise _lifts_weight(joint, "speed")
            drive = fastest_deg_s(sprints), 0.0
        top_deg_s, friction = drive
        dash_deg_s = min(_DASH_SHARE * top_deg_s * servo.torque_limit, servo.speed_limit_deg_s)
        # A dash no faster than the walk shows nothing, and then the registers' limit has to stand.
        dashes = _swing(mover, SWING_DEG, dash_deg_s, 6) if dash_deg_s > 1.5 * _WALK_DEG_S else walks
        mover.move(0.0, 2 * _WALK_DEG_S)

    slack_deg, lag_s, acceleration_deg_s2 = fit_delays(crawls, walks, dashes, ceiling_deg_s2)
    # The loop's stiffness follows the supply. Part of the slack is the error that overcomes friction.
    strength = bus.read(joint.id, reg.VOLTAGE) / 10 / RATED_V or 1.0
    sag_deg = math.degrees(friction * servo.stall_torque_nm / servo.stiffness_nm_rad) / strength
    play_deg = max(2 * (slack_deg - sag_deg), 0.0)
    return ServoCalibration(lag_s * strength, play_deg, top_deg_s, acceleration_deg_s2)


def _lifts_weight(joint: Joint, evidence: str) -> RunError:
    return RunError(
        f"Servo {joint.id} seems to lift weight: its {evidence} differs by direction. Lay the robot on its belly, "
        "on a level floor, and use a joint that goes sideways. Nothing was saved."
    )


def _swing(mover: Mover, side_deg: float, speed_deg_s: float, count: int) -> list[Move]:
    """Moves from side to side, as many each way, so that a steady load cancels."""
    mover.move(-side_deg, 2 * _WALK_DEG_S)
    return [mover.move(side_deg * (-1) ** turn, speed_deg_s) for turn in range(count)]


def _play_seen_deg(moves: list[Move]) -> float:
    return 2 * max(float(np.mean([move.distance_deg - move.angles_deg[-1] for move in moves])), 0.0)


def _check_room(joint: Joint, count: int, table: bytes) -> None:
    travel, swing = joint.limit_deg * STEPS_PER_DEGREE, SWING_DEG * STEPS_PER_DEGREE
    lowest = max(joint.zero - travel, reg.MIN_POSITION.decode(table))
    highest = min(joint.zero + travel, reg.MAX_POSITION.decode(table))
    if not lowest + swing <= count <= highest - swing:
        raise RunError(
            f"Servo {joint.id} lies {abs(count - joint.zero) / STEPS_PER_DEGREE:.0f}° from straight, with no room "
            f"to swing by {SWING_DEG:g}°. Lay the robot straight; if it is, run `snakebot calibrate joints`."
        )


def _lift_acceleration_limit(bus: Bus, servo_id: int) -> int:
    """As the service does, unsaved. Returns the limit that then holds. Some firmware hides the register."""
    limit = 0
    with suppress(DeviceError):
        limit = bus.read(servo_id, reg.ACCELERATION_LIMIT)
        if 0 < limit < reg.TOP_ACCELERATION:
            set_until_power_off(bus, servo_id, reg.ACCELERATION_LIMIT, reg.TOP_ACCELERATION)
            limit = reg.TOP_ACCELERATION
    return min(limit, reg.TOP_ACCELERATION) or reg.TOP_ACCELERATION
