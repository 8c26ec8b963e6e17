"""This process is a user's ROS program, beside the node and the mock robot. test_node.py runs it in a namespace."""

import io
import math
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import rclpy
from geometry_msgs.msg import PoseStamped, TransformStamped, Twist, TwistStamped
from PIL import Image
from rclpy.serialization import deserialize_message, serialize_message
from std_srvs.srv import Trigger

from robot.link.messages import Drive, Steer
from robot.recorder import layout
from robot.settings.sections import Settings
from tests.support.ros_namespace import require_only_loopback
from tests.support.service import SNAKEBOT, wait_for
from tests.support.simulated import QUICK, driving
from tools.logs.reader import Log
from tools.ros import topics
from tools.ros.conversion import Converter
from tools.ros.moment import moment_of
from tools.ros.publishers import LATCHED
from tools.ros.rclpy_types import filled, ros_type

require_only_loopback()
SETS = [f"--set={each}" for each in (*QUICK, "loop.rate_hz=25")]
LENS = "{width_px: 320, height_px: 240, focal_px: [250, 251], centre_px: [159.5, 119.5]}"
DDS_GROUP = "0100FFEF"  # 239.255.0.1, as /proc/net/igmp writes it


class User:
    def __init__(self, folder):
        self.node, self.process = rclpy.create_node("user"), None
        self._output = folder / "node.txt"

    def launch(self, *arguments):
        with self._output.open("w") as file:
            command = [*SNAKEBOT, "ros", "--rate=25", *arguments]
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=file, stderr=file)
        self.until(lambda: "Ready" in self.output)

    @property
    def output(self):
        return self._output.read_text()

    def until(self, condition, meanwhile=lambda: None):
        def attempt():
            assert self.process.poll() is None, self.output
            meanwhile()
            for _ in range(10):
                rclpy.spin_once(self.node, timeout_sec=0.002)
            return condition()

        return wait_for(attempt, timeout_s=60)

    def next_on(self, topic, namespace="", meanwhile=lambda: None):
        heard, name = [], namespace + topic.name
        listener = self.node.create_subscription(
            ros_type(topic.kind), name, heard.append, LATCHED if topic.latched else 1
        )
        try:
            return self.until(lambda: heard, meanwhile)[-1]
        finally:
            self.node.destroy_subscription(listener)

    def call(self, name):
        client = self.node.create_client(Trigger, name)
        self.until(client.service_is_ready)
        answer = client.call_async(Trigger.Request())
        self.until(answer.done)
        self.node.destroy_client(client)
        return answer.result()

    def sender(self, name, message):
        publisher = self.node.create_publisher(type(message), name, 1)
        self.until(publisher.get_subscription_count)
        return lambda: publisher.publish(message)

    def drive(self, service, send, start="snakebot/start", until=lambda status: True):
        """A busy machine may let the lease run out, and it then starts again."""

        def steer():
            if not service.status().drive:
                assert self.call(start).success
            send()
            time.sleep(0.05)

        return self.until(lambda: (status := service.status()).drive and until(status) and status, steer)


