"""The `gaits.concertina` section of the settings."""

from typing import Annotated

from control.section import Section, within


class ConcertinaSettings(Section, frozen=True):
    wall_friction: Annotated[float, within(0.01, 5, "The walls' friction coefficient; guess low")] = 0.3
    floor_friction: Annotated[float, within(0, 5, "The floor's friction coefficient")] = 0.4
    margin: Annotated[float, within(1, 10, "Grip, as a multiple of what the model says is needed")] = 2.5
    least_press: Annotated[float, within(0.05, 2, "Press on level ground, as a share of rated torque")] = 0.45
    most_press: Annotated[float, within(0.05, 2, "The most, for probing and hard steps, likewise")] = 1.3
    fold_deg_s: Annotated[float, within(10, 360, "How fast a cell folds when no speed is given")] = 130.0
    dwell_s: Annotated[float, within(0.05, 5, "The pause in which a cell takes hold")] = 0.25
    flat_cells: (
        Annotated[int, within(1, 10, "Cells that lie flat at once; left out, just under half")] | None
    ) = None

    def __post_init__(self) -> None:
        if self.least_press > self.most_press:
            raise ValueError("`least_press` must not be above `most_press`")
