"""A user's own MJCF file, as the solids that stand in it."""

from pathlib import Path
from typing import Any, cast, get_args
from xml.etree import ElementTree

import mujoco
import numpy as np

from robot.errors import InputError
from robot.settings.yaml_file import MOST_BYTES
from tools.sim.scenery.solids import Shape, Solid, check_count

MOST_CORNERS = 200_000  # of all meshes together
MOST_LEVELS = 100


def mjcf_solids(path: Path) -> list[Solid]:
    """Only the shapes and their friction are taken, so that the file cannot change the robot's physics."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"it is over the limit of {MOST_BYTES:,} bytes")
        check_count(_geoms(ElementTree.parse(path).getroot()))  # before MuJoCo sets about making them all
        model = mujoco.MjModel.from_xml_path(str(path))
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"it is not valid MJCF: {' '.join(str(error).split())}") from None
    if model.njnt or model.nflex:
        raise InputError("it has joints or flexible parts, and all of a scene must be fixed")
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    colliding = np.flatnonzero(model.geom_contype | model.geom_conaffinity).tolist()
    solids = [solid for index in colliding if (solid := _solid(model, data, index))]
    if sum(len(solid.corners_m) for solid in solids if solid.corners_m is not None) > MOST_CORNERS:
        raise InputError(f"its meshes are over the limit of {MOST_CORNERS:,} vertices")
    if not solids:
        raise InputError("it holds no geom that the robot could touch, besides a floor")
    return solids


def _geoms(element: ElementTree.Element, level: int = 0) -> int:
    if level > MOST_LEVELS:
        raise InputError(f"it is nested over the limit of {MOST_LEVELS} levels")
    copies = int(element.get("count", 1)) if element.tag == "replicate" else 1
    return copies * max(
        (element.tag == "geom") + sum(_geoms(inner, level + 1) for inner in element), copies > 1
    )


def _solid(model: Any, data: Any, index: int) -> Solid | None:
    geom = model.geom(index)
    name = f"the geom {geom.name or index}"
    shape = mujoco.mjtGeom(geom.type.item()).name.removeprefix("mjGEOM_").lower()
    centre_m, axes = data.geom_xpos[index].copy(), data.geom_xmat[index].reshape(3, 3).copy()
    if shape == "plane" and abs(centre_m[2]) < 1e-6 and axes[2, 2] > 1 - 1e-6:
        return None  # the world has its own floor there
    if shape not in get_args(Shape):
        raise InputError(f"{name} is a {shape}; build it from these: {', '.join(get_args(Shape))}")
    corners_m = None
    if shape == "mesh":
        mesh = model.mesh(geom.dataid.item())
        corners_m = model.mesh_vert[mesh.vertadr.item() :][: mesh.vertnum.item()].astype(float)
    sizes_m = tuple(size for size in geom.size.tolist() if size)
    return Solid(cast(Shape, shape), centre_m, axes, sizes_m, "mjcf", name, geom.friction.item(0), corners_m)
