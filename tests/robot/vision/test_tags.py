import subprocess
import sys

import numpy as np
import pytest

from robot.settings.lens import Lens
from robot.vision.projection import to_pixels, to_rays
from robot.vision.tags import find_tags, tag_cells, tag_picture
from tests.support import pictures

LENS = Lens(640, 480, (500, 502), (324, 236), (-0.25, 0.08, 0.001, -0.001, 0))


def photographed(seed, side_px, blur_px=1.0, tags=(7,)):
    """A picture of tags at a slant, and the true corners of the last."""
    random = np.random.default_rng(seed)
    aim_m = [*random.uniform(-0.1, 0.1, 2), 0]
    pose = pictures.looking(aim_m, 1.0, random.uniform(0, 45), random.uniform(0, 360))
    light, side_m = pictures.mottled((480, 640), random), side_px / 500
    for number, tag in enumerate(tags):
        place = [1.5 * side_m * number, 0, 0]
        ink = pictures.printed(tag_picture(tag, 24))
        pictures.paint(light, LENS, pose, ink, pictures.square(place, 1.25 * side_m, 0))
    true = pictures.project(LENS, pose, pictures.square(place, side_m, 0))
    return pictures.develop(light, random, blur_px), true


@pytest.mark.parametrize(("side_px", "blur_px"), [(32, 0.8), (60, 1.5), (200, 1.0)])
def test_corners_are_found_to_a_part_of_a_pixel_and_neither_too_far_in_nor_out(side_px, blur_px):
    misses, outward = [], []
    for seed in range(6):
        grey, true = photographed(seed, side_px, blur_px)
        miss, spokes = find_tags(grey, LENS)[7] - true, true - true.mean(axis=0)
        misses.append(np.linalg.norm(miss, axis=1))
        outward.append((miss * spokes).sum(axis=1) / np.linalg.norm(spokes, axis=1))
    assert np.max(misses) < 0.3
    assert abs(np.mean(outward)) < 0.08


def test_a_tag_that_shows_twice_or_is_not_wanted_is_left_out():
    grey, _ = photographed(1, 50, tags=(3, 4, 3))
    assert list(find_tags(grey)) == [4]
    assert find_tags(grey, wanted=[5]) == {}


def test_the_top_edge_is_the_same_with_every_opencv():
    assert ["".join(map(str, row)) for row in tag_cells(0)[[1, 6]]] == ["00010000", "01010110"]
    corners = find_tags(np.pad(tag_picture(0, 10), 20, constant_values=255))[0]
    assert corners == pytest.approx(np.array([[0, 0], [80, 0], [80, 80], [0, 80]]) + 29.5, abs=0.05)


def test_rays_and_pixels_agree_with_opencv():
    pixels = np.array([[0.0, 0], [639, 479], [100, 400]])
    rays = to_rays(LENS, pixels)
    straight_ahead = (np.eye(3), np.zeros(3))
    assert pictures.project(LENS, straight_ahead, np.c_[rays, np.ones(3)]) == pytest.approx(pixels, abs=0.01)
    assert to_pixels(LENS, rays) == pytest.approx(pixels, abs=0.01)


def test_without_opencv_only_the_detector_is_missing_and_it_names_the_extra():
    code = "import sys; sys.modules['cv2'] = None; import robot.vision.layout, robot.vision.projection; "
    done = subprocess.run(
        [sys.executable, "-c", code + "print('laid out'); import robot.vision.tags"],
        capture_output=True,
        text=True,
    )
    assert done.stdout == "laid out\n"
    assert "InputError: Tags and tracking need the `vision` extra" in done.stderr
