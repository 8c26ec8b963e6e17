"""What the embedded model believes about the ground: the `ground` section of the settings."""

from typing import Annotated

from control.section import Section, about, within


class Ground(Section, frozen=True):
    along: Annotated[float, within(1e-4, 1e3, "Friction along a link, ct, in N·s/m")] = 0.1
    across: Annotated[float, within(1e-4, 1e3, "Friction across a link, cn, in N·s/m")] = 1.0
    surface: Annotated[str | None, about("A surface saved by `calibrate ground`, whose friction is used")] = None
