"""Every layout gives back the one crawl that was written in it, or says what is wrong."""

import csv
import io
import re

import numpy as np
import pytest

from robot.errors import InputError
from tests.support.trackers import CRAWL, RATE_HZ, euroc, kitti, motive, nexus, qualisys, tum, vicon
from tools.tables.trackers.layout import Hints
from tools.tables.trackers.poses import read_poses

SNAKE, RATE = {"body": "snake"}, {"rate_hz": RATE_HZ}
STAMPED = "%time {0}.x {0}.y {0}.z o.x o.y o.z o.w\n".format("field.pose.position")
# The text, the hints, and how much earlier than the crawl's its clock reads
FILES = {
    "vicon": (vicon(), {}, 0),
    "vicon quaternions": (vicon(quaternions=True, others=["wand"]), SNAKE, 0),
    "vicon by frames": (vicon(), {"columns": ["Frame", "TX", "TY"]}, 0),
    "nexus": (nexus(), {}, 0),
    "motive": (motive(), {}, 0),
    "motive XYZ": (motive(order="XYZ", unit=("Millimeters", 1000)), {}, 0),
    "motive ZXY": (motive(order="ZXY", unit=("Centimeters", 100)), SNAKE, 0),
    "qualisys": (qualisys(), SNAKE, 0),
    "qualisys without header": (qualisys(header=False), SNAKE, 0),
    "qualisys bare": (qualisys(header=False, timed=False), SNAKE, 0.1),
    "qualisys without matrix": (qualisys().replace("Rot[", "Other["), SNAKE, 0),
    "tum": (tum(), {}, 0),
    "tum bare": (tum(header=""), {}, 0),
    "tum in ms": (tum(scale=1000), {"time_unit": "ms"}, 0),
    "kitti": (kitti(), RATE, 0.1),
    "euroc": (euroc(start_s=1_790_000_000), {}, -1_790_000_000),
    "euroc bare": (euroc(header=False), {}, 0),
    "named in ns": (tum(header="# time [ns] x y z qx qy qz qw\n", scale=1e9), {}, 0),
    "rate above": (tum(header="# frame rate: 10 Hz\nframe px py pz qx qy qz qw\n", scale=10), {}, 0),
    "rate given": (tum(header="Frame x y z q_x q_y q_z q_w\n", scale=10), RATE, 0),
    "seven names": (
        tum(header=STAMPED, scale=1e9),
        {"time_unit": "ns", "columns": ["time", "field.pose.x", "field.pose.y", "o.x", "o.y", "o.z", "o.w"]},
        0,
    ),
}


@pytest.fixture
def read(tmp_path):
    def read(text, name="take.csv", **hints):
        (tmp_path / name).write_bytes(text.encode())
        return read_poses(tmp_path / name, Hints(**hints))

    return read


def assert_crawl(poses, early_s=0, kept=slice(None), headings=True):
    times_s, places, headings_deg = map(np.array, zip(*poses.rows, strict=True))
    assert times_s + early_s == pytest.approx(CRAWL.times_s[kept], abs=1e-5)
    assert places == pytest.approx((CRAWL.x_m + 1j * CRAWL.y_m)[kept], abs=1e-5)
    expected_deg = CRAWL.headings_deg[kept] * (1 if headings else np.nan)
    assert np.cos(np.radians(headings_deg)) == pytest.approx(
        np.cos(np.radians(expected_deg)), abs=1e-4, nan_ok=True
    )
    assert np.sin(np.radians(headings_deg)) == pytest.approx(
        np.sin(np.radians(expected_deg)), abs=1e-4, nan_ok=True
    )


def by_spreadsheet(text, separator, mark):
    """Opened and saved again: padded to one width, with a byte-order mark and Windows's line ends."""
    own = "\t" if "\t" in text else "," if "," in text else " "
    rows, saved = list(csv.reader(text.splitlines(), delimiter=own)), io.StringIO()
    width = max(map(len, rows))
    for row in rows:
        cells = [re.sub(r"^(-?\d+)\.(?=\d)", rf"\1{mark}", cell) for cell in row]
        csv.writer(saved, delimiter=separator).writerow(cells + [""] * (width - len(row)))
    return "\ufeff" + saved.getvalue()


@pytest.mark.parametrize("saved", [None, ",.", ";,", "\t,"])
@pytest.mark.parametrize("kind", FILES)
def test_each_layout_gives_the_crawl_however_it_was_saved(read, kind, saved):
    text, hints, early_s = FILES[kind]
    poses = read(by_spreadsheet(text, *saved) if saved else text, **hints)
    assert_crawl(poses, early_s)
    assert len(poses.warnings) == (kind == "vicon by frames")


@pytest.mark.parametrize(
    ("text", "body"),
    [(nexus(), "nose"), (qualisys(rigid=False), "snake"), (qualisys(rigid=False, header=False), "Snake")],
    ids=["nexus", "qualisys", "qualisys without header"],
)
def test_a_single_marker_gives_places_without_headings(read, text, body):
    assert_crawl(read(text, body=body), headings=False)


@pytest.mark.parametrize(
    ("text", "separator", "filler"),
    [
        (vicon(), ",", ""),
        (motive(), ",", ""),
        (qualisys(), "\t", "0.000"),
        (qualisys(), "\t", "NULL"),
        (qualisys(rigid=False), "\t", "0.000"),
    ],
    ids=range(5),
)
def test_a_frame_in_which_the_body_was_lost_is_left_out(read, text, separator, filler):
    lines = text.splitlines()
    cells = lines[-2].split(separator)
    lines[-2] = separator.join([*cells[:2], *(cell and filler for cell in cells[2:])])
    assert_crawl(read("\n".join(lines), **SNAKE), kept=[0, 1, 2, 3, 5], headings="3D" not in text)


