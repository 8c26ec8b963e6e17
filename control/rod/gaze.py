"""Keeping a point in the middle of the camera's picture while the body crawls.

The point is in a level frame that travels with the robot: x is along its course, and the origin is where the
usual anchor link would be if the body lay straight through its centre of mass. So the frame does not swing
with the wave, and on a straight robot at rest it is the anchor link's own.

The rod bends the neck of that straight body towards the point, and the gait lays its wave on top. What the
wave would then do to the gaze is taken out from the IMU: in yaw by the gait's head law, and in pitch here.
"""

import cmath
import math
from functools import cached_property
from itertools import accumulate
from operator import sub
from typing import NamedTuple

import msgspec
import numpy as np

from control.body import Body, Floats, Vector
from control.model.kinematics import LinkFrames
from control.rod.front import USUAL_ANCHOR, Front
from control.rod.neck import Bend, Nearing, Neck, off_axis_rad
from control.scalars import approach, clamp
from control.senses import Senses

_RATE_PER_S = 2.0
_PARALLAX_RAD = math.radians(20)  # the most by which the gaze may differ from the rod's
_NOD_RATE_PER_S, _NOD_RAD = 8.0, math.radians(25)
_WIDEST_RAD = math.radians(70)  # beyond this the head joint has no travel left to cancel the wave with
_RUDDER_GAIN = 1.6  # a waving body needs this much more counter-steer than a straight one, in simulation
_LEAST_SHARE = 0.4
_OUT_OF_VIEW_RAD = math.radians(2)
_STRAIGHT_RAD = 1e-3


class Gazing(msgspec.Struct):
    bend: Bend
    offsets_rad: Floats  # the rod's shape, for every joint
    point_m: Vector | None = None
    progress: Nearing = msgspec.field(default_factory=Nearing)
    yaw_rad: float = 0.0  # of the rod's head, from the course
    elevation_rad: float = 0.0
    nose_height_m: float = 0.0
    miss_rad: float = 0.0  # between the rod's head and the point
    bearing_rad: float = 0.0  # the latest `Glance.bearing_rad`
    nod_rad: float = 0.0  # added to the first pitch joint


class Glance(NamedTuple):
    offsets_rad: Floats  # to add to every joint but the first yaw joint, which the head law moves
    bearing_rad: float  # the yaw that the head is to hold, from the course
    bearing_rate_rad_s: float
    warning: str | None = None


def _link_turns(yaws_rad: Floats) -> Floats:
    """How far these joint angles turn each link but the last, from the last."""
    return yaws_rad[::-1].cumsum()[::-1]


