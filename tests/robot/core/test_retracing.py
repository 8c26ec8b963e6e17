"""`drive --retrace`, and what the robot says when it no longer knows where it is."""

import math
from types import SimpleNamespace

import pytest

from control.gait import Goal
from robot.core.model import build_model
from robot.core.retracing import Retracing
from robot.core.trail import MOST_PIECES, Piece, Trail
from robot.link.messages import Relax, Steer, Stop, Zero
from robot.settings.sections import Settings
from tests.support.simulated import LEARNT_GROUND, WHEELS, driving, outcomes, ready, said

COARSE = "loop.rate_hz=25"
CLOSE_WALLS = (*WHEELS, "loop.rate_hz=50", "sim.channel_width_m=0.18")


def finish(simulation, most_s=120):
    end_s = simulation.clock.now_s + most_s
    while simulation.last_tick.outputs.state == "driving":
        assert simulation.clock.now_s < end_s, "the drive did not end"
        simulation.run(0.5)


def from_start_m(simulation):
    return math.hypot(*simulation.rig.truth().centre_m)


def gone_out(seconds=8):
    simulation = driving(COARSE, speed_m_s=0.1, seconds=seconds)
    simulation.send(Stop())
    return simulation


def test_it_backs_round_the_corner_that_it_came_by_even_if_stopped_on_the_way():
    simulation, way = gone_out(15), []
    simulation.drive(speed_m_s=0.1, heading_deg=70, duration_s=25)
    simulation.run(25.5, lambda _: way.append(complex(*simulation.rig.truth().centre_m)))
    assert from_start_m(simulation) > 2.5
    assert simulation.drive(retrace=True).refusal is None
    simulation.run(15)
    assert min(abs(complex(*simulation.rig.truth().centre_m) - each) for each in way) < 0.3
    assert 1 < simulation.status().drive.retrace_m < 3
    simulation.send(Stop())
    simulation.drive(retrace=True)
    finish(simulation)
    assert outcomes(simulation)[-1] == "done"
    doubt_m = float(said(simulation, "ended")[-1].split()[-2])
    assert from_start_m(simulation) < doubt_m < 0.7
    assert "no way to retrace" in simulation.drive(retrace=True).refusal


def test_a_fault_on_the_way_back_offers_to_go_on_back():
    simulation = gone_out()
    simulation.drive(retrace=True)
    simulation.rig.inject("detach:servo=2")
    simulation.run(3)
    for words in (said(simulation, "ended")[-1], simulation.drive(retrace=True).refusal):
        assert "`snakebot drive --retrace --without 2`" in words
    assert simulation.drive(retrace=True, without=[2]).refusal is None


def test_zero_begins_the_way_anew():
    simulation = gone_out()
    simulation.send(Zero())
    assert "no way to retrace" in simulation.drive(retrace=True).refusal


@pytest.mark.parametrize(
    "fields", [{"heading_deg": 10}, {"gait": "compliant"}, {"fresh": True}, {"path_m": [(1, 0)]}]
)
def test_it_takes_no_other_goal(fields):
    reply = gone_out(3).drive(retrace=True, **fields)
    assert reply.bad_input
    assert "retrace" in reply.refusal


def test_its_holder_may_change_the_speed_but_not_the_way():
    simulation = gone_out()
    simulation.drive(retrace=True, holder="me")
    assert "takes no heading" in simulation.send(Steer(holder="me", heading_deg=5)).refusal
    assert simulation.send(Steer(holder="me", speed_m_s=0.03)).refusal is None
    assert simulation.tick().outputs.aims.speed_m_s == -0.03


def test_a_long_way_keeps_its_length_in_few_pieces_and_backing_shortens_it():
    trail = Trail()
    for step in range(10_000):
        trail.add("serpentine", 0.02, 0.4 * math.sin(step / 20), 0.1)
    assert len(trail.pieces) == MOST_PIECES
    assert trail.length_m == pytest.approx(200, rel=0.05)
    before_m = trail.length_m
    for _ in range(60):
        trail.add("serpentine", -0.02, 0.0, 0.1)
    assert before_m - trail.length_m == pytest.approx(1.2, abs=0.25)


class Explorer:
    """All that a retrace asks of its gait."""

    name, explores, turning = "compliant", True, None
    model = build_model(Settings())


def past_an_opening():
    """It came 2 m east and turned north. Backing south, it has run past the way west."""
    trail, retracing = Trail([Piece("compliant", 2.0, 0.01, 0.1)]), Retracing(3.0, behind_rad=math.pi / 2)

    def go(moved_m, heading_deg=90):
        goal, senses = Goal(heading_rad=0.0), SimpleNamespace(heading_rad=math.radians(heading_deg))
        retracing.follow(trail, Explorer, moved_m, senses.heading_rad, done=False)
        retracing.steer(trail, Explorer, goal, senses, None)
        return goal

    assert go(-0.7).speed_m_s > 0
    return go, trail


