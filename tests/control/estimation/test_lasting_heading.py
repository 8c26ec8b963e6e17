"""Neither warm-up, creep nor the gyro's scale may turn the heading away from the truth."""

import math
import random

import msgspec
import numpy as np
import pytest

from control.estimation.creep import COUNT_RAD
from control.estimation.estimator import EstimatorState
from robot.core.state import load as load_state
from robot.core.state import save
from robot.errors import InputError
from robot.settings.configuration import load
from tests.support.gyro import Follower, faulty_imu
from tests.support.simulated import ready
from tests.support.stepped import SteppedSimulation
from tools.lab.imu_calibration import calibrate_imu_simulation
from tools.lab.trial import run_trial


class Lying:
    """An estimator fed with a made-up MPU-6050, whose bias rises by 0.1°/s for each °C."""

    def __init__(self, *sets):
        self.follower = Follower(load(None, ["imu.model=mpu6050", *sets]))
        self.random = random.Random(1)
        self.time_s = self.yaw_deg = self.joint_rad = self.warmed_c = self.warming_c_s = self.jump_deg_s = 0.0

    def run(self, seconds, turn_deg_s=0.0, joint_deg_s=0.0, load=0.0, flicker=0.0):
        gauss = self.random.gauss
        for _ in range(round(seconds * 10)):
            samples = []
            for _ in range(5):
                self.time_s += 0.02
                rates = (0, 0, turn_deg_s + self.bias_deg_s)
                samples.append(
                    (self.time_s, tuple(math.radians(gauss(r, 0.035)) for r in rates), (0, 0, 9.81))
                )
            self.yaw_deg += turn_deg_s / 10
            self.joint_rad += math.radians(joint_deg_s / 10)
            self.warmed_c += self.warming_c_s / 10
            angles = np.full(
                9, COUNT_RAD * (round(self.joint_rad / COUNT_RAD) + (self.random.random() < flicker))
            )
            heat_c = 25 + self.warmed_c - 0.3 * self.warming_c_s  # a reading is the median of half a second
            self.follower.estimator.step(
                self.follower.state, self.time_s, angles, np.full(9, load), samples, True, heat_c
            )
        return self

    def drive(self, seconds):
        return self.run(seconds, joint_deg_s=10, load=0.2)

    @property
    def attitude(self):
        return self.follower.state.attitude

    @property
    def bias_deg_s(self):
        return 2 + 0.1 * self.warmed_c + self.jump_deg_s

    @property
    def bias_error_deg_s(self):
        return abs(math.degrees(self.attitude.bias_rad_s[2]) - self.bias_deg_s)


@pytest.mark.parametrize(("creep_deg_s", "load"), [(0.02, 0.02), (0.13, 0.02), (0.03, 0.0)])
@pytest.mark.parametrize("rest_s", [1.2, 5])
def test_creep_is_followed_and_not_taken_for_bias(creep_deg_s, load, rest_s):
    head = Lying().run(rest_s).drive(1)
    before = head.attitude.bias_rad_s[2]
    head.run(30, creep_deg_s, 2 * creep_deg_s, load)
    assert abs(math.degrees(head.attitude.bias_rad_s[2] - before)) < creep_deg_s / 10
    assert math.degrees(head.attitude.yaw_rad) == pytest.approx(head.yaw_deg, abs=0.25)


def test_a_robot_that_has_only_ever_crept_may_drive_and_its_first_true_rest_mends_the_bias():
    head = Lying().drive(1).run(5, 0.13, 0.2, 0.02)
    assert head.attitude.rest_s > 3
    assert head.run(5).bias_error_deg_s < 0.01


def test_a_strained_body_that_stands_firm_is_at_rest_though_its_encoders_flicker():
    head = Lying().run(3).drive(1)
    head.jump_deg_s = 0.03
    assert head.run(60, load=0.1, flicker=0.1).bias_error_deg_s < 0.012


@pytest.mark.parametrize("between", [{}, {"turn_deg_s": 0.02, "joint_deg_s": 0.04, "load": 0.02}])
def test_two_rests_show_how_the_bias_follows_heat_even_if_one_is_a_creeping_hold(between):
    head = Lying().run(3)
    head.warming_c_s = 0.2
    head.drive(15).run(5, **between).drive(15)
    head.warming_c_s = 0.0  # so that the thermometer catches up
    assert head.drive(1).bias_error_deg_s < (0.06 if between else 0.02)  # of 0.3°/s since the last rest


