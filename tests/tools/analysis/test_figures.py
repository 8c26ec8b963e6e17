import numpy as np
import pytest

from tools.analysis.figures import Orders, Track, judge
from tools.analysis.misses import missed_goal
from tools.analysis.travel import orders_for
from tools.analysis.wording import figure_texts

TIMES = np.arange(0, 60.001, 0.02)
PHASES = 1.7 * TIMES


def test_figures_of_a_known_motion():
    goal = np.radians(45)
    heading = goal * (1 - np.exp(-TIMES / 3)) + 0.1 * np.sin(PHASES) * (TIMES > 2)
    places = np.column_stack([0.03 * TIMES, 0.04 * TIMES + 0.2 * np.sin(PHASES)])
    figures = judge(Track(TIMES, PHASES, heading, goal + 0.01 * np.sin(PHASES), places), Orders(goal + 0.002))
    assert figures.heading_error_deg == pytest.approx(np.degrees(0.002), abs=0.01)
    assert figures.speed_m_s == pytest.approx(0.05, rel=1e-3)
    assert figures.head_sway_deg == pytest.approx(np.degrees(0.01) / np.sqrt(2), rel=0.01)
    # The mean over the last period T of exp(-t/3) is exp(-t/3) × 3 (exp(T/3) − 1) / T.
    period = 2 * np.pi / 1.7
    allowed = (0.03 * (goal + 0.002) - 0.002) / goal
    assert figures.settle_3pct_s == pytest.approx(
        3 * np.log(3 * np.expm1(period / 3) / period / allowed), abs=0.05
    )


def test_a_heading_that_leaves_the_band_has_not_settled():
    heading = np.where(TIMES < 55, 1.0, 1.1) * (TIMES > 1)
    assert judge(Track(TIMES, PHASES, heading), Orders(1.0)).settle_3pct_s is None


def test_a_half_turn_counts_either_way_round():
    heading = -np.pi * np.minimum(TIMES / 10, 1)
    assert judge(Track(TIMES, None, heading), Orders(np.pi)).heading_error_deg == pytest.approx(0, abs=1e-9)


def along(direction_deg, speed_m_s=0.05):
    """A steady course, with a wriggle across it."""
    places = (speed_m_s * TIMES + 0.02j * np.sin(PHASES)) * np.exp(1j * np.radians(direction_deg))
    return np.column_stack([places.real, places.imag])


def test_an_even_swing_has_no_error_but_shows_as_ripple_and_effort():
    swing = np.radians(20) * np.sin(PHASES)
    figures = judge(Track(TIMES, PHASES, 1 + swing, steers_rad=0.1 - swing / 2), Orders(1.0))
    assert figures.heading_error_deg < 0.05
    assert (figures.heading_ripple_deg, figures.steering_effort_deg) == pytest.approx((14.14, 7.07), abs=0.03)


@pytest.mark.parametrize("way", [1, -1])
def test_overshoot_and_settling_are_of_the_mean_over_a_cycle(way):
    heading = np.interp(TIMES, [0, 10, 20, 22, 60], [0, 57, 57, 45, 45]) + 4 * np.sin(PHASES)
    figures = judge(Track(TIMES, PHASES, way * np.radians(heading)), Orders(way * np.radians(45)))
    assert figures.overshoot_deg == pytest.approx(12, abs=0.05)
    assert figures.settle_3pct_cycles == pytest.approx(figures.settle_3pct_s * 1.7 / (2 * np.pi))


def test_an_earlier_goal_is_no_overshoot_and_going_straight_has_none():
    heading = np.radians(np.interp(TIMES, [0, 10, 30, 40, 60], [0, 90, 90, 45, 45]))
    assert judge(Track(TIMES, PHASES, heading), Orders(np.pi / 4, steered_s=30)).overshoot_deg < 0.01
    assert judge(Track(TIMES, PHASES, 0 * TIMES), Orders(0.0)).overshoot_deg is None


@pytest.mark.parametrize(
    ("fields", "course_deg", "error_deg", "forward_m_s", "speed"),
    [
        ({"speed_m_s": 0.05}, 60, 30, 0.0433, "0.0500 m/s"),
        ({"speed_m_s": 0.05}, -150, 180, -0.05, "-0.0500 m/s, backwards"),
        ({"speed_m_s": -0.05}, -150, 0, -0.05, "-0.0500 m/s, backwards"),
        ({"settings": {"gaits.serpentine.speed_m_s": -0.05}}, -150, 0, -0.05, "-0.0500 m/s, backwards"),
        ({"gait": "sidewinding"}, 120, 0, 0.05, "0.0500 m/s"),
        ({"gait": "rolling", "speed_m_s": -0.1}, -60, 0, -0.05, "-0.0500 m/s, to the right"),
    ],
)
def test_the_course_is_judged_against_the_way_it_was_to_go(fields, course_deg, error_deg, forward_m_s, speed):
    track = Track(TIMES, PHASES, np.full(len(TIMES), np.pi / 6), positions_m=along(course_deg))
    orders = orders_for(fields | {"heading_deg": 30}, {}, np.pi / 6)
    figures = judge(track, orders)
    assert figures.course_error_deg == pytest.approx(error_deg, abs=0.01)
    assert (figures.speed_m_s, figures.forward_speed_m_s) == pytest.approx((0.05, forward_m_s), abs=1e-4)
    assert figure_texts(figures, orders)["speed_m_s"] == speed
    wrong_way = "It was to go forwards, but went backwards at 0.050 m/s"
    assert missed_goal(track, orders, figures) == (wrong_way if error_deg == 180 else None)


def test_energy_per_metre_leaves_out_the_start_and_needs_some_travel():
    powers_w = np.where(TIMES < 20, 50, 10) + 5 * np.sin(PHASES)
    moving, still = (
        judge(Track(TIMES, PHASES, positions_m=along(0, speed_m_s), powers_w=powers_w), Orders(0.0))
        for speed_m_s in (0.05, 0)
    )
    assert moving.energy_j_m == pytest.approx(200, rel=1e-3)
    assert (still.energy_j_m, still.course_error_deg) == (None, None)


@pytest.mark.parametrize(
    ("fields", "goal_rad", "steers", "shown"),
    [
        ({"gait": "pose"}, 0.0, False, "displacement"),
        ({"gait": "open-loop"}, 0.0, False, "turn speed head displacement energy"),
        ({"path_m": [(1, 0)]}, None, True, "speed displacement energy"),
        ({"gait": "turn-in-place"}, None, True, "turn displacement"),
        ({"gait": "rolling"}, 0.0, True, "heading heading course speed displacement energy"),
        ({}, 1.0, True, "heading heading settle overshoot course speed head displacement energy"),
    ],
)
def test_only_the_figures_that_apply_are_shown(fields, goal_rad, steers, shown):
    track = Track(TIMES, PHASES, 0 * TIMES, 0 * TIMES, along(0), powers_w=1 + 0 * TIMES)
    orders = orders_for(fields, {}, goal_rad)._replace(steers=steers)
    assert [key.partition("_")[0] for key in figure_texts(judge(track, orders), orders)] == shown.split()
