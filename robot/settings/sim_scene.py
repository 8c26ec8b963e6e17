"""One item of `sim.scene`: a thing that stands in the MuJoCo world. docs/reference/scenes.md shows each kind."""

from typing import Annotated, Literal

import msgspec

from control.section import Section, about, within

MOST_THINGS, MOST_POINTS, FURTHEST_M = 200, 100, 100.0

Place = tuple[Annotated[float, msgspec.Meta(ge=-FURTHEST_M, le=FURTHEST_M)], ...]
# By kind: the keys that it must have, and those that it may.
KEYS = {
    "wall": (("points_m",), ("height_m",)),
    "duct": (("points_m", "width_m"), ("height_m", "covered")),
    "pipe": (("points_m", "diameter_m"), ("bend_radius_m",)),
    "post": (("points_m",), ("diameter_m", "height_m")),
    "posts": (("corners_m", "spacing_m"), ("diameter_m", "height_m", "jitter_m")),
    "cable": (("points_m",), ("diameter_m",)),
    "step": (("corners_m", "height_m"), ()),
    "ramp": (("points_m", "width_m", "height_m"), ()),
    "rough": (("corners_m", "height_m"), ("spacing_m",)),
}


class Thing(Section, frozen=True, omit_defaults=True):
    kind: Annotated[
        Literal["wall", "duct", "pipe", "post", "posts", "cable", "step", "ramp", "rough"],
        about("What it is"),
    ]
    points_m: Annotated[tuple[Place, ...], about("Its middle line, or its places, each as [x, y]")] | None = (
        None
    )
    corners_m: Annotated[tuple[Place, ...], about("Two opposite corners of its area")] | None = None
    width_m: Annotated[float, within(0.01, 20, "Of a ramp, or of a duct's inside")] | None = None
    height_m: Annotated[float, within(0.001, 5, "Above the floor")] | None = None
    diameter_m: Annotated[float, within(0.002, 5, "Of a post, a cable, or a pipe's inside")] | None = None
    bend_radius_m: Annotated[float, within(0.01, 20, "Of a pipe's middle line at each elbow")] | None = None
    spacing_m: Annotated[float, within(0.02, 20, "From one post or bump to the next")] | None = None
    jitter_m: Annotated[float, within(0, 10, "Each post is off its place by up to this much")] | None = None
    covered: Annotated[bool, about("The duct has a roof")] | None = None
    friction: Annotated[float, within(0, 5, "Left out, `sim.wall_friction`")] | None = None

    def __post_init__(self) -> None:
        needed, optional = KEYS[self.kind]
        for key in self.__struct_fields__:
            if key in needed and getattr(self, key) is None:
                raise ValueError(f"`{key}` is missing; the kind {self.kind} needs {', '.join(needed)}")
            if getattr(self, key) is not None and key not in ("kind", "friction", *needed, *optional):
                takes = ", ".join((*needed, *optional, "friction"))
                raise ValueError(f"`{key}` means nothing for the kind {self.kind}, which takes {takes}")
        self._check_places(needed[0], getattr(self, needed[0]))

    def _check_places(self, key: str, places: tuple[Place, ...]) -> None:
        is_pair = key == "corners_m" or self.kind == "ramp"
        fewest, most = 1 if self.kind == "post" else 2, 2 if is_pair else MOST_POINTS
        if not fewest <= len(places) <= most:
            wanted = "2" if is_pair else f"from {fewest} to {most}"
            raise ValueError(f"`{key}` lists {len(places)} points; list {wanted}, as in [[0, 0], [1, 0.5]]")
        sizes = (2, 3) if self.kind == "pipe" else (2,)
        for place in places:
            if len(place) not in sizes:
                raise ValueError(
                    f"`{key}` has a point of {len(place)} numbers; give [x, y], with points for decimals"
                )
        if key == "corners_m" and any(first == second for first, second in zip(*places, strict=True)):
            raise ValueError("`corners_m` encloses nothing; give two corners that differ in both x and y")
