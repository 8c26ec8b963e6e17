"""`calibrate imu`, at any mounting."""

import math

import click
import numpy as np
import pytest

from drivers.imu.mounting import chip_to_head
from drivers.trouble import DeviceError
from robot.errors import InputError, RunError
from robot.settings.configuration import load
from tests.support.bringup import Workshop
from tests.support.gyro import faulty_imu
from tools.bringup import imu_survey, imu_turns, owner
from tools.sim.requests import HoldHead


def degrees_off(true_deg):
    found = np.array(chip_to_head(load().settings.imu.mounting_deg))
    return math.degrees(math.acos(min((np.trace(found.T @ chip_to_head(true_deg)) - 1) / 2, 1)))


@pytest.mark.parametrize(
    ("model", "mounting"),
    [
        ("bno055", [180, 0, -90]),
        ("mpu6050", [0, 90, 90]),
        ("icm20948", [90, -90, 0]),
        ("mpu6050", [-140, 33, 71]),
    ],
)
def test_three_poses_give_the_mounting_and_the_bias(monkeypatch, model, mounting):
    shop = Workshop(monkeypatch, f"imu.model={model}", f"imu.mounting_deg={mounting}")
    found = shop.run(f"calibrate imu --mock --set imu.model={model}")
    assert degrees_off(mounting) < (0.5 if any(angle % 90 for angle in mounting) else 1e-3)
    true_bias = np.array(chip_to_head(mounting)) @ shop.rig.i2c.chip.sensor.bias_deg_s
    assert found["gyro_bias_deg_s"] == pytest.approx(true_bias, abs=0.08)


@pytest.mark.parametrize("offset_g", [(0.08, 0.08, 0.08), (-0.08, 0.08, -0.08)])
@pytest.mark.parametrize("mounting", [[180, 0, 90], [0, 6, 0], [-140, 33, 71]])
def test_an_accelerometers_offset_is_not_taken_for_a_tilt(monkeypatch, mounting, offset_g):
    shop = Workshop(monkeypatch, f"imu.mounting_deg={mounting}")
    shop.rig.i2c.chip.sensor.offset_g = offset_g
    monkeypatch.setattr(imu_survey, "_REST_S", 0.5)
    monkeypatch.setattr(  # no further than is asked for
        imu_survey, "holding_head", lambda *pose: owner.holding_head(*(45 * np.sign(pose)).tolist())
    )
    if is_square := not any(angle % 90 for angle in mounting):
        assert shop.run("calibrate imu --no-prompt --forward y")["mounting_deg"] == mounting
    found = shop.run("calibrate imu --mock")["mounting_deg"]
    assert degrees_off(mounting) < (1e-3 if is_square else 0.5)
    assert load().settings.imu.accelerometer_offset_mg == pytest.approx(np.multiply(offset_g, 1000), abs=3)
    shop.ask(HoldHead((0.0, 0.0, 0.0)))
    shop.wait(2)
    assert shop.run("calibrate imu --no-prompt")["mounting_deg"] == found


def test_the_mocks_offset_is_a_setting(monkeypatch):
    offset_g = Workshop(monkeypatch, "sim.imu.offset_mg=80").rig.i2c.chip.sensor.offset_g
    assert all(0.016 <= abs(each) <= 0.08 for each in offset_g)


def test_a_nose_held_down_or_barely_raised_is_asked_for_again(monkeypatch):
    shop, told = Workshop(monkeypatch), []
    poses = iter([(0, 0), (0, -10), (0, 60), (60, 0), (0, -60), (60, 0)])
    monkeypatch.setattr(
        imu_survey, "holding_head", lambda *_: lambda _: owner.holding_head(*next(poses))(None)
    )
    monkeypatch.setattr(owner.Owner, "tell", lambda _, text: told.append(text))
    shop.run("calibrate imu --mock")
    assert degrees_off([0, 0, 0]) < 1e-3
    assert [sum(words in text for text in told) for words in ("only 10°", "disagree")] == [1, 1]


@pytest.mark.parametrize("mounting", [[180, 0, 90], [0, 90, 0]])
def test_lying_level_gives_the_vertical_and_an_option_gives_the_rest(monkeypatch, mounting):
    shop = Workshop(monkeypatch, f"imu.mounting_deg={mounting}")
    assert shop.run("calibrate imu --no-prompt")["forward_assumed"]
    assert chip_to_head(load().settings.imu.mounting_deg)[2] == pytest.approx(chip_to_head(mounting)[2])
    ahead, upright = ("z", "x") if mounting[1] else ("y", "z")
    with pytest.raises(InputError, match="points up or down"):
        shop.run(f"calibrate imu --no-prompt --forward {upright}")
    shop.run(f"calibrate imu --no-prompt --forward {ahead}")
    shop.run("calibrate imu --no-prompt")  # which keeps it
    assert degrees_off(mounting) < 1e-3


