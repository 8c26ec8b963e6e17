"""Snake-v0, and a policy that goes from it to the whole firmware."""

import json
import math
import runpy
import shutil
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import snakebot
from control.gaits.open_loop import OpenLoopSettings
from robot.settings.configuration import load
from tests.support.figures import spread
from tests.support.folders import ROOT
from tools.lab.trial import run_trial
from tools.sim.simulation import Simulation

EXAMPLE = ROOT / "docs/examples/learn"
RIPPLE = runpy.run_path(str(EXAMPLE / "ripple.py"))
WEIGHTS = np.loadtxt(EXAMPLE / "ripple.txt")
SMALL = {"body.joints": [{"id": id, "axis": "yaw"} for id in (1, 2, 3, 4)], "loop.rate_hz": 50}
BLOCK = [{"kind": "wall", "points_m": [[-1, side * 0.06], [1, side * 0.06]]} for side in (-1, 1)]


def make(settings=SMALL, **task):
    return gymnasium.make("snakebot:Snake-v0", settings=settings, **task)


def flat_run(environment, seed, steps=4):
    observation, _ = environment.reset(seed=seed)
    numbers = [*observation.values()]
    for step in range(steps):
        observation, reward, *_ = environment.step(np.full(4, 0.3 * math.sin(step), np.float32))
        numbers += [*observation.values(), [reward]]
    return np.concatenate(numbers).tolist()


def test_gymnasium_s_checker_passes(recwarn):
    check_env(make(render_mode="rgb_array").unwrapped)
    assert [str(each.message) for each in recwarn] == []


def test_an_episode_repeats_from_its_seed_and_each_seed_is_another_robot():
    environment = make()
    first, other = flat_run(environment, 3), flat_run(environment, 4)
    assert first == flat_run(environment, 3) == flat_run(make(), 3) != other


def test_it_draws_only_what_the_settings_leave_open():
    stated = SMALL | {"sim.across": 0.6, "sim.servo.lag_s": 0.05, "imu.model": "mpu6050"}
    drawn = make(stated).reset(seed=1)[1]["settings"]
    assert "sim.servo.play_deg" in drawn and drawn["sim.imu.bias_deg_s_per_c"] == 0.16
    assert not {"sim.along", "sim.belly", *stated} & set(drawn)
    assert set(make(randomise=False).reset(seed=1)[1]["settings"]) == {"sim.world", "sim.seed"}


def test_the_robot_s_limits_hold_whatever_is_asked():
    limits = {"servo.speed_limit_deg_s": 60, "motion.blend_s": 0.1, "body.joints[0].limit_deg": 30}
    environment = make(SMALL | limits, randomise=False, episode_s=1.5)
    environment.reset(seed=0)
    steps = [environment.step(np.array([5, 0.7, 0, 0], np.float32)) for _ in range(15)]
    assert [truncated for *_, truncated, _ in steps] == [False] * 14 + [True]
    assert math.degrees(steps[-1][0]["angles_rad"][0]) == pytest.approx(30, abs=2)
    assert 40 < math.degrees(max(step[0]["rates_rad_s"][1] for step in steps)) < 70


def test_a_fault_that_would_stop_the_robot_ends_the_episode():
    environment = make(SMALL | {"sim.scene": BLOCK, "motion.blend_s": 0.1, "servo.torque_limit": 0.3})
    environment.reset(seed=0)
    for _ in range(40):
        *_, terminated, _, info = environment.step(np.array([1, -1, 1, -1], np.float32))
        if terminated:
            break
    assert terminated and "joint" in info["fault"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"episode_s": -1}, "episode_s"),
        ({"decison_hz": 5}, "decision_hz"),
        ({"config": "absent.yaml"}, "absent.yaml"),
        ({"settings": {"imu.model": "none"}}, "imu.model"),
        ({"settings": {"sim.from_shop": True}}, "sim.from_shop"),
    ],
)
def test_what_is_wrong_is_named(arguments, cause):
    with pytest.raises(snakebot.InputError, match=cause):
        make(**arguments)


@pytest.mark.parametrize(("action", "cause"), [([0, 0], "shape"), ([0, math.nan, 0, 0], "NaN")])
def test_a_bad_action_is_refused(action, cause):
    (environment := make()).reset(seed=0)
    with pytest.raises(ValueError, match=cause):
        environment.step(np.array(action, np.float32))


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_vector_environments_give_what_single_ones_do(mode):
    several = gymnasium.make_vec("snakebot:Snake-v0", 2, mode, settings=SMALL, episode_s=0.1)
    several.reset(seed=[5, 6])
    observations, rewards, _, truncated, _ = several.step(np.full((2, 4), 0.2, np.float32))
    assert not several.step(np.zeros((2, 4), np.float32))[3].any() and truncated.all()
    several.close()
    (single := make()).reset(seed=6)
    observation, reward, *_ = single.step(np.full(4, 0.2, np.float32))
    assert reward == rewards[1] and observation["loads"].tolist() == observations["loads"][1].tolist()


