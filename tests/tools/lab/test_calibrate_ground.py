import json
import math

import pytest

from robot.errors import InputError, RunError
from robot.link.messages import Tune
from robot.settings.configuration import load
from robot.settings.dotted_keys import flatten
from tests.support.figures import spread
from tests.support.navigation import Observer, calibrated, dry
from tests.support.simulated import joints, ready
from tools.lab.fleet.robots import fleet_configuration
from tools.lab.ground.drives import RUN_FILE, SAMPLE_HZ, keep_run, record
from tools.lab.ground.fit import calibrate_simulation, fit_tape
from tools.lab.trial import run_trial
from tools.sim.client import SimulatedRobot
from tools.sim.simulation import Simulation

pytestmark = pytest.mark.slow

HALF_RATE = "loop.rate_hz=50"
BRISK = "gaits.serpentine.speed_m_s=0.09"


def speed_error(simulation, speed_m_s):
    trial = run_trial(simulation, speed_m_s=speed_m_s, duration_s=2 / speed_m_s)
    assert trial.outcome == "done"
    return abs(trial.figures.speed_m_s / speed_m_s - 1)


def nose(simulation):
    centre, direction = Observer(simulation, link=0).marker()
    return centre + 0.07 * complex(math.cos(direction), math.sin(direction))


def test_a_dry_floor_is_told_from_a_viscous_one_and_the_speed_is_true_fast_and_slow():
    simulation, surface = calibrated(*dry(0.1, 0.4), HALF_RATE)
    assert surface.ground.friction == "coulomb"
    assert surface.ground.across / surface.ground.along == pytest.approx(4, rel=0.1)
    assert simulation.status().speed_source == "calibrated"
    assert max(speed_error(simulation, 0.08), speed_error(simulation, 0.03)) < surface.uncertainty < 0.05
    simulation.send(Tune(settings={"ground.across": 0.5}))
    assert simulation.status().speed_source == "assumed"


def test_in_mujoco_the_speed_is_within_a_tenth_and_within_the_stated_uncertainty():
    simulation, surface = calibrated(*dry(0.05, 0.5, "mujoco"), HALF_RATE)
    assert speed_error(simulation, 0.06) < min(surface.uncertainty, 0.1)


def test_a_short_stiff_body_with_a_heavy_head_is_known_to_spread_its_weight():
    simulation = Simulation(fleet_configuration(1005).changed({"loop.rate_hz": 50}))
    surface = calibrate_simulation(simulation)
    assert (surface.ground.friction, surface.ground.stiff) == ("coulomb", True)
    assert speed_error(simulation, 0.06) < min(surface.uncertainty, 0.1)


def test_sim_calibrates_first_saves_nothing_and_reports_on_the_drive_alone(snakebot):
    sets = [f"--set={one}" for one in ("sim.across=0.5", "imu.model=mpu6050", HALF_RATE, BRISK)]
    done = snakebot("sim", "--calibrate", "--heading=30", "--speed=0.05", "--for=30", "--json", *sets)
    result = json.loads(done.stdout)
    assert result["calibration"]["friction"] == "viscous"
    assert result["calibration"]["across"] == pytest.approx(0.5, rel=0.05)
    assert result["speed_m_s"] == pytest.approx(0.05, rel=result["calibration"]["uncertainty"])
    assert (result["duration_s"], result["heading_error_deg"]) == pytest.approx((30, 0), abs=1.5)
    assert result["displacement_m"] == pytest.approx([1.3, 0.7], abs=0.2)
    assert load().calibration.surfaces == {}


def test_it_says_when_the_ground_is_too_slippery_to_tell():
    with pytest.raises(RunError, match="too slippery to tell"):
        calibrated(*dry(0.3, 0.4), HALF_RATE, BRISK)


def test_a_fault_ends_the_calibration_and_is_named():
    simulation = ready()
    simulation.rig.inject("2:mute:servo=3")
    with pytest.raises(RunError, match="servo_silent"):
        record(SimulatedRobot(simulation, SAMPLE_HZ), slalom=True)


