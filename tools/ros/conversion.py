"""From our values to ROS's messages of joints, IMU, odometry and frames, by REP 103 and 105.

`base_link` is level, at the centre of mass, with x along the heading: what `cmd_vel` and odometry mean on a
body with no fixed chassis. What is not known is left out, and never made up.
"""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from control.estimation.attitude import Quaternion, multiply, rotate
from control.model.kinematics import link_frames
from robot.core.model import build_model
from robot.settings.sections import Settings
from tools.describe.urdf import joint_origin_m, urdf
from tools.ros import topics
from tools.ros.moment import Moment
from tools.ros.odom_frame import OdomFrame
from tools.ros.topics import Fields, Messages, header, wxyz, xyz
from tools.sim.mujoco_scene import HINGE_AXES, joint_name, link_name

ODOM, ORIGIN, BASE, IMU_FRAME, CAMERA_FRAME = (
    "odom",
    "origin",
    "base_link",
    "imu_link",
    "camera_optical_frame",
)
UNTURNED: Quaternion = (1.0, 0.0, 0.0, 0.0)
OPTICAL: Quaternion = (0.5, -0.5, 0.5, -0.5)  # z forward, x right and y down
NOT_MEASURED = [-1.0] + [0.0] * 8  # as a covariance of `Imu`
LONGEST_STEP_S = 1.5  # no rate is worked out across a longer gap


class Converter:
    """Give it the moments in order: rates come from one to the next."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._body = settings, build_model(settings).body
        self._mass_shares = self._body.link_masses_kg / self._body.link_masses_kg.sum()
        self._odom = OdomFrame()
        self._last: Moment | None = None

    def opening(self, stamp_ns: int) -> Messages:
        """What never changes."""
        head, middle_m = link_name(0), (-self._body.link_lengths_m[0] / 2, 0, 0)
        parts = [
            _transform(stamp_ns, head, IMU_FRAME, middle_m, UNTURNED),
            _transform(stamp_ns, head, CAMERA_FRAME, (0, 0, 0), OPTICAL),
        ]
        return [
            (topics.DESCRIPTION, {"data": urdf(self._settings)}),
            (topics.TF_STATIC, {"transforms": parts}),
        ]

    def messages(self, moment: Moment, stamp_ns: int) -> Messages:
        last, self._last = self._last, moment
        if last and not 0 < moment.time_s - last.time_s <= LONGEST_STEP_S:
            last = None
        turned_rad = self._odom.turn_rad
        self._odom.follow(moment)
        odometry = self._odometry(moment, last, self._odom.turn_rad - turned_rad, stamp_ns)
        transforms = [*self._placing(moment, odometry, stamp_ns), *self._bending(moment, stamp_ns)]
        messages = [
            (topics.JOINTS, _joints(moment, last, stamp_ns)),
            (topics.IMU, self._imu(moment, stamp_ns)),
            (topics.ODOMETRY, odometry),
            (topics.TF, {"transforms": transforms} if transforms else None),
        ]
        return [(topic, fields) for topic, fields in messages if fields]

    def _imu(self, moment: Moment, stamp_ns: int) -> Fields | None:
        if moment.gyro_rad_s is None or moment.acceleration_m_s2 is None:
            return None
        fields: Fields = {
            "header": header(stamp_ns, IMU_FRAME),
            "angular_velocity": xyz(moment.gyro_rad_s),
            "linear_acceleration": xyz(moment.acceleration_m_s2),
        }
        if moment.attitude is None:
            return fields | {"orientation": wxyz(UNTURNED), "orientation_covariance": NOT_MEASURED}
        return fields | {"orientation": wxyz(multiply(_turn(self._odom.turn_rad), moment.attitude))}

    def _odometry(
        self, moment: Moment, last: Moment | None, zeroed_rad: float, stamp_ns: int
    ) -> Fields | None:
        """`zeroed_rad` is how far heading 0 has moved since `last`."""
        if moment.position_m is None or moment.heading_rad is None or moment.speed_m_s is None:
            return None
        place_m, turn_rad_s = self._odom.place_m(moment.position_m), 0.0
        if last and last.heading_rad is not None:
            turned_rad = math.remainder(moment.heading_rad + zeroed_rad - last.heading_rad, math.tau)
            turn_rad_s = turned_rad / (moment.time_s - last.time_s)
        facing = _turn(moment.heading_rad + self._odom.turn_rad)
        return {
            "header": header(stamp_ns, ODOM),
            "child_frame_id": BASE,
            "pose": {"pose": {"position": xyz((place_m.real, place_m.imag, 0)), "orientation": wxyz(facing)}},
            "twist": {"twist": {"linear": xyz((moment.speed_m_s, 0, 0)), "angular": xyz((0, 0, turn_rad_s))}},
        }

    def _placing(self, moment: Moment, odometry: Fields | None, stamp_ns: int) -> Iterator[Fields]:
        """The frames from `odom` to the head."""
        if odometry:
            pose, origin_m = odometry["pose"]["pose"], self._odom.origin_m
            yield _transform(
                stamp_ns, ODOM, BASE, pose["position"].values(), tuple(pose["orientation"].values())
            )
            yield _transform(
                stamp_ns, ODOM, ORIGIN, (origin_m.real, origin_m.imag, 0), _turn(self._odom.turn_rad)
            )
        if moment.attitude and moment.heading_rad is not None and None not in moment.angles_rad:
            body, head = self._body, multiply(_turn(-moment.heading_rad), moment.attitude)
            frames = link_frames(body.link_lengths_m, body.axes, np.array(moment.angles_rad))
            x, y, z = (self._mass_shares @ frames.centres_m).tolist()
            nose_m = rotate(head, (body.link_lengths_m[0] / 2 - x, -y, -z))
            yield _transform(stamp_ns, BASE, link_name(0), nose_m, head)

    def _bending(self, moment: Moment, stamp_ns: int) -> Iterator[Fields]:
        """The URDF's joints."""
        for link, (axis, angle_rad) in enumerate(zip(self._body.axes, moment.angles_rad, strict=True), 1):
            if angle_rad is not None:
                origin_m, bend = joint_origin_m(self._body, link), _turn(angle_rad, HINGE_AXES[axis])
                yield _transform(stamp_ns, link_name(link - 1), link_name(link), origin_m, bend)


def _joints(moment: Moment, last: Moment | None, stamp_ns: int) -> Fields | None:
    angles_rad = {joint: angle for joint, angle in enumerate(moment.angles_rad) if angle is not None}
    rates_rad_s = [
        (angle - before) / (moment.time_s - last.time_s)
        for joint, angle in angles_rad.items()
        if last and (before := last.angles_rad[joint]) is not None
    ]
    if not angles_rad:
        return None
    return {
        "header": header(stamp_ns),
        "name": [joint_name(joint + 1) for joint in angles_rad],
        "position": list(angles_rad.values()),
        "velocity": rates_rad_s if len(rates_rad_s) == len(angles_rad) else [],
    }


def _turn(angle_rad: float, axis: Iterable[float] = (0, 0, 1)) -> Quaternion:
    x, y, z = (part * math.sin(angle_rad / 2) for part in axis)
    return math.cos(angle_rad / 2), x, y, z


def _transform(stamp_ns: int, parent: str, child: str, offset_m: Iterable[float], turn: Quaternion) -> Fields:
    return {
        "header": header(stamp_ns, parent),
        "child_frame_id": child,
        "transform": {"translation": xyz(offset_m), "rotation": wxyz(turn)},
    }
