"""`calibrate imu`, at any mounting."""

import math

import numpy as np
import pytest

from drivers.imu.mounting import chip_to_head
from drivers.trouble import DeviceError
from robot.errors import InputError, RunError
from robot.settings.configuration import load
from tests.support.bringup import Workshop
from tools.bringup import imu_survey, owner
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
