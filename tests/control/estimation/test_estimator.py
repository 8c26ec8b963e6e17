import math

import msgspec
import numpy as np
import pytest

from control.estimation.estimator import Estimator, EstimatorState
from robot.core.model import build_model
from robot.core.state import load as load_state
from robot.core.state import save
from robot.settings.configuration import load
from tests.support.simulated import STATED_GROUND, driving

BENT = np.radians([10.0, 0, 0, 20, 0, 0, -5, 0, 0])


class Bench:
    """An estimator fed with made-up joints and a level IMU."""

    def __init__(self, *sets):
        self.estimator = Estimator(build_model(load(None, [STATED_GROUND, *sets]).settings))
        self.state = self.estimator.start()
        self.time_s = 0.0

    def tick(self, angles, yaw_rate=0.0, step_s=0.01, imu=True):
        self.time_s += step_s
        samples = [(self.time_s, (0.0, 0.0, yaw_rate), (0.0, 0.0, 9.81))] if imu else []
        return self.estimator.step(self.state, self.time_s, angles, np.zeros(9), samples, False)

    def crawl(self, steps_s):
        for step_s in steps_s:
            phase = 2 * (self.time_s + step_s)
            angles = 0.6 * np.sin(phase - np.arange(9))
            senses = self.tick(angles, 1.2 * math.cos(phase + 1), step_s)
        return senses


def test_heading_0_is_the_mean_link_direction_at_the_first_imu_sample():
    bench = Bench()
    assert not bench.tick(np.zeros(9), imu=False).oriented
    senses = bench.tick(BENT)
    assert senses.oriented
    assert (senses.heading_rad, senses.speed_m_s, *senses.position_m) == pytest.approx((0, 0, 0, 0))
    # Nine links lie behind the first bend, six behind the second and three behind the third.
    assert math.degrees(senses.head_yaw_rad) == pytest.approx((9 * 10 + 6 * 20 - 3 * 5) / 10)
    w, _, _, z = senses.attitude
    assert 2 * math.atan2(z, w) == pytest.approx(senses.head_yaw_rad)


def test_without_fresh_samples_the_heading_and_the_odometry_keep_their_last_values():
    bench = Bench()
    bench.crawl([0.01] * 200)
    angles = bench.state.angles_rad
    stale = [bench.tick(angles, imu=False) for _ in range(12)][-1]
    later = bench.tick(BENT, imu=False)
    assert not later.oriented
    assert (later.heading_rad, later.position_m) == (stale.heading_rad, stale.position_m)


def test_late_and_missed_ticks_leave_the_odometry_as_it_was():
    steady = Bench().crawl([0.01] * 600)
    ragged = Bench().crawl([0.01, 0.016, 0.004, 0.04, 0.01] * 75)
    assert math.dist(steady.position_m, ragged.position_m) < 0.02 * math.hypot(*steady.position_m)


def test_on_isotropic_ground_the_model_goes_nowhere():
    assert Bench("ground.along=1").crawl([0.01] * 300).position_m == pytest.approx((0, 0), abs=1e-9)


def test_zero_turns_the_odometry_with_the_heading_and_restart_clears_it():
    bench, twin = Bench(), Bench()
    turned = bench.crawl([0.01] * 250).heading_rad
    twin.crawl([0.01] * 250)
    bench.estimator.zero(bench.state)
    zeroed, plain = bench.crawl([0.01] * 50), twin.crawl([0.01] * 50)
    assert abs(turned) > 0.05
    assert (zeroed.heading_rad, zeroed.speed_m_s) == pytest.approx(
        (plain.heading_rad - turned, plain.speed_m_s)
    )
    assert complex(*zeroed.position_m) == pytest.approx(complex(*plain.position_m) * np.exp(-1j * turned))
    bench.estimator.restart(bench.state)
    assert bench.crawl([0.01]).position_m == pytest.approx((0, 0), abs=1e-3)


def test_only_rest_counts_towards_the_gyros_bias():
    bench = Bench()
    for _ in range(320):
        senses = bench.tick(BENT, yaw_rate=0.03)
    assert bench.estimator.rested_s(bench.state) > 2
    assert senses.heading_rad == pytest.approx(0, abs=1e-4)
    bench.estimator.forget_bias(bench.state)
    for tick in range(200):
        bench.tick(BENT + tick / 1000, yaw_rate=0.03)
    assert bench.estimator.rested_s(bench.state) == 0


def test_a_saved_state_goes_on_exactly():
    bench, twin = Bench(), Bench()
    bench.crawl([0.01] * 100)
    twin.state, twin.time_s = load_state(msgspec.json.decode(save(bench.state)), EstimatorState), bench.time_s
    assert save(twin.crawl([0.01] * 50)) == save(bench.crawl([0.01] * 50))


@pytest.mark.slow
@pytest.mark.parametrize("config", ["planar", "orthogonal"])
def test_the_odometry_follows_the_worlds_truth(config):
    simulation = driving(config=config, heading_deg=60, speed_m_s=0.1, seconds=10)
    truth = simulation.rig.truth().centre_m
    assert math.dist(simulation.status().position_m, truth) < 0.03 * math.hypot(*truth)
