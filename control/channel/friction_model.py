"""The n-node crawler of Marvi and Hu, "Friction enhancement in concertina locomotion of snakes" (2012).

Equal masses lie on a line up a slope. In each phase of a period some of them, the movers, gain on the others
at a steady rate, and those that slide backward press on the walls. Lengths are in body lengths, times in
periods and forces in body weights; a wall force is that on both walls together [3.12]. Numbers in brackets
are the paper's equations.
"""

import math
from dataclasses import dataclass

SEARCH_STEP = 0.1


@dataclass(frozen=True)
class FrictionModel:
    nodes: int
    movers: tuple[int, ...]  # how many nodes move in each phase; the paper's crawler moves one at a time
    mu_forward: float
    mu_backward: float
    mu_wall: float

    def pull(self, slope_rad: float, backward: int) -> float:
        """The force up the slope from gravity and the floor, while this many nodes slide backward [3.11]."""
        floor = (backward * self.mu_backward - (self.nodes - backward) * self.mu_forward) / self.nodes
        return math.cos(slope_rad) * floor - math.sin(slope_rad)

    def force_needed(self, slope_rad: float, movers: int) -> float:
        """The least wall force with which the other nodes stay put. Infinite if no force is enough."""
        shortfall = -self.pull(slope_rad, self.nodes - movers)
        if shortfall <= 0:
            return 0.0
        return shortfall / self.mu_wall if self.mu_wall else math.inf

    def min_force(self, slope_rad: float) -> float:
        """The least wall force that holds the anchors in every phase, in closed form."""
        return self.force_needed(slope_rad, max(self.movers))

    def speed_ratio(
        self, slope_rad: float, force: float, froude: float, stroke: float, periods: int = 3
    ) -> float:
        """The mean speed from rest as a share of the ideal one, a stroke each period [5.1]."""
        duration = 1 / len(self.movers)
        gain = self.nodes * stroke / (duration * sum(self.movers))  # of a mover on an anchor
        position = speed = 0.0
        for movers in self.movers * periods:
            anchors = self.nodes - movers
            # [3.3] The centre's speeds at which the movers, and then the anchors, stand still.
            edges = (-gain * anchors / self.nodes, gain * movers / self.nodes)
            below, between, above = (
                (self.pull(slope_rad, backward) + self.mu_wall * force * backward / anchors) / froude
                for backward in (self.nodes, anchors, 0)
            )
            travel, speed = _slide(speed, duration, edges, (below, between, above))
            position += travel
        return position / (periods * stroke)

    def search_min_force(self, slope_rad: float, froude: float, stroke: float) -> float:
        """The paper's way: the first multiple of 0.1 at which the mean speed is positive.

        More force never slows the crawler, so halving an interval finds what counting up from 0 would.
        """

        def climbs(steps: int) -> bool:
            return self.speed_ratio(slope_rad, steps * SEARCH_STEP, froude, stroke) > 0

        if not self.mu_wall:
            return 0.0 if climbs(0) else math.inf
        too_few, enough = -1, 0
        while not climbs(enough):
            too_few, enough = enough, 2 * enough + 1
        while enough - too_few > 1:
            middle = (too_few + enough) // 2
            too_few, enough = (too_few, middle) if climbs(middle) else (middle, enough)
        return round(enough * SEARCH_STEP, 1)

    def work(self, slope_rad: float, stroke: float, width: float) -> float:
        """Against gravity and the floor in one period, in body weights times the lengths' unit [3.15]."""
        return stroke * math.sin(slope_rad) + math.cos(slope_rad) * self.mu_forward * (stroke + width)


def _slide(
    speed: float, duration: float, edges: tuple[float, float], accelerations: tuple[float, float, float]
) -> tuple[float, float]:
    """The distance covered and the final speed, where the acceleration steps down at two speeds.

    It jumps from event to event, which is exact. Fixed time steps would chatter about an edge, where dry
    friction holds some nodes still.
    """
    distance = 0.0
    while duration > 0:
        rising = accelerations[sum(speed >= edge for edge in edges)]
        falling = accelerations[sum(speed > edge for edge in edges)]
        acceleration = rising if rising > 0 else min(falling, 0.0)
        reached = [(edge - speed) / acceleration if acceleration else 0.0 for edge in edges]
        span, final = min(
            [(time, edge) for time, edge in zip(reached, edges, strict=True) if 0 < time < duration],
            default=(duration, speed + acceleration * duration),
        )
        distance += span * (speed + final) / 2
        speed = final
        duration -= span
    return distance, speed
