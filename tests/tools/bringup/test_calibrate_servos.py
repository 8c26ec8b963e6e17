"""`calibrate servos`, judged against how the mock servos truly are."""

import click
import numpy as np
import pytest
from click.testing import CliRunner

from drivers.st3035 import registers as reg
from drivers.trouble import DeviceError
from robot.errors import InputError, RunError
from robot.service.latch import set_latch
from robot.settings.configuration import load
from tests.support.bringup import Workshop
from tools.cli import snakebot

KEYS = "lag_s", "play_deg", "top_speed_deg_s", "acceleration_deg_s2"
USUAL, SLUGGISH, QUICK = (0.04, 1.0, 270, 2230), (0.07, 2.5, 180, 1000), (0.025, 0.3, 350, 1500)
STUCK_AT_50 = "sim.servo.acceleration_limit=50", "sim.servo.acceleration_limit_writable=false"
MEASURE = "calibrate servos --no-prompt"
NO_IMU = "--set=imu.model=none"
DRY_FLOOR = "sim.friction=coulomb", "sim.across=0.4"


def assert_saved(lag_s, play_deg, top_speed_deg_s, acceleration_deg_s2):
    servo = load().settings.servo
    assert servo.lag_s == pytest.approx(lag_s, abs=0.003)
    assert servo.play_deg == pytest.approx(play_deg, abs=0.1)
    assert servo.top_speed_deg_s == pytest.approx(top_speed_deg_s, rel=0.03)
    assert servo.acceleration_deg_s2 == pytest.approx(acceleration_deg_s2, rel=0.1)


def truly(figures):
    return [f"sim.servo.{key}={value}" for key, value in zip(KEYS, figures, strict=True)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("figures", "sets"),
    [
        (USUAL, ("sim.adapter=urt1", "sim.echo=true", "sim.battery_v=11", *DRY_FLOOR)),
        (QUICK, ("sim.servo.goal_turns_torque_on=false", "sim.faults=['start:drop:rate=0.02']")),
        (USUAL, ("sim.servo.acceleration_limit=50", "sim.servo.load_negative_when_rising=false")),
    ],
)
def test_it_finds_the_true_figures_with_small_moves_of_one_joint(monkeypatch, figures, sets):
    shop = Workshop(monkeypatch, *truly(figures), *sets)
    furthest = []
    shop.each_step(lambda: furthest.append(abs(shop.rig.world.angles_rad[-1])))
    shop.run(MEASURE)
    assert_saved(*figures)
    assert 18 < np.degrees(max(furthest)) < 23
    assert [bool(servo.goal_writes) for servo in shop.servos] == [False] * 8 + [True]
    assert (shop.rig.servos.any_torque_on, shop.rig.servos.eeprom_saves) == (False, 0)


def test_a_factory_limit_that_cannot_be_lifted_is_what_is_saved(monkeypatch):
    Workshop(monkeypatch, *STUCK_AT_50).run(MEASURE)
    assert_saved(*USUAL[:3], 439)


@pytest.mark.slow
@pytest.mark.parametrize("figures", [USUAL, SLUGGISH])
def test_measuring_a_mock_that_follows_the_saved_figures_does_not_drift(monkeypatch, figures):
    for seed in range(3):
        Workshop(monkeypatch, f"sim.seed={seed}", *([] if seed else truly(figures))).run(MEASURE)
        assert_saved(*figures)


def test_a_servo_with_no_load_reading_is_timed_at_speed_instead(monkeypatch):
    shop = Workshop(monkeypatch, "sim.servo.top_speed_deg_s=150")
    drives = shop.rig.servos._drives
    shafts = drives.shafts
    monkeypatch.setattr(
        drives, "shafts", lambda: [(angle, rate, 0, amps) for angle, rate, _, amps in shafts()]
    )
    assert shop.run(MEASURE)["top_speed_deg_s"] == pytest.approx(150, rel=0.1)


