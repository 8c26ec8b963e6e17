"""Lays outside fixes over dead reckoning: each is judged against where the robot was when it was seen."""

import bisect
import cmath
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from control.body import Floats
from control.estimation.fixes import Pair, pair
from control.estimation.fixes.correction import TURN, Correction
from control.estimation.fixes.frame import ObserverFrame
from control.estimation.fixes.landmarks import Landmark, TagFrame, Viewpoint
from control.model.chain import Chain
from control.scalars import approach, smoothed

OLDEST_S = 20.0
MARK_EVERY_S = 0.05
USE_EVERY_S = 0.04  # faster fixes of one kind tell nothing more, and would cost the loop time
PATIENCE_S, PATIENCE_GAPS, LONGEST_GAP_S = 2.0, 3.0, 60.0
TAG_PATIENCE_S = 10.0
# A correction is shown gradually, so that no joint jumps.
EASE_RAD_S = 1.5
MOST_TURN_RAD_S = math.radians(6)
MOST_SHIFT_M_S = 0.2


class ObservedPose(NamedTuple):
    """A fix in SI units, in the observer's frame."""

    seen_s: float
    position_m: Pair | None
    heading_rad: float | None
    link: int | None


class Mark(msgspec.Struct, array_like=True):
    """Dead reckoning at one moment."""

    time_s: float
    position_m: Pair
    heading_rad: float
    directions_rad: Floats


