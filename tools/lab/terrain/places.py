"""Each place: its scene, what the operator does there, and what counts as having got through."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tools.lab.terrain.outing import Missed, Outing
from tools.lab.trial import watch_drive

Figures = dict[str, float]
Scene = list[dict[str, Any]] | str
GOLDEN = (math.sqrt(5) - 1) / 2
LEAST_M_S, MOST_OFF_DEG = 0.03, 15.0
LIMP_M_S, LIMP_HEADING_DEG, LIMP_OFF_DEG = 0.05, 20.0, 5.0


class Draw(NamedTuple):
    """What a seed chooses, beside the robot's errors."""

    seed: int
    width_m: float  # the body's
    joints: int

    @property
    def side(self) -> int:
        return 1 if self.seed % 2 else -1

    def widths_m(self, fewest: float, most: float) -> float:
        """Spread evenly over any run of seeds."""
        return round(self.width_m * (fewest + (most - fewest) * (self.seed * GOLDEN % 1)), 4)

    @property
    def duct_m(self) -> float:
        return self.widths_m(3, 4)

    @property
    def pipe_m(self) -> float:
        return self.widths_m(2, 3.3)

    @property
    def joint(self) -> int:
        """From 1. A run of seeds takes each in turn, in steps that reach along the whole body."""
        step = next(step for step in (5, 7, 11) if math.gcd(step, self.joints) == 1)
        return self.seed * step % self.joints + 1


class Place(NamedTuple):
    title: str
    profile: str
    belly: str
    needed: float  # the share of the robots that are to get through
    scene: Callable[[Draw], Scene]
    attempt: Callable[[Outing, Draw], Figures]  # raises Missed
    each_joint: bool = False  # it takes one seed for each joint


def _passage(kind: str, across_m: float, *points_m: tuple[float, ...]) -> dict[str, Any]:
    return {"kind": kind, "points_m": points_m, "width_m" if kind == "duct" else "diameter_m": across_m}


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Missed(otherwise)


def _speed(distance_m: float, taken_s: float, least_m_s: float = 0.0) -> Figures:
    _require(distance_m / taken_s >= least_m_s, f"it made only {1000 * distance_m / taken_s:.0f} mm/s")
    return {"speed_mm_s": 1000 * distance_m / taken_s}


def _through_posts(end_m: float, most_s: float) -> Callable[[Outing, Draw], Figures]:
    def attempt(outing: Outing, _draw: Draw) -> Figures:
        taken_s = outing.drive(lambda: outing.centre_m[0] > end_m, most_s, gait="compliant", heading_deg=0)
        x, y, _ = outing.centre_m.tolist()
        off_deg = math.degrees(max(abs(math.atan2(y, x)), abs(float(np.mean(outing.headings_rad)))))
        _require(off_deg <= MOST_OFF_DEG, f"its course or mean heading was {off_deg:.0f}° off")
        return _speed(end_m, taken_s) | {"off_deg": off_deg}

    return attempt


def _maze(draw: Draw) -> Scene:
    return [
        _passage("duct", draw.duct_m, (-1.5, 0), (1.2, 0), (1.2, 1), (2.4, 1)),
        _passage("duct", draw.duct_m, (2.4, -1.5), (2.4, 3.5)),
    ]


def _through_maze(outing: Outing, draw: Draw) -> Figures:
    def in_branch() -> bool:
        return bool(outing.links_m[:, 0].min() > 2.2 and np.abs(outing.links_m[:, 1] - 1).min() > 0.4)

    taken_s = outing.drive(in_branch, 200, gait="compliant", heading_deg=45 * draw.side)
    beyond_m = draw.side * (outing.centre_m[1] - 1)
    _require(beyond_m > 0, "it took the other branch")
    figures = _speed(3.4 + beyond_m, taken_s, LEAST_M_S)
    outing.robot.stop()
    return figures | _back_to_start(outing, 0.6)


def _back_to_start(outing: Outing, within_m: float) -> Figures:
    outing.drive(None, 300, retrace=True)
    off_m = float(np.hypot(*outing.centre_m[:2]))
    _require(off_m < within_m, f"it came back to {off_m:.2f} m from the start")
    return {"back_within_m": off_m}


def _along_pipe(outing: Outing, draw: Draw) -> Figures:
    taken_s = outing.drive(lambda: outing.centre_m[0] > 1.5, 80, gait="helix")
    felt_m = outing.robot.status().signals.get("diameter_m", 0.0)
    return _speed(1.5, taken_s, LEAST_M_S) | {"diameter_error_mm": 1000 * abs(felt_m - draw.pipe_m)}


