"""What `cmd_vel` may and may not do, on the simulated clock."""

import math

import numpy as np
import pytest

from robot.errors import InputError, RunError
from robot.link.messages import Drive, Estop, Relax, Reset, Stop
from robot.settings.configuration import load
from tests.support.simulated import QUICK, STATED_GROUND
from tools.ros import health
from tools.ros.discovery import keep_local
from tools.ros.pilot import Pilot
from tools.sim.client import SimulatedRobot
from tools.sim.simulation import Simulation

AHEAD, STILL = (0.05, 0, 0, 0, 0, 0), (0,) * 6


class SimulatedPilot(Pilot, SimulatedRobot):
    def send(self, velocity, seconds):
        """Ten times a second. Returns the states that the robot was in."""
        states = set()
        for _ in range(round(seconds * 10)):
            self.obey(velocity)
            states |= {status.state for status in self.telemetry(0.1)}
        return states


@pytest.fixture(autouse=True)
def short_rest(monkeypatch):
    monkeypatch.setattr("tools.sim.client.REST_S", 1.5)


@pytest.fixture
def pilot():
    return SimulatedPilot(Simulation(load(None, [*QUICK, STATED_GROUND, "loop.rate_hz=50"])), rate_hz=50)


def test_it_moves_only_after_start_and_a_velocity(pilot):
    assert pilot.send(AHEAD, 0.5) == {"idle"}
    pilot.start()
    assert pilot.send(STILL, 1) == {"idle"}
    assert pilot.send(AHEAD, 1) == {"driving"}


@pytest.mark.parametrize(("speed_m_s", "turn_rad_s"), [(0.06, 0.05), (-0.06, -0.05)])
def test_the_true_robot_follows_the_twist_with_the_signs_of_ros(pilot, speed_m_s, turn_rad_s):
    pilot.start()
    assert pilot.send((speed_m_s, 0, 0, 0, 0, turn_rad_s), 16) == {"driving"}
    truth = pilot.truth()
    assert truth.centre_m[0] == pytest.approx(14 * speed_m_s, rel=0.3)
    assert truth.heading_rad == pytest.approx(16 * turn_rad_s, rel=0.3)


def test_silence_stops_the_joints_within_a_second_and_for_good(pilot):
    pilot.start()
    pilot.send(AHEAD, 4)
    pilot.obey(AHEAD)
    silent_s = pilot.status().time_s
    late = [status for status in pilot.telemetry(2) if status.time_s >= silent_s + 1]
    assert {status.state for status in late} == {"holding"}
    assert np.ptp([status.joints.angles_deg for status in late], axis=0).max() < 0.5
    assert pilot.send(AHEAD, 0.5) == {"holding"} and "silent" in pilot.hindrance
    pilot.start()
    assert pilot.send(AHEAD, 0.5) == {"driving"}


def test_a_zero_twist_holds_still_and_needs_no_new_start(pilot):
    pilot.start()
    pilot.send(AHEAD, 1)
    assert pilot.send(STILL, 0.2) == {"holding"}
    assert {status.state for status in pilot.telemetry(2)} == {"holding"}
    assert pilot.send(AHEAD, 0.5) == {"driving"}


def take_over(pilot):
    now_s = pilot.status().time_s
    pilot.simulation.post(Drive(holder="owner", gait="open-loop", issued_s=now_s, duration_s=0.2))


INTERRUPTIONS = {
    "stop": lambda pilot: pilot.simulation.post(Stop()),
    "relax": lambda pilot: pilot.simulation.post(Relax()),
    "estop": lambda pilot: pilot.simulation.post(Estop()),
    "fault": lambda pilot: pilot.simulation.rig.inject("mute:servo=3,for=1"),
    "takeover": take_over,
}


@pytest.mark.parametrize("meanwhile", [AHEAD, STILL], ids=["moving", "paused"])
@pytest.mark.parametrize("interruption", INTERRUPTIONS)
def test_start_is_needed_again_after(pilot, interruption, meanwhile):
    pilot.start()
    pilot.send(AHEAD, 1)
    pilot.send(meanwhile, 0.2)
    INTERRUPTIONS[interruption](pilot)
    pilot.send(meanwhile, 3)
    pilot.reset()
    assert "driving" not in pilot.send(AHEAD, 0.5)
    pilot.start()
    assert pilot.send(AHEAD, 0.5) == {"driving"}


@pytest.mark.parametrize(("before", "after"), [(AHEAD, STILL), (STILL, AHEAD)])
def test_a_stop_that_crosses_a_twist_is_not_lost(pilot, before, after):
    pilot.start()
    pilot.send(before, 1)
    pilot.simulation.post(Stop())
    pilot.obey(after)
    assert "driving" not in pilot.send(AHEAD, 0.5)


def test_start_is_refused_while_a_stop_or_a_fault_is_latched(pilot):
    pilot.estop()
    with pytest.raises(RunError, match="emergency stop"):
        pilot.start()
    pilot.simulation.post(Reset())
    pilot.simulation.rig.inject("mute:servo=3")
    pilot.send(STILL, 1)
    with pytest.raises(RunError, match="servo 3"):
        pilot.start()
    entries = health.diagnostics(pilot.status(), pilot.hindrance, 0)["status"]
    assert [each["name"] for each in entries if each["level"] == health.ERROR] == [
        "snakebot: robot",
        "snakebot: joint_3",
    ]


def test_nan_stops_it_and_is_named(pilot):
    pilot.start()
    pilot.send(AHEAD, 1)
    pilot.obey((0.05, 0, 0, 0, 0, math.nan))
    assert pilot.status().state == "holding" and "nan in angular.z" in pilot.hindrance
    assert pilot.send(AHEAD, 0.3) == {"holding"}


def test_what_it_cannot_do_is_named_and_too_much_is_limited(pilot):
    pilot.start()
    assert pilot.obey((0, 0, 0, 0, 0, 1)) == ["angular.z"] and not pilot.driving
    assert pilot.obey((50, 0.1, 0, 0, 0, 9)) == ["linear.y"]
    assert pilot.send((50, 0, 0, 0, 0, 9), 2) == {"driving"}
    for gait in ("open-loop", "sidewinding", "absent"):
        with pytest.raises(InputError, match="one of compliant, concertina, serpentine"):
            pilot.choose_gait(gait)


def test_a_sideways_gait_takes_linear_y():
    pilot = SimulatedPilot(Simulation(load("orthogonal", [*QUICK, "sim.world=mujoco"])))
    pilot.choose_gait("sidewinding")
    pilot.start()
    assert pilot.obey((0.05, 0.1, 0, 0, 0, 0)) == ["linear.x"]
    assert (pilot.status().drive.gait, pilot.status().drive.speed_m_s) == ("sidewinding", 0.1)


def test_discovery_is_local_whatever_the_environment_opened():
    opened = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_STATIC_PEERS": "lab", "ROS_LOCALHOST_ONLY": "0"}
    closed = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "OFF"}
    keep_local(opened)
    keep_local(closed)
    assert opened == {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_LOCALHOST_ONLY": "1"}
    assert closed == {"ROS_AUTOMATIC_DISCOVERY_RANGE": "OFF"}
