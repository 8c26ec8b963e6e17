"""What the embedded model believes about the ground: the `ground` section of the settings."""

from typing import Annotated, Literal

from control.section import Section, about, within

Friction = Literal["viscous", "coulomb", "elliptic"]


class Ground(Section, frozen=True):
    along: Annotated[
        float, within(1e-4, 1e3, "Friction along a link: ct in N·s/m, or a coefficient if dry")
    ] = 0.1
    across: Annotated[float, within(1e-4, 1e3, "Friction across a link, cn, in the same unit")] = 1.0
    surface: Annotated[str | None, about("A surface saved by `calibrate ground`, whose friction is used")] = (
        None
    )
    friction: Annotated[
        Friction,
        about("The law: viscous, or dry along and across apart (`coulomb`) or together (`elliptic`)"),
    ] = "viscous"
