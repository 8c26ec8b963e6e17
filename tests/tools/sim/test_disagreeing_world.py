"""A robot and a floor that are not what the settings say."""

import math

import numpy as np
import pytest

from robot.errors import InputError
from robot.settings.configuration import load
from tests.support.simulated import driving, fault_names, ready, said
from tests.support.worlds import in_mujoco, run, servos
from tools.sim.parts import build_servos, build_world


def undulating(world, motors, rate_rad_s=3.0):
    def step(time_s):
        lags = math.radians(60) * np.arange(9)
        motors.target_rad[:] = min(time_s, 1) * math.radians(35) * np.sin(rate_rad_s * time_s - lags)

    return step


def built(build, *sets):
    configuration = load(None, sets)
    return build(configuration.settings, configuration.sim)


@pytest.mark.parametrize(("resistance", "rolls"), [(0.02, True), (0.15, False)])
def test_wheels_roll_down_a_slope_that_is_steeper_than_their_resistance(resistance, rolls):
    world, motors = in_mujoco("sim.belly=wheels", f"sim.along={resistance}", "sim.slope_deg=6")
    run(world, motors, 1)
    expected = -9.81 / 2 * (math.sin(math.radians(6)) - resistance) * rolls
    assert world.truth().centre_m[0] == pytest.approx(expected, rel=0.1, abs=0.002)


@pytest.mark.parametrize("belly", ["flat", "wheels"])
def test_a_sliding_robot_does_not_hop(belly):
    world, motors = in_mujoco(f"sim.belly={belly}")
    undulate, lifts = undulating(world, motors), []
    run(world, motors, 1.5, lambda time_s: (undulate(time_s), lifts.append(world.head_motion()[1][2])))
    assert np.abs(np.array(lifts) - 9.81).max() < 1


@pytest.mark.slow
@pytest.mark.parametrize(("across", "share"), [(1.0, 0.72), (0.3, 0.35)])
def test_it_travels_as_far_as_a_balance_of_coulomb_forces_says(across, share):
    """The shares of the wave's own speed are for a body with no inertia that bears on its links' ends."""
    world, motors = in_mujoco(f"sim.across={across}")
    undulate, cycle_s = undulating(world, motors, 1.5), math.tau / 1.5
    run(world, motors, 1.5, undulate)
    began = world.truth().centre_m
    run(world, motors, cycle_s, lambda time_s: undulate(1.5 + time_s))
    assert math.dist(began, world.truth().centre_m) / (6 * 0.14) == pytest.approx(share, abs=0.05)


@pytest.mark.parametrize(
    ("belly", "roll_deg", "lies_deg"),
    [("flat", 20, 0), ("flat", -70, -90), ("round", 40, 40), ("wheels", 170, 180)],
)
def test_a_robot_that_starts_rolled_comes_to_rest_as_its_belly_lets_it(belly, roll_deg, lies_deg):
    world, _ = in_mujoco(f"sim.belly={belly}", f"sim.roll_deg={roll_deg}")
    assert math.remainder(math.degrees(world.truth().head_roll_rad) - lies_deg, 360) == pytest.approx(
        0, abs=3
    )


def test_a_robot_that_lies_on_its_side_is_refused():
    simulation = ready("sim.world=mujoco", "sim.roll_deg=90", "loop.rate_hz=25")
    assert "lies on its side" in simulation.drive().refusal


@pytest.mark.slow
def test_a_robot_that_falls_over_under_way_stops_and_says_so():
    simulation = driving("sim.world=mujoco", "loop.rate_hz=25", gait="open-loop", seconds=0.1)
    world = simulation.rig.world
    world._data.qfrc_applied[3] = 1.5  # N·m about the head's own x
    while abs(world.truth().head_roll_rad) < math.radians(80):
        simulation.tick()
    world._data.qfrc_applied[3] = 0
    simulation.run(3)
    assert fault_names(simulation) == ["tipped_over"] and "lies on its" in said(simulation, "fault")[0]


@pytest.mark.parametrize("kind", ["planar", "mujoco"])
def test_a_robot_that_slides_onto_a_rougher_floor_stops_there(kind):
    slope = ("sim.slope_deg=-12", "sim.friction=coulomb", "sim.along=0.1")
    world = built(
        build_world, f"sim.world={kind}", *slope, "sim.floors=[{from_x_m: 0.7, along: 1, across: 1}]"
    )
    run(world, servos(9), 2)
    stopped_m = world.truth().centre_m[0]
    run(world, servos(9), 0.3)
    assert 0.1 < stopped_m < 0.6 and world.truth().centre_m[0] == pytest.approx(stopped_m, abs=0.002)


def test_the_world_has_the_true_body_and_not_the_believed_one():
    world = built(
        build_world,
        "sim.world=mujoco",
        "sim.body.link_length_m=0.1",
        f"sim.body.link_mass_kg={[1.8] + [0.2] * 9}",
    )
    centres_m = world.link_poses()[0][:, 0]
    assert centres_m[0] - centres_m[-1] == pytest.approx(0.9)
    assert centres_m[0] == pytest.approx(0.25, abs=1e-3)  # from the centre of mass


def test_servos_differ_within_their_spread():
    bank = built(build_servos, "sim.servo.spread_percent=20", "sim.servo.play_deg=2")
    plays_deg = np.degrees(bank.advance(0.005, np.zeros(9), np.zeros(9)).play_rad)
    assert 1.6 <= plays_deg.min() < 1.9 and 2.1 < plays_deg.max() <= 2.4


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("sim.belly=wheels", "planar world has no `sim.belly`"),
        ("sim.roll_deg=90", "planar world has no `sim.roll_deg`"),
        ("sim.body.link_mass_kg=[1, 2]", "lists 2 values, but the body has 10 links"),
        ("sim.floors=[{from_x_m: 1, along: 1}]", "across"),
        (f"sim.floors={[{'from_x_m': 1, 'along': 1, 'across': 1}] * 2}", "same `from_x_m`"),
        (f"sim.floors={[{'from_x_m': x, 'along': 1, 'across': 1} for x in range(33)]}", "at most 32"),
    ],
    ids=range(6),
)
def test_a_world_that_cannot_be_is_refused_by_its_cause(setting, cause):
    with pytest.raises(InputError, match=cause):
        built(build_world, setting)
