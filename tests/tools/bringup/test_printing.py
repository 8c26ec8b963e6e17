"""The sheets, as a printer would draw them."""

import shutil
import subprocess

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from robot.errors import InputError
from robot.vision.tags import find_tags
from tools.bringup.lens_sheet import CENTRES_M, sheet_corners_m
from tools.cli import snakebot

DOTS_A_MM = 4
TAGS = "size_m: {robot: 0.05, walls: 0.16}\nrobot: {tag: 0, height_m: 0.06}\nwalls: {10: [3, 0, 0.1, 180]}"

pytestmark = pytest.mark.skipif(
    not shutil.which("pdftoppm"), reason="`apt install poppler-utils` adds pdftoppm"
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tags.yaml").write_text(TAGS)


def tags(arguments):
    return CliRunner().invoke(snakebot, ["tags", *arguments.split()], catch_exceptions=False)


def pages(folder):
    drawn = subprocess.run(f"pdftoppm -gray -r {DOTS_A_MM * 25.4} tags.pdf page".split(), capture_output=True)
    assert (drawn.returncode, drawn.stderr) == (0, b"")
    return [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in sorted(folder.glob("page-*"))]


def millimetres(page, corners):
    return (corners + 0.5 - np.array(page.shape[::-1]) / 2) * [1, -1] / DOTS_A_MM


@pytest.mark.parametrize(("paper", "size_mm"), [("a4", (297, 210)), ("Letter", (279.4, 215.9))])
def test_each_tag_is_upright_and_to_scale_on_its_own_page_with_a_true_ruler(tmp_path, paper, size_mm):
    assert "Wrote 3 pages" in tags(f"tags.yaml --lens --paper {paper}").output
    robot, wall, lens = pages(tmp_path)
    assert np.array(wall.shape) / DOTS_A_MM == pytest.approx(size_mm, abs=0.3)
    for page, tag, half_mm in ((robot, 0, 25), (wall, 10, 80)):
        ((found, corners),) = find_tags(page).items()
        square = half_mm * np.array([[-1, 1], [1, 1], [1, -1], [-1, -1]])
        assert (found, millimetres(page, corners)) == (tag, pytest.approx(square, abs=0.3))
        assert np.ptp(np.flatnonzero(page[-13 * DOTS_A_MM] < 200)) / DOTS_A_MM == pytest.approx(150, abs=0.5)
    grid = find_tags(lens)
    assert grid.keys() == CENTRES_M.keys()
    for tag, corners in grid.items():
        assert millimetres(lens, corners) == pytest.approx(1000 * sheet_corners_m(tag)[:, :2], abs=0.3)
    words = subprocess.run(["pdftotext", "tags.pdf", "-"], capture_output=True, text=True).stdout
    assert all(said in words for said in ("TOP of tag 10", "160 mm", "facing 180°", "towards the head"))


@pytest.mark.parametrize(
    ("arguments", "ids"), [("--ids 7,3-4 --size 0.1", [3, 4, 7]), ("--set camera.tags=tags.yaml", [0, 10])]
)
def test_ids_or_the_settings_may_name_the_tags(tmp_path, arguments, ids):
    tags(arguments)
    assert [tag for page in pages(tmp_path) for tag in find_tags(page)] == ids


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--ids 1 --size 0.17", "holds up to 0.168 m"),
        ("tags.yaml --ids 3", "has no tag 3"),
        ("--lens -o a.png", "a PDF"),
    ],
)
def test_what_cannot_be_printed_is_refused_and_nothing_is_written(tmp_path, arguments, cause):
    with pytest.raises(InputError, match=cause):
        tags(arguments)
    assert [path.name for path in tmp_path.iterdir()] == ["tags.yaml"]