def test_a_tape_measure_calibrates_the_kept_drive_with_no_service(snakebot):
    simulation = ready(*dry(0.1, 0.4), HALF_RATE, BRISK)
    mark = nose(simulation)
    run = record(SimulatedRobot(simulation, SAMPLE_HZ), slalom=False)
    measured_m = round(abs(nose(simulation) - mark), 2)
    keep_run(load().paths.state, run)
    done = snakebot("calibrate", "ground", "--distance", measured_m, "--surface", "lab tiles", "--json")
    assert (json.loads(done.stdout)["method"], json.loads(done.stdout)["in_use"]) == ("tape", False)
    ground = load().settings.ground
    assert ground.surface == "lab tiles"
    simulation.send(Tune(settings=flatten(ground, "ground.")))
    assert speed_error(simulation, 0.06) < json.loads(done.stdout)["uncertainty"] < 0.05
    with pytest.raises(InputError, match="No friction makes"):
        fit_tape(run, measured_m / 0.3048)  # in feet


def test_the_running_service_is_driven_and_then_uses_the_result(snakebot, start_service):
    sets = ("sim.across=2", "imu.model=mpu6050", "imu.rest_s=1", HALF_RATE, "log.enabled=false")
    service = start_service(*(f"--set={one}" for one in sets))
    done = snakebot(
        "calibrate", "ground", "--surface=carpet", "--json", "--set=gaits.serpentine.speed_m_s=0.15"
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["across"] == pytest.approx(2, rel=0.25)
    assert (service.status().speed_source, service.status().state) == ("calibrated", "holding")
    assert load().settings.ground.surface == "carpet"


@pytest.mark.parametrize(
    ("arguments", "kept", "status", "cause"),
    [
        (["--distance=2"], None, 2, "--tape"),
        (["--distance=2"], '{"format": 1, "body": {}, "ground": {}}', 2, "damaged"),
        (["--distance=2", "--tape"], None, 2, "--tape first"),
        (["--surface=12"], None, 2, "plain word"),
        ([], None, 1, "snakebot run"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_cause(snakebot, arguments, kept, status, cause):
    if kept:
        load().paths.state.mkdir()
        (load().paths.state / RUN_FILE).write_text(kept)
    done = snakebot("calibrate", "ground", *arguments)
    assert (done.returncode, cause in done.stderr) == (status, True), done.stderr


STATED_LIMITS = {"The same, 16 yaw joints", "MuJoCo 0.1/0.4"}  # under that table
# By its row in docs/reference/navigation.md: the target for the error of speed, and the robot.
STUDIED = {
    "Viscous, `across` half the assumed": (0.05, None, "sim.across=0.5"),
    "Viscous, twice": (0.05, None, "sim.across=2"),
    "Coulomb 0.1/0.4": (0.05, None, *dry(0.1, 0.4)),
    "Coulomb 0.05/0.5": (0.05, None, *dry(0.05, 0.5)),
    "Coulomb 0.1/0.4, `orthogonal`": (0.05, "orthogonal", *dry(0.1, 0.4)),
    "The same, 16 yaw joints": (0.05, None, *dry(0.1, 0.4), joints(16), HALF_RATE),
    "The same, 6 yaw joints": (0.05, None, *dry(0.1, 0.4), joints(6)),
    "MuJoCo 0.1/0.4": (0.1, None, *dry(0.1, 0.4, "mujoco")),
    "MuJoCo 0.05/0.5": (0.1, None, *dry(0.05, 0.5, "mujoco")),
}


@pytest.mark.study
@pytest.mark.parametrize("name", STUDIED)
def test_true_speed_after_calibration_is_within_twice_the_stated_uncertainty(name, publish):
    target, config, *sets = STUDIED[name]
    errors, uncertainties = [], []
    for seed in (1, 2, 3):
        simulation, surface = calibrated(*sets, f"sim.seed={seed}", config=config)
        errors.append([speed_error(simulation, speed_m_s) for speed_m_s in (0.08, 0.05, 0.03)])
        uncertainties.append(surface.uncertainty)
    percents = zip(
        ("At 0.08 m/s", "0.05", "0.03", "Stated uncertainty"),
        (*zip(*errors, strict=True), uncertainties),
        strict=True,
    )
    cells = {column: spread([100 * each for each in shares], " %", 1) for column, shares in percents}
    missed = max(map(max, errors)) >= target
    publish("navigation.md", name, cells | {"Target": f"{100 * target:.0f} %"}, missed=missed)
    assert all(max(each) < 2 * doubt for each, doubt in zip(errors, uncertainties, strict=True))
    assert not missed or name in STATED_LIMITS