class Tracker(msgspec.Struct):
    """Made at the first fix, so that a robot with no observer pays nothing."""

    now: Mark
    correction: Correction
    frame: ObserverFrame | None = None  # None while there is no observer
    trail: list[Mark] = []
    trail_s: float = 1.0  # how far back it reaches: twice as far as fixes have been late
    moving: bool = False
    unshown_m: Pair = (0.0, 0.0)
    unshown_rad: float = 0.0
    believed_s: float = 0.0  # when the last fix that was believed came
    gap_s: float = 0.0  # between such fixes, lately
    place_due_s: float = 0.0
    heading_due_s: float = 0.0
    rejected: int = 0
    tags: TagFrame | None = None
    tag_believed_s: float = 0.0

    @property
    def turn_rad(self) -> float:
        """What to add to dead reckoning's directions."""
        return self.correction.turn_rad - self.unshown_rad

    @property
    def position_m(self) -> Pair:
        return pair(complex(*self.correction.position_m) - complex(*self.unshown_m))

    @property
    def health(self) -> Literal["none", "live", "lost"]:
        if self.tags and self.now.time_s - self.tag_believed_s <= TAG_PATIENCE_S:
            return "live"
        if self.frame is None:  # it is no trouble that no tag is in view
            return "none"
        patience_s = max(PATIENCE_S, PATIENCE_GAPS * self.gap_s)
        return "live" if self.now.time_s - self.believed_s <= patience_s else "lost"

    def follow(self, mark: Mark, moving: bool) -> None:
        """Take in one tick of dead reckoning."""
        elapsed_s = mark.time_s - self.now.time_s
        moved_m = complex(*mark.position_m) - complex(*self.now.position_m)
        self.correction.advance(moved_m, mark.heading_rad - self.now.heading_rad, elapsed_s, moving)
        if not self.trail or self.now.time_s - self.trail[-1].time_s >= MARK_EVERY_S - 1e-6:
            self.trail.append(self.now)
            while self.trail[0].time_s < self.now.time_s - self.trail_s:
                del self.trail[0]
        self.now, self.moving = mark, moving
        if self.frame and moving:
            self.frame.moving_s += elapsed_s
        self.unshown_rad = _eased(self.unshown_rad, MOST_TURN_RAD_S, elapsed_s)
        size_m, bearing = cmath.polar(complex(*self.unshown_m))
        self.unshown_m = pair(
            cmath.rect(_eased(size_m, MOST_SHIFT_M_S, elapsed_s) if moving else 0.0, bearing)
        )

    def take(self, observed: ObservedPose, chain: Chain) -> None:
        now_s = self.now.time_s
        if self.frame is None:
            self.frame, self.believed_s, self.gap_s = ObserverFrame(), now_s, 0.0
        if now_s < self.place_due_s:
            observed = observed._replace(position_m=None)
        if now_s < self.heading_due_s:
            observed = observed._replace(heading_rad=None)
        if observed.position_m is None and observed.heading_rad is None:
            return
        if then := self._recall(observed.seen_s):
            with self._correcting():
                believed = self._take_pose(self.frame, observed, then, chain)
        else:
            believed = [False]
        self.rejected += not all(believed)
        if any(believed):
            gap_s, self.believed_s = now_s - self.believed_s, now_s
            self.gap_s = max(min(gap_s, LONGEST_GAP_S), 0.7 * self.gap_s)

    def take_landmark(self, seen_s: float, landmark: Landmark, chain: Chain) -> None:
        correction, believed = self.correction, False
        if then := self._recall(seen_s):
            pointing = np.exp(1j * (then.directions_rad + self._turn_rad_at(then)))
            nose_m = complex(chain.arms_m[0] @ pointing + chain.lengths_m[0] / 2 * pointing[0])
            view = Viewpoint(
                seen_s, self._moved_since(then), self._moving_since(then), nose_m, cmath.phase(pointing[0])
            )
            with self._correcting():
                # Nothing else says where its frame is, so it is where it believes.
                if not (self.tags or self.frame):
                    correction.covariance[: TURN + 1] = correction.covariance[:, : TURN + 1] = 0.0
                self.tags = self.tags or TagFrame.start(correction, landmark, view)
                believed = self.tags is not None and self.tags.take(correction, landmark, view)
                if self.tags and not self.frame:
                    self.tags.align(correction)
        self.rejected += not believed
        self.tag_believed_s = self.now.time_s if believed else self.tag_believed_s

    @contextmanager
    def _correcting(self) -> Iterator[None]:
        correction = self.correction
        before, before_rad = complex(*correction.position_m), correction.turn_rad
        correction.spread()
        yield
        self.unshown_m = pair(complex(*self.unshown_m) + complex(*correction.position_m) - before)
        self.unshown_rad += correction.turn_rad - before_rad

    def _take_pose(
        self, frame: ObserverFrame, observed: ObservedPose, then: Mark, chain: Chain
    ) -> list[bool]:
        now_s, believed = self.now.time_s, []
        if observed.heading_rad is not None:
            self.heading_due_s = now_s + USE_EVERY_S
            link = observed.link
            reckoned = then.heading_rad if link is None else then.directions_rad[chain.segment_of[link]]
            believed.append(self._take_heading(frame, observed.heading_rad, float(reckoned), then))
        if observed.position_m is not None:
            self.place_due_s = now_s + USE_EVERY_S
            arm = (
                0j
                if observed.link is None
                else chain.arms_m[observed.link] @ np.exp(1j * then.directions_rad)
            )
            believed.append(self._take_place(frame, complex(*observed.position_m), complex(arm), then))
        return believed

    def forget_if_lost(self) -> None:
        """The robot may have been carried meanwhile, so the next fixes must find the frame anew."""
        if self.health == "lost":
            self.frame = None

    def rebase(self, mark: Mark, *, origin_too: bool) -> None:
        """Make the present heading 0, as has just been done to dead reckoning, which is now at `mark`."""
        self.forget_if_lost()
        heading_rad = self.now.heading_rad + self.correction.turn_rad
        shift = complex(*self.correction.position_m) if origin_too else 0j
        self.correction.rebase(shift, heading_rad)
        self.tags = None
        if self.frame:
            self.frame.rebase(shift, heading_rad)
        self.now, self.trail, self.unshown_m, self.unshown_rad = mark, [], (0.0, 0.0), 0.0

    def _take_heading(self, frame: ObserverFrame, seen_rad: float, reckoned_rad: float, then: Mark) -> bool:
        moving_s = self._moving_since(then)
        expected_rad = reckoned_rad + self._turn_rad_at(then)
        if frame.rotation_rad is None:
            frame.learn_heading(expected_rad, seen_rad)
            return True
        miss_rad = math.remainder(seen_rad - frame.rotation_rad - expected_rad, math.tau)
        return self.correction.take_heading(miss_rad, moving_s, then.time_s)

    def _take_place(self, frame: ObserverFrame, seen: complex, arm: complex, then: Mark) -> bool:
        correction = self.correction
        arm *= cmath.rect(1.0, self._turn_rad_at(then))
        since = self._moved_since(then)
        expected = complex(*correction.position_m) - since + arm
        if frame.origin_m is None or frame.rotation_rad is None:
            frame.learn_place(expected, seen)
            return True
        miss = (seen - complex(*frame.origin_m)) * cmath.rect(1.0, -frame.rotation_rad) - expected
        return correction.take_place(miss, since, arm, then.time_s)

    def _turn_rad_at(self, then: Mark) -> float:
        return self.correction.turn_rad - self.correction.drift_rad_s * self._moving_since(then)

    def _moved_since(self, then: Mark) -> complex:
        return self.correction.true_step(complex(*self.now.position_m) - complex(*then.position_m))

    def _moving_since(self, then: Mark) -> float:
        return self.now.time_s - then.time_s if self.moving else 0.0

    def _recall(self, time_s: float) -> Mark | None:
        """Dead reckoning as it was then, if the trail reaches back so far."""
        age_s = self.now.time_s - time_s
        self.trail_s = max(self.trail_s, min(2 * age_s, OLDEST_S + 1) if age_s <= OLDEST_S else 0.0)
        if age_s <= 0:
            return self.now
        index = bisect.bisect_right(self.trail, time_s, key=lambda mark: mark.time_s)
        if index == 0:
            return None
        before, after = self.trail[index - 1], self.trail[index] if index < len(self.trail) else self.now
        share = (time_s - before.time_s) / (after.time_s - before.time_s)
        return Mark(
            time_s,
            pair((1 - share) * complex(*before.position_m) + share * complex(*after.position_m)),
            (1 - share) * before.heading_rad + share * after.heading_rad,
            (1 - share) * before.directions_rad + share * after.directions_rad,
        )


def _eased(unshown: float, fastest: float, elapsed_s: float) -> float:
    return approach(unshown, smoothed(unshown, 0.0, EASE_RAD_S, elapsed_s), fastest * elapsed_s)
