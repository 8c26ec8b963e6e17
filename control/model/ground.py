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
    bearing_share: Annotated[
        float,
        within(0, 0.5, "An `elliptic` link bears on two points, this share of its length from its centre"),
    ] = 0.15
    stiff: Annotated[
        bool, about("On a dry ground, the body spreads its weight as a plate does, and not link by link")
    ] = False
    uncertainty: Annotated[float, within(0, 1, "Of the speed on this ground, as a share of it")] | None = None
    learn: Annotated[bool, about("Learn the ground while driving. Giving any key above turns this off")] = (
        True
    )

    @property
    def is_unknown(self) -> bool:
        return self == Ground()

    @property
    def spreads_weight(self) -> bool:
        """Viscous drag does not depend on the load, so `stiff` means nothing there."""
        return self.stiff and self.friction != "viscous"


# What an unknown ground is taken for at first. The fleet's bellies travel from 0.7 to 1.4 times as far.
USUAL_BELLY = Ground(friction="elliptic", along=0.1, across=0.6)
FLAT_BEARING = 0.5  # a flat belly's friction acts at each link's ends, and resists its turning