def _elbow(draw: Draw) -> Scene:
    corner_m = 0.7 + 1.5 * draw.pipe_m
    return [_passage("pipe", draw.pipe_m, (-1, 0), (corner_m, 0), (corner_m, 2.5 * draw.side))]


def _round_elbow(outing: Outing, draw: Draw) -> Figures:
    beyond_m = 1.5 * draw.pipe_m
    return {
        "seconds": outing.drive(
            lambda: (draw.side * outing.links_m[:, 1]).min() > beyond_m, 120, gait="helix"
        )
    }


def _up_pipe(outing: Outing, _draw: Draw) -> Figures:
    outing.drive(lambda: outing.links_m[:, 2].min() > 0.35, 150, gait="helix")
    from_m = outing.centre_m[2]
    figures = _speed(0.3, outing.go_on(lambda: outing.centre_m[2] > from_m + 0.3, 40))
    outing.robot.stop()
    outing.wait(1)  # it rolls to a halt
    stopped_m = outing.centre_m[2]
    outing.wait(30)
    slip_mm = 1000 * abs(stopped_m - outing.centre_m[2])
    _require(slip_mm < 10, f"it slipped by {slip_mm:.0f} mm")
    return figures | {"slip_mm": slip_mm}


def _step(draw: Draw) -> Scene:
    return [{"kind": "step", "corners_m": ((1.1, -4), (6, 4)), "height_m": draw.width_m}]


def _over(outing: Outing, _draw: Draw) -> Figures:
    taken_s = outing.drive(lambda: outing.links_m[:, 0].min() > 1.15, 120, gait="compliant", heading_deg=0)
    _require(abs(outing.centre_m[1]) < 1.5, "it was turned aside by over 1.5 m")
    return {"seconds": taken_s}


def _round_corner(outing: Outing, draw: Draw) -> Figures:
    fields = {"gait": "concertina", "heading_deg": 90 * draw.side}
    return {"seconds": outing.drive(lambda: (draw.side * outing.links_m[:, 1]).min() > 0.1, 240, **fields)}


def _along_channel(outing: Outing, _draw: Draw) -> Figures:
    return _speed(0.5, outing.drive(lambda: outing.centre_m[0] > 0.5, 80, gait="concertina"))


def _limping(fault: str | None) -> Callable[[Outing, Draw], Figures]:
    def attempt(outing: Outing, draw: Draw) -> Figures:
        robot, joint = outing.robot, draw.joint
        if fault == "jam":
            robot.pose(20.0 * (each == joint) for each in range(1, draw.joints + 1))
        if fault:
            outing.simulation.rig.inject(f"{fault}:servo={joint}")
        robot.relax()
        outing.wait(1.5)
        way = -1 if fault != "jam" and 2 * joint <= draw.joints else 1  # a limp joint is towed
        fields: dict[str, Any] = {
            "speed_m_s": way * LIMP_M_S,
            "heading_deg": LIMP_HEADING_DEG,
            "duration_s": 50,
        }
        robot.drive(without=[joint], **fields)
        trial = watch_drive(robot, fields)
        share, off_deg = (
            way * (trial.figures.forward_speed_m_s or 0.0) / LIMP_M_S,
            trial.figures.heading_error_deg,
        )
        _require(trial.outcome != "fault", f"joint {joint}: {trial.reason}")
        _require(share >= 0.5, f"without joint {joint} it made {share:.0%} of the speed")
        _require(
            off_deg is not None and off_deg <= LIMP_OFF_DEG,
            f"without joint {joint} it was {off_deg or 0:.1f}° off",
        )
        return {"speed_percent": 100 * share, "off_deg": off_deg or 0.0}

    return attempt


def _jammed(gait: str) -> Callable[[Outing, Draw], Figures]:
    def attempt(outing: Outing, draw: Draw) -> Figures:
        # On a level floor, `compliant` moves only the yaw joints.
        yaw_joints = outing.world.body.yaw_joints
        joint = draw.joint if gait == "helix" else int(yaw_joints[draw.seed % len(yaw_joints)]) + 1
        outing.robot.drive(gait)
        outing.carry_on(10)
        outing.simulation.rig.inject(f"jam:servo={joint}")
        from_rad = outing.phase_rad
        try:
            outing.go_on(lambda: outing.phase_rad > from_rad + 3 * math.tau, 60)
        except Missed as ending:
            if f"stalled: joint {joint} " not in str(ending):
                raise
            return {"cycles": (outing.phase_rad - from_rad) / math.tau}
        raise Missed(f"the jam of joint {joint} went unreported for three cycles")

    return attempt