@pytest.fixture
def user(tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
        rclpy.init()
        user = User(tmp_path)
    yield user
    rclpy.shutdown()
    if user.process:
        user.process.kill()
        user.process.wait()
        assert "Traceback" not in user.output, user.output


def twist(speed_m_s, turn_rad_s=0.0):
    return filled(Twist(), {"linear": {"x": speed_m_s}, "angular": {"z": turn_rad_s}})


def silences_s(service):
    """On the robot's clock, from the last word of each drive that expired to the last tick that it drove."""
    (path,) = Path(service.paths.logs).glob("*.mcap")
    ticks = [tick for _, tick in Log(path).read(layout.TICK)]
    word_s = driven_s = math.nan
    for tick in ticks:
        if any(event.outcome == "expired" for event in tick.outputs.events):
            yield driven_s - word_s
        if any(isinstance(command, Drive | Steer) for command in tick.inputs.commands):
            word_s = tick.inputs.time_s
        driven_s = tick.inputs.time_s


def test_on_the_robot(start_service, user):
    service = start_service(*SETS, "--set=body.link_length_m=0.15", camera=True)
    user.launch()
    assert DDS_GROUP not in Path("/proc/net/igmp").read_text()
    assert 'xyz="-0.15 0 0"' in user.next_on(topics.DESCRIPTION).data
    assert user.next_on(topics.BATTERY).voltage == pytest.approx(12, abs=0.3)
    assert user.next_on(topics.IMU).linear_acceleration.z == pytest.approx(9.81, abs=1)
    picture = user.next_on(topics.PICTURES)
    assert Image.open(io.BytesIO(picture.data)).size == (640, 480)
    assert picture.header.stamp.sec == pytest.approx(time.time(), abs=30)

    send = user.sender("cmd_vel", twist(0.06, 0.1))
    user.until(lambda: "ignored until `start`" in user.output, send)
    assert service.status().state == "idle"
    status = user.drive(service, send, until=lambda status: (status.position_m or [0])[0] > 0.05)
    assert (status.drive.speed_m_s, status.drive.turn_deg_s) == pytest.approx((0.06, math.degrees(0.1)))

    user.drive(service, send)
    user.until(lambda: "cmd_vel was silent" in user.output and not service.status().drive)
    joints, odometry = user.next_on(topics.JOINTS), user.next_on(topics.ODOMETRY)
    assert joints.name[0] == "joint_1" and np.abs(joints.position).max() > 0.2
    user.until(
        lambda: (
            np.degrees(user.next_on(topics.JOINTS).position)
            == pytest.approx(service.status().joints.angles_deg, abs=0.5)
        )
    )
    assert odometry.pose.pose.position.x > 0.05
    entries = {each.name: each for each in user.next_on(topics.DIAGNOSTICS, meanwhile=send).status}
    assert "silent" in entries["snakebot: cmd_vel"].message and service.status().state == "holding"

    user.drive(service, send)
    assert user.call("snakebot/stop").success and service.status().state == "holding"
    assert user.call("snakebot/estop").success and service.status().may_pull == []
    refused = user.call("snakebot/start")
    assert not refused.success and "emergency stop" in refused.message
    assert user.call("snakebot/reset").success and service.status().state == "idle"

    pose = PoseStamped()
    send_pose = user.sender("fix_pose", pose)
    pose.header.stamp.sec = 5
    user.until(lambda: "off this node's clock" in user.output, send_pose)
    assert service.status().fixes == "none"
    pose.header.stamp.sec, pose.pose.position.x = 0, 2.0
    pose.pose.orientation.w = pose.pose.orientation.z = math.sqrt(0.5)
    user.until(lambda: service.status().fixes == "live", send_pose)

    user.drive(service, send)
    user.process.terminate()
    assert user.process.wait(60) == 0 and service.status().state == "holding"
    service.close()
    print(f"It drove on for {max(silences_s(service)):.2f} s after the last cmd_vel.")
    assert 0 < max(silences_s(service)) < 1
    (path,) = Path(service.paths.logs).glob("*.mcap")
    fix = next(command for _, command in Log(path).read(layout.COMMAND) if hasattr(command, "position_m"))
    assert (*fix.position_m, fix.heading_deg) == pytest.approx((2, 0, 90))


def test_on_a_laptop(start_service, user, snakebot):
    service = start_service(*SETS, f"--set=camera.lens={LENS}", web=True, camera=True)
    link = service.wait_for_status(lambda status: status.parts.get("web", {}).get("link")).parts["web"][
        "link"
    ]
    done = snakebot("ros", link, "--ros-args", "--no-such-rule")
    assert done.returncode == 2 and "--no-such-rule" in done.stderr
    user.launch(link, "--stamped", "--open", "--set=paths.socket=/absent", "--ros-args", "-r", "__ns:=/far")
    assert DDS_GROUP in Path("/proc/net/igmp").read_text()
    assert Image.open(io.BytesIO(user.next_on(topics.PICTURES, "far/").data)).size == (640, 480)
    assert list(user.next_on(topics.LENS, "far/").k[:6]) == [500, 0, 319.5, 0, 502, 239.5]
    message = TwistStamped(twist=twist(-0.05))
    send = user.sender("far/cmd_vel", message)
    assert user.drive(service, send, "far/snakebot/start").drive.speed_m_s == -0.05
    message.twist.linear.x = math.nan
    user.until(lambda: "nan in linear.x" in user.output, lambda: (user.call("far/snakebot/start"), send()))
    user.until(lambda: service.status().state == "holding")
    token = link.partition("token=")[2]
    assert token not in str(user.next_on(topics.DIAGNOSTICS))
    service.close()
    assert user.process.wait(60) == 1 and "lost the link" in user.output and token not in user.output


def test_every_transform_is_one_that_ros_can_send():
    """The wheels have no tf2_msgs, whose one message is a list of these."""
    converter = Converter(Settings())
    messages = dict(converter.opening(1) + converter.messages(moment_of(driving().status()), 1))
    transforms = messages[topics.TF]["transforms"] + messages[topics.TF_STATIC]["transforms"]
    assert len(transforms) == 14
    for fields in transforms:
        sent = deserialize_message(serialize_message(filled(TransformStamped(), fields)), TransformStamped)
        assert sent.transform.rotation.w == fields["transform"]["rotation"]["w"]
        assert sent.transform.translation.x == fields["transform"]["translation"]["x"]
