"""The body as URDF. That puts a link's frame on its joint, at its front end. The head's is at the nose."""

from xml.etree.ElementTree import Element

from control.body import Body, Vector
from robot.core.model import build_model
from robot.settings.sections import Settings
from tools.describe.elements import add, document
from tools.sim.mujoco_scene import HINGE_AXES, inertias_kg_m2, joint_name, link_name

PAINTS = {"head": (0.9, 0.5, 0.1, 1), "body": (0.35, 0.4, 0.45, 1)}


def urdf(settings: Settings) -> str:
    body, root = build_model(settings).body, Element("robot", name="snakebot")
    for name, paint in PAINTS.items():
        add(add(root, "material", name=name), "color", rgba=paint)
    _link(root, body, 0)
    for link in range(1, body.joint_count + 1):
        _joint(root, body, link, settings.servo.torque_limit * settings.servo.stall_torque_nm)
        _link(root, body, link)
    return document(root)


def joint_origin_m(body: Body, link: int) -> Vector:
    """Where this link begins, in the frame of the link ahead."""
    return -float(body.link_lengths_m[link - 1]), 0.0, 0.0


def _link(root: Element, body: Body, link: int) -> None:
    length_m, width_m = body.link_lengths_m[link], body.link_width_m
    element = add(root, "link", name=link_name(link))
    inertial, visual, collision = (add(element, tag) for tag in ("inertial", "visual", "collision"))
    for part in (inertial, visual, collision):
        add(part, "origin", xyz=(-length_m / 2, 0, 0), rpy=(0, 0, 0))
    roll, turn = inertias_kg_m2(body, link)
    add(inertial, "mass", value=body.link_masses_kg[link])
    add(inertial, "inertia", ixx=roll, iyy=turn, izz=turn, ixy=0, ixz=0, iyz=0)
    for part in (visual, collision):
        add(add(part, "geometry"), "box", size=(length_m, width_m, width_m))
    add(visual, "material", name="body" if link else "head")


def _joint(root: Element, body: Body, link: int, torque_nm: float) -> None:
    joint, limit_rad = add(root, "joint", name=joint_name(link), type="revolute"), body.limits_rad[link - 1]
    add(joint, "parent", link=link_name(link - 1))
    add(joint, "child", link=link_name(link))
    add(joint, "origin", xyz=joint_origin_m(body, link), rpy=(0, 0, 0))
    add(joint, "axis", xyz=HINGE_AXES[body.axes[link - 1]])
    add(joint, "limit", lower=-limit_rad, upper=limit_rad, effort=torque_nm, velocity=body.servo.speed_rad_s)
