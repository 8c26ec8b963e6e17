"""What the concertina gait does in contact physics."""

import itertools
import math

import pytest

from control.gaits.concertina import Concertina
from robot.core.model import build_model
from robot.link.messages import Reset, Stop
from robot.settings.configuration import load
from tests.support.channel import (
    along_m,
    cycles,
    ideal_advance_m,
    in_channel,
    measure,
    run_until,
    signals,
    slip_m,
    start,
    wall_force_weights,
)
from tests.support.figures import spread
from tests.support.simulated import fault_names, joints, outcomes, said

pytestmark = pytest.mark.slow

PLAIN_FLOOR = ("sim.along=0.4", "sim.across=0.4")


def ending(simulation):
    run_until(simulation, lambda: not simulation.core.motion.state.lease)
    assert outcomes(simulation) == ["failed"]
    return said(simulation, "ended")[-1]


@pytest.mark.parametrize(("slope", "least_m_s"), [(0, 0.020), (30, 0.018)])
def test_it_finds_the_width_and_climbs_within_the_servos_ratings(slope, least_m_s):
    simulation = start(in_channel(0.16, slope))
    measured = measure(simulation)
    assert measured.speed_m_s > least_m_s
    assert measured.peak_nm < 2.2
    assert measured.rms_nm < 1.14
    told = signals(simulation)
    assert told["width_m"] == pytest.approx(0.16, abs=0.006)
    assert math.degrees(told["slope_rad"]) == pytest.approx(slope, abs=2)
    assert told["predicted_speed_m_s"] == pytest.approx(measured.speed_m_s, rel=0.1)
    assert not said(simulation, "warning") + said(simulation, "fault")


@pytest.mark.parametrize(("width", "friction", "floor"), [(0.12, 0.2, ()), (0.16, 0.6, PLAIN_FLOOR)])
def test_it_advances_on_other_walls_and_stays_put_when_stopped_in_mid_cycle(width, friction, floor):
    simulation = start(in_channel(width, 30, f"sim.wall_friction={friction}", *floor, "safety.hold_s=2"))
    assert measure(simulation).advance_m > 0.7 * ideal_advance_m(width)
    weakest = cycles(simulation) + 3.5 / 7
    run_until(simulation, lambda: cycles(simulation) > weakest)
    simulation.send(Stop())
    assert slip_m(simulation) < 0.005
    status = simulation.status()
    assert (status.state, status.anchored, status.torque, status.faults) == ("holding", True, True, [])


def test_it_grips_and_waits_and_presses_harder_only_as_the_channel_tilts():
    slippery = ("sim.wall_friction=0.15", "gaits.concertina.wall_friction=0.15")
    simulation = start(in_channel(0.14, 75, *slippery), speed_m_s=0)
    run_until(simulation, lambda: simulation.core.motion.state.anchored)
    simulation.run(1)
    level_nm, began_m = signals(simulation)["press_nm"], along_m(simulation)
    simulation.run(1)
    assert signals(simulation)["wall_force_weights"] == pytest.approx(wall_force_weights(simulation), rel=0.3)
    simulation.run(12)
    assert math.degrees(simulation.rig.world.slope_rad) == pytest.approx(75)
    assert abs(along_m(simulation) - began_m) < 0.005
    assert level_nm < 0.55
    assert 1.5 * level_nm < signals(simulation)["press_nm"] <= 1.14


def test_it_keeps_to_a_speed_and_reverses_from_the_middle_of_a_cycle():
    simulation = start(in_channel(0.16, 15), speed_m_s=0.1)
    run_until(simulation, lambda: cycles(simulation) > 0.4)
    assert any("top speed" in warning for warning in simulation.status().warnings)
    start(simulation, speed_m_s=-0.02)
    assert measure(simulation).speed_m_s == pytest.approx(-0.02, rel=0.15)


@pytest.mark.parametrize("taper", [0.02, -0.03])
def test_it_follows_a_taper(taper):
    simulation = start(in_channel(0.14, 20, f"sim.channel_taper={taper}"))
    measured = measure(simulation)
    assert measured.advance_m > 0.7 * signals(simulation)["stroke_m"] > 0.03
    assert measured.peak_nm < 2.2
    assert signals(simulation)["width_m"] == pytest.approx(0.14 + taper * along_m(simulation), abs=0.002)


