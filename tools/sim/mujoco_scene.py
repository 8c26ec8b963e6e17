"""The robot, its floor, its walls and its scene as a MuJoCo model, generated from the body settings.

A link is a tube as wide as the body, which meets the walls and the rest of the body. What meets the floor is
chosen by `sim.belly`:

- `flat`: four skids along the corners of the link's square outline, as a bracket build has. It stays upright
  with its head raised, and rolls only when it is made to. They are capsules because MuJoCo turns a
  contact's friction axes with a capsule but not with a box.
- `round`: the tube itself.
- `wheels`: a pair of free wheels at the link's middle, which hold the skids just clear of the floor.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from control.body import Body, Floats
from robot.errors import InputError
from robot.settings.sim_section import SimSettings
from tools.sim.scenery.solids import UPRIGHT, Solid

STEP_S = 0.0025
SKID_RADIUS = 0.2  # of the body's width, which leaves a belly flat over 60 % of it
WHEEL_RADIUS, CLEARANCE = 0.25, 0.1  # of the body's width
WHEEL_KG = 0.002
BARE_FRICTION = 0.3  # of a wheeled robot's skids
WALLS = {"left": 1.0, "right": -1.0}  # the sign of each wall's y
# A child link lies behind its parent, so these are opposite to the axes about which the link ahead turns.
HINGE_AXES = {"yaw": (0, 0, -1), "pitch": (0, 1, 0)}
# MuJoCo's collision masks. Only the tubes meet what is upright, which keeps the contacts few.
TUBES, UNDERSIDES = 1, 2
_SKIDS = tuple(itertools.product((-1, 1), repeat=2))


def link_name(link: int) -> str:
    return f"link_{link}"


def joint_name(link: int) -> str:
    """Of the joint at this link's front end."""
    return f"joint_{link}"


def numbers(values: float | Floats | Sequence[float]) -> str:
    return " ".join(f"{value:.7g}" for value in np.ravel(values).tolist())


def inertias_kg_m2(body: Body, link: int) -> tuple[float, float]:
    """A solid box's, about its long axis and about the other two."""
    length, mass, width = body.link_lengths_m[link], body.link_masses_kg[link], body.link_width_m
    return mass * width**2 / 6, mass * (length**2 + width**2) / 12


def height_m(body: Body, sim: SimSettings) -> float:
    """Of the links' centres, on a level floor."""
    return body.link_width_m * (0.5 + CLEARANCE * (sim.belly == "wheels"))


def bearers(link: int, sim: SimSettings) -> list[str]:
    """The link's parts that have the floor's friction. Each names its contact with the floor, too."""
    if sim.belly == "wheels":
        return [f"wheel{link}_{side}" for side in WALLS]
    return [f"tube{link}"] if sim.belly == "round" else _skids(link)


def link_centres_m(body: Body) -> Floats:
    """Each link's x when the robot lies straight with its centre of mass at the origin."""
    centres = body.link_lengths_m / 2 - np.cumsum(body.link_lengths_m)
    return np.asarray(centres - np.average(centres, weights=body.link_masses_kg))


def scene_xml(body: Body, sim: SimSettings, solids: Sequence[Solid]) -> str:
    """The ground is the x, y plane; a slope is made by turning gravity."""
    links = range(body.joint_count + 1)
    pairs = [
        f'<pair name="{part}" geom1="floor" geom2="{part}"/>' for link in links for part in bearers(link, sim)
    ]
    if sim.belly == "wheels":
        pairs += [_pair("floor", skid, BARE_FRICTION) for link in links for skid in _skids(link)]
    walls = _walls(body, sim)
    pairs += [_pair(wall, f"tube{link}", sim.wall_friction) for wall in walls for link in links]
    meshes = [
        f'<mesh name="solid{index}" vertex="{numbers(solid.corners_m)}"/>'
        for index, solid in enumerate(solids)
        if solid.corners_m is not None
    ]
    return f"""
<mujoco model="snakebot">
  <option timestep="{STEP_S}" integrator="implicitfast" cone="elliptic" impratio="10"/>
  <default>
    <geom contype="0" conaffinity="0" friction="0.3" solref="0.01 1"/>
    <pair condim="3" solref="0.01 1"/>
    <joint armature="0.028" solimpfriction="0.999 0.999" solreffriction="0.005 1"/>
    <default class="axle"><joint axis="0 1 0" armature="1e-6"/></default>
  </default>
  <asset>{"".join(meshes)}</asset>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1"/>
    {"".join(walls.values())}
    {"".join(itertools.starmap(_solid, enumerate(solids)))}
    {"".join(_link(body, link, sim) for link in links)}
    {"".join(f"{_wheels(body, link, sim)}</body>" for link in reversed(links))}
  </worldbody>
  <contact>{"".join(pairs)}{"".join(_overlapping(body))}</contact>
</mujoco>"""


