"""From the settings, which people write, to the model, which the maths reads."""

import math

import numpy as np

from control.body import Body, Model, Servo
from control.model.ground import USUAL_BELLY
from robot.core.joints import JointMap
from robot.settings.sections import Settings

USABLE_SHARE = 0.8  # of the torque limit, which stays clear of the stall guard


def build_model(settings: Settings) -> Model:
    joints, servo = settings.body.joints, settings.servo
    travel = JointMap(settings.body)
    # The limit is on the motor's duty, so it lowers the top speed as well as the torque.
    usable_nm = USABLE_SHARE * servo.torque_limit * servo.stall_torque_nm
    body = Body(
        link_lengths_m=np.full(len(joints) + 1, settings.body.link_length_m, dtype=float),
        link_masses_kg=np.full(len(joints) + 1, settings.body.link_mass_kg, dtype=float),
        link_width_m=settings.body.link_width_m,
        axes=tuple(joint.axis for joint in joints),
        limits_rad=np.minimum(np.negative(travel.lowest_rad), travel.highest_rad),
        servo=Servo(
            speed_rad_s=math.radians(
                min(servo.speed_limit_deg_s, servo.top_speed_deg_s * servo.torque_limit)
            ),
            acceleration_rad_s2=math.radians(servo.acceleration_deg_s2),
            lag_s=servo.lag_s,
            play_rad=math.radians(servo.play_deg),
            stiffness_nm_rad=servo.stiffness_nm_rad,
            rated_torque_nm=min(servo.rated_torque_nm, usable_nm),
            stall_torque_nm=servo.stall_torque_nm,
            usable_torque_nm=usable_nm,
            unloaded_rad_s=math.radians(servo.top_speed_deg_s),
        ),
    )
    unknown = settings.ground.is_unknown
    return Model(body, USUAL_BELLY if unknown else settings.ground, 1 / settings.loop.rate_hz, unknown)