def interrupt(_):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("mishap", "error", "words"),
    [
        (lambda shop: shop.rig.inject("jam:servo=9"), RunError, "in its way"),
        (lambda shop: shop.rig.inject("mute:servo=9"), DeviceError, "servo 9"),
        (lambda shop: shop.servos[8].write(reg.TORQUE.address, b"\0"), RunError, "lost its torque"),
        (lambda shop: set_latch(load().paths.state, True), RunError, "emergency stop"),
        (interrupt, RuntimeError, None),  # click's Abort
    ],
)
def test_every_way_out_lets_go_soon_and_saves_nothing(monkeypatch, mishap, error, words):
    shop = Workshop(monkeypatch)
    shop.at(1.0, lambda: mishap(shop))
    with pytest.raises(error, match=words):
        shop.run(MEASURE, NO_IMU)
    assert (shop.rig.servos.any_torque_on, load().calibration.servo) == (False, None)
    assert shop.clock.now_s < 2.2


def test_nothing_moves_without_room_to_swing(monkeypatch):
    shop = Workshop(monkeypatch)
    shop.rig.bend({9: 85})
    shop.wait(1.5)
    with pytest.raises(RunError, match="Lay the robot straight"):
        shop.run(MEASURE)
    with pytest.raises(InputError, match="9 joints"):
        shop.run(MEASURE, "--joint=10")
    assert shop.rig.servos.goal_writes == 0


def test_nothing_moves_until_someone_at_a_terminal_says_so(monkeypatch):
    def answer(typed):
        words = ["calibrate", "servos"]
        return CliRunner().invoke(snakebot, words, typed, catch_exceptions=False, standalone_mode=False)

    shop = Workshop(monkeypatch)
    for piped in ("", "\n"):
        with pytest.raises(InputError, match=r"asks first.*--no-prompt"):
            answer(piped)
    monkeypatch.setattr(click.testing._NamedTextIOWrapper, "isatty", lambda _: True, raising=False)
    with pytest.raises(click.Abort):
        answer("n\n")
    assert (shop.rig.servos.goal_writes, load().calibration.servo) == (0, None)
    assert answer("\n").stdout.endswith(", for the service's next start.\n")
    assert_saved(*USUAL)


def rolled(monkeypatch, roll_deg, *sets):
    shop = Workshop(monkeypatch, "sim.world=mujoco", *sets)
    half = np.radians(roll_deg) / 2
    shop.rig.world._data.qpos[3:7] = np.cos(half), np.sin(half), 0, 0
    shop.wait(0.2)
    return shop


@pytest.mark.parametrize("roll_deg", [90, 180])
def test_the_imu_refuses_a_robot_that_is_not_on_its_belly_before_it_moves(monkeypatch, roll_deg):
    shop = rolled(monkeypatch, roll_deg)
    with pytest.raises(RunError, match="from level"):
        shop.run(MEASURE)
    assert (shop.rig.servos.goal_writes, load().calibration.servo) == (0, None)


@pytest.mark.parametrize(
    ("roll_deg", "truth", "option"),
    [
        (90, "sim.servo.load_negative_when_rising=false", NO_IMU),
        (-90, "sim.faults=['start:imu-unplug']", "--joint=9"),
    ],
)
def test_without_an_imu_the_servo_shows_that_it_lifts_weight(monkeypatch, roll_deg, truth, option):
    shop = rolled(monkeypatch, roll_deg, truth)
    with pytest.raises(RunError, match="lift weight"):
        shop.run(MEASURE, option)
    assert (shop.rig.servos.any_torque_on, load().calibration.servo) == (False, None)


@pytest.mark.slow
def test_hands_right_a_rolled_robot_and_it_is_then_measured(monkeypatch):
    shop, rolls = rolled(monkeypatch, 90, "sim.across=0.1"), []
    shop.rig.straighten()
    while shop.rig.hands_busy:
        shop.wait(0.02)
        rolls.append(np.degrees(shop.rig.head_attitude_rad()[0]))
    assert (rolls[0], rolls[-1]) == pytest.approx((90, 0), abs=1)
    assert np.abs(np.diff(rolls)).max() < 3  # so that a gyro can follow
    assert shop.run(MEASURE)["top_speed_deg_s"] == pytest.approx(270, rel=0.05)


def test_hands_that_lay_the_robot_straight_put_its_head_down(monkeypatch):
    shop = Workshop(monkeypatch)
    shop.rig.hold_head(roll_deg=90)
    shop.wait(1)
    shop.rig.straighten()
    shop.wait(1)
    assert shop.truth().head_deg[0] == pytest.approx(0, abs=0.1)
