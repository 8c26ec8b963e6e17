"""Failures from the field, through the whole firmware."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from robot.core.commands import obey
from robot.core.state import save
from robot.errors import InputError
from robot.link.messages import Estop, Relax, Reset, Steer, Stop, Tune, Zero
from tests.support.simulated import driving, fault_names, goals_deg, outcomes, ready, said, torque_on
from tools.lab.trial import run_trial


@pytest.mark.parametrize(
    ("injected", "within_s", "name", "words", "holds"),
    [
        ("mute:servo=3", 0.45, "servo_silent", "servo 3", False),
        ("break:servo=4", 0.45, "servo_silent", "between servos 4 and 5", False),
        ("imu-unplug", 0.6, "imu_stale", "acknowledge", True),
        ("imu-freeze", 0.9, "imu_stale", "IMU", True),
        ("brownout:servo=2,silent=0.02", 0.3, "brown_out", "servo 2", False),
        ("jam:servo=5", 3.5, "stalled", "servo 5", False),
        ("flags:servo=6,bits=0x20", 0.2, "servo_overload", "servo 6", False),
        ("flags:servo=6,bits=0x02", 0.4, "encoder", "servo 6", False),
        ("heat:servo=7,celsius=68", 0.8, "overheated", "servo 7", False),
        ("supply:volts=9.6", 2.4, "battery_empty", "3 cells", False),
    ],
)
def test_a_fault_is_named_once_and_stops_the_robot(injected, within_s, name, words, holds):
    simulation = driving(speed_m_s=0.05, seconds=3)
    simulation.rig.inject(injected)
    simulation.run(within_s)
    assert (simulation.status().state, outcomes(simulation)) == ("fault", ["fault"])
    simulation.run(0.3)
    told = [text for text in said(simulation, "fault") if text.startswith(name)]
    assert len(told) == 1
    assert words in told[0]
    assert torque_on(simulation) == holds
    assert name in simulation.drive().refusal


@pytest.mark.slow
@pytest.mark.parametrize(
    "injected",
    ["unplug:for=1", "power-off:for=1", "brownout", "mute:servo=3,for=1", "deaf:for=1", "imu-unplug:for=1"],
)
@pytest.mark.parametrize("goal_turns_torque_on", [True, False])
def test_a_device_that_comes_back_is_set_up_again_but_nothing_moves(injected, goal_turns_torque_on):
    simulation = driving(f"sim.servo.goal_turns_torque_on={goal_turns_torque_on}", speed_m_s=0.05)
    simulation.rig.inject(injected)
    simulation.run(0.8)
    assert "still there" in simulation.send(Reset()).refusal
    lying = simulation.rig.truth().angles_rad.copy()
    simulation.run(3)
    assert simulation.send(Reset()).refusal is None
    simulation.run(0.5)
    assert simulation.status().faults == []
    assert np.degrees(np.abs(simulation.rig.truth().angles_rad - lying)).max() < 1.5
    assert simulation.drive(speed_m_s=0.05).refusal is None
    simulation.run(2)
    assert simulation.status().state == "driving"
    assert all(servo.torque_on for servo in simulation.rig.servos.servos)
    assert simulation.rig.servos.eeprom_saves == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sets", "counter"),
    [
        (["sim.faults=['drop:rate=0.05']"], "lost_frames"),
        (["sim.faults=['corrupt:rate=0.05']", "sim.echo=true"], "corrupt_frames"),
        (["sim.faults=['bursts:rate=0.005,length=0.1']"], "lost_frames"),
        (["sim.faults=['late:rate=0.05']"], "late_frames"),
        (["sim.faults=['drop:rate=0.05']", "sim.servo.silent_after_gap=true"], "lost_frames"),
        (["sim.faults=['imu-glitch:rate=0.005']", "imu.model=bno055"], "rejected_imu_samples"),
        (["sim.faults=['imu-errors:rate=0.05', '5:imu-errors:for=0.3']"], "rejected_imu_samples"),
    ],
)
def test_bad_frames_and_samples_are_ridden_through_and_counted(sets, counter):
    simulation = ready(*sets)
    goals = []
    trial = run_trial(
        simulation,
        lambda tick: goals.append(tick.outputs.goals_rad),
        heading_deg=20,
        speed_m_s=0.05,
        duration_s=20,
    )
    assert (trial.outcome, trial.faults) == ("done", [])
    assert simulation.status().counters[counter] > 10
    assert trial.figures.heading_error_deg < 2
    assert trial.figures.speed_m_s == pytest.approx(0.05, rel=0.05)
    # Under the speed limit of 240°/s, which would hide a jump.
    assert np.degrees(np.abs(np.diff(goals, axis=0))).max() * 100 < 200


@pytest.mark.parametrize(
    ("injected", "name"), [("start:unplug", "adapter_lost"), ("start:power-off", "servo_silent")]
)
def test_it_comes_up_without_servos_says_why_and_shows_no_made_up_value(injected, name):
    simulation = ready(f"sim.faults=['{injected}:for=3']")
    status = simulation.status()
    assert (status.state, fault_names(simulation)) == ("fault", [name])
    assert len(said(simulation, "fault")) == 1
    assert status.joints.angles_deg == status.joints.temperatures_c == status.joints.loads == [None] * 9
    assert status.battery_v is status.heading_deg is status.speed_m_s is None
    simulation.run(4)
    assert (simulation.status().state, simulation.rig.servos.goal_writes) == ("idle", 0)


def test_a_silent_servo_shows_no_old_value():
    simulation = ready()
    simulation.rig.inject("mute:servo=3")
    simulation.run(0.5)
    joints = simulation.status().joints
    assert joints.angles_deg[2] is joints.temperatures_c[2] is None
    assert None not in joints.angles_deg[3:]


def test_open_loop_needs_no_imu():
    simulation = driving("sim.faults=['start:imu-unplug']", gait="open-loop")
    assert fault_names(simulation) == ["imu_missing"]
    assert simulation.status().heading_deg is None
    assert "imu_missing" in simulation.drive(gait="serpentine").refusal


def test_a_voltage_flag_is_a_warning_with_the_volts():
    simulation = driving("sim.faults=['start:voltage:servo=2,volts=16']")
    assert any("servo 2" in text and "16." in text for text in simulation.status().warnings)


@pytest.mark.parametrize(
    ("mild", "warning", "grave"),
    [
        ("heat:servo=1,celsius=58", "servo_warm", "heat:servo=1,celsius=67"),
        ("supply:volts=10.4", "battery_low", "supply:volts=9"),
    ],
)
def test_heat_and_battery_warn_first(mild, warning, grave):
    simulation = driving()
    simulation.rig.inject(mild)
    simulation.run(3)
    assert simulation.status().state == "driving"
    assert [text.partition(":")[0] for text in said(simulation, "warning")] == [warning]
    simulation.rig.inject(grave)
    simulation.run(2.5)
    assert not torque_on(simulation)
    assert "still there" in simulation.send(Reset()).refusal


def test_the_battery_limit_follows_the_cell_count():
    simulation = driving("safety.battery_cells=2", "sim.battery_v=7.6", seconds=3, gait="open-loop")
    assert simulation.status().warnings == []


def test_a_joint_that_lags_is_a_tracking_fault_before_it_counts_as_stalled():
    simulation = driving("safety.stall_s=5", gait="joints", angles_deg=[0] * 9, holder="a")
    simulation.rig.inject("jam:servo=4")
    simulation.send(Steer(holder="a", angles_deg=[0, 0, 0, 50, 0, 0, 0, 0, 0]))
    simulation.run(2.2)
    assert (fault_names(simulation), torque_on(simulation)) == (["tracking"], False)


@pytest.mark.slow
@pytest.mark.parametrize("clears_by", ["goal", "torque_off", "power_cycle"])
def test_overload_is_survived_however_it_clears(clears_by):
    # With the host's stall guard out of the way, the servo's own trip is reached.
    lenient = ("safety.stall_s=10", "safety.tracking_s=10", f"sim.servo.overload_clears_by={clears_by}")
    simulation = driving(*lenient, gait="joints", angles_deg=[0] * 9, holder="a")
    simulation.rig.inject("jam:servo=4,for=4")
    simulation.send(Steer(holder="a", angles_deg=[0, 0, 0, 40, 0, 0, 0, 0, 0]))
    simulation.run(4.5)
    assert (fault_names(simulation), torque_on(simulation)) == (["servo_overload"], False)
    assert simulation.send(Reset()).refusal is None
    simulation.drive(gait="open-loop")
    simulation.run(1)
    assert simulation.status().state == ("fault" if clears_by == "power_cycle" else "driving")


def test_a_loop_that_froze_goes_limp_and_writes_no_goal():
    simulation = driving()
    simulation.clock.sleep(7)
    simulation.rig.catch_up(simulation.clock.now_s)
    writes = simulation.rig.servos.goal_writes
    simulation.run(7.2)
    assert (fault_names(simulation), torque_on(simulation)) == (["loop_stalled"], False)
    assert simulation.rig.servos.goal_writes == writes


def test_a_rate_that_the_bus_cannot_hold_is_refused_with_one_that_it_can():
    with pytest.raises(InputError, match=r"loop\.rate_hz.*") as refusal:
        ready("loop.rate_hz=400", "sim.adapter=urt1")
    named = [word for word in str(refusal.value).replace(".", " ").split() if word.isdecimal()][-1]
    simulation = driving(f"loop.rate_hz={named}", "sim.adapter=urt1")
    assert 50 <= int(named) < 400
    assert simulation.status().loop.missed_ticks == 0


ANGLES = st.lists(st.floats(-300, 300), min_size=5, max_size=5)
FAULTS = ["drop:rate=0.3,for=0.5", "mute:servo=2,for=0.5", "brownout:servo=3,silent=0.05", "unplug:for=0.3"]
FAULTS += ["imu-unplug:for=0.7", "jam:servo=1,for=1", "flags:bits=0x20,for=0.2", "power-off:for=0.1", "echo"]
FAULTS += ["power-off:for=1.5"]
STEPS = st.one_of(
    st.sampled_from([Stop(), Relax(), Estop(), Reset(), Reset(), Zero(), Tune(reset=True)]),
    st.sampled_from(FAULTS),
    st.fixed_dictionaries({"heading_deg": st.floats(-180, 180), "speed_m_s": st.floats(0, 1)}),
    st.fixed_dictionaries({"gait": st.just("joints"), "angles_deg": ANGLES}),
    st.fixed_dictionaries({"gait": st.just("open-loop"), "fresh": st.booleans()}),
    st.builds(Steer, holder=st.just("a"), angles_deg=ANGLES, id=st.just(0)),
    st.just({"gait": "clinging"}),
    st.sampled_from(
        [Tune(settings={"ground.surface": "lawn"}), Tune(settings={"safety.hold_s": 5, "loop.rate_hz": 20})]
    ),
    st.sampled_from(["disk full", "disk free"]),
    st.floats(1, 60).map(lambda degrees: Tune(settings={"gaits.open-loop.amplitude_deg": degrees})),
)


CLINGING = Path(__file__).with_name("clinging_gait.py")


@pytest.fixture
def refusals_change_nothing(monkeypatch):
    def checked(motion, command, senses, **options):
        def everything():
            return save((motion.state, motion.book, motion.estimate)), motion.tuning

        before, reply = everything(), obey(motion, command, senses, **options)
        assert reply.refusal is None or everything() == before
        return reply

    monkeypatch.setattr("robot.core.core.obey", checked)


@pytest.mark.usefixtures("refusals_change_nothing")
@pytest.mark.slow
@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.tuples(STEPS, st.sampled_from([0.0, 0.05, 0.4, 1.2])), min_size=4, max_size=12),
    st.sampled_from([0.3, 1.0]),
)
def test_no_order_of_commands_and_faults_breaks_a_limit_or_outlasts_an_emergency_stop(script, torque_limit):
    joints = ", ".join(f"{{id: {number}, limit_deg: 40}}" for number in range(1, 6))
    simulation = ready(
        f"body.joints=[{joints}]",
        "servo.speed_limit_deg_s=120",
        "loop.rate_hz=50",
        f"servo.torque_limit={torque_limit}",
        f"plugins={CLINGING}",
    )
    last, estopped, motion = None, False, simulation.core.motion

    def check(tick):
        nonlocal last, estopped
        for command, reply in zip(tick.inputs.commands, tick.outputs.replies, strict=True):
            estopped = isinstance(command, Estop) or (
                estopped and not (command == Reset() and not reply.refusal)
            )
        assert (tick.outputs.state == "estop") == estopped
        assert tick.outputs.goal_counts is not None or not motion.state.anchored
        if tick.inputs.bus.ready:  # before that, a servo that has restarted has its own limit
            assert max(abs(load or 0) for load in tick.inputs.bus.loads) <= torque_limit + 0.01
        counts = tick.outputs.goal_counts
        if counts is not None:
            assert tick.outputs.state in ("driving", "holding", "fault")
            offsets = np.abs(np.array(counts) - 2048)
            # Only a start from where a limp joint lies may be outside, and never further out than that.
            start = np.abs(np.array(last) - 2048) if last else np.minimum(offsets, 42 * 4096 / 360)
            assert (offsets <= np.maximum(40 * 4096 / 360, start)).all()
            if last:
                assert np.abs(np.subtract(counts, last)).max() <= 120 / 50 * 4096 / 360
        last = counts

    for step, seconds in script:
        if step in ("disk full", "disk free"):
            simulation.record = lambda _record, taken=step == "disk free": taken
        elif isinstance(step, str):
            simulation.rig.inject(step)
        else:
            simulation.drive(holder="a", **step) if isinstance(step, dict) else simulation.send(step)
            check(simulation.last_tick)
        simulation.run(seconds, check)
    simulation.send(Estop())
    simulation.drive(gait="open-loop")
    assert not len(goals_deg(simulation, 1.2))
    assert (simulation.status().state, torque_on(simulation)) == ("estop", False)


@pytest.mark.parametrize("stage", ["read", "step"])
def test_a_loop_that_freezes_within_a_tick_writes_no_goal_either(monkeypatch, stage):
    simulation = driving()
    owner = simulation.chain if stage == "read" else simulation.core
    original = getattr(owner, stage)
    writes = []

    def freezing(argument):
        monkeypatch.undo()
        result = original(argument)
        simulation.clock.sleep(1)
        simulation.rig.catch_up(simulation.clock.now_s)
        writes.append(simulation.rig.servos.goal_writes)
        return result

    monkeypatch.setattr(owner, stage, freezing)
    simulation.run(1.5)
    assert (fault_names(simulation), [simulation.rig.servos.goal_writes]) == (["loop_stalled"], writes)