def test_kitti_takes_its_times_from_their_own_file(read, tmp_path):
    times = tmp_path / "times.txt"
    times.write_text("".join(f"{time_s:e}\n" for time_s in CRAWL.times_s))
    assert_crawl(read(kitti(), times=times))
    times.write_text("0\n0.1\n")
    with pytest.raises(InputError, match=r"times\.txt: it has 2 times, for 6 poses"):
        read(kitti(), times=times)


def test_a_header_that_puts_w_first_is_followed(read):
    rows = [line.split() for line in tum(header="").splitlines()]
    text = "".join(" ".join([*row[:4], row[7], *row[4:7]]) + "\n" for row in rows)
    assert_crawl(read("# timestamp tx ty tz qw qx qy qz\n" + text))


def test_a_time_that_is_repeated_in_another_unit_is_read_once(read):
    assert read("time_ns,time_ms,x,y\n7,1500,1,2\n").rows[0][:2] == (1.5, 1 + 2j)


def test_named_columns_are_followed_in_any_file(read):
    poses = read(qualisys(rigid=False), columns=["Time", "snake X", "snake Y"], unit="mm")
    assert_crawl(poses, headings=False)
    assert_crawl(read(motive(), columns=["Time", "X", "Z"]))  # these name no one column


REFUSED = [
    (vicon(others=["wand"]), {}, "2 bodies: 'wand:wand', 'snake:snake'; choose one with --body"),
    (vicon(), {"body": "eel"}, "no body 'eel'; --body takes 'snake:snake'"),
    (vicon(), {"rate_hz": 100}, "states 10 frames a second, and --rate says 100"),
    (vicon().replace("\n10\n", "\n0\n"), {}, "line 2: '0' is not a number of frames a second"),
    (vicon().replace("\n10\n", "\n"), {}, "the next four should give the frame rate"),
    (vicon().replace("mm", "px"), {}, "line 5: 'px' is not a unit of x"),
    (vicon().replace("Angle", "Angle (Polar)"), {}, "angles are given as 'Polar'"),
    (vicon().split("\n", 3)[3], {}, "counts frames; give the frames a second with --rate"),
    (nexus().split("Segments")[0], {}, "no position of a rigid body or a marker"),
    (motive(unit=("Cubits", 1)), {}, "line 1: 'cubits' is not a unit"),
    (motive().replace("Global", "Local").replace("Body,", "Bone,").replace("Rigid B", "B"), {}, "local"),
    (motive().split("\n", 7)[7], {}, "no header says which are time, x, y"),
    (motive().split("\n", 1)[1], {}, "Motive export without its first line"),
    (nexus().replace("Frame,Sub Frame,RX", "RX,Sub Frame,Frame"), {}, "from Frame and Sub Frame on"),
    (qualisys().replace("snake X\tY", "Y\tsnake X"), SNAKE, "not in QTM's order"),
    (qualisys().replace("6D", "2D"), {}, "DATA_INCLUDED is '2D'"),
    (qualisys(header=False).replace("\twand", ""), {}, "do not suit the 1 names above"),
    (qualisys(timed=False).replace("FRAMES\t6", "FRAMES\t7"), SNAKE, "6 of its 7 frames"),
    (qualisys(timed=False).replace("CY\t10", "CY\tEXT"), SNAKE, "has no times; give .* --rate"),
    (kitti(), {}, "KITTI trajectory that has no times; give .* --rate, or --times"),
    ("1,0,0.1,0.2,0.3,200,350,40\n", {}, "8 cells of a TUM trajectory, but no rotation"),
    (tum() + "0.7 1 1 0 0 0 0 2\n", {}, "line 9: the quaternion's length is not 1"),
    (tum(scale=1e19), {}, "too large for seconds; give --time-unit"),
    (tum(), SNAKE, "has one body; leave out --body"),
    (re.sub(r"(?m)^179\d+", "1.79E+18", euroc(start_s=1_790_000_000)), {}, "a spreadsheet has rounded"),
    ("frame,x,y\n1,0,0\n2,1,0\n", {}, "counts frames"),
    ("FrameNo,a,b\n1,0,0\n2,1,0\n", {"columns": ["FrameNo", "a", "b"]}, "counts frames"),
    ("when,a,b\n1,0,0\n2,1,0\n", {}, "give its own with --columns"),
    ("\2P\0\0", {"name": "take.c3d"}, "binary .c3d recording; export it"),
]


@pytest.mark.parametrize(("text", "hints", "cause"), REFUSED, ids=[cause[:30] for *_, cause in REFUSED])
def test_a_refusal_names_the_cause(read, text, hints, cause):
    with pytest.raises(InputError, match=cause):
        read(text, **hints)


@pytest.mark.parametrize(
    ("text", "hints", "cause"),
    [
        ("1,0,0\n2,0.1,0\n3,0.2,0\n", {}, "if those are frames, give --rate"),
        ("t,x,y\n0,0,0\n0,5,5\n1,0,1\n1,5,5\n", {}, "several bodies share the columns"),
        (tum(CRAWL._replace(y_m=CRAWL.x_m)), {"up": "y"}, "climbs or falls by 0.62 m; check --up"),
        (motive(), RATE, "--rate is not used"),
        ("Secs,a,b\n0.5,0,0\n", {"columns": ["Secs", "a", "b"], **RATE}, "--rate is not used"),
    ],
    ids=range(5),
)
def test_what_is_read_but_looks_wrong_brings_a_warning(read, text, hints, cause):
    (warning,) = read(text, **hints).warnings
    assert cause in warning
