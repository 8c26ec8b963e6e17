"""The gait `helix`, by the world's truth. `snakebot bench terrain` runs the same places on many robots."""

import pytest

from robot.link.messages import Stop
from tests.support.figures import spread
from tests.support.simulated import driving, outcomes, ready, run_beside_a_twin, said, torque_on
from tools.lab.terrain.attempts import attempt

ROUND = ("sim.world=mujoco", "sim.belly=round")


def pipes(*stretches):
    things = [f"{{kind: pipe, points_m: {points}, diameter_m: {across}}}" for across, points in stretches]
    return f"sim.scene=[{', '.join(things)}]"


def in_pipes(*stretches, seconds, **fields):
    return driving(*ROUND, pipes(*stretches), config="orthogonal", gait="helix", seconds=seconds, **fields)


def test_it_feels_the_diameter_goes_tail_first_and_stays_anchored_when_stopped():
    simulation = in_pipes((0.15, [[-2, 0], [2, 0]]), seconds=13.5, speed_m_s=-0.04)
    run_beside_a_twin(simulation, 0.5)
    assert simulation.status().signals["diameter_m"] == pytest.approx(0.15, abs=0.015)
    assert simulation.rig.truth().centre_m[0] < -0.2
    simulation.send(Stop())
    simulation.run(2)
    assert simulation.status().anchored
    assert torque_on(simulation)
    assert "would let go" in simulation.drive(gait="rolling").refusal


def test_with_no_pipe_it_says_so_and_is_not_anchored():
    simulation = driving(*ROUND, config="orthogonal", gait="helix")
    simulation.run(14)
    assert outcomes(simulation) == ["failed"]
    assert said(simulation, "ended")[0].startswith("no wall")
    assert not simulation.status().anchored


@pytest.mark.parametrize("waited_ticks", [0, 1])
def test_with_no_imu_it_takes_the_pipe_for_upright_from_its_first_tick(waited_ticks):
    simulation = ready("imu.model=none", config="orthogonal")
    for _ in range(waited_ticks):
        simulation.tick()
    assert not simulation.drive(gait="helix").refusal
    assert simulation.last_tick.outputs.aims.signals["slope_rad"] == pytest.approx(1.571, abs=0.001)


def test_a_flat_body_is_refused():
    assert "yaw and pitch joints in turn" in ready().drive(gait="helix").refusal


@pytest.mark.slow
@pytest.mark.parametrize(("first_m", "then_m"), [(0.14, 0.19), (0.18, 0.14)])
def test_it_follows_a_change_of_diameter(first_m, then_m):
    simulation = in_pipes((first_m, [[-1, 0], [0.7, 0]]), (then_m, [[0.7, 0], [4, 0]]), seconds=50)
    assert simulation.rig.truth().centre_m[0] > 1.4
    assert simulation.status().signals["diameter_m"] == pytest.approx(then_m, abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("place", ["elbow", "upright", "coiled-jam"])
def test_a_robot_with_the_fleets_errors_gets_through(place):
    assert attempt(place, 21).miss is None


@pytest.mark.slow
def test_an_attempt_that_misses_also_tells_of_a_servo_over_its_rating():
    miss = attempt("pipe", 21, changes={"sim.scene": [], "servo.rated_torque_nm": 0.1}).miss
    assert ", and a servo gave" in miss and miss.endswith("over its rating")


@pytest.mark.study
@pytest.mark.parametrize("diameter_m", [0.12, 0.15, 0.18, 0.22])
def test_it_finds_the_wall_of_each_pipe_and_rolls_along(diameter_m, publish):
    found_s, errors_mm, speeds_mm_s = [], [], []
    for seed in (1, 2, 3):
        simulation = ready(
            *ROUND, pipes((diameter_m, [[-2, 0], [3, 0]])), f"sim.seed={seed}", config="orthogonal"
        )
        began_s = simulation.clock.now_s
        assert simulation.drive(gait="helix").refusal is None
        while not simulation.status().anchored and simulation.status().state == "driving":
            simulation.run(0.1)
        found_s.append(simulation.clock.now_s - began_s)
        simulation.run(10)
        from_m = simulation.rig.truth().centre_m[0]
        simulation.run(10)
        speeds_mm_s.append(100 * (simulation.rig.truth().centre_m[0] - from_m))
        if felt_m := simulation.status().signals.get("diameter_m"):
            errors_mm.append(1000 * (felt_m - diameter_m))
    cells = {
        "Finds the wall in, s": spread(found_s, digits=1),
        "Error of `diameter_m`, mm": spread(errors_mm) if errors_mm else "not shown",
        "Speed, mm/s": spread(speeds_mm_s),
    }
    publish("helix.md", f"{diameter_m} m", cells)
    assert max(found_s) < 10 and min(speeds_mm_s) > 20
    assert all(abs(error_mm) < 20 for error_mm in errors_mm)
    assert len(errors_mm) == 3 or diameter_m == 0.22  # a limit that the manual states