@pytest.mark.parametrize("trouble", ["lost link", "mute:servo=3", "imu-unplug"])
def test_a_lost_link_or_a_fault_keeps_the_grip_and_a_new_drive_carries_on(trouble):
    simulation = start(in_channel(0.14, 30))
    run_until(simulation, lambda: cycles(simulation) > 1.3)
    if trouble == "lost link":
        start(simulation, detach=False)  # and never renewed
    else:
        simulation.rig.inject(trouble)
    run_until(simulation, lambda: not simulation.core.motion.state.lease, 2)
    assert slip_m(simulation, 3) < 0.005
    assert simulation.status().anchored
    assert bool(simulation.status().faults) == (trouble != "lost link")

    simulation.rig.inject("clear")
    simulation.run(2)
    simulation.send(Reset())
    began_m, stopped_at = along_m(simulation), cycles(simulation)
    start(simulation)
    run_until(simulation, lambda: cycles(simulation) > stopped_at + 0.5, 15)
    assert along_m(simulation) > began_m + 0.02


def test_the_stall_guard_still_finds_a_jammed_joint():
    simulation = start(in_channel(0.16))
    run_until(simulation, lambda: cycles(simulation) > 0)
    simulation.rig.inject("jam:servo=3")
    run_until(simulation, lambda: fault_names(simulation), 4)
    assert "stall" in fault_names(simulation)[0]
    assert simulation.status().anchored


@pytest.mark.parametrize(("servo", "slope"), [(4, 30), (5, 45)])
def test_a_jam_on_a_slope_is_eased_and_the_grip_is_kept(servo, slope):
    simulation = start(in_channel(0.16, slope, "loop.rate_hz=50"))
    run_until(simulation, lambda: cycles(simulation) > 1.3, 90)
    simulation.rig.inject(f"jam:servo={servo}")
    run_until(simulation, lambda: fault_names(simulation), 25)
    jammed_m = along_m(simulation)
    simulation.run(6)
    assert abs(simulation.rig.truth().torques_nm).max() < 1.3
    assert slip_m(simulation, 3) < 0.002
    assert abs(along_m(simulation) - jammed_m) < 0.03


def test_under_a_low_torque_limit_it_counts_only_on_a_press_that_its_servos_give():
    simulation = start(in_channel(0.16, 30, "servo.torque_limit=0.4", "loop.rate_hz=50"))
    presses_nm, torques_nm = [], []
    while cycles(simulation) < 1:
        simulation.tick()
        assert not fault_names(simulation)
        presses_nm.append(signals(simulation).get("press_nm", 0))
        torques_nm.append(abs(simulation.rig.truth().torques_nm).max())
    assert 1 < max(presses_nm) < max(torques_nm)
    assert signals(simulation)["width_m"] == pytest.approx(0.16, abs=0.006)


def test_it_feels_the_same_grip_whichever_way_the_load_register_counts():
    grips = []
    for negative in ("true", "false"):
        simulation = start(
            in_channel(0.16, 0, f"sim.servo.load_negative_when_rising={negative}"), speed_m_s=0
        )
        simulation.run(7)
        grips.append(signals(simulation)["grip_weights"])
    assert grips[0] > 1
    assert grips[1] == pytest.approx(grips[0], rel=0.05)


def test_it_learns_that_its_servos_are_stiffer_than_it_was_told():
    simulation = start(in_channel(0.16, 0, "sim.servo.stiffness_nm_rad=35"), speed_m_s=0)
    simulation.run(7)
    assert not simulation.status().faults
    assert abs(simulation.rig.truth().torques_nm).mean() == pytest.approx(
        signals(simulation)["press_nm"], rel=0.3
    )


def test_on_open_ground_it_says_that_there_is_no_wall():
    simulation = start(in_channel(None))
    assert "no wall" in ending(simulation)
    assert not simulation.status().anchored


def test_it_stops_where_a_sloping_channel_grows_too_wide_and_can_back_out():
    simulation = start(in_channel(0.15, 15, "sim.channel_taper=0.02"))
    assert "no wall at the head" in ending(simulation)
    assert slip_m(simulation, 1) < 0.005
    began_m = along_m(simulation)
    start(simulation, speed_m_s=-0.02).run(7)
    assert along_m(simulation) < began_m - 0.04
    assert simulation.status().state == "driving"


def test_it_takes_longer_legs_for_a_wide_channel():
    simulation = start(in_channel(0.2))
    assert measure(simulation).advance_m > 0.04
    assert signals(simulation)["width_m"] == pytest.approx(0.2, abs=0.006)


def test_it_stops_and_holds_when_it_has_too_little_grip_to_climb():
    simulation = start(in_channel(0.14, 40, "gaits.concertina.wall_friction=0.1", "sim.wall_friction=0.15"))
    assert "too little grip" in ending(simulation)
    simulation.run(4)
    assert slip_m(simulation, 2) < 0.005


def test_a_body_with_four_yaw_joints_is_told_why_it_cannot():
    model = build_model(load(None, [joints(8, "yaw", "pitch")]).settings)
    assert "5 yaw joints" in Concertina.obstacle(model)


@pytest.mark.parametrize(("sets", "config"), [([joints(5)], None), ([], "orthogonal")])
def test_other_bodies_climb(sets, config):
    simulation = start(in_channel(0.16, 15, *sets, config=config))
    assert measure(simulation).advance_m > 0.7 * ideal_advance_m(0.16, flat_cells=1)