def _solid(index: int, solid: Solid) -> str:
    """Its priority makes its own friction count, but for a tyre's."""
    shape = f'size="{numbers(solid.sizes_m)}"' if solid.corners_m is None else f'mesh="solid{index}"'
    meets = TUBES if solid.kind in UPRIGHT else TUBES | UNDERSIDES
    return (
        f'<geom name="solid{index}" type="{solid.shape}" {shape} pos="{numbers(solid.centre_m)}" '
        f'xyaxes="{numbers(solid.axes.T[:2])}" friction="{solid.friction}" priority="1" conaffinity="{meets}"/>'
    )


def _link(body: Body, link: int, sim: SimSettings) -> str:
    """An opened <body> whose frame is at the link's centre, with x towards the head."""
    half, mass, width = body.link_lengths_m[link] / 2, body.link_masses_kg[link], body.link_width_m
    if link == 0:
        position, joint = f"{link_centres_m(body)[0]} 0 {height_m(body, sim)}", "<freejoint/>"
    else:
        position = f"{-half - body.link_lengths_m[link - 1] / 2} 0 0"
        axis = numbers(HINGE_AXES[body.axes[link - 1]])
        joint = f'<joint name="{joint_name(link)}" pos="{half} 0 0" axis="{axis}"/>'
    roll, turn = inertias_kg_m2(body, link)
    radius = SKID_RADIUS * width
    offset = width / 2 - radius
    skids = "".join(
        f'<geom name="{name}" type="capsule" size="{radius}" '
        f'fromto="{half} {y * offset} {z * offset} {-half} {y * offset} {z * offset}" '
        f'contype="{UNDERSIDES * (sim.belly != "round")}"/>'
        for name, (y, z) in zip(_skids(link), _SKIDS, strict=True)
    )
    return (
        f'<body name="{link_name(link)}" pos="{position}">{joint}'
        f'<inertial pos="0 0 0" mass="{mass}" diaginertia="{roll} {turn} {turn}"/>'
        f'<geom name="tube{link}" type="capsule" size="{width / 2}" fromto="{half} 0 0 {-half} 0 0" '
        f'contype="{TUBES}" conaffinity="{TUBES}"/>{skids}'
    )


def _skids(link: int) -> list[str]:
    return [f"skid{link}_{skid}" for skid in range(len(_SKIDS))]


def _wheels(body: Body, link: int, sim: SimSettings) -> str:
    """They follow all the links behind this one, so that the links and the servos' joints are numbered first."""
    if sim.belly != "wheels":
        return ""
    radius = WHEEL_RADIUS * body.link_width_m
    y, z = body.link_width_m / 2 - radius, radius - height_m(body, sim)
    return "".join(
        f'<body pos="0 {side * y} {z}"><joint name="{name}" class="axle"/>'
        f'<geom name="{name}" type="sphere" size="{radius}" mass="{WHEEL_KG}" '
        f'contype="{UNDERSIDES}" friction="{sim.across}" priority="2"/></body>'
        for name, side in zip(bearers(link, sim), WALLS.values(), strict=True)
    )


def _pair(surface: str, part: str, friction: float) -> str:
    return f'<pair geom1="{surface}" geom2="{part}" friction="{friction} {friction} 0 0 0"/>'


def _overlapping(body: Body) -> list[str]:
    """Links so near along the body that their tubes would meet in an ordinary bend do not collide."""
    return [
        f'<exclude body1="{link_name(ahead)}" body2="{link_name(behind)}"/>'
        for ahead, behind in itertools.combinations(range(body.joint_count + 1), 2)
        if body.link_lengths_m[ahead + 1 : behind].sum() < 1.5 * body.link_width_m
    ]


def _walls(body: Body, sim: SimSettings) -> dict[str, str]:
    if sim.channel_width_m is None:
        return {}
    centres, lengths = link_centres_m(body), body.link_lengths_m
    ends = (centres[0] + lengths[0] / 2, centres[-1] - lengths[-1] / 2)
    narrowest = min(sim.channel_width_m + sim.channel_taper * x for x in ends)
    if narrowest <= body.link_width_m:
        raise InputError(
            f"the channel is {narrowest:.3f} m wide at the robot, and the body {body.link_width_m} m; "
            "raise `sim.channel_width_m` or lessen `sim.channel_taper`"
        )
    splay = math.atan(sim.channel_taper / 2)
    return {
        name: f'<geom name="{name}" type="plane" size="0 0 1" pos="0 {side * sim.channel_width_m / 2} 0" '
        f'zaxis="{math.sin(splay)} {-side * math.cos(splay)} 0"/>'
        for name, side in WALLS.items()
    }
