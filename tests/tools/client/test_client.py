"""Scripts that use `Robot`, against a running mock robot."""

import itertools
import math
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from robot.link.messages import LEASE_S, Fix, Reply, Subscribe
from tests.support.folders import ROOT
from tests.support.service import wait_for
from tests.support.web import WiFi, link_of, made_idle, shared_service
from tools.client import CutShort, InputError, Robot, RunError
from tools.client import robot as client

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "docs/examples/steer.py"


@pytest.fixture(scope="module")
def running():
    with shared_service(camera=True, light=True) as service:
        yield service


@pytest.fixture
def service(running):
    return made_idle(running)


@pytest.fixture
def local(service):
    with Robot(socket=service.paths.socket) as robot:
        yield robot


@pytest.fixture(params=["socket", "wifi"])
def robot(request, service):
    with (
        Robot(socket=service.paths.socket) if request.param == "socket" else Robot(link_of(service)) as robot
    ):
        yield robot


def next_ending(watcher):
    return wait_for(
        lambda: [event for event in watcher.events() if event.kind == "ended"], "the drive to end"
    )[0]


def test_a_drive_outlives_its_lease_is_steered_and_ends_done(robot):
    robot.drive(heading_deg=np.float32(10), speed_m_s=0.05, duration_s=2 * LEASE_S, label="trial")
    robot.steer(heading_deg=-20)
    drive = next(
        status.drive for status in robot.telemetry() if status.drive and status.drive.elapsed_s > 0.1
    )
    assert (drive.label, drive.heading_deg, robot.driving) == ("trial", pytest.approx(-20), True)
    assert robot.wait().outcome == "done"
    assert not robot.driving
    assert {"accepted", "began", "ended"} <= {event.kind for event in robot.events()}


def test_each_stop_can_be_followed_at_once_by_a_new_drive(robot):
    for stop in (robot.stop, robot.relax, lambda: (robot.estop(), robot.reset())):
        robot.drive("open-loop")
        stop()
        with pytest.raises(CutShort) as ending:
            robot.wait()
        assert ending.value.outcome == "stopped"


def test_someone_elses_stop_ends_a_stream_for_good(robot, local):
    def targets():
        for step in itertools.count():
            if step == 5:
                local.stop()
            assert step < 7
            yield np.full(9, float(step))

    with pytest.raises(CutShort):
        robot.stream(targets())
    local.relax()
    assert not robot.driving


def test_streamed_targets_are_followed_within_the_joint_limits(local):
    goals = []

    def targets():
        while not goals or goals[-1] < 95:
            goals.append((local.status().joints.goals_deg or [0])[0])
            yield [170] + [0] * 8
        yield from [[170] + [0] * 8] * 20

    local.pose([0] * 9)  # another test may have left the joint at its limit
    local.stream(targets())
    status = local.status()
    assert 95 <= status.joints.goals_deg[0] <= 100.001
    assert status.state == "holding"
    local.pose([5] * 9)
    assert local.status().joints.goals_deg == pytest.approx([5] * 9, abs=0.01)


def test_a_refused_drive_leaves_the_one_under_way_alone(local):
    local.drive("open-loop", duration_s=2 * LEASE_S)
    with pytest.raises(InputError, match="no gait"):
        local.drive("gallop")
    assert local.wait().outcome == "done"


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda robot: robot.drive(heading_deg=math.nan), "heading_deg"),
        (lambda robot: robot.drive(heading=45), "heading"),
        (lambda robot: robot.drive(label=object()), "cannot be sent"),
        (lambda robot: robot.pose([0, 0]), "2 angles"),
        (lambda robot: robot.fix(), "position"),
        (lambda robot: robot.fix([0, math.inf]), "position_m"),
        (lambda robot: robot.lamp(40), "level"),
        (lambda robot: robot.tune({"loop.speed": 1}), "loop.speed"),
    ],
)
def test_bad_input_is_named_and_moves_nothing(local, call, words):
    with pytest.raises(InputError, match=words):
        call(local)
    assert not local.status().torque


def test_leaving_the_block_stops_the_drive_unless_it_is_detached_or_anothers(service, local):
    with pytest.raises(ZeroDivisionError), Robot(link_of(service)) as robot:
        robot.drive("open-loop")
        raise ZeroDivisionError
    assert next_ending(local).outcome == "stopped"
    with Robot(link_of(service)) as robot:
        robot.drive("open-loop")
        local.drive("open-loop", detach=True)
    local.close()
    time.sleep(LEASE_S + 0.2)
    assert service.status().state == "driving"


