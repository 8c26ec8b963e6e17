"""The simulator's MuJoCo model, with what the simulator supplies as it runs: servos, sensors, friction and slope."""

import math
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from control.body import GRAVITY_M_S2, Body
from drivers.mock.st3035.figures import ServoRatings
from robot.core.model import build_model
from robot.head.field import field_deg
from robot.settings.sections import Settings
from robot.settings.sim_section import SimSettings
from tools.describe.elements import add, amend, document
from tools.sim.mujoco_scene import WHEEL_RADIUS, bearers, joint_name, link_name, scene_xml
from tools.sim.scenery.loading import scene_solids

LEAST_FRICTION = 1e-5  # MuJoCo's


def mjcf(settings: Settings, sim: SimSettings) -> str:
    """Raises InputError for a scene that cannot be built."""
    body = build_model(settings).body
    root = ElementTree.fromstring(scene_xml(body, sim, scene_solids(sim, body)))
    root.insert(0, Element("compiler", angle="radian"))
    _add_ground(root, body, sim)
    _add_servos(root, body, settings.servo.torque_limit)
    _add_sensors(root, body, settings)
    return document(root)


def _add_ground(root: Element, body: Body, sim: SimSettings) -> None:
    slope_rad, wheeled = math.radians(sim.slope_deg), sim.belly == "wheels"
    gravity = (-GRAVITY_M_S2 * math.sin(slope_rad), 0, -GRAVITY_M_S2 * math.cos(slope_rad))
    amend(next(root.iter("option")), gravity=gravity)
    add(next(root.iter("worldbody")), "light", directional="true", pos=(0, 0, 3), dir=(0, 0, -1))
    grip = [max(each, LEAST_FRICTION) for each in (sim.across if wheeled else sim.along, sim.across)]
    for link, mass_kg in enumerate(body.link_masses_kg):
        for part in bearers(link, sim):
            amend(_named(root, "pair", part), friction=(*grip, 0, 0, 0))
            if wheeled:
                rolling_nm = sim.along * GRAVITY_M_S2 * mass_kg / 2 * WHEEL_RADIUS * body.link_width_m
                amend(_named(root, "joint", part), frictionloss=rolling_nm)


def _add_servos(root: Element, body: Body, torque_limit: float) -> None:
    """The damping is the motor's back EMF, which gives the servo its top speed."""
    actuators, servo = add(root, "actuator"), body.servo
    torque_nm, damping_nm_s = (
        torque_limit * servo.stall_torque_nm,
        servo.stall_torque_nm / servo.unloaded_rad_s,
    )
    for link, limit_rad in enumerate(body.limits_rad, 1):
        name, travel = joint_name(link), (-limit_rad, limit_rad)
        joint = _named(root, "joint", name)
        amend(joint, range=travel, damping=damping_nm_s, frictionloss=ServoRatings().friction_nm)
        actuator = add(actuators, "position", name=name, joint=name, kp=servo.stiffness_nm_rad)
        amend(actuator, ctrlrange=travel, forcerange=(-torque_nm, torque_nm))


def _add_sensors(root: Element, body: Body, settings: Settings) -> None:
    sensors, head = add(root, "sensor"), _named(root, "body", link_name(0))
    joints = [joint_name(link) for link in range(1, body.joint_count + 1)]
    for kind, word, owner in (
        ("jointpos", "angle", "joint"),
        ("jointvel", "rate", "joint"),
        ("actuatorfrc", "torque", "actuator"),
    ):
        for joint in joints:
            add(sensors, kind, name=f"{joint}_{word}", **{owner: joint})
    if settings.imu.model != "none":
        add(head, "site", name="imu")
        add(sensors, "gyro", name="gyro", site="imu")
        add(sensors, "accelerometer", name="accelerometer", site="imu")
        add(sensors, "framequat", name="attitude", objtype="site", objname="imu")
    if settings.camera.enabled:
        width_px, height_px = settings.camera.size_px
        half_width = math.tan(math.radians(field_deg(settings.camera.lens, width_px, height_px)) / 2)
        tall_deg = math.degrees(2 * math.atan(half_width * height_px / width_px))
        # At the tip of the tube's round end, which would otherwise hide all.
        tip_m = (body.link_lengths_m[0] + body.link_width_m) / 2
        add(head, "camera", name="head", pos=(tip_m, 0, 0), xyaxes=(0, -1, 0, 0, 0, 1), fovy=tall_deg)


def _named(root: Element, tag: str, name: str) -> Element:
    return next(each for each in root.iter(tag) if each.get("name") == name)
