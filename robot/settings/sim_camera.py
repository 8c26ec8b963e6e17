"""The section `sim.camera`: how the simulated camera and what it looks at really are."""

from typing import Annotated

from control.section import Section, about, within


class SimCamera(Section, frozen=True):
    enabled: (
        Annotated[bool, about("`sim` takes pictures for vision; left out, if there is a scene or tags")]
        | None
    ) = None
    light: Annotated[float, within(0, 1, "1 is a lit room, and 0 is dark")] = 1.0
    texture: Annotated[float, within(0, 1, "The contrast of the mottling on every surface; 0 is blank")] = 0.3
    blur_px: Annotated[float, within(0.1, 20, "Of the lens, beside that of focus and motion")] = 0.9
    noise: Annotated[float, within(0, 50, "In grey levels, in full light")] = 3.0
    distortion: Annotated[float, within(-0.3, 0.3, "The lens's k1; less than 0 bulges")] = -0.06
    lens_error_percent: Annotated[
        float, within(0, 20, "Its focal length and centre are off a Camera Module 3's by up to this much")
    ] = 2.0
    crooked_deg: Annotated[
        float, within(0, 10, "It is mounted askew by up to this much about each axis, and so are wall tags")
    ] = 1.0
    delay_s: Annotated[float, within(0, 2, "From a picture to what `sim` makes of it")] = 0.15
