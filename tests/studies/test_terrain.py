"""The tables of docs/reference/terrain.md."""

import pytest

from tests.support.figures import spread
from tools.lab.terrain.attempts import attempt, seeds_for
from tools.lab.terrain.places import PLACES

pytestmark = pytest.mark.study

FIRST_SEED = 8000
ROBOTS = {"errand": 20}  # ten tell too little of it
# Each figure's unit, and its digits after the point.
FORMS = {
    "speed_mm_s": (" mm/s", 0),
    "off_deg": ("° off", 1),
    "back_within_m": (" m from the start", 2),
    "diameter_error_mm": (" mm wrong about the diameter", 0),
    "seconds": (" s", 0),
    "slip_mm": (" mm of slip", 1),
    "speed_percent": (" % of the speed", 0),
    "cycles": (" cycles", 1),
    "from_mouth_m": (" m from the mouth", 2),
}


def attempts(place, robots, profile=None):
    seeds = seeds_for(place, range(FIRST_SEED, FIRST_SEED + robots), profile)
    tried = [attempt(place, seed, profile) for seed in seeds]
    return tried, [each for each in tried if not each.miss]


@pytest.mark.parametrize("place", PLACES)
def test_most_robots_get_through(place, publish):
    tried, through = attempts(place, ROBOTS.get(place, 10))
    needed = round(PLACES[place].needed * len(tried))
    figures = [spread([each.figures[name] for each in through], *FORMS[name]) for name in through[0].figures]
    cells = {
        "Through": f"{len(through)} of {len(tried)}",
        "Target": needed,
        "Figures": "; ".join(figures),
        "Busiest servo, N·m": f"{max(each.busiest_nm for each in tried):.2f}",
        "Misses, by seed": "; ".join(f"{each.seed}: {each.miss}" for each in tried if each.miss),
    }
    publish("terrain.md", f"`{place}`", cells, missed=len(through) < needed)
    assert len(through) >= len(tried) / 2


@pytest.mark.parametrize("place", PLACES)
def test_the_papers_robot_spares_its_servos_where_it_fails(place, publish):
    tried, through = attempts(place, 3, "paper")
    cells = {
        "`paper`, of 3": len(through),
        "Its busiest servo, N·m": f"{max(each.busiest_nm for each in tried):.2f}",
    }
    publish("terrain.md", f"`{place}`", cells)
    assert not [each.miss for each in tried if "over its rating" in (each.miss or "")]
