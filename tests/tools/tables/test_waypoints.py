import json
import math

import pytest

from robot.errors import InputError
from tests.support.navigation import PATHS
from tools.tables.waypoints import read_waypoints


def read(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    return read_waypoints(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "1.5,0\n2,-0.25\n"),
        ("a.txt", "1.5 0\n2 -0.25"),
        ("a.csv", "\ufeffMy path;;\r\nName;Y (cm);X (cm)\r\ndoor;0;150\r\n;;\r\ndesk;-25,0;200\r\n"),
        ("a.yaml", "- [1.5, 0]\n- [2, -.25]\n"),
        ("a.YML", "waypoints:\n  - {x: 1.5, y: 0}\n  - Y: -25e-2\n    X: 2\n"),
        ("a.yaml", "path: [{x_m: 1.5, y_m: 0}, [2, -0.25]]"),
        ("a.yaml", "name: lab\npath: [{id: 1, x: 1.5, y: 0, yaw: 1}, {x: 2, y: -0.25, z: 0, note: [a]}]"),
        ("a.yaml", "- pose: {position: {x: 1.5, y: 0, z: 0}, orientation: {w: 1}}\n- position: [2, -0.25]"),
        ("a.json", '{"points": [[1.5, 0], [2, -0.25]]}'),
    ],
)
def test_every_form_gives_the_same_waypoints(tmp_path, name, text):
    assert read(tmp_path, name, text) == [(1.5, 0), (2, -0.25)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "x,y\n1,0\n2,\n", "line 3 has no y"),
        ("a.csv", "1,5,0,5\n", "line 1 has 4 cells"),
        ("a.csv", "", "no rows"),
        ("a.csv", "0,0\n0,0\n", "where the robot already is"),
        ("a.csv", "1,0\n500000,4000000\n", "waypoint 2 .* limit"),
        ("a.csv", "1,0\n" * 10_001, "limit of 10000 rows"),
        ("a.yaml", "", "list of waypoints"),
        ("a.yaml", "waypoints: [[1, 0]]\nunit: cm", "the key 'unit' at the top.* no other key"),
        ("a.yaml", "- {x: 150, y: 0, unit: cm}", "waypoint 1 has the unit 'cm'"),
        ("a.yaml", "- {x: 1, x_m: 2, y: 0}", "one x, in metres, but has the keys 'x', 'x_m'"),
        ("a.yaml", "- [1, 0]\n- [1,5, 2]", "waypoint 2 must be"),
        ("a.yaml", "- {x: 1, z: 0}", "waypoint 1 must be given one y, .* 'x', 'z'"),
        ("a.yaml", "- [1, yes]", "waypoint 1: y"),
        ("a.yaml", "- [1, .nan]", "waypoint 1"),
        ("a.yaml", "- [1, 0]\n- [2, 0\n- [3, 0]", "line 3"),
        ("a.json", json.dumps([[1, 0]] * 10_001), "limit of 10,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, name, text)


@pytest.mark.parametrize(("name", "length_m"), [("square", 16), ("circle", 4 * math.pi), ("s_curve", 10)])
def test_the_examples_are_as_long_as_the_docs_say(name, length_m):
    points = [(0, 0), *PATHS[name]]
    assert sum(map(math.dist, points, points[1:])) == pytest.approx(length_m, rel=0.005)
