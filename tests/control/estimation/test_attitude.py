import math
import random

import msgspec
import pytest

from control.estimation.attitude import Attitude, multiply, rotate

DEGREE = math.pi / 180


class Head:
    """A head that turns as told, with a noisy, biased IMU whose samples go to a filter."""

    def __init__(self, bias_deg_s=(3, -2, 4), quaternion=(1, 0, 0, 0), seed=1):
        self.bias_deg_s, self.quaternion = bias_deg_s, quaternion
        self.random = random.Random(seed)
        self.filter = Attitude()
        self.time_s = 0.0

    def run(self, seconds, rate_deg_s=lambda t: (0, 0, 0), joints_still=True, spikes=0.0, lost=False):
        for tick in range(round(seconds * 100)):
            for part in (0.25, 0.75):
                rate = rate_deg_s((tick + part) / 100)
                size = math.hypot(*rate)
                half = size * DEGREE * 0.0025
                turn = (math.cos(half), *(math.sin(half) * r / (size or 1) for r in rate))
                self.quaternion = multiply(self.quaternion, turn)
            self.time_s += 0.01
            gyro = tuple(
                (r + b + self.random.gauss(0, 0.08) + 8 * (self.random.random() < spikes)) * DEGREE
                for r, b in zip(rate_deg_s((tick + 1) / 100), self.bias_deg_s, strict=True)
            )
            force = tuple(
                9.81 * u + self.random.gauss(0, 0.03) + 1.28 * (self.random.random() < spikes)
                for u in self.up
            )
            if not lost:
                self.filter.update(self.time_s, gyro, force, joints_still)
        return self

    @property
    def up(self):
        w, x, y, z = self.quaternion
        return rotate((w, -x, -y, -z), (0, 0, 1))

    @property
    def yaw_deg(self):
        return self.filter.yaw_rad / DEGREE

    @property
    def bias_error_deg_s(self):
        return math.dist([b / DEGREE for b in self.filter.watch.bias_rad_s], self.bias_deg_s)


def swaying(t):
    return 0, 0, 40 * math.sin(math.pi * t)


@pytest.mark.parametrize("bias", [(1, -2, 3), (20, -20, 20)])
def test_bias_is_measured_at_rest_and_yaw_stands_still(bias):
    head = Head(bias)
    for _ in range(100):
        assert abs(head.run(0.3).yaw_deg) < 0.15
    assert head.filter.at_rest
    assert head.filter.rest_s > 28
    assert head.bias_error_deg_s < 0.006


def test_yaw_runs_on_past_a_full_turn():
    head = Head().run(5).run(10, lambda t: (0, 0, 50), joints_still=False)
    assert head.yaw_deg == pytest.approx(500, abs=0.5)
    assert head.filter.yaw_rate_rad_s / DEGREE == pytest.approx(50, abs=0.4)


@pytest.mark.parametrize("rate", [0.3, 2, 15])
def test_a_slow_smooth_turn_by_hand_is_not_rest(rate):
    head = Head().run(5).run(15, lambda t: (0, 0, rate))
    assert not head.filter.at_rest
    assert head.yaw_deg == pytest.approx(15 * rate, abs=0.3)
    assert head.run(2).filter.at_rest
    assert head.bias_error_deg_s < 0.02


def test_being_carried_or_moving_the_joints_is_not_rest():
    assert Head().run(10, lambda t: (2 * math.sin(9 * t), math.sin(50 * t), 1)).filter.rest_s == 0
    assert Head().run(10, joints_still=False).filter.rest_s == 0


def test_a_bias_that_has_really_changed_is_learnt_and_its_drift_taken_back():
    head = Head().run(5)
    head.bias_deg_s = (3, -2, 6)
    head.run(25)
    assert head.bias_error_deg_s < 0.01
    assert abs(head.yaw_deg) < 2.1


def test_a_forgotten_bias_is_measured_anew():
    head = Head().run(10)
    head.bias_deg_s = (3, -2, 4.5)
    head.filter.forget_bias()
    assert head.filter.rest_s == 0
    assert head.run(5).filter.rest_s > 4
    assert head.bias_error_deg_s < 0.02


def test_rolling_leaves_yaw_alone():
    head = Head().run(5).run(1, lambda t: (0, 0, 30), joints_still=False)
    for _ in range(24):
        assert head.run(0.5, lambda t: (90, 0, 0), joints_still=False).yaw_deg == pytest.approx(30, abs=0.7)
        assert math.dist(head.filter.up, head.up) < 0.02


@pytest.mark.parametrize("quaternion", [(0, 1, 0, 0), (0.8, 0.36, -0.48, 0), (0.5**0.5, 0, 0.5**0.5, 0)])
def test_any_starting_tilt_is_found_with_yaw_zero(quaternion):
    head = Head(quaternion=quaternion).run(3)
    assert math.dist(head.filter.up, head.up) < 0.003
    assert abs(head.yaw_deg) < 0.1


def test_tilt_follows_gravity_without_leaking_into_yaw():
    head = Head().run(10)
    head.bias_deg_s = (3.2, -1.8, 4)
    head.run(60, swaying, joints_still=False)
    assert math.dist(head.filter.up, head.up) < 2 * DEGREE
    assert abs(head.yaw_deg) < 0.5


def test_one_sided_spikes_spoil_neither_bias_nor_yaw():
    head = Head().run(10, spikes=0.01)
    assert head.filter.rest_s > 7
    assert head.bias_error_deg_s < 0.01
    assert abs(head.run(60, swaying, joints_still=False, spikes=0.01).yaw_deg) < 0.6  # 4.8° if left in


def test_short_gaps_are_bridged_and_long_ones_are_not_guessed_at():
    def turning(t):
        return 0, 0, 30

    head = Head().run(5).run(1, turning).run(0.4, turning, lost=True).run(0.6, turning)
    assert head.yaw_deg == pytest.approx(60, abs=0.3)
    assert head.run(5, lost=True).run(0.01, turning).yaw_deg == pytest.approx(60, abs=0.3)


def test_a_restored_filter_carries_on_exactly():
    first, second = Head().run(3.27), Head().run(3.27)
    second.filter = msgspec.json.decode(msgspec.json.encode(second.filter), type=Attitude)
    assert first.run(1).run(2, swaying).filter == second.run(1).run(2, swaying).filter