def test_each_run_up_to_a_missed_opening_is_longer():
    (go, _), run_ups_m, north_m = past_an_opening(), [], -0.7
    for _ in range(3):
        while go(0.01).speed_m_s > 0:
            north_m += 0.01
        run_ups_m.append(north_m)
        while go(-0.01).speed_m_s < 0:
            north_m -= 0.01
    assert run_ups_m == pytest.approx([0.8, 1.1, 1.4], abs=0.03)


def test_a_head_that_finds_the_opening_on_a_run_up_leads_the_way_home():
    go, trail = past_an_opening()
    go(0.5, 170)
    goal = go(1.0, 180)
    assert goal.speed_m_s > 0 and goal.heading_rad == pytest.approx(math.pi, abs=0.1)
    assert trail.length_m == pytest.approx(1.0, abs=0.01)


def test_a_way_that_is_lost_on_a_run_up_ends_the_drive():
    trail, retracing = Trail(), Retracing(3.0, passed_rad=math.pi / 2)
    trail.lose("walls squeezed the gait")
    retracing.follow(trail, Explorer, 0.01, math.pi / 2, done=False)
    assert retracing.ending(trail, without_servos=False) == (
        "failed",
        "It has lost the way back, because walls squeezed the gait",
    )


def test_between_close_walls_serpentine_says_that_it_does_not_know_where_it_is():
    simulation = driving(*CLOSE_WALLS, speed_m_s=0.1, seconds=8)
    status = simulation.status()
    assert simulation.rig.truth().centre_m[0] < 0.1
    assert [each.name for each in status.troubles] == ["hemmed_in"]
    assert (status.position_m, status.speed_m_s) == (None, None)
    simulation.send(Stop())
    assert "walls squeezed" in simulation.status().no_position
    assert "not known, because walls squeezed" in simulation.drive(retrace=True).refusal
    simulation.drive(fresh=True, speed_m_s=0)
    simulation.run(15)
    assert simulation.status().position_m == pytest.approx((0, 0), abs=0.01)


def test_a_path_between_close_walls_fails():
    simulation = ready(*CLOSE_WALLS)
    simulation.drive(speed_m_s=0.1, path_m=[(1.5, 0)])
    finish(simulation, 20)
    assert outcomes(simulation) == ["failed"]


@pytest.mark.slow
@pytest.mark.parametrize("belly", [WHEELS, ("sim.world=mujoco", LEARNT_GROUND)], ids=["wheels", "scales"])
def test_it_comes_back_by_each_gait_in_turn_and_as_near_as_it_says(belly):
    simulation = ready(*belly, config="orthogonal")
    for gait, seconds in (("serpentine", 18), ("turn-in-place", 6), ("rolling", 7.2)):
        simulation.drive(gait=gait, speed_m_s=0.1, duration_s=seconds)
        finish(simulation)
    assert from_start_m(simulation) > 0.7
    assert simulation.status().position_m is None
    assert simulation.drive(retrace=True).refusal is None
    finish(simulation)
    assert outcomes(simulation)[-1] == "done"
    assert said(simulation, "note")[-2:] == [
        f"Retracing by the gait {name}" for name in ("turn-in-place", "serpentine")
    ]
    assert from_start_m(simulation) < float(said(simulation, "ended")[-1].split()[-2])
    assert from_start_m(simulation) < 0.3 or belly is WHEELS  # on those, a turn on the spot rolls away


@pytest.mark.slow
def test_it_rolls_onto_its_belly_for_a_gait_that_needs_that():
    simulation = ready("sim.world=mujoco", LEARNT_GROUND, "imu.rest_s=0.5", config="orthogonal")
    simulation.drive(speed_m_s=0.1, duration_s=6)
    finish(simulation)
    simulation.rig.world.place(simulation.rig.world.angles_rad * 0, math.pi)
    simulation.send(Relax())
    simulation.run(8)  # until the IMU has found which way is up
    assert simulation.drive(retrace=True).refusal is None
    assert simulation.status().drive.gait == "upright"
    finish(simulation)
    assert outcomes(simulation)[-1] == "done"
    assert abs(simulation.rig.truth().head_roll_rad) < 0.3
    assert from_start_m(simulation) < float(said(simulation, "ended")[-1].split()[-2])


@pytest.mark.slow
def test_it_rolls_back_down_a_pipe():
    simulation = driving(
        "sim.world=mujoco", "sim.belly=round", "sim.scene=pipe", config="orthogonal", gait="helix", seconds=22
    )
    simulation.send(Stop())
    assert from_start_m(simulation) > 0.6
    assert simulation.drive(retrace=True).refusal is None
    finish(simulation)
    assert outcomes(simulation)[-1] == "done"
    assert from_start_m(simulation) < 0.15
