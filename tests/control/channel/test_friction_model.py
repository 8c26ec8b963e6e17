"""The paper's crawler, against its closed forms and against a plain integration of each node's friction."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from control.channel.friction_model import FrictionModel

SNAKE = FrictionModel(3, (1, 1, 1), 0.49, 0.79, 0.25)
FROUDE, STROKE, SLOPE = 0.003886, 0.1, math.radians(30)


def stepped_speed_ratio(model, slope, force, froude, steps=30000):
    """Three periods in small steps, with the mover taken in turn from the head."""
    count, position, speed, step = model.nodes, 0.0, 0.0, 3 / steps
    for tick in range(steps):
        mover = count - 1 - int(tick * step * count) % count
        pull = -math.sin(slope)
        for node in range(count):
            if speed + STROKE * (count * (node == mover) - 1) < 0:
                pull += math.cos(slope) * model.mu_backward / count + model.mu_wall * force / (count - 1)
            else:
                pull -= math.cos(slope) * model.mu_forward / count
        speed += step * pull / froude
        position += step * speed
    return position / (3 * STROKE)


def test_speed_has_a_sharp_threshold_in_wall_force():
    assert SNAKE.min_force(SLOPE) == pytest.approx(0.741, abs=1e-3)
    assert SNAKE.speed_ratio(SLOPE, 0.7, FROUDE, STROKE) == pytest.approx(-1.975, abs=1e-3)
    assert SNAKE.speed_ratio(SLOPE, 0.8, FROUDE, STROKE) == pytest.approx(0.996, abs=1e-3)


@pytest.mark.parametrize(
    ("nodes", "slope_deg", "force"), [(3, 30, 0.5), (3, 30, 2), (5, 70, 0.3), (4, -50, 1), (2, 10, 0)]
)
def test_events_agree_with_small_steps(nodes, slope_deg, force):
    model, slope = FrictionModel(nodes, (1,) * nodes, 0.3, 0.6, 0.2), math.radians(slope_deg)
    expected = stepped_speed_ratio(model, slope, force, 0.5)
    assert model.speed_ratio(slope, force, 0.5, STROKE) == pytest.approx(expected, rel=2e-3, abs=2e-3)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(2, 12), st.floats(-1.5, 1.5), st.floats(0, 2), st.floats(0, 2), st.floats(0.01, 2))
def test_the_search_lands_within_a_step_above_the_closed_form(nodes, slope, forward, backward, wall):
    model = FrictionModel(nodes, (1,) * nodes, forward, backward, wall)
    excess = model.search_min_force(slope, FROUDE, STROKE) - model.min_force(slope)
    assert -1e-9 <= excess <= 0.1 + 1e-9


def test_moving_head_and_tail_together_needs_twice_the_backward_friction():
    def speed(ratio):
        return FrictionModel(3, (2, 1), 0.4, 0.4 * ratio, 0.25).speed_ratio(0, 0, 1e-5, STROKE)

    assert speed(1.9) == pytest.approx(0, abs=0.01)
    assert speed(2.1) == pytest.approx(1, abs=0.01)
