"""What a body may fail to do in a gait is said before it moves."""

import pytest

from robot.core.catalogue import load_catalogue
from robot.core.model import build_model
from robot.settings.configuration import load
from tests.support.simulated import LEARNT_GROUND, joints, ready, said
from tools.lab.fleet.jobs import JOBS, attempts
from tools.lab.fleet.robots import fleet_configuration

HEAVY = "body.link_mass_kg=0.4"


@pytest.mark.parametrize("profile", ["planar", "orthogonal"])
def test_the_usual_builds_have_no_caveat(profile):
    settings = load(profile).settings
    listing = load_catalogue(()).listing(settings, build_model(settings))
    assert [gait["name"] for gait in listing if gait["caveat"]] == []


@pytest.mark.parametrize(
    ("gait", "change", "words"),
    [
        ("serpentine", "body.link_mass_kg=1", "steer loosely"),
        ("rolling", joints(10, "yaw", "pitch"), "may not hold the heading"),
        ("rolling", HEAVY, "may stall or veer"),
        ("upright", HEAVY, "may stall or veer"),
        ("linear-progression", "body.link_length_m=0.15", "may topple"),
        ("sidewinding", "ground.friction=coulomb", "runs along its length"),
    ],
)
def test_a_caveat_is_listed_and_is_said_before_any_joint_moves(snakebot, gait, change, words):
    lines = snakebot("gaits", "--config", "orthogonal", "--set", change).stdout.splitlines()
    line = next(line for line in lines if line.startswith(gait))
    assert "This body can, but" in line and words in line
    simulation = ready(LEARNT_GROUND, change, config="orthogonal")
    assert simulation.drive(gait=gait).refusal is None
    while not simulation.last_tick.outputs.aims:
        simulation.tick()
    assert words in said(simulation, "warning")[0]


def test_a_lower_lift_takes_the_caveat_away():
    settings = load(
        "orthogonal", ["body.link_length_m=0.15", "gaits.linear-progression.lift_deg=22"]
    ).settings
    listing = load_catalogue(()).listing(settings, build_model(settings))
    assert [gait["caveat"] for gait in listing if gait["name"] == "linear-progression"] == [None]


@pytest.mark.parametrize(("bearing_share", "warned"), [(0.15, True), (0.5, False)])
def test_sidewinding_has_its_caveat_on_a_fitted_belly_that_is_not_flat(bearing_share, warned):
    fitted = ["ground.friction=elliptic", "ground.uncertainty=0.1", f"ground.bearing_share={bearing_share}"]
    settings = load("orthogonal", fitted).settings
    listing = load_catalogue(()).listing(settings, build_model(settings))
    assert [bool(gait["caveat"]) for gait in listing if gait["name"] == "sidewinding"] == [warned]


def test_the_fleet_has_a_job_for_every_gait_that_moves_by_itself():
    assert load_catalogue(()).gaits.keys() - JOBS.keys() == {"serpentine", "joints", "pose"}


@pytest.mark.slow
def test_a_short_body_with_heavy_ends_misses_only_what_was_foreseen():
    tried = {each.gait: each for each in attempts(fleet_configuration(11))}
    assert tried["rolling"].miss and not tried["turn-in-place"].miss
    assert [each for each in tried.values() if each.miss and not each.caveat] == []
