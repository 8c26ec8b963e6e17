import json
import math
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace

from robot.settings.configuration import load
from robot.settings.writing import write_settings
from tests.support.stepped import SteppedSimulation
from tools.analysis.figures import cycle_means
from tools.lab.trial import run_trial
from tools.lab.tuning import search
from tools.lab.tuning.aim import Merit, Task, improves, try_out
from tools.lab.tuning.step import measure
from tools.logs.arrays import load as load_log

QUICK = ("--set=imu.model=mpu6050", "--set=imu.rest_s=0.5", "--set=log.enabled=false")
STEP = ("tune", "step", "--by=-30", "--for=10", "--speed=0.1")
GAIN = "gaits.serpentine.steer_gain"


@pytest.mark.slow
def test_tuning_is_checked_and_lost_at_a_restart_unless_saved(start_service, snakebot):
    def tune(*arguments):
        return json.loads(snakebot("tune", *arguments, "--json").stdout)

    service = start_service(*QUICK)
    wave = tune("get", "serpentine.amplitude_deg", "serpentine.phase_lag_deg")
    assert list(wave.values()) == pytest.approx([35, 60], abs=0.1)
    (usual,) = tune("get", GAIN).values()
    assert snakebot("tune", "get", GAIN, "hold_s").stdout.splitlines() == [
        f"{GAIN}  {usual}  (left out, and worked out for the body)",
        f"{'safety.hold_s':{len(GAIN)}}  60.0",
    ]
    assert snakebot("tune", "set", "steer_gain=1.5", "ground.across=2").returncode == 0
    for wrong, words in {
        "steer_gain=-1": "from 0 to 20",
        "loop.rate_hz=50": "restart",
        "bogus=1": "unknown",
    }.items():
        refused = snakebot("tune", "set", "safety.hold_s=5", wrong)
        assert (refused.returncode, words in refused.stderr) == (2, True), refused.stderr
    assert tune("diff") == {
        GAIN: {"saved": None, "now": 1.5},
        "ground.across": {"saved": 1, "now": 2},
        "ground.learn": {"saved": True, "now": False},
    }
    snakebot("tune", "save")
    snakebot("tune", "set", GAIN, usual)
    assert tune("diff") == {GAIN: {"saved": 1.5, "now": usual}}
    snakebot("tune", "reset")
    snakebot("tune", "set", "safety.hold_s=5")
    assert f"{GAIN} = 1.5" in service.output
    service.close()

    start_service(*QUICK)
    assert tune("get", GAIN, "across", "hold_s") == {GAIN: 1.5, "ground.across": 2, "safety.hold_s": 60}
    snakebot("tune", "reset", "--saved")
    assert load().settings == load("planar").settings
    assert load().settings.ground.across == 1


def test_a_step_is_measured_as_in_the_textbook():
    times = np.arange(0, 30, 0.01)
    lag = measure(times, -(1 - np.exp(-times / 2)), -1.0)
    assert (lag.rise_s, lag.overshoot_pct) == pytest.approx((2 * math.log(9), 0), abs=0.02)
    assert lag.settle_3pct_s == pytest.approx(-2 * math.log(0.03), abs=0.02)
    ringing = 1 - np.exp(-times / 2) * (np.cos(times) + np.sin(times) / 2)
    assert measure(times, ringing, 1.0).overshoot_pct == pytest.approx(100 * math.exp(-math.pi / 2), abs=0.1)


@pytest.mark.slow
def test_a_step_on_the_robot_agrees_with_the_simulated_truth(start_service, snakebot):
    """The truth is that of the same drive, since a busy computer changes how the mock turns."""
    service = start_service(*QUICK, "--set=log.enabled=true")
    estimated = json.loads(snakebot(*STEP, "--json").stdout)
    assert service.status().state == "holding"
    service.close()
    (path,) = Path(service.paths.logs).glob("*.mcap")
    ticks = load_log(path, ["true_heading_rad", "heading_goal_rad", "phase_rad"]).ticks
    columns = [ticks[name] for name in ("time_s", "phase_rad", "true_heading_rad", "heading_goal_rad")]
    times_s, phases_rad, headings_rad, goals_rad = np.array(columns)[:, np.isfinite(columns).all(axis=0)]
    turned_rad, after = cycle_means(times_s, phases_rad, headings_rad - goals_rad[0]), goals_rad < -0.4
    true = measure(times_s[after], turned_rad[after], math.radians(-30))
    assert estimated["rise_s"] == pytest.approx(true.rise_s, abs=0.5)
    assert estimated["final_error_deg"] == pytest.approx(true.final_error_deg, abs=1)


@pytest.mark.slow
def test_a_simulated_step_is_drawn_and_reaches_its_goal(snakebot):
    shown = snakebot(*STEP, "--sim", *QUICK).stdout
    assert any("\u2800" < character <= "\u28ff" for character in shown)
    assert 2 < float(shown.partition("Rise, 10 to 90 %")[2].split()[0]) < 7
    assert abs(float(shown.partition("Final error")[2].split("°")[0])) < 2


