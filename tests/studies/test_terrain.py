"""The tables of docs/reference/terrain.md."""

import pytest

from tests.support.figures import spread
from tools.lab.terrain.attempts import attempt, seeds_for
from tools.lab.terrain.places import PLACES

pytestmark = pytest.mark.study

FIRST_SEED = 8000
ROBOTS = {"errand": 20}  # ten tell too little of it
# The fewest that may get through the places that the manual states as limits. The errand's leaves room for
# chance: at its usual 7 in 10, one set of 20 in twenty has fewer.
STATED_LIMITS = {"errand": 11, "upright": 8, "silent": 8}
RATED_NM = 1.14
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
def test_each_place_meets_its_target_or_its_stated_limit(place, publish):
    tried, through = attempts(place, ROBOTS.get(place, 10))
    needed = round(PLACES[place].needed * len(tried))
    fewest = STATED_LIMITS.get(place, needed)
    names = through[0].figures if through else ()
    figures = [spread([each.figures[name] for each in through], *FORMS[name]) for name in names]
    cells = {
        "Through": f"{len(through)} of {len(tried)}",
        "Target": needed if fewest == needed else f"{needed} ({fewest})",
        "Figures": "; ".join(figures),
        "Busiest servo, N·m": f"{max(each.busiest_nm for each in tried):.2f}",
        "Misses, by seed": "; ".join(f"{each.seed}: {each.miss}" for each in tried if each.miss),
    }
    publish("terrain.md", f"`{place}`", cells, missed=len(through) < needed)
    assert len(through) >= fewest
    assert max(each.busiest_nm for each in tried) <= RATED_NM


@pytest.mark.parametrize("place", PLACES)
def test_the_papers_robot_spares_its_servos_where_it_fails(place, publish):
    tried, through = attempts(place, 3, "paper")
    cells = {
        "`paper`, of 3": len(through),
        "Its busiest servo, N·m": f"{max(each.busiest_nm for each in tried):.2f}",
    }
    publish("terrain.md", f"`{place}`", cells)
    for each in tried:
        could_not_pose = place == "stuck" and "° short" in (each.miss or "")  # stated under that table
        assert each.busiest_nm <= (2 if could_not_pose else RATED_NM), each
