"""The geometry by itself, on corners that are projected with a little noise."""

import numpy as np
import pytest

from robot.errors import InputError
from robot.settings.lens import Lens
from robot.vision.layout import FloorTag, RobotTag
from tests.support import pictures
from tools.tracking.follower import TagsSeen
from tools.tracking.locator import RobotLocator
from tools.tracking.survey import survey_floor

LENS = Lens(1920, 1080, (1300, 1300), (950, 548), (-0.1, 0.04, 0, 0, 0))
PLACES = {1: (0, 0), 2: (2, 0), 3: (2, 1.4), 4: (0, 1.4)}
ROBOT = RobotTag(0, 0.1, None, 0.12)
HIDDEN = dict.fromkeys(PLACES)


def seen(time_s, slant_deg=30, aim_m=0.0, moved=None):
    """The robot is at 1.7, 0.3 m, heading 40°. `moved` gives floor tags other places, or None to hide them."""
    pose = pictures.looking([1 + aim_m, 0.7, 0], 2.4, slant_deg)
    squares = {tag: ([*place, 0], 0.12, tag) for tag, place in (PLACES | (moved or {})).items() if place}
    squares[0] = ([1.7, 0.3, 0.1], 0.12, np.radians(40))
    noise = np.random.default_rng(round(1000 * time_s)).normal(0, 0.04, (5, 4, 2))
    return TagsSeen(
        time_s,
        {
            tag: pictures.project(LENS, pose, pictures.square(*one)) + noise[tag]
            for tag, one in squares.items()
        },
    )


def locator(slant_deg=30, stated=PLACES, size_m=0.12):
    floor = {tag: FloorTag(*place, size_m) for tag, place in stated.items()}
    unlisted = dict.fromkeys(PLACES.keys() - stated.keys())
    views = [seen(at / 30, slant_deg, moved=unlisted) for at in range(5)]
    return RobotLocator(survey_floor(views, floor, ROBOT, 1920, 1080), floor, ROBOT)


def is_right(point):
    return point[:2] == pytest.approx((1.7, 0.3), abs=0.003) and abs(point.heading_deg - 40) < 0.3


@pytest.mark.parametrize("slant_deg", [0, 30, 55])
def test_the_tags_height_is_allowed_for_at_any_slant(slant_deg):
    assert is_right(locator(slant_deg).locate(seen(1, slant_deg)))


def test_three_floor_tags_are_enough():
    assert is_right(locator(stated={tag: PLACES[tag] for tag in (1, 2, 3)}).locate(seen(1)))


def test_a_tripod_is_trusted_with_the_floor_hidden_until_it_turns_out_to_have_moved():
    tripod = locator()
    assert all(is_right(tripod.locate(seen(time_s))) for time_s in (1, 2, 3))
    assert is_right(tripod.locate(seen(4, moved=HIDDEN)))
    assert is_right(tripod.locate(seen(5)))
    assert tripod.doubted_s == []
    tripod.locate(seen(6, aim_m=0.05, moved=HIDDEN))
    assert is_right(tripod.locate(seen(7, aim_m=0.05)))
    assert tripod.doubted_s == [(6, 7)]


def test_a_moving_camera_gives_no_place_without_the_floor():
    hand = locator()
    assert all(is_right(hand.locate(seen(time_s, aim_m=0.02 * time_s))) for time_s in (1, 2, 3))
    assert hand.locate(seen(3.1, aim_m=0.07, moved=HIDDEN)) is None


def test_a_kicked_tag_is_left_out():
    hand = locator()
    assert is_right(hand.locate(seen(1)))
    assert is_right(hand.locate(seen(2, aim_m=0.02, moved={2: (2.03, 0.02)})))


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"stated": PLACES | {1: PLACES[2], 2: PLACES[1]}}, "do not lie as"),
        ({"stated": {tag: (x, -y) for tag, (x, y) in PLACES.items()}}, "do not lie as"),
        ({"stated": PLACES | {3: (2.1, 1.4)}}, "do not lie as"),
        ({"size_m": 0.15}, r"measure 0\.12\d m, and the tags file says 0.15 m"),
    ],
)
def test_a_tags_file_that_disagrees_with_the_picture_is_refused(mistake, cause):
    with pytest.raises(InputError, match=cause):
        locator(**mistake)