def test_a_written_settings_file_reads_back(tmp_path):
    values = {"body.joints": [{"id": n} for n in range(1, 6)], "body.joints.1.sign": -1, "ground.along": 1e-3}
    write_settings(tmp_path / "out.yaml", values | {"bus.port": "no", "web.host": "1e3"}, "two\nlines")
    settings = load(str(tmp_path / "out.yaml")).settings
    assert (settings.body.joints[1].sign, settings.ground.along) == (-1, 1e-3)
    assert (settings.bus.port, settings.web.host) == ("no", "1e3")


def searched(snakebot, tmp_path, joints, *options):
    """The top speed and the settling time, before and after, on a seed that the search never saw.

    A cycle of 16 joints takes 14 s, and the turn must be seen to stay settled.
    """
    body = f"body.joints={[{'id': number} for number in range(1, joints + 1)]}"
    out = tmp_path / "tuned.yaml"
    done = snakebot("tune", "auto", f"--set={body}", "--out", out, "--json", *options)
    assert json.loads(done.stdout)["settings"], done.stderr
    figures = []
    for configuration in (load(None, [body, "sim.seed=77"]), load(str(out), ["sim.seed=77"])):
        simulation = SteppedSimulation(configuration)
        turn = run_trial(simulation, heading_deg=45, speed_m_s=0.05, duration_s=120).figures
        dash = run_trial(simulation, heading_deg=45, speed_m_s=5, duration_s=10)
        assert (dash.outcome, turn.heading_error_deg < 1) == ("done", True)
        figures.append((dash.figures.speed_m_s, turn.settle_3pct_s))
    return figures


@pytest.mark.slow
def test_a_short_search_mends_sluggish_settings(snakebot, tmp_path):
    slow = (
        "--set=loop.rate_hz=50",
        "--set=ground.friction=viscous",
        "--set=gaits.serpentine.phase_rate_rad_s=2",
        "--generations=1",
        "--minutes=600",
    )
    out = tmp_path / "tuned.yaml"
    done = snakebot("tune", "auto", *slow, "--out", out, "--json")
    found = json.loads(done.stdout)
    assert done.stderr.startswith("Measuring your own settings")
    assert found["trials"] == 24  # the fewest, as the help says
    assert "%" not in done.stderr  # no gain is told before unseen seeds have borne it out
    assert found["after"]["heading_ripple_deg"] > 0 < found["after"]["energy_j_m"]
    assert found["after"]["aim"] > 1.1 * found["before"]["aim"]
    tuned = load(str(out)).settings
    assert (tuned.loop.rate_hz, tuned.gaits["serpentine"]["phase_rate_rad_s"] > 2) == (50, True)


@pytest.mark.parametrize(
    ("changes", "kept"),
    [
        ({}, True),
        ({"top_speed_m_s": 0.202}, False),
        ({"top_speed_m_s": -0.3}, False),
        ({"heading_ripple_deg": 12}, False),
        ({"steering_effort_deg": 15}, False),
        ({"unsettled_share": 1 / 3}, False),
    ],
)
def test_speed_that_is_luck_or_is_bought_with_a_swing_is_no_gain(changes, kept):
    start = Merit(**dict.fromkeys(Merit.__struct_fields__, 0) | {"settle_s": 10, "top_speed_m_s": 0.2})
    assert improves(replace(start, **{"top_speed_m_s": 0.3} | changes), start) == kept


@pytest.mark.parametrize(("swings_out_s", "settle_s"), [(math.inf, 25), (90, 50)])
def test_a_slow_turn_is_watched_until_it_has_settled_for_good(monkeypatch, swings_out_s, settle_s):
    """The starting settings settle in 50 s, and all others in 25 s, if they stay settled."""

    def scripted(task, changes, _seed):
        took_s = 25 if changes else 50
        unsettled = task.turn_s < took_s or (bool(changes) and task.turn_s > swings_out_s)
        took_s = task.turn_s if unsettled else took_s
        known = {"settle_s": took_s, "lenient_settle_s": took_s, "top_speed_m_s": 0.2}
        return Merit(**dict.fromkeys(Merit.__struct_fields__, 0) | known | {"unsettled_share": unsettled})

    monkeypatch.setattr(search, "try_out", scripted)
    found = search.Search(load(None, []), 0.05, SimpleNamespace(imap=map)).run(1, math.inf, print)
    assert (found.before.settle_s, found.after.settle_s) == (50, settle_s)
    assert bool(found.changes) == (settle_s < 50)


@pytest.mark.slow
def test_a_gyro_that_errs_is_not_held_against_the_gains():
    task = Task(load(None, ["loop.rate_hz=50", "sim.gyro_drift_deg_s=0.1"]), 0.05, 30)
    merit = try_out(task, {}, 1)
    assert (merit.unsettled_share, merit.heading_error_deg < 1 < merit.course_error_deg) == (0, True)


@pytest.mark.study
@pytest.mark.parametrize("joints", [6, 16])
def test_the_search_beats_the_defaults_on_an_unseen_seed(snakebot, tmp_path, joints, publish):
    (speed, settle), (tuned_speed, tuned_settle) = searched(snakebot, tmp_path, joints, "--minutes=600")
    cells = {
        "Top speed before, m/s": f"{speed:.3f}",
        "After, m/s": f"{tuned_speed:.3f}",
        "Settling before, s": f"{settle:.1f}" if settle else "never",
        "After, s": f"{tuned_settle:.1f}" if tuned_settle else "never",
    }
    publish("tuning.md", str(joints), cells)
    assert tuned_speed > speed
    assert tuned_settle < settle