def test_a_bias_that_jumps_is_not_put_down_to_heat():
    head = Lying()
    head.warming_c_s = 0.1
    head.run(15).drive(5)
    head.jump_deg_s = 2
    assert head.run(22).drive(20).bias_error_deg_s < 0.02


def test_the_gentle_start_of_a_move_is_not_taken_for_bias():
    head = Lying().run(3)
    rested_s = head.attitude.rest_s
    while head.attitude.rest_s == rested_s:
        head.run(0.1)
    before, rested_s = head.attitude.bias_rad_s, head.attitude.rest_s
    while head.attitude.rest_s == rested_s:
        head.run(0.1, 0.045)
    head.drive(1)
    assert head.attitude.bias_rad_s == before


def test_what_was_learnt_of_heat_and_creep_is_saved_exactly():
    head, twin = Lying(), Lying()
    for each in (head, twin):
        each.warming_c_s = 0.1
        each.run(3.3, load=0.01)
    twin.follower.state = load_state(msgspec.json.decode(save(head.follower.state)), EstimatorState)
    assert save(twin.run(2).drive(1).follower.state) == save(head.run(2).drive(1).follower.state)


def heading_error_deg(simulation):
    return math.degrees(
        simulation.last_tick.outputs.estimates.head_yaw_rad - simulation.rig.truth().head_yaw_rad
    )


@pytest.mark.slow
def test_a_hold_on_a_dry_floor_leaves_the_heading_true():
    dry = "sim.friction=coulomb", "sim.along=0.05", "sim.across=0.5", "imu.model=bno055", "loop.rate_hz=50"
    simulation = ready(*dry)
    simulation.run(4.2)
    assert simulation.drive(heading_deg=60, speed_m_s=0.05, duration_s=8.5).refusal is None
    simulation.run(9)
    before = heading_error_deg(simulation)
    simulation.run(25)
    assert simulation.drive().refusal is None
    simulation.run(8)
    assert heading_error_deg(simulation) == pytest.approx(before, abs=0.3)


@pytest.mark.slow
def test_a_faulty_imu_that_has_been_calibrated_turns_the_robot_truly():
    plain = load(None, [*faulty_imu("mpu6050", 2), "imu.mounting_deg=[180, 0, 90]", "loop.rate_hz=50"])
    errors = []
    for configuration in (plain, plain.changed(calibrate_imu_simulation(plain))):
        simulation = SteppedSimulation(configuration)
        simulation.run(4)
        before = heading_error_deg(simulation)
        simulation.drive(heading_deg=120, speed_m_s=0.1)
        simulation.run(14)
        errors.append(abs(heading_error_deg(simulation) - before))
    assert errors[1] < 0.4 < 1.5 < errors[0]
    assert math.hypot(*simulation.core.state.estimator.attitude.up[:2]) < 0.02


def test_a_real_chips_calibration_does_not_spoil_a_simulation():
    measured = "imu.gyro_scale=1.08", "imu.accelerometer_offset_mg=[80, 0, 0]", "imu.mounting_deg=[0, 90, 90]"
    simulation = ready(*measured, "imu.gyro_bias_deg_s_per_c=[1, 1, 1]", "sim.imu.warm_up_c=50")
    before = heading_error_deg(simulation)
    simulation.rig.hold_head(yaw_deg=60)
    simulation.run(0.8)
    assert heading_error_deg(simulation) - before == pytest.approx(60, abs=1.5)


def test_the_fewest_samples_that_are_allowed_keep_the_heading_under_the_slowest_loop():
    simulation, counts = ready("loop.rate_hz=10", "imu.rate_hz=50", "imu.rest_s=3"), []
    simulation.run(2, lambda tick: counts.append(len(tick.inputs.imu.samples)))
    assert np.mean(counts) == pytest.approx(5, abs=0.1)
    trial = run_trial(simulation, heading_deg=45, speed_m_s=0.05, duration_s=30)
    assert trial.outcome == "done"
    assert trial.figures.heading_error_deg < 1
    with pytest.raises(InputError, match="from 50 to 100"):
        load(None, ["imu.rate_hz=49"])