def _errand_duct(draw: Draw) -> Scene:
    return [
        _passage("duct", draw.duct_m, (1, 0), (2.8, 0), (2.8, 2.4 * draw.side)),
        {"kind": "cable", "points_m": ((1.9, -0.15), (1.9, 0.15))},
    ]


def _errand(outing: Outing, draw: Draw) -> Figures:
    out_s = outing.drive(lambda: draw.side * outing.links_m[0, 1] > 1.2, 200, gait="compliant", heading_deg=0)
    outing.robot.stop()
    outing.simulation.rig.inject(f"detach:servo={draw.joint}")
    outing.wait(2)
    try:
        back_s = outing.drive(None, 300, retrace=True, without=[draw.joint])
    except Missed as ending:
        raise Missed(f"without joint {draw.joint}: {ending}") from None
    from_mouth_m = float(np.hypot(*(outing.links_m[:, :2] - (1, 0)).T).min())
    _require(outing.links_m[:, 0].max() < 1 - draw.width_m, f"without joint {draw.joint} it stopped inside")
    _require(from_mouth_m <= 1, f"without joint {draw.joint} it stopped {from_mouth_m:.2f} m from the mouth")
    return {"seconds": out_s + back_s, "from_mouth_m": from_mouth_m}


def _open(_draw: Draw) -> Scene:
    return []


def _level_pipe(draw: Draw) -> Scene:
    return [_passage("pipe", draw.pipe_m, (-1, 0), (3, 0))]


def _corner(draw: Draw) -> Scene:
    return [_passage("duct", draw.widths_m(2.35, 2.5), (-2, 0), (0.85, 0), (0.85, 2 * draw.side))]


_AMONG_POSTS = [
    {"kind": "posts", "corners_m": ((-1.2, -2.4), (2.5, 2.4)), "spacing_m": 0.4, "jitter_m": 0.05}
]
_UPRIGHT = [_passage("pipe", 0.15, (-1, 0), (0.93, 0), (0.93, 0, 2.5))]
PLACES = {
    "posts": Place("Posts", "planar", "wheels", 0.9, lambda _: "posts", _through_posts(3.5, 120)),
    "plain": Place(
        "Posts, plain belly", "planar", "flat", 0.7, lambda _: _AMONG_POSTS, _through_posts(2.5, 400)
    ),
    "duct": Place("Duct, and back", "orthogonal", "wheels", 0.9, _maze, _through_maze),
    "pipe": Place("Level pipe", "orthogonal", "round", 1, _level_pipe, _along_pipe),
    "elbow": Place("Elbow", "orthogonal", "round", 0.8, _elbow, _round_elbow),
    "upright": Place("Upright pipe", "orthogonal", "round", 1, lambda _: _UPRIGHT, _up_pipe),
    "cable": Place("Cable", "orthogonal", "wheels", 0.9, lambda _: "cable", _over),
    "step": Place("Step", "orthogonal", "wheels", 0.8, _step, _over),
    "corner": Place("Concertina's corner", "orthogonal", "wheels", 0.8, _corner, _round_corner),
    "wide": Place(
        "Concertina's wide channel",
        "orthogonal",
        "wheels",
        1,
        lambda draw: [_passage("duct", draw.widths_m(2.6, 2.85), (-2, 0), (2, 0))],
        _along_channel,
    ),
    "free": Place("A free joint", "planar", "wheels", 1, _open, _limping(None), each_joint=True),
    "silent": Place(
        "A free, silent joint", "planar", "wheels", 1, _open, _limping("detach"), each_joint=True
    ),
    "stuck": Place("A joint stuck at 20°", "planar", "wheels", 1, _open, _limping("jam"), each_joint=True),
    "jam": Place("A jam under compliant", "orthogonal", "wheels", 1, _open, _jammed("compliant")),
    "coiled-jam": Place("A jam under helix", "orthogonal", "round", 1, _level_pipe, _jammed("helix")),
    "errand": Place("The errand", "orthogonal", "wheels", 0.8, _errand_duct, _errand),
}
