import numpy as np
import pytest

from tools.analysis.figures import Orders, Track, judge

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
