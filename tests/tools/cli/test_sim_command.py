import json

import pytest

from tests.support.simulated import WITH_STUBBORN_LAW

SHORT = ("sim", "--heading=30", "--speed=0.05", "--for=4", "--set=imu.model=mpu6050")


@pytest.mark.slow
def test_the_same_seed_gives_the_same_run(snakebot):
    runs = [json.loads(snakebot(*SHORT, "--json", f"--set=sim.seed={seed}").stdout) for seed in (3, 3, 4)]
    assert all(run.pop("realtime_factor") > 0 for run in runs)
    assert runs[0] == runs[1] != runs[2]
    assert {"heading_error_deg", "speed_m_s", "head_sway_deg", "settle_3pct_s", "displacement_m"} <= set(
        runs[0]
    )
    assert (runs[0]["faults"], runs[0]["settle_3pct_s"]) == ([], None)


def test_it_ends_with_a_table_and_draws(snakebot, tmp_path):
    done = snakebot(*SHORT, "--plot", tmp_path / "run.svg")
    assert (done.returncode, "Heading error" in done.stdout) == (0, True)
    assert "speed (m/s)" in (tmp_path / "run.svg").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("when", ["1", "start"])
def test_a_fault_fails_the_run(snakebot, when):
    done = snakebot(*SHORT, "--json", f"--inject={when}:mute:servo=3")
    assert done.returncode == 1
    assert json.loads(done.stdout)["faults"][0].startswith("servo_silent")


@pytest.mark.slow
@pytest.mark.parametrize(
    "wrong",
    [
        "--for=0",
        "--speed=inf",
        "--reach=1,2",
        "--plot=run.doc",
        "--inject=boom",
        "--config=absent",
        "--set=x",
    ],
)
def test_bad_usage_exits_2_with_one_json_object(snakebot, wrong):
    done = snakebot("sim", "--json", wrong)
    assert (done.returncode, list(json.loads(done.stdout))) == (2, ["error"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--heading=-60 --for=18 --law=stubborn", "Missed the heading of -60° by"),
        pytest.param(
            "--for=20 --set=sim.along=1 --set=sim.across=0.3",
            "was to go forwards, but went backwards",
            marks=pytest.mark.study,
        ),
        pytest.param(
            "--path=line.csv --set=ground.along=0.1 --set=ground.across=1 --set=sim.across=0.25",
            "end of the path by",
            marks=pytest.mark.study,
        ),
    ],
)
def test_a_drive_that_had_time_and_missed_exits_1_and_says_by_how_much(snakebot, tmp_path, options, words):
    (tmp_path / "line.csv").write_text("1.2,0")
    done = snakebot(
        "sim", "--speed=0.1", *(f"--set={each}" for each in WITH_STUBBORN_LAW), *options.split(), cwd=tmp_path
    )
    assert (done.returncode, words in done.stderr, "Speed" in done.stdout) == (1, True, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "yaws"), [("sim --calibrate", 0), ("sim --calibrate", 1), ("tune auto --jobs=1", 0)]
)
def test_a_body_with_too_few_yaw_joints_is_told_that_it_cannot_crawl(snakebot, tmp_path, command, yaws):
    joints = [{"id": each, "axis": "yaw" if each <= yaws else "pitch"} for each in range(1, 5)]
    done = snakebot(*command.split(), f"--set=body.joints={json.dumps(joints)}", cwd=tmp_path)
    assert (done.returncode, "cannot use the gait serpentine" in done.stderr) == (2, True), done.stderr
