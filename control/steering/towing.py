"""Crawling with a limp yaw joint. Pushed, it folds up as a reversing trailer does, so all behind it is towed."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from control.body import Body
from control.crawl import Crawl, Situation
from control.gait import Softness
from control.steering.giving import UNDER_WAY

FEWEST_LEADING = 3  # yaw joints: fewer make too little thrust
FEW_LEADING, SHORT_WAVE_RAD = 5, (math.radians(50), math.radians(72))  # so few need a short body's α and δ
TOWED_SHARE = 0.05  # of the rated torque
GAIN_SHARE = 0.35  # what is towed comes round late
HASTE = 1.8  # of the pace that a sound body would need
HEAD_FOLLOWING_RAD_S = 20.0


class Tow(NamedTuple):
    softness: Softness
    trouble: str | None  # why it cannot go this way
    leading: int  # how many yaw joints pull

    def ease_steering(self, now: Situation) -> None:
        now.gain_share, now.drift = GAIN_SHARE * now.gain_share, GAIN_SHARE * now.drift

    def wave(
        self, amplitude_rad: float, lag_rad: float, fastest_rad_s: float, now: Situation
    ) -> tuple[float, float, float]:
        """α, δ and the greatest λ̇, in place of a sound body's."""
        if self.leading <= FEW_LEADING:
            amplitude_rad, lag_rad = max(amplitude_rad, SHORT_WAVE_RAD[0]), max(lag_rad, SHORT_WAVE_RAD[1])
        # An estimated angle makes the model's speed unsure, and the wave must not race for it.
        return amplitude_rad, lag_rad, min(fastest_rad_s, HASTE * abs(now.speed_m_s) / now.travel_m_rad)

    def head(self, crawl: Crawl, now: Situation, wave_rad: float, joints: int) -> float:
        """The head joint's rate. It waves too: a steady head is dragged, and there is no thrust to spare."""
        crawl.aim_rad = now.direction_rad + crawl.steer_rad * (joints - 1) / 2
        return HEAD_FOLLOWING_RAD_S * (wave_rad + crawl.steer_rad - crawl.head_rad)


def tow(body: Body, limp: Collection[int], speed_m_s: float) -> Tow | None:
    """None unless one of the `limp` joints is a yaw joint."""
    yaw_joints: list[int] = body.yaw_joints.tolist()
    places = [place for place, joint in enumerate(yaw_joints) if joint in limp]
    if not places:
        return None
    head_first, tail_first = yaw_joints[: places[0]], yaw_joints[places[-1] + 1 :]
    leading, other = (head_first, tail_first) if speed_m_s >= 0 else (tail_first, head_first)
    shares = np.full(body.joint_count, UNDER_WAY.rated_share)
    shares[[joint for joint in yaw_joints if joint not in leading]] = TOWED_SHARE
    trouble = None
    if speed_m_s and len(leading) < FEWEST_LEADING:
        way, other_way = (
            ("head", "tail first, with a negative speed") if speed_m_s > 0 else ("tail", "head first")
        )
        advice = (
            f"go {other_way}"
            if len(other) >= FEWEST_LEADING
            else "too few joints are left to crawl either way"
        )
        trouble = f"a limp joint so near the {way} folds up when the body pushes it; {advice}"
    return Tow(Softness(shares), trouble, len(leading))
