"""`rosbags` reads a log's bag, and finds in it what the robot did."""

import dataclasses
import functools
import math
from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pytest
import yourdfpy
from rosbags.highlevel import AnyReader
from scipy.spatial.transform import Rotation

from robot.core.records import Snapshot
from robot.errors import InputError
from robot.link.messages import Stop, Zero
from tests.support.folders import ROOT
from tests.support.logs import log_command, ticks_of, write_log
from tests.support.simulated import ready
from tools.logs.reader import Log
from tools.ros import topics
from tools.ros.bag import export_bag
from tools.ros.conversion import Converter
from tools.ros.moment import moment_of

RATE = "loop.rate_hz=50"


def read_bag(folder):
    """Each topic's messages by their time in nanoseconds."""
    bag = defaultdict(dict)
    with AnyReader([folder]) as reader:
        for connection, time_ns, data in reader.messages():
            bag[connection.topic][time_ns] = reader.deserialize(data, connection.msgtype)
        latched = {each.topic for each in reader.connections if each.ext.offered_qos_profiles}
    assert latched == {"/tf_static", "/robot_description"}
    return bag


def bag_of(folder, simulation, records):
    log = Log(write_log(folder / "run.mcap", simulation, records))
    assert export_bag(log, folder / "bag") == len(ticks_of(records))
    return read_bag(folder / "bag")


def parts(value, names="xyz"):
    return [getattr(value, name) for name in names]


def pose_of(frame, within, *tf_messages):
    """The 4 × 4 matrix along the tree. Raises KeyError where that is broken."""
    edges, pose = {each.child_frame_id: each for one in tf_messages for each in one.transforms}, np.eye(4)
    while frame != within:
        step, edge = np.eye(4), edges[frame].transform
        step[:3, :3] = Rotation.from_quat(parts(edge.rotation, "xyzw")).as_matrix()
        step[:3, 3] = parts(edge.translation)
        pose, frame = step @ pose, edges[frame].header.frame_id
    return pose


def bearing_rad(pose):
    return math.atan2(pose[1, 0], pose[0, 0])


def time_ns(status):
    return round(status.time_s * 1e9)


@functools.cache
def journey():
    """A turn, a `zero`, a fresh start, and a joint that falls silent."""
    records, statuses = [], []
    simulation = ready(RATE, "imu.fresh_rest_s=0.5", on_record=records.append)

    def run(seconds):
        simulation.run(seconds, lambda _: statuses.append(simulation.status()))
        return statuses[-1]

    simulation.drive(heading_deg=40, speed_m_s=0.08)
    turned = run(9)
    simulation.send(Stop())
    simulation.send(Zero())
    run(0.5)
    simulation.drive(fresh=True, speed_m_s=0.08)
    afresh = run(7)
    simulation.rig.inject("mute:servo=3")
    return SimpleNamespace(
        configuration=simulation.configuration,
        records=records,
        statuses=statuses,
        turned=turned,
        afresh=afresh,
        silent=run(1),
    )


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    return bag_of(tmp_path_factory.mktemp("journey"), journey(), journey().records)


def test_the_bag_holds_the_logs_joints_and_odometry(bag):
    status = journey().turned
    joints, odometry = bag["/joint_states"][time_ns(status)], bag["/odom"][time_ns(status)]
    assert joints.header.stamp.sec * 10**9 + joints.header.stamp.nanosec == time_ns(status)
    assert joints.name == [f"joint_{number}" for number in range(1, 10)]
    assert np.degrees(joints.position) == pytest.approx(status.joints.angles_deg)
    assert (odometry.header.frame_id, odometry.child_frame_id) == ("odom", "base_link")
    assert (
        parts(odometry.pose.pose.position, "xy") == pytest.approx(status.position_m)
        and status.position_m[0] > 0.2
    )
    assert odometry.twist.twist.linear.x == status.speed_m_s
    assert math.degrees(2 * math.asin(odometry.pose.pose.orientation.z)) == pytest.approx(status.heading_deg)


def test_the_rates_add_up_to_the_angles(bag):
    start, end = journey().statuses[0], journey().turned

    def total_deg(topic, rate):
        rates = [rate(each) for time, each in bag[topic].items() if time_ns(start) < time <= time_ns(end)]
        return np.degrees(sum(rates) / 50)

    bent_deg = np.subtract(end.joints.angles_deg, start.joints.angles_deg)
    assert total_deg("/joint_states", lambda each: each.velocity) == pytest.approx(bent_deg, abs=0.1)
    turned_deg = total_deg("/odom", lambda each: each.twist.twist.angular.z)
    assert turned_deg == pytest.approx(end.heading_deg - start.heading_deg, abs=0.1)
    head_deg = total_deg("/imu/data", lambda each: each.angular_velocity.z)
    assert head_deg == pytest.approx(end.head_yaw_deg - start.head_yaw_deg, abs=1) and head_deg > 30


def test_the_bag_tells_what_the_live_node_would_have(bag):
    converter = Converter(journey().configuration.settings)
    for status in journey().statuses[:400]:
        live = dict(converter.messages(moment_of(status), 0))[topics.IMU]
        logged = bag["/imu/data"][time_ns(status)]
        for name, within in (
            ("orientation", 1e-3),
            ("angular_velocity", 2e-3),
            ("linear_acceleration", 1e-9),
        ):
            assert parts(getattr(logged, name), live[name]) == pytest.approx(
                list(live[name].values()), abs=within
            )