@pytest.mark.parametrize(
    "death", ["os.kill(os.getpid(), 9)", "threading.Thread(target=time.sleep, args=[100]).start(); 1 / 0"]
)
def test_a_script_that_dies_stops_the_robot(service, local, death):
    script = (
        "import os, sys, threading, time; from tools.client import Robot; "
        f"robot = Robot(socket=sys.argv[1]); robot.drive('open-loop'); {death}"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, service.paths.socket], stderr=subprocess.DEVNULL
    ) as process:
        try:
            assert next_ending(local).outcome == "expired"
        finally:
            process.kill()


@pytest.mark.parametrize("direction", ["uplink", "downlink"])
def test_wifi_that_stalls_either_way_stops_the_robot_for_good(service, local, direction):
    with WiFi(link_of(service)) as wifi, Robot(wifi.link) as robot:
        robot.drive("open-loop")
        wifi.stall(direction)
        assert next_ending(local).outcome == "expired"
        wifi.clear()
        with pytest.raises(CutShort):
            robot.wait()
        assert robot.status().state == "holding"


def test_a_lost_link_raises_in_whatever_is_waiting(service):
    with WiFi(link_of(service)) as wifi, Robot(wifi.link) as robot:
        robot.drive("open-loop")
        wifi.cut()
        for call in (robot.wait, robot.status, lambda: next(robot.telemetry())):
            with pytest.raises(RunError, match="lost the link"):
                call()


def test_a_slow_reader_gets_the_newest_status_unless_it_asks_for_a_backlog(local):
    newest, every = local.telemetry(), local.telemetry(backlog=1000)
    first_s = max(next(newest).time_s, next(every).time_s)
    later_s = wait_for(lambda: (now_s := local.status().time_s) > first_s + 0.5 and now_s)
    assert next(newest).time_s >= later_s > next(every).time_s
    assert list(local.telemetry(0)) == []


def test_lamp_camera_gaits_and_tuning(service, robot):
    service.wait_for_status(lambda status: status.parts.get("camera", {}).get("state") == "running")
    service.wait_for_status(lambda status: "level" in status.parts.get("lamp", {}))
    robot.lamp(0.25)
    wait_for(lambda: robot.status().parts["lamp"]["level"] == 0.25)
    robot.lamp(0)
    assert Path(robot.camera("still")).read_bytes().startswith(b"\xff\xd8")
    assert "heading" in next(gait for gait in robot.gaits() if gait["name"] == "serpentine")["accepts"]
    assert robot.tune({"motion.blend_s": 2.0})["motion.blend_s"] == 2.0
    assert robot.tune(reset=True)["motion.blend_s"] == 1.0


def test_a_burst_of_fixes_is_taken_and_the_drive_goes_on(robot):
    robot.drive("open-loop")
    for step in range(600):
        robot.fix(np.array([step / 1000, 0.0]), 0.0, age_s=0.2, link=0, use=False)
    assert robot.status().state == "driving"


def test_a_fix_is_dated_on_the_robots_clock_and_does_not_wait_for_each_answer(monkeypatch):
    class FarRobot:
        """Its clock is 1000 s ahead of the script's, and it answers only what is numbered."""

        def __init__(self):
            self.heard, self.replies = [], []

        def send(self, command):
            self.heard.append(command)
            if command.id:
                self.replies.append(Reply(id=command.id, time_s=time.monotonic() + 1000))

        def receive(self, timeout_s):
            return self.replies.pop() if self.replies else time.sleep(0.001)

        def close(self):
            pass

    far = FarRobot()
    monkeypatch.setattr(client, "_connect", lambda *_: far)
    before_s = time.monotonic()
    with Robot() as robot:
        for _ in range(100):
            robot.fix((1, 2), age_s=100)
    assert [type(command) for command in far.heard] == [Subscribe] + [Fix] * 100
    assert all(before_s <= fix.time_s - 900 <= time.monotonic() for fix in far.heard[1:])
    assert sum(bool(fix.id) for fix in far.heard) < 50


def test_a_wrong_link_is_explained_without_repeating_the_token(service):
    with pytest.raises(InputError, match="refused the token") as refusal:
        Robot(link_of(service) + "x")
    assert link_of(service).partition("token=")[2] not in str(refusal.value)
    for link in (
        "snake.local",
        "http://127.0.0.1:8080/",
        "http://127.0.0.1:port/?token=a",
        "http://[/?token=a",
    ):
        with pytest.raises(InputError, match="must look like"):
            Robot(link)
    with pytest.raises(RunError, match="No service"):
        Robot()


def test_the_example_runs_over_wifi(service):
    command = [sys.executable, EXAMPLE, "--link", link_of(service), "--seconds", "0.5"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Goal 45°" in done.stdout
    assert "the robot is holding" in done.stdout