def test_it_is_found_even_if_snakebot_was_imported_first():
    code = "import snakebot, sys; assert 'gymnasium' not in sys.modules; import gymnasium; gymnasium.spec('Snake-v0')"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


@pytest.mark.slow
def test_a_policy_moves_the_whole_firmware_s_robot_as_it_moved_the_environment_s():
    environment = gymnasium.make("snakebot:Snake-v0", config=EXAMPLE / "robot.yaml", episode_s=6)
    options = {"clock_hz": RIPPLE["clock_hz"](WEIGHTS), "heading_deg": 30}
    (observation, start), truncated = environment.reset(seed=900, options=options), False
    while not truncated:
        observation, _, _, truncated, info = environment.step(RIPPLE["act"](WEIGHTS, observation))
    with snakebot.simulate(EXAMPLE / "robot.yaml", start["settings"]) as robot:
        robot.drive("ripple", heading_deg=30, duration_s=6)
        robot.wait()
        truth = robot.truth()
    assert info["progress_m"] > 1 and math.dist(truth.centre_m, (info["x_m"], info["y_m"])) < 0.04
    assert truth.heading_rad == pytest.approx(info["heading_rad"], abs=0.04)


def on_unmet_robots(folder, gait, changes):
    """The figures of 20 s through the mock bus, on each of ten robots."""
    environment, trials = gymnasium.make("snakebot:Snake-v0", config=folder / "robot.yaml"), []
    for seed in range(2000, 2010):
        drawn = environment.reset(seed=seed)[1]["settings"]
        simulation = Simulation(load(str(folder / "robot.yaml"), drawn | changes))
        trials.append(run_trial(simulation, gait=gait, duration_s=20))
    assert {trial.outcome for trial in trials} == {"done"}
    return [trial.figures for trial in trials]


@pytest.mark.study
def test_the_example_learns_to_beat_open_loop_on_robots_that_it_never_met(tmp_path, publish):
    folder = shutil.copytree(EXAMPLE, tmp_path / "learn", ignore=shutil.ignore_patterns("*.txt"))
    subprocess.run([sys.executable, folder / "train.py"], check=True)
    learnt_hz = RIPPLE["clock_hz"](np.loadtxt(folder / "ripple.txt"))

    def published(row, gait, pace_hz):
        changes = {"gaits.open-loop.frequency_hz": pace_hz} if gait == "open-loop" else {}
        figures = on_unmet_robots(folder, gait, changes)
        cells = {
            "Pace, Hz": f"{pace_hz:.2f}",
            "True speed, m/s": spread([each.speed_m_s for each in figures], digits=2),
            "Energy, J/m": spread([each.energy_j_m for each in figures]),
        }
        publish("learning.md", row, cells)
        return figures

    usual_hz = OpenLoopSettings().frequency_hz
    pairs = list(
        zip(
            published("`ripple`", "ripple", learnt_hz),
            published("`open-loop`", "open-loop", usual_hz),
            strict=True,
        )
    )
    published("`open-loop`, told to go at the pace that was learnt", "open-loop", learnt_hz)
    assert all(learnt.speed_m_s > plain.speed_m_s for learnt, plain in pairs)
    assert all(learnt.energy_j_m <= plain.energy_j_m for learnt, plain in pairs)


@pytest.mark.study
@pytest.mark.parametrize("belly", ["Wheels", "Flat"])
def test_on_wheels_it_has_half_the_speed_of_bare_mujoco(snakebot, publish, belly):
    done = snakebot(
        "bench", "learning", "--set=sim.world=mujoco", f"--set=sim.belly={belly.lower()}", "--json"
    )
    (row,) = json.loads(done.stdout)["rows"]
    cells = {
        "Steps a second": round(row["value"]),
        "Bare loop": round(row["reference"]),
        "Share": f"{row['ratio']:.2f}",
    }
    publish("learning.md", belly, cells, missed=not row["met"])
    assert done.returncode == 0 and (row["met"] or belly == "Flat")


@pytest.mark.slow
def test_the_example_s_training_runs(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "learn", ignore=shutil.ignore_patterns("*.txt"))
    script = folder / "train.py"
    script.write_text(script.read_text().replace("episode_s=10", "episode_s=0.5"))
    subprocess.run([sys.executable, script, folder / "ripple.txt", "1"], check=True)
    assert (
        np.loadtxt(folder / "ripple.txt").shape == WEIGHTS.shape and np.loadtxt(folder / "ripple.txt").any()
    )