def test_odom_never_jumps_and_origin_follows_the_robots_own_frame(bag):
    poses = [pose_of("base_link", "odom", bag["/tf"][time]) for time in bag["/odom"]]
    assert np.abs(np.diff(poses, axis=0))[:, :2, 3].max() < 0.005
    assert np.abs(np.diff([bearing_rad(pose) for pose in poses])).max() < 0.03
    assert max(abs(each.twist.twist.angular.z) for each in bag["/odom"].values()) < 1.5
    status = journey().afresh
    tf = bag["/tf"][time_ns(status)]
    own = np.linalg.inv(origin := pose_of("origin", "odom", tf)) @ pose_of("base_link", "odom", tf)
    assert origin[0, 3] > 0.2 and bearing_rad(origin) > 0.3
    assert [*own[:2, 3], math.degrees(bearing_rad(own))] == pytest.approx(
        [*status.position_m, status.heading_deg]
    )


def test_a_fix_that_moves_the_robot_at_once_moves_only_origin():
    converter, moment = Converter(journey().configuration.settings), moment_of(journey().turned)
    converter.messages(moment, 0)
    carried = dataclasses.replace(moment, time_s=moment.time_s + 0.02, position_m=(3.0, 4.0))
    position = dict(converter.messages(carried, 0))[topics.ODOMETRY]["pose"]["pose"]["position"]
    assert (position["x"], position["y"]) == pytest.approx(moment.position_m)


def test_what_is_not_known_is_left_out(bag):
    time = time_ns(journey().silent)
    assert "joint_3" not in bag["/joint_states"][time].name and len(bag["/joint_states"][time].position) == 8
    assert time not in bag["/odom"] and bag["/imu/data"][time].orientation_covariance[0] == -1
    assert {each.child_frame_id for each in bag["/tf"][time].transforms} == {
        f"link_{n}" for n in (1, 2, 4, 5, 6, 7, 8, 9)
    }


def test_the_frames_are_the_true_bodys_with_its_head_raised_and_no_position_is_made_up(tmp_path):
    records = []
    simulation = ready(
        RATE, "sim.world=mujoco", "sim.zero_error_deg=0", config="orthogonal", on_record=records.append
    )
    axes = [joint.axis for joint in simulation.configuration.settings.body.joints]
    shape = [30 if joint == axes.index("pitch") else 20 * (axis == "yaw") for joint, axis in enumerate(axes)]
    simulation.drive(gait="pose", angles_deg=shape)
    simulation.run(3)
    posed, (centres_m, attitudes) = time_ns(simulation.status()), simulation.rig.world.link_poses()
    simulation.drive(gait="sidewinding")
    simulation.run(3)
    bag = bag_of(tmp_path, simulation, records)

    (static,), (description,) = bag["/tf_static"].values(), bag["/robot_description"].values()
    (tmp_path / "snake.urdf").write_text(description.data)
    robot, tf = yourdfpy.URDF.load(str(tmp_path / "snake.urdf")), bag["/tf"][posed]
    robot.update_cfg(
        dict(zip(bag["/joint_states"][posed].name, bag["/joint_states"][posed].position, strict=True))
    )
    for link, attitude in enumerate(attitudes):
        assert pose_of(f"link_{link}", "link_0", tf) == pytest.approx(
            robot.get_transform(f"link_{link}"), abs=1e-6
        )
        assert pose_of(f"link_{link}", "odom", tf)[:3, :3] == pytest.approx(attitude, abs=0.04)
    imu, camera = (pose_of(frame, "base_link", tf, static) for frame in ("imu_link", "camera_optical_frame"))
    assert attitudes[0][2, 0] > 0.4
    assert np.linalg.norm(imu[:3, 3]) == pytest.approx(
        np.linalg.norm(centres_m[0] - centres_m.mean(axis=0)), abs=0.005
    )
    assert camera[:3, :3] == pytest.approx(imu[:3, [1, 2, 0]] * [-1, -1, 1])
    sensed = bag["/imu/data"][posed]
    upward = Rotation.from_quat(parts(sensed.orientation, "xyzw")).apply(parts(sensed.linear_acceleration))
    assert upward == pytest.approx([0, 0, 9.81], abs=0.5)

    last = max(bag["/tf"])
    assert last not in bag["/odom"] and pose_of("link_4", "base_link", bag["/tf"][last]).any()
    assert "odom" not in {each.header.frame_id for each in bag["/tf"][last].transforms}


def test_a_log_of_the_first_release_gives_a_bag(tmp_path):
    log = ROOT / "tests/data/format1.mcap"
    ticks = int(log_command("export", log, "--ros", "-o", tmp_path / "bag").output.split()[1])
    with pytest.raises(InputError, match="takes no --format"):
        log_command("export", log, "--ros", "--format=csv", "-o", tmp_path / "other")
    with pytest.raises(InputError, match="exists already"):
        log_command("export", log, "--ros", "-o", tmp_path / "bag")
    (tmp_path / "folder.csv").mkdir()
    with pytest.raises(InputError, match="Is a directory"):
        log_command("export", log, "-o", tmp_path / "folder.csv")
    bag = read_bag(tmp_path / "bag")
    assert min(len(bag[topic]) for topic in ("/joint_states", "/imu/data", "/odom", "/tf")) > ticks / 2


def test_a_refused_export_leaves_nothing_behind_and_takes_nothing_away(tmp_path):
    snapshots = [record for record in journey().records if isinstance(record, Snapshot)]
    empty = Log(write_log(tmp_path / "empty.mcap", journey(), snapshots[:1]))
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept/notes.txt").write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    for name, cause in {"kept": "exists already", "absent/bag": "No such file", "bag": "no ticks"}.items():
        with pytest.raises(InputError, match=cause):
            export_bag(empty, tmp_path / name)
    assert sorted(tmp_path.rglob("*")) == before
