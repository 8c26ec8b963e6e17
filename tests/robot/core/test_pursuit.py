"""A drive that had time to reach its heading and did not has failed, and no other."""

import math

import numpy as np
import pytest

from robot.core.pursuit import pursue
from robot.link.messages import Steer
from tests.support.simulated import WITH_STUBBORN_LAW, driving, outcomes, said

STEP_S, CYCLE_S = 0.2, 4.0
STUBBORN = {"law": "stubborn", "heading_deg": -60, "speed_m_s": 0.1}


def miss(heading_deg, cycles, goal_deg=lambda _: 45, speed_m_s=0.05, phased=True, **options):
    """The functions take the time in cycles. The heading has a ripple of 3° on top."""
    pursuit = None
    for cycle in np.arange(0, cycles, STEP_S / CYCLE_S).tolist():
        heading_rad = math.radians(heading_deg(cycle) + 3 * math.sin(math.tau * cycle))
        phase_rad = math.tau * cycle if phased else None
        pursuit = pursue(pursuit, math.radians(goal_deg(cycle)), speed_m_s, heading_rad, phase_rad, STEP_S)
    return pursuit and pursuit.miss(**options)


SOUND = {
    "brisk": lambda cycle: 45 * min(cycle / 2, 1),
    "slow": lambda cycle: 45 * (1 - math.exp(-cycle / 15)),
    "crawling": lambda cycle: 0.6 * cycle,
    "starts the wrong way": lambda cycle: min(max(-10 * cycle, 5 * cycle - 30), 45),
    "rings down": lambda cycle: 45 - 45 * math.exp(-cycle / 4) * math.cos(cycle * math.pi / 4),
    "is pushed and comes back": lambda cycle: 45 if cycle < 10 else min(5 + 4 * (cycle - 10), 45),
    "ends 4° off": lambda cycle: 41 * min(cycle / 2, 1),
}


@pytest.mark.parametrize("name", SOUND)
def test_a_robot_that_is_there_or_on_its_way_has_not_missed_whenever_time_runs_out(name):
    assert [cycles for cycles in np.arange(0.5, 30, 0.9) if miss(SOUND[name], cycles)] == []


@pytest.mark.parametrize(
    ("heading_deg", "words"),
    [
        (lambda _: 0, "Missed the heading of 45° by 45°, and was not closing on it"),
        (lambda cycle: 25 * (1 - math.exp(-cycle / 2)), "by 20°"),
        (lambda cycle: -5 * cycle, "by 1"),
        (lambda cycle: -30 * cycle, "after turning away"),
        (lambda cycle: min(20 * cycle, 60), "by 15°"),
        (lambda cycle: 45 - 25 * math.cos(cycle * math.pi / 3), "keeps swinging up to 2"),
        (lambda cycle: 45 - 20 * math.sin(cycle * math.pi), "keeps swinging"),
        (lambda cycle: 45 + 30 * math.cos(cycle * math.tau), "swings round it by 21° RMS"),
    ],
)
def test_a_robot_that_is_stuck_veers_or_swings_has_missed_whenever_time_runs_out(heading_deg, words):
    assert [
        cycles for cycles in np.arange(16, 24, 0.7) if words not in (miss(heading_deg, cycles) or "")
    ] == []


def test_it_needs_four_cycles_at_one_goal_and_under_way():
    assert miss(lambda _: 0, 3.9) is None
    assert miss(lambda _: 0, 4.5)
    assert miss(lambda _: 0, 20, lambda cycle: 45 if cycle < 17 else -45) is None
    assert "-45° by 45°" in miss(lambda _: 0, 22, lambda cycle: 45 if cycle < 17 else -45)
    assert miss(lambda _: 0, 20, lambda cycle: 45 + cycle % 2)  # nudging the goal buys no time
    assert miss(lambda _: 0, 20, speed_m_s=0) is None
    assert (miss(lambda _: 0, 4.5, phased=False), bool(miss(lambda _: 0, 5.5, phased=False))) == (None, True)


@pytest.mark.parametrize("way", [1, -1])
def test_a_half_turn_may_go_either_way_round(way):
    assert miss(lambda cycle: way * 5 * cycle, 12, lambda _: 180) is None
    assert "by 120°" in miss(lambda cycle: way * min(20 * cycle, 60), 12, lambda _: 180)


def test_a_path_allows_a_wider_error():
    assert miss(lambda _: 25, 10, on_path=True) is None
    assert "along the path by 45°" in miss(lambda _: 0, 10, on_path=True)


@pytest.mark.slow
def test_a_robot_that_cannot_steer_fails_its_drive_and_takes_the_next_without_a_reset():
    simulation = driving(*WITH_STUBBORN_LAW, **STUBBORN, duration_s=18)
    simulation.run(17)
    assert (outcomes(simulation), simulation.status().state) == (["failed"], "holding")
    assert said(simulation, "ended")[0].startswith("Missed the heading of -60° by ")
    assert simulation.drive(heading_deg=-60, duration_s=1).refusal is None


@pytest.mark.slow
def test_a_goal_that_is_changed_late_is_no_miss():
    simulation = driving(*WITH_STUBBORN_LAW, **STUBBORN, duration_s=20, holder="me", seconds=18)
    assert simulation.send(Steer(holder="me", heading_deg=-30)).refusal is None
    simulation.run(3)
    assert outcomes(simulation) == ["done"]
