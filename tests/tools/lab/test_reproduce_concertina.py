import json
import math

import pytest


def figures(snakebot, *sets):
    return json.loads(
        snakebot("reproduce", "concertina", "--json", *(f"--set={each}" for each in sets)).stdout
    )


def test_it_shows_our_force_beside_the_papers_and_draws(snakebot, tmp_path):
    done = snakebot("reproduce", "concertina", cwd=tmp_path)
    row = next(line for line in done.stdout.splitlines() if "search" in line)
    assert "0.8 weights" in row and "2.1 weights" in row
    assert (tmp_path / "reproduce-concertina.png").stat().st_size > 10_000


def test_other_values_give_their_own_threshold(snakebot):
    sets = ("nodes=5", "slope_deg=45", "mu_forward=0.3", "mu_backward=0.5", "mu_wall=0.4", "force=1")
    found = figures(snakebot, *sets)
    assert found["min_force"] == pytest.approx(math.sqrt(0.5) * (1 + (0.3 - 4 * 0.5) / 5) / 0.4)
    assert found["min_force_search"] == 1.2
    assert found["speed_ratio"] == pytest.approx(-4, abs=0.05)


def test_without_floor_friction_every_figure_is_still_a_number_or_null(snakebot):
    found = figures(snakebot, "mu_forward=0", "mu_backward=0", "slope_deg=0", "force=0")
    assert (found["min_force"], found["speed_ratio"], found["speed_gain_pct"]) == (0, 0, None)
