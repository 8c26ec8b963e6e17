"""What a report says happened."""

from types import SimpleNamespace

import pytest

from robot.link.messages import Estop, Reset, Steer
from tests.support.logs import eventful, simulate, write_log
from tools.logs import timeline
from tools.logs.reader import Log
from tools.logs.timeline import Timeline


def happenings(path, run):
    return Timeline(Log(write_log(path / "run.mcap", run))).happenings


def test_a_fault_names_its_joint_and_is_followed_by_its_clearing_and_a_refusal(tmp_path):
    told = happenings(tmp_path, eventful())
    fault, cleared = (one for one in told if "servo_silent: servo 3" in one.text)
    assert (fault.kind, fault.joint, cleared.kind) == ("fault", 3, "cleared")
    assert (fault.time_s, cleared.time_s) == pytest.approx((12.3, 15), abs=0.3)
    (refusal,) = (one for one in told if one.kind == "refused")
    assert refusal.text.startswith("Steering: This holder has no drive")


def test_goals_are_told_when_they_change_and_a_reset_claims_only_what_it_cleared(tmp_path):
    simulation, records = simulate()
    simulation.run(5)
    simulation.drive(holder="pad", heading_deg=30, speed_m_s=0.05)
    for turn_deg_s in (1, 2, 3):
        simulation.send(Steer(holder="pad", turn_deg_s=turn_deg_s))
    simulation.run(2.1)
    for goals in ({}, {"turn_deg_s": 3, "speed_m_s": 0.05}, {"heading_deg": -10}):
        simulation.send(Steer(holder="pad", **goals))
    simulation.send(Estop())
    simulation.rig.inject("imu-freeze")
    simulation.run(1)
    assert not simulation.send(Reset()).refusal
    told = happenings(tmp_path, SimpleNamespace(configuration=simulation.configuration, records=records))
    assert [(one.text, one.count) for one in told if one.kind != "fault"] == [
        ("Began: serpentine, heading 30°, speed 0.05 m/s", 1),
        ("Speed 0.05 m/s, turning 3°/s", 3),
        ("Heading -10°, speed 0.05 m/s", 1),
        ("Emergency stop", 1),
        ("Ended (stopped): Emergency stop", 1),
        ("By a reset: the emergency stop", 1),
    ]
    assert told[-2].kind == "fault"


def test_past_the_limit_faults_are_still_told(tmp_path, monkeypatch):
    monkeypatch.setattr(timeline, "MOST_HAPPENINGS", 2)
    assert [one.kind for one in happenings(tmp_path, eventful())][2] == "fault"


@pytest.mark.slow
def test_the_end_of_the_service_is_told(start_service):
    service = start_service()
    service.wait_for_status(lambda status: status.parts.get("recorder", {}).get("file"))
    service.close()
    (log,) = service.paths.logs.glob("*.mcap")
    assert Timeline(Log(log)).happenings[-1].kind == "shutdown"
