"""The topics that go out. A message is plain data by ROS's field names; what it leaves out keeps ROS's default."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from control.estimation.attitude import Quaternion

Fields = dict[str, Any]


class Topic(NamedTuple):
    name: str  # with no slash in front, it follows the node's namespace
    kind: str
    latched: bool = False  # it is sent once, and kept for whoever comes later


JOINTS = Topic("joint_states", "sensor_msgs/msg/JointState")
IMU = Topic("imu/data", "sensor_msgs/msg/Imu")
ODOMETRY = Topic("odom", "nav_msgs/msg/Odometry")
TF = Topic("/tf", "tf2_msgs/msg/TFMessage")
TF_STATIC = Topic("/tf_static", "tf2_msgs/msg/TFMessage", latched=True)
DESCRIPTION = Topic("robot_description", "std_msgs/msg/String", latched=True)
BATTERY = Topic("battery_state", "sensor_msgs/msg/BatteryState")
DIAGNOSTICS = Topic("/diagnostics", "diagnostic_msgs/msg/DiagnosticArray")
PICTURES = Topic("camera/image_raw/compressed", "sensor_msgs/msg/CompressedImage")
LENS = Topic("camera/camera_info", "sensor_msgs/msg/CameraInfo")
TOPICS = (JOINTS, IMU, ODOMETRY, TF, TF_STATIC, DESCRIPTION, BATTERY, DIAGNOSTICS, PICTURES, LENS)

Messages = list[tuple[Topic, Fields]]


def header(stamp_ns: int, frame: str = "") -> Fields:
    seconds, nanoseconds = divmod(stamp_ns, 10**9)
    return {"stamp": {"sec": seconds, "nanosec": nanoseconds}, "frame_id": frame}


def xyz(vector: Iterable[float]) -> Fields:
    return dict(zip("xyz", map(float, vector), strict=True))


def wxyz(quaternion: Quaternion) -> Fields:
    return dict(zip("wxyz", map(float, quaternion), strict=True))