class Gaze:
    """`links` bend towards the point, each joint by no more than `bend_rad`."""

    def __init__(self, body: Body, links: int, bend_rad: float) -> None:
        self._body = body
        self._front = front = Front(body, links)
        yaw_joints = body.axes[:links].count("yaw")
        bend_rad = min(bend_rad, _WIDEST_RAD / max(1, yaw_joints))
        self._widest_rad = bend_rad * yaw_joints
        self._bend_rad = max(bend_rad, _STRAIGHT_RAD)
        self._anchor = Front(body, USUAL_ANCHOR)
        self._is_yaw = np.array([axis == "yaw" for axis in body.axes], dtype=float)
        # The nose is Σ lever × direction from the centre of mass, over the links.
        shares = body.link_masses_kg / body.link_masses_kg.sum()
        self._levers_m: list[float] = (body.link_lengths_m * (1 - np.cumsum(shares) + shares / 2)).tolist()
        self._origin_m = sum(self._levers_m) - self._anchor.reach_m

        # A turned neck is a rudder, with a moment of about Σ arm × sin(direction). The body bends against it.
        centres_m = body.link_lengths_m / 2 - np.cumsum(body.link_lengths_m)
        self._arms_m = (centres_m - centres_m.mean())[:-1]
        behind = self._is_yaw * (np.arange(body.joint_count) >= front.links)
        moment_m = float(self._arms_m.dot(_link_turns(behind)))
        self._counter_steer = behind * (-_RUDDER_GAIN / moment_m if behind.any() else 0.0)

    @cached_property
    def _neck(self) -> Neck:
        """Made late, since it costs several ticks' time and most drives never look."""
        return Neck(self._front, _RATE_PER_S, self._bend_rad)

    def refusal(self, look_m: Vector, key: str) -> str | None:
        """`key` is the setting for the links."""
        return self._anchor.too_near(look_m) or self._front.too_heavy(look_m, key)

    def start(self) -> Gazing:
        straight = np.zeros(self._body.joint_count)
        return Gazing(self._neck.start(straight), straight)

    def released(self, state: Gazing) -> bool:
        """Whether the neck is straight again, after a drive without a point took over."""
        return state.point_m is None and np.abs(state.offsets_rad).max() + abs(state.nod_rad) < _STRAIGHT_RAD

    def step(self, state: Gazing, senses: Senses, look_m: Vector | None, aim_rad: float) -> Glance:
        """`aim_rad` is the yaw that the head is holding: the gait's course, plus the last bearing."""
        step_s, before_rad = senses.step_s, state.bearing_rad
        course_rad = aim_rad - before_rad
        self._shape(state, senses, look_m)
        bearing_rad, elevation_rad = state.yaw_rad, 0.0
        if look_m is not None:
            x, y = self._from_nose_m(senses, look_m, course_rad)
            bearing_rad += clamp(math.remainder(math.atan2(y, x) - bearing_rad, math.tau), _PARALLAX_RAD)
            rise_rad = math.atan2(look_m[2] - state.nose_height_m, math.hypot(x, y))
            elevation_rad = approach(state.elevation_rad, rise_rad, _PARALLAX_RAD)
        state.bearing_rad = approach(before_rad, clamp(bearing_rad, self._widest_rad), _RATE_PER_S * step_s)

        offsets_rad = state.offsets_rad
        if self._front.lifts:
            offsets_rad = offsets_rad.copy()
            lifting = look_m is not None and look_m[2] > 0
            self._nod(state, senses, offsets_rad, elevation_rad if lifting else None)

        warning = None
        if look_m is not None and state.progress.stopped and state.miss_rad > _OUT_OF_VIEW_RAD:
            warning = f"the head cannot face the look point, by about {math.degrees(state.miss_rad):.0f}°"
        return Glance(offsets_rad, state.bearing_rad, (state.bearing_rad - before_rad) / step_s, warning)

    def _nod(self, state: Gazing, senses: Senses, offsets_rad: Floats, elevation_rad: float | None) -> None:
        """Change the first pitch joint's offset, to hold the head at this elevation."""
        joint = self._body.pitch_joints[0]
        if elevation_rad is None:
            state.nod_rad *= math.exp(-_RATE_PER_S * senses.step_s)
        elif senses.oriented:
            error_rad = elevation_rad - math.asin(clamp(senses.up[0], 1.0))
            nod_rad = clamp(state.nod_rad + _NOD_RATE_PER_S * error_rad * senses.step_s, _NOD_RAD)
            state.nod_rad = max(nod_rad, min(0.0, -float(offsets_rad[joint])))  # never into the floor
        # Yaw joints ahead of this one turn the gaze away from the plane in which it lifts.
        lead_s = self._body.servo.lag_s + senses.step_s
        swing_rad = float((senses.angles_rad[:joint] + lead_s * senses.rates_rad_s[:joint]).sum())
        usual_rad = float(offsets_rad[:joint].sum())
        share = max(math.cos(swing_rad), _LEAST_SHARE) / max(math.cos(usual_rad), _LEAST_SHARE)
        offsets_rad[joint] = (offsets_rad[joint] + state.nod_rad) / share

    def _shape(self, state: Gazing, senses: Senses, look_m: Vector | None) -> None:
        """Advance the rod. Once it has settled on a point it costs nothing."""
        neck, front = self._neck, self._front
        if not neck.fits(state.bend):  # the links were retuned
            state.bend, state.progress = neck.start(state.offsets_rad), Nearing()
        if look_m != state.point_m:
            state.point_m, state.progress = look_m, Nearing()
        if look_m is None:
            neck.release(state.bend, senses)
        elif state.progress.stopped:
            return
        else:
            look_m = (look_m[0] - self._anchor.reach_m + front.reach_m, look_m[1], look_m[2])
            neck.pull(state.bend, state.progress, senses, None, look_m)

        bends_rad = np.zeros(self._body.joint_count)
        bends_rad[: front.links] = neck.angles_rad(state.bend)
        turns_rad = _link_turns(self._is_yaw * bends_rad)
        state.offsets_rad = bends_rad + self._counter_steer * self._arms_m.dot(np.sin(turns_rad))
        state.yaw_rad = float(turns_rad[0])
        if "steering" in senses.chores:
            self._sight(state, neck.frames(bends_rad), look_m)

    def _sight(self, state: Gazing, frames: LinkFrames, look_m: Vector | None) -> None:
        """Where the rod's head is, and how it points."""
        neck = self._neck
        state.elevation_rad = math.asin(clamp(float(frames.rotations[-1, 0, 2]), 1.0))
        state.nose_height_m = -float(
            frames.rotations[-1, :, 2].dot(neck.from_nose_m(frames, (0.0, 0.0, 0.0)))
        )
        state.miss_rad = off_axis_rad(neck.from_nose_m(frames, look_m)) if look_m else 0.0

    def _from_nose_m(self, senses: Senses, look_m: Vector, course_rad: float) -> tuple[float, float]:
        """Where the point is from the nose of the waving body, along the course and to its left."""
        turns_rad = (self._is_yaw * senses.angles_rad).tolist()
        directions_rad = accumulate(turns_rad, sub, initial=senses.head_yaw_rad - course_rad)
        nose: complex = sum(map(cmath.rect, self._levers_m, directions_rad))
        return self._origin_m + look_m[0] - nose.real, look_m[1] - nose.imag
