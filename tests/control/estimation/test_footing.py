"""The speed on a ground that was neither stated nor calibrated."""

import pytest

from robot.link.messages import Tune
from robot.settings.configuration import load
from tests.support.navigation import dry
from tests.support.simulated import COARSE, LEARNT_GROUND, ready
from tools.lab.fleet.robots import fleet_configuration
from tools.lab.trial import run_trial
from tools.sim.simulation import Simulation


@pytest.mark.parametrize("world", [dry(0.1, 0.4), dry(0.02, 0.6), ()], ids=["scales", "wheels", "viscous"])
def test_one_turn_teaches_it_the_speed_and_how_well_that_is_known(world):
    simulation = ready(COARSE, LEARNT_GROUND, *world)
    before = simulation.status().speed_uncertainty
    trial = run_trial(simulation, heading_deg=60, speed_m_s=0.06, duration_s=27)
    status = simulation.status()
    assert status.speed_source == "assumed"
    assert abs(trial.figures.speed_m_s / 0.06 - 1) < status.speed_uncertainty < before / 2


@pytest.mark.slow
def test_it_follows_a_floor_that_changes_under_way():
    floors = "sim.floors=[{from_x_m: 1.5, along: 0.1, across: 0.42}]"
    simulation = ready(COARSE, LEARNT_GROUND, *dry(0.03, 0.6), floors)
    for heading_deg in (20, -20, 20):
        trial = run_trial(simulation, heading_deg=heading_deg, speed_m_s=0.07, duration_s=30)
    assert trial.figures.speed_m_s == pytest.approx(0.07, rel=0.1)


def test_a_gait_that_does_not_crawl_teaches_it_nothing():
    simulation = ready(COARSE, LEARNT_GROUND)
    before = simulation.status().speed_uncertainty
    for angle in (40, -40):
        assert simulation.drive(gait="pose", angles_deg=[angle, -angle, 0] * 3).refusal is None
        simulation.run(3)
    assert simulation.status().speed_uncertainty == before


@pytest.mark.parametrize("stated", ["ground.along=0.1", "ground.friction=viscous", "ground.learn=false"])
def test_a_ground_that_is_stated_is_not_learnt_even_if_it_is_the_default(stated, tmp_path):
    key, value = stated.split("=")
    (tmp_path / "robot.yaml").write_text(f"ground: {{{key.removeprefix('ground.')}: {value}}}")
    assert load().settings.ground.is_unknown
    assert not load(None, [stated]).settings.ground.is_unknown
    assert not load(str(tmp_path / "robot.yaml")).settings.ground.is_unknown


def test_learning_can_be_turned_off_and_on_while_it_runs():
    simulation = ready(LEARNT_GROUND)
    simulation.send(Tune(settings={"ground.across": 2}))
    assert simulation.status().speed_uncertainty is None
    simulation.send(Tune(settings={"ground.learn": True}))
    assert simulation.status().speed_uncertainty == 0.3


@pytest.mark.slow
def test_it_learns_the_speed_of_a_short_stiff_body_with_heavy_ends():
    trial = run_trial(Simulation(fleet_configuration(2034)), heading_deg=45, speed_m_s=0.05, duration_s=45)
    assert trial.figures.speed_m_s == pytest.approx(0.05, rel=0.2)