def test_nothing_is_saved_from_a_shaking_or_missing_chip(monkeypatch):
    shop = Workshop(monkeypatch, "imu.model=mpu6050")
    with pytest.raises(DeviceError, match=r"imu\.model: mpu6050"):
        shop.run("calibrate imu --mock")
    monkeypatch.setattr(imu_survey, "_SETTLE_PATIENCE_S", 1)
    shop.each_step(lambda: shop.rig.hold_head(yaw_deg=math.sin(9 * shop.rig.time_s)))
    with pytest.raises(RunError, match="Keep the robot still"):
        shop.run("calibrate imu --no-prompt --set imu.model=mpu6050")
    assert load().calibration.imu is None


def hands_that_make(monkeypatch, *turns):
    """They make these turns, whatever is asked. Gives what the owner is told."""
    made, told = iter(turns), []
    monkeypatch.setattr(imu_survey, "_REST_S", 0.5)
    monkeypatch.setattr(imu_turns, "turning", lambda _: owner.turning(next(made)))
    monkeypatch.setattr(owner.Owner, "tell", lambda _, text: told.append(text))
    return told


@pytest.mark.slow
def test_turns_give_the_scale_after_a_miscount_and_later_calibrations_keep_it(monkeypatch):
    shop = Workshop(monkeypatch, *faulty_imu("bno055", 3), "imu.mounting_deg=[0, 90, 0]")
    told = hands_that_make(monkeypatch, 1, -2)
    scale = shop.run("calibrate imu --mock --turns 2")["gyro_scale"]
    gain = shop.rig.i2c.chip.sensor.gains[0][0]  # the chip's x is upright
    assert abs(gain - 1) > 0.01
    assert scale * gain == pytest.approx(1, abs=0.004)
    assert sum("counted 1 whole turn, not 2" in text for text in told) == 1
    assert shop.run("calibrate imu --no-prompt")["gyro_scale"] == load().settings.imu.gyro_scale == scale
    shop.ask(HoldHead((90.0, 0.0, 0.0)))  # as if the chip had been fitted another way up
    shop.wait(2)
    assert shop.run("calibrate imu --no-prompt")["gyro_scale"] is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("turns", "gain", "mishap", "cause"),
    [
        (2, 0.88, None, r"counted 1\.76 turns for 2, but no sound one"),
        (0.1, 1, None, r"counted 0\.1\d turns, not 2"),
        (2, 1, lambda rig: rig.inject("imu-errors:for=0.3"), r"no samples for 0\.3 s"),
        (2, 1, lambda rig: rig.hold_head(roll_deg=40), "does not lie as it did"),
    ],
)
def test_turns_that_give_no_scale_are_refused_with_the_cause(monkeypatch, turns, gain, mishap, cause):
    shop = Workshop(monkeypatch)
    shop.rig.i2c.chip.sensor.yaw_gain = gain
    hands_that_make(monkeypatch, turns)
    monkeypatch.setattr(imu_turns, "_TRIES", 1)
    if mishap:
        shop.at(10, lambda: mishap(shop.rig))
    with pytest.raises(RunError, match=f"{cause}.*Nothing was saved"):
        shop.run("calibrate imu --mock --turns 2")
    assert load().calibration.imu is None


def test_turns_need_somebody_to_ask(monkeypatch):
    with pytest.raises(click.UsageError, match="leave out --no-prompt"):
        Workshop(monkeypatch).run("calibrate imu --no-prompt --turns 3")


@pytest.mark.slow
def test_a_warm_up_gives_the_slope_of_the_bias_and_a_warm_chip_is_told_of(monkeypatch):
    shop = Workshop(monkeypatch, *faulty_imu("mpu6050", 3), "sim.imu.warm_up_c=30")
    sensor, command = shop.rig.i2c.chip.sensor, "calibrate imu --no-prompt --set imu.model=mpu6050 --warm-up"
    slopes = shop.run(command, "0.3")["gyro_bias_deg_s_per_c"]
    assert slopes == pytest.approx(sensor.bias_deg_s_per_c, abs=0.006)
    sensor.warmed_c = sensor.warm_up_c
    with pytest.raises(RunError, match="temperature changed too little"):
        shop.run(command, "0.1")
    assert list(load().settings.imu.gyro_bias_deg_s_per_c) == slopes
