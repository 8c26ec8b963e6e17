"""`calibrate camera` on rendered pictures of the sheet, judged against the lens that they were rendered through."""

import functools
import json
import math

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from robot.errors import InputError, RunError
from robot.settings.configuration import load
from robot.settings.lens import Lens
from robot.vision.projection import to_rays
from robot.vision.tags import tag_cells
from tests.support import pictures
from tools.bringup import lens_pictures
from tools.bringup.lens_sheet import CENTRES_M, SIZE_M
from tools.cli import snakebot

PAPER_M, TEXELS_A_METRE = np.array([0.21, 0.297]), 2000


@functools.cache
def sheet():
    paper = np.full(np.round(PAPER_M[::-1] * TEXELS_A_METRE).astype(int), 255, np.uint8)
    side = round(SIZE_M * TEXELS_A_METRE)
    for tag, centre_m in CENTRES_M.items():
        left, top = np.round((PAPER_M / 2 + centre_m * [1, -1] - SIZE_M / 2) * TEXELS_A_METRE).astype(int)
        paper[top : top + side, left : left + side] = 255 * np.kron(tag_cells(tag), np.ones((side // 8,) * 2))
    return pictures.printed(paper)


def true_lens(seed):
    """From 50° to 90° wide."""
    random = np.random.default_rng(seed)
    focal, centre = random.uniform(360, 700), random.uniform(-12, 12, 2) + np.array([320, 240])
    k1 = random.uniform(-0.3, 0.1)
    distortion = (k1, 0.9 * k1**2, *random.uniform(-0.002, 0.002, 2), 0.3 * k1**3)
    return Lens(640, 480, (focal, focal * random.uniform(0.998, 1.002)), tuple(centre), distortion)


@functools.cache
def photographs(seed, count=18, tilt_deg=35, reach=0.28, curl=0.0):
    """JPEGs of the sheet as someone shows it round the picture. `curl` bends it, by its rise over its length."""
    lens, random, jpegs = true_lens(seed), np.random.default_rng(seed), []
    room = pictures.mottled((480, 640), random)
    for view in range(count):
        side = math.tau * (view + 0.5) / 4
        aim = np.array([320, 240]) + (view % 5 > 0) * reach * np.sign([math.cos(side), math.sin(side)]) * [
            640,
            480,
        ]
        distance_m = lens.focal_px[0] / 1100 * random.uniform(0.8, 1.25)
        slant_deg = tilt_deg * random.uniform(0.5, 1)
        rotation, _ = pictures.looking([0, 0, 0], 1, slant_deg, 137.5 * view, random.uniform(0, 360))
        pose = (rotation, distance_m * np.append((aim - lens.centre_px) / lens.focal_px, 1))
        light, strips = room.copy(), np.array_split(np.arange(len(sheet())), 12 if curl else 1)
        for rows in strips:
            top, bottom = 0.5 - np.array([rows[0], rows[-1] + 1]) / len(sheet())
            corners = [(-0.5, top), (0.5, top), (0.5, bottom), (-0.5, bottom)]
            corners_m = [(x * PAPER_M[0], y * PAPER_M[1], 4 * curl * PAPER_M[1] * y**2) for x, y in corners]
            pictures.paint(light, lens, pose, sheet()[rows], corners_m)
        grey = pictures.develop(light * random.uniform(0.4, 1.1), random, random.uniform(0.7, 1.5), noise=4)
        jpegs.append(cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes())
    return jpegs


def saved(folder, jpegs):
    folder.mkdir()
    for at, jpeg in enumerate(jpegs):
        (folder / f"{at:03}.JPG").write_bytes(jpeg)
    return folder


def calibrate(*arguments):
    return CliRunner().invoke(snakebot, ["calibrate", "camera", *map(str, arguments)], catch_exceptions=False)


def errors(true):
    """Of the saved lens: its focal length's share, and the RMS angle in degrees by which its pixels look wrong."""
    found = load().settings.camera.lens
    pixels = np.indices((480, 640))[::-1, 24::48, 32::64].reshape(2, -1).T
    rays = [pictures.rays(true)[pixels[:, 1], pixels[:, 0]], to_rays(found, pixels)]
    first, second = (
        np.c_[each, np.ones(len(each))] / np.hypot(1, np.hypot(*each.T))[:, None] for each in rays
    )
    bearing_deg = math.degrees(math.sqrt(((first - second) ** 2).sum(axis=1).mean()))
    return np.abs(np.divide(found.focal_px, true.focal_px) - 1).max(), bearing_deg


def test_stills_give_the_lens_which_is_saved(tmp_path):
    told = json.loads(calibrate(saved(tmp_path / "stills", photographs(1)), "--json").stdout)
    focal, bearing_deg = errors(true_lens(1))
    assert focal < 0.003
    assert bearing_deg < 0.15
    assert 0 < told["focal_uncertainty"] < 0.005


@pytest.mark.slow
def test_the_live_camera_is_watched_with_guidance_until_there_is_enough(monkeypatch):
    async def read_frames(_):
        yield b"not a picture"
        for jpeg in photographs(1):
            yield jpeg
            yield jpeg  # it is held still

    monkeypatch.setattr(lens_pictures, "read_frames", read_frames)
    monkeypatch.setattr("tools.cli.calibrate_camera.is_served", lambda _: True)
    done = calibrate()
    assert "Hold the sheet still" in done.stderr
    assert "View 1 taken. Show the sheet in the picture's" in done.stderr
    assert "Saved in" in done.stdout
    assert "Restart it to use this lens" in done.stdout
    assert errors(true_lens(1))[0] < 0.004


@pytest.mark.slow
def test_a_video_of_another_camera_is_measured_but_not_saved(tmp_path):
    video = tmp_path / "sheet.mjpeg"
    video.write_bytes(b"".join(jpeg * 5 for jpeg in photographs(1)))
    with pytest.raises(InputError, match="set to another shape, 640 × 360"):
        calibrate(saved(tmp_path / "stills", photographs(1)), "--set=camera.height_px=360")
    told = json.loads(calibrate(video, "--no-save", "--json").stdout)
    assert told["lens"]["focal_px"] == pytest.approx(true_lens(1).focal_px, rel=0.004)
    assert load().settings.camera.lens is None


@pytest.mark.parametrize(
    ("jpegs", "cause"),
    [
        (lambda: photographs(1)[:1] * 13, "in 13 of 13 pictures, which gave 1 steady and different view"),
        (lambda: photographs(1)[:9], "for 12 different views"),
        (lambda: [cv2.imencode(".jpg", np.zeros((48, 64), np.uint8))[1].tobytes()], "in none of 1 pictures"),
        pytest.param(lambda: photographs(2, tilt_deg=4), "Tilt the sheet", marks=pytest.mark.slow),
        pytest.param(lambda: photographs(2, 8, reach=0.02), "top left corner", marks=pytest.mark.slow),
        pytest.param(lambda: photographs(2, curl=0.06), "flat", marks=pytest.mark.slow),
    ],
)
def test_poor_views_are_refused_with_what_is_lacking(tmp_path, jpegs, cause):
    with pytest.raises(RunError, match=rf"{cause}.* Nothing was saved\."):
        calibrate(saved(tmp_path / "stills", jpegs()))
    assert load().settings.camera.lens is None


def test_a_bad_file_or_an_absent_camera_is_named(tmp_path):
    with pytest.raises(InputError, match=r"000\.JPG is not a picture"):
        calibrate(saved(tmp_path / "stills", [b""]))
    with pytest.raises(RunError, match="The camera gives no pictures"):
        calibrate()


@pytest.mark.study
def test_the_figures_of_twenty_lenses(tmp_path, publish):
    rows = []
    for seed in range(101, 121):
        told = json.loads(calibrate(saved(tmp_path / str(seed), photographs(seed)), "--json").stdout)
        rows.append((*errors(true_lens(seed)), told["focal_uncertainty"], told["bearing_uncertainty_deg"]))
    table = np.array(rows) * [100, 1, 100, 1]
    for row, unit, found, stated in (
        ("Error of the focal length", " %", table[:, 0], table[:, 2]),
        ("Error of direction, RMS over the picture", "°", table[:, 1], table[:, 3]),
    ):
        figures = {"Median": np.median(found), "Worst": found.max(), "Stated, median": np.median(stated)}
        cells = {column: f"{figure:.2f}{unit}" for column, figure in figures.items()}
        publish("tags.md", row, cells | {"Within what was stated": (found < stated).sum()})
    assert (table[:, :2].max(axis=0) < (0.5, 0.3)).all()