def test_a_long_body_of_short_links_finds_the_walls_with_legs_of_two_links():
    simulation = start(in_channel(0.16, 0, joints(24), "body.link_length_m=0.07"))
    run_until(simulation, lambda: cycles(simulation) > 0.1, 20)
    assert signals(simulation)["width_m"] == pytest.approx(0.16, abs=0.006)


def test_it_runs_in_real_time_over_the_pseudo_terminal(start_service, snakebot):
    service = start_service("--set=sim.world=mujoco", "--set=sim.channel_width_m=0.12")
    assert snakebot("drive", "--gait", "concertina", "--detach").returncode == 0
    status = service.wait_for_status(lambda status: status.signals.get("predicted_speed_m_s"))
    assert status.signals["width_m"] == pytest.approx(0.12, abs=0.006)
    assert snakebot("stop").returncode == 0
    assert service.wait_for_status(lambda status: status.state == "holding").anchored


def cells_of(runs, width_errors_m):
    return {
        "Speed, mm/s": spread([1000 * run.speed_m_s for run in runs], digits=1),
        "Peak shaft torque, N·m": spread([run.peak_nm for run in runs], digits=2),
        "Width error, mm": spread([1000 * error_m for error_m in width_errors_m], digits=1),
    }


@pytest.mark.study
@pytest.mark.parametrize("width", [0.12, 0.14, 0.16])
def test_study_of_widths_slopes_and_frictions(width, publish):
    runs, errors_m, slips_m, faults = [], [], [], []
    for slope, friction, floor in itertools.product([0, 15, 30], [0.2, 0.6], [(), PLAIN_FLOOR]):
        seed = round(100 * width + slope + 10 * friction) + len(floor)
        simulation = start(
            in_channel(width, slope, f"sim.wall_friction={friction}", f"sim.seed={seed}", *floor)
        )
        runs.append(measure(simulation))
        errors_m.append(abs(signals(simulation)["width_m"] - width))
        simulation.run(2.5)
        simulation.send(Stop())
        slips_m.append(slip_m(simulation))
        faults += said(simulation, "fault")
    shares = [run.advance_m / ideal_advance_m(width) for run in runs]
    cells = cells_of(runs, errors_m) | {
        "Advance, % of the ideal": spread([100 * share for share in shares]),
        "Slip in 10 s stopped, mm": spread([1000 * each for each in slips_m], digits=1),
    }
    publish("concertina.md", f"{width} m", cells)
    assert min(shares) > 0.7 and max(slips_m) < 0.005 and max(errors_m) < 0.006
    assert not faults


@pytest.mark.study
@pytest.mark.parametrize(("slope", "config"), [(30, "planar"), (60, "planar"), (30, "orthogonal")])
def test_study_of_a_five_minute_climb(slope, config, publish):
    simulation = start(in_channel(0.16, slope, config=config))
    measured = measure(simulation, 3)
    simulation.run(305 - simulation.clock.now_s)
    hottest_c = max(servo.temperature_c for servo in simulation.rig.servos.servos)
    climbed_m = along_m(simulation)
    start(simulation, detach=False)
    run_until(simulation, lambda: not simulation.core.motion.state.lease, 2)
    slipped_m = slip_m(simulation)
    is_warned = any("little grip to spare" in text for text in said(simulation, "warning"))
    cells = {
        "Speed, mm/s": f"{1000 * measured.speed_m_s:.1f}",
        "Distance, m": f"{climbed_m:.1f}",
        "Busiest servo, N·m RMS": f"{measured.rms_nm:.2f}",
        "Hottest servo, °C": f"{hottest_c:.0f}",
        "Slip in 10 s afterwards, mm": f"{1000 * slipped_m:.1f}",
        "Warns of little grip": "yes" if is_warned else "no",
    }
    publish("concertina.md", f"`{config}`, {slope}°", cells)
    assert hottest_c < 55 and slipped_m < 0.005 and not said(simulation, "fault")
    assert climbed_m > 0.9 * 290 * measured.speed_m_s > 3


@pytest.mark.study
@pytest.mark.parametrize("slope", [0, 30])
def test_study_of_robots_with_other_zero_errors(slope, publish):
    runs, errors_m = [], []
    for seed in range(1, 5):
        floor = PLAIN_FLOOR if seed % 2 == 0 else ()
        simulation = start(in_channel(0.16, slope, f"sim.seed={seed}", *floor))
        runs.append(measure(simulation))
        errors_m.append(abs(signals(simulation)["width_m"] - 0.16))
    publish("concertina.md", f"{slope}°", cells_of(runs, errors_m))
    assert all(run.speed_m_s > 0.02 and run.peak_nm < 2.2 for run in runs)
