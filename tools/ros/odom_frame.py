"""REP 105's `odom`, in which the robot never jumps. In its own frame it does: at `zero`, `--fresh` and some fixes."""

import cmath
import math

from tools.ros.moment import Moment

FASTEST_M_S = 1.0  # no crawl comes near this, so a faster step is a correction


class OdomFrame:
    """Where the robot's own frame lies in `odom`. It takes up each jump."""

    def __init__(self) -> None:
        self.origin_m, self.turn_rad = 0j, 0.0
        self._heading_rad: float | None = None  # these two as last known, in `odom`
        self._place_m: complex | None = None
        self._placed_s = 0.0
        self._zeroed_s: float | None = None
        # A zero shows in the estimates on its own tick or on the next, so two values of each are suspect.
        self._suspect_headings = self._suspect_places = 0

    def follow(self, moment: Moment) -> None:
        if moment.zeroed_s != self._zeroed_s:
            self._zeroed_s, self._suspect_headings, self._suspect_places = moment.zeroed_s, 2, 2
        if moment.heading_rad is not None:
            if self._suspect_headings > 0 and self._heading_rad is not None:
                self.turn_rad = math.remainder(self._heading_rad - moment.heading_rad, math.tau)
            self._heading_rad = moment.heading_rad + self.turn_rad
            self._suspect_headings -= 1
        if moment.position_m is not None:
            if self._place_m is not None:
                step_m = self.place_m(moment.position_m) - self._place_m
                if self._suspect_places > 0 or abs(step_m) > FASTEST_M_S * (moment.time_s - self._placed_s):
                    self.origin_m -= step_m
            self._place_m, self._placed_s = self.place_m(moment.position_m), moment.time_s
            self._suspect_places -= 1

    def place_m(self, position_m: tuple[float, float]) -> complex:
        return self.origin_m + complex(*position_m) * cmath.rect(1.0, self.turn_rad)
