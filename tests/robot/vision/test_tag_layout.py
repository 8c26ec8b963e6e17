import numpy as np
import pytest

from robot.errors import InputError
from robot.vision.layout import FloorTag, RobotTag, read_layout

EXAMPLE = """size_m: 0.12
floor: {1: [0, 0], 2: [2, 0], 3: [2, 1.4], 4: [0, 1.4]}
robot: {tag: 0, height_m: 0.06}
walls: {10: [3, 0, 0.1, 180]}
"""


def read(tmp_path, text):
    (tmp_path / "tags.yaml").write_text(text)
    return read_layout(tmp_path / "tags.yaml")


def test_the_file_gives_every_tag_its_place(tmp_path):
    layout = read(tmp_path, EXAMPLE)
    assert (layout.floor[3], layout.robot) == (FloorTag(2, 1.4, 0.12), RobotTag(0, 0.06, None, 0.12))
    # Seen from the origin, looking along x, the left is +y.
    corners = [[3, 0.06, 0.16], [3, -0.06, 0.16], [3, -0.06, 0.04], [3, 0.06, 0.04]]
    assert layout.walls[10].corners_m() == pytest.approx(np.array(corners))


def test_each_group_may_have_a_size_of_its_own(tmp_path):
    layout = read(tmp_path, EXAMPLE.replace("0.12", "{floor: 0.12, robot: 0.05, walls: 0.16}"))
    assert (layout.floor[1].size_m, layout.robot.size_m, layout.walls[10].size_m) == (0.12, 0.05, 0.16)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("size_m: 0.12", "", "size_m: is missing"),
        ("0.12", "120", "give metres from 0.01 to 2"),
        ("0.12", "0,12", "with a point for decimals"),
        ("0.12", "{floor: 0.1, robot: 0.1}", "size_m.walls: is missing"),
        ("walls", "wall", "did you mean `walls`"),
        ("[2, 1.4]", "[2, 1,4]", "floor.3: must be 2 numbers"),
        ("[2, 1.4]", "[2, .nan]", "floor.3, y: nan is not allowed"),
        ("10:", "587:", "walls.587: is no tag's id"),
        ("10:", "2:", "tag 2: is used twice"),
        ("2:", "01:", "floor.01: repeated key"),
        (", height_m: 0.06", "", "robot.height_m: is missing"),
        ("0.06", "6", "robot.height_m: 6 is not allowed"),
        ("size_m", "format: 2\nsize_m", "reads format 1, not 2"),
        (EXAMPLE, "size_m: 0.1", "none of them lists a tag"),
        (EXAMPLE, "", "must hold `key: value` lines"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=r"tags\.yaml") as error:
        read(tmp_path, EXAMPLE.replace(old, new))
    assert message in str(error.value)
