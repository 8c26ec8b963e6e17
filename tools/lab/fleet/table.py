"""The fleet's table: each figure for the middle robot, for nine in ten and for the worst, beside its targets."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from tools.lab.fleet.drives import Scorecard


class Measure(NamedTuple):
    drives: tuple[str, ...]  # any of which gives it
    title: str
    for_nine_in_ten: float
    for_all: float


MEASURES = {
    "settle_cycles": Measure(("turn",), "A 45° turn settles in, cycles", 3, 5),
    "heading_error_deg": Measure(("turn",), "Heading error, °", 1, 2),
    "ripple_ratio": Measure(("turn",), "Ripple, times that with no steering", 1.15, 1.3),
    "steering_deg": Measure(("turn",), "Steering once settled, ° RMS", 2, 4),
    "head_sway_deg": Measure(("turn",), "Head sway, ° RMS", 0.6, 1.2),
    "first_speed_percent": Measure(("turn",), "Speed error, not calibrated, %", 20, 35),
    "first_speed_uncertainties": Measure(("turn",), "The same, in stated uncertainties", 2, 3),
    "speed_percent": Measure(("speed", "square"), "Speed error, calibrated, %", 5, 10),
    "speed_uncertainties": Measure(("speed", "square"), "The same, in stated uncertainties", 2, 2),
    "square_rms_m": Measure(("square",), "Off a 4 m square, corners left out, m RMS", 0.15, 0.3),
    "square_end_percent": Measure(("square",), "From the square's end, % of the way", 3, 6),
    "square_end_doubts": Measure(("square",), 'The same, times its "give or take"', 1, 1.5),
    "gaits_missed_unforeseen": Measure(("gaits",), "Other gaits that miss with no caveat", 0, 0),
}


class FleetRow(msgspec.Struct):
    """A robot with no figure counts as worse than any other. A figure that falls on such a robot is None."""

    name: str
    title: str
    median: float | None
    nine_in_ten: float | None
    worst: float | None
    worst_seed: int
    targets: tuple[float, float]
    met: bool

    def cells(self) -> list[str]:
        figures = [
            "none" if each is None else f"{each:.3g}" for each in (self.median, self.nine_in_ten, self.worst)
        ]
        targets = "{:g}; {:g}".format(*self.targets)
        return [self.title, *figures, str(self.worst_seed), targets, "met" if self.met else "MISSED"]


def fleet_rows(cards: Sequence[Scorecard], drives: Sequence[str]) -> list[FleetRow]:
    rows = []
    for name, measure in MEASURES.items():
        if set(measure.drives) & set(drives):
            ranked = sorted((card.figures.get(name, math.inf), card.seed) for card in cards)
            median, most, worst = (ranked[math.ceil(share * len(ranked)) - 1][0] for share in (0.5, 0.9, 1))
            figures = [each if math.isfinite(each) else None for each in (median, most, worst)]
            met = most <= measure.for_nine_in_ten and worst <= measure.for_all
            rows.append(
                FleetRow(
                    name, measure.title, figures[0], figures[1], figures[2], ranked[-1][1], measure[2:], met
                )
            )
    return rows


def not_better_than_published(cards: Sequence[Scorecard]) -> list[int]:
    """The seeds of the robots on which the default law does not both settle sooner and end nearer."""
    pairs = ("settle_cycles", "published_settle_cycles"), ("heading_error_deg", "published_error_deg")
    return [
        card.seed
        for card in cards
        if any(
            card.figures.get(ours, math.inf) >= card.figures.get(theirs, math.inf) for ours, theirs in pairs
        )
    ]
