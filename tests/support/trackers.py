"""One crawl written as each tracker and benchmark would write it. SciPy makes the rotations."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

RATE_HZ, HEIGHT_M = 10, 0.04
# From our axes to the file's
Y_UP = Rotation.from_euler("x", -90, degrees=True)
Y_DOWN = Rotation.from_euler("x", 90, degrees=True)


class Crawl(NamedTuple):
    times_s: np.ndarray  # at RATE_HZ, from frame 1
    x_m: np.ndarray
    y_m: np.ndarray
    headings_deg: np.ndarray

    def poses(self, axes=None, forward_deg=0):
        """Places and rotations. The body is pitched and rolled, so that no one angle is its heading."""
        axes = axes or Rotation.identity()
        tilted = [(heading_deg, 12, -25) for heading_deg in self.headings_deg]
        turns = Rotation.from_euler("ZYX", tilted, degrees=True) * Rotation.from_euler(
            "z", -forward_deg, True
        )
        places_m = np.column_stack([self.x_m, self.y_m, np.full(len(self.x_m), HEIGHT_M)])
        return axes.apply(places_m), axes * turns * axes.inv()


STEPS = np.arange(1, 7)
CRAWL = Crawl(STEPS / RATE_HZ, 1.2 + STEPS / 8, -0.35 - STEPS / 50, 70.0 * STEPS - 250)


def _lines(separator, *columns):
    return [separator.join(f"{value:.9g}" for value in row) for row in np.column_stack(columns)]


def _frames(crawl):
    return np.arange(1, len(crawl.times_s) + 1)


def vicon(crawl=CRAWL, quaternions=False, others=()):
    places_m, turns = crawl.poses()
    turn = turns.as_quat() if quaternions else turns.as_rotvec()
    title = "Global Angle (Quaternion)" if quaternions else "Global Angle"
    keys, units = ("RX,RY,RZ,RW", ",,,") if quaternions else ("RX,RY,RZ", "rad,rad,rad")
    names, still = [*others, "snake"], np.hstack([turn, 0 * places_m + 5])
    head = [
        "Objects",
        str(RATE_HZ),
        ",," + "".join(f"{title} {name}:{name}" + "," * (turn.shape[1] + 3) for name in names),
        "Frame,Sub Frame" + f",{keys},TX,TY,TZ" * len(names),
        "," + f",{units},mm,mm,mm" * len(names),
    ]
    rows = _lines(",", _frames(crawl), 0 * crawl.times_s, *[still] * len(others), turn, places_m * 1000)
    return "\n".join([*head, *rows, ""])


def nexus(crawl=CRAWL):
    """A force plate, a segment and two markers, each in a section of its own."""
    places_m, turns = crawl.poses()
    clock = (_frames(crawl), 0 * crawl.times_s)
    return "\n".join(
        [
            *("Devices", "1000", ",,Plate - Force,,,", "Frame,Sub Frame,Fx,Fy,Fz", ",,N,N,N"),
            *(f"{1 + at // 100},{at % 100},0.5,0.25,-9.5" for at in range(300)),
            *("", "Segments", str(RATE_HZ), ",,snake:head,,,,,,", "Frame,Sub Frame,RX,RY,RZ,TX,TY,TZ"),
            ",,deg,deg,deg,mm,mm,mm",
            *_lines(",", *clock, turns.as_rotvec(degrees=True), places_m * 1000),
            *(
                "",
                "Trajectories",
                str(RATE_HZ),
                ",,snake:tail,,,snake:nose,,,",
                "Frame,Sub Frame,X,Y,Z,X,Y,Z",
            ),
            ",,mm,mm,mm,mm,mm,mm",
            *_lines(",", *clock, places_m * 500, places_m * 1000),
            "",
        ]
    )


def motive(crawl=CRAWL, order="Quaternion", unit=("Meters", 1), facing_deg=0):
    """A rigid body, and then one of its markers."""
    places_m, turns = crawl.poses(Y_UP, facing_deg)
    if order == "Quaternion":
        turn = turns.as_quat()
    else:
        turn = turns.as_euler(order, degrees=True)[:, [order.index(axis) for axis in "XYZ"]]
    count = turn.shape[1]
    head = [
        f"Format Version,1.23,Take Name,Lap 2,Take Notes,,Capture Frame Rate,120.000000,Export Frame Rate,"
        f"{RATE_HZ}.000000,Rotation Type,{order},Length Units,{unit[0]},Coordinate Space,Global",
        "",
        ",Type" + ",Rigid Body" * (count + 4) + ",Rigid Body Marker" * 3,
        ",Name" + ",snake" * (count + 4) + ",snake:Marker1" * 3,
        ",ID" + ',"7A"' * (count + 4) + ',"7B"' * 3,
        "," + ",Rotation" * count + ",Position" * 3 + ",Mean Marker Error" + ",Position" * 3,
        f"Frame,Time (Seconds),{','.join('XYZW'[:count])},X,Y,Z,,X,Y,Z",
    ]
    places = places_m * unit[1]
    rows = _lines(",", _frames(crawl), crawl.times_s, turn, places, 0 * crawl.times_s + 2e-4, places + 1)
    return "\n".join([*head, *rows, ""])


def qualisys(crawl=CRAWL, rigid=True, header=True, timed=True):
    """Two bodies or markers. Ours is the second."""
    places_m, turns = crawl.poses()
    names, count = ("wand", "snake"), len(places_m)
    head = [
        f"NO_OF_FRAMES\t{count}\nNO_OF_CAMERAS\t8\nNO_OF_{'BODIES' if rigid else 'MARKERS'}\t2",
        f"FREQUENCY\t{RATE_HZ}\nDESCRIPTION\t--\nTIME_STAMP\t2026-03-04, 10:20:30.400\t5120.25",
        f"DATA_INCLUDED\t{'6D' if rigid else '3D'}",
        "\t".join(["BODY_NAMES" if rigid else "MARKER_NAMES", *names]),
    ]
    keys, rest, parting = ["{0} X", "{0} Y", "{0} Z"], [], "\t"
    if rigid:
        keys = ["{0} X", "Y", "Z", "Roll", "Pitch", "Yaw", "Residual", *(f"Rot[{at}]" for at in range(9))]
        matrices = turns.as_matrix().swapaxes(1, 2).reshape(-1, 9)
        rest, parting = [turns.as_euler("XYZ", degrees=True), np.full(count, 0.4), matrices], "\t\t"
    if header:
        head.append("Frame\tTime\t" * timed + parting.join("\t".join(keys).format(name) for name in names))
    clocks = _lines("\t", _frames(crawl), crawl.times_s)
    bodies = zip(*(_lines("\t", places_m * scale, *rest) for scale in (300, 1000)), strict=True)
    rows = [f"{clock}\t" * timed + parting.join(both) for clock, both in zip(clocks, bodies, strict=True)]
    return "\n".join([*head, *rows, ""])


def tum(crawl=CRAWL, header="# ground truth\n# timestamp tx ty tz qx qy qz qw\n", scale=1):
    places_m, turns = crawl.poses()
    return header + "\n".join(_lines(" ", crawl.times_s * scale, places_m, turns.as_quat())) + "\n"


def kitti(crawl=CRAWL):
    places_m, turns = crawl.poses(Y_DOWN, forward_deg=90)
    matrices = np.concatenate([turns.as_matrix(), places_m[:, :, None]], axis=2)
    return "\n".join(" ".join(f"{value:e}" for value in matrix.flat) for matrix in matrices) + "\n"


def euroc(crawl=CRAWL, start_s=0, header=True):
    places_m, turns = crawl.poses()
    names = [
        *(f"p_RS_R_{axis} [m]" for axis in "xyz"),
        *(f"q_RS_{axis} []" for axis in "wxyz"),
        *(f"{name}_{axis} [m s^-1]" for name in ("v_RS_R", "b_w_RS_S", "b_a_RS_S") for axis in "xyz"),
    ]
    rows = _lines(",", places_m, np.roll(turns.as_quat(), 1, axis=1), np.zeros((len(places_m), 9)))
    stamps = (start_s * 10**9 + round(time_s * 1e9) for time_s in crawl.times_s)
    lines = [f"{stamp},{row}" for stamp, row in zip(stamps, rows, strict=True)]
    return "\n".join([", ".join(["#timestamp", *names])] * header + lines) + "\n"
