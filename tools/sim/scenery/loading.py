"""From `sim.scene`, which is a list, a shipped scene's name or a file, to solids."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from random import Random

import numpy as np

from control.body import Body
from robot.errors import InputError, SettingError
from robot.settings.configuration import PROFILES, take_format
from robot.settings.dotted_keys import with_changes
from robot.settings.sim_scene import Thing
from robot.settings.sim_section import SimSettings
from robot.settings.yaml_file import read_yaml
from tools.sim.mujoco_scene import link_centres_m
from tools.sim.scenery.obstacles import OBSTACLES
from tools.sim.scenery.passages import Passage
from tools.sim.scenery.solids import Solid, check_count

SHIPPED = PROFILES / "scenes"
SCENE_FORMAT = 1
LONGEST_M = 500.0  # of all ducts and pipes together
ROOM_M = 0.01  # between the robot as it starts and the posts of a field


def shipped_scenes() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.yaml"))


def scene_solids(sim: SimSettings, body: Body) -> list[Solid]:
    """Raises InputError. What is scattered depends on the seed."""
    if not isinstance(sim.scene, str):
        return _built(sim.scene, "sim.scene", sim, body)
    path = SHIPPED / f"{sim.scene}.yaml" if sim.scene in shipped_scenes() else Path(sim.scene)
    if path.suffix.lower() in (".yaml", ".yml"):
        return _built(_read_things(path), f"{path}: things", sim, body)
    if path.suffix.lower() not in (".xml", ".mjcf"):
        raise InputError(
            f"sim.scene: {sim.scene!r} is neither a .yaml or .xml file nor a shipped scene "
            f"({', '.join(shipped_scenes())})."
        )
    from tools.sim.scenery.mjcf import mjcf_solids  # late: it brings MuJoCo

    with _naming(f"sim.scene: {path}"):
        solids = mjcf_solids(path)
        check_count(len(solids))
    return solids


def _read_things(path: Path) -> Sequence[Thing]:
    tree = read_yaml(path)
    if (
        not isinstance(tree, dict)
        or not isinstance(tree.get("things"), list)
        or set(tree) - {"format", "things"}
    ):
        raise InputError(
            f"{path} must hold `things:` with a list under it, and may hold only `format` besides."
        )
    take_format(tree, path, SCENE_FORMAT)
    try:
        things = with_changes(SimSettings(), {"scene": tree["things"]}).scene
    except SettingError as error:
        raise InputError(f"{path}: {str(error).replace('scene', 'things', 1)}") from None
    assert not isinstance(things, str)
    return things


def _built(things: Sequence[Thing], source: str, sim: SimSettings, body: Body) -> list[Solid]:
    names = [f"{source}[{index}] ({thing.kind})" for index, thing in enumerate(things)]
    passages: dict[str, Passage] = {}
    for name, thing in zip(names, things, strict=True):
        if thing.kind not in OBSTACLES:
            with _naming(name):
                passages[name] = Passage.of(thing)
    with _naming(source):
        check_count(sum(each.part_count for each in passages.values()))
        if (
            sum(np.linalg.norm(np.diff(each.line_m, axis=0), axis=1).sum() for each in passages.values())
            > LONGEST_M
        ):
            raise InputError(f"its ducts and pipes are over the limit of {LONGEST_M:g} m in all")
    solids: list[Solid] = []
    for index, (name, thing) in enumerate(zip(names, things, strict=True)):
        friction = sim.wall_friction if thing.friction is None else thing.friction
        with _naming(name):
            if name in passages:
                parts = passages[name].solids(list(passages.values()))
            else:
                parts = OBSTACLES[thing.kind](thing, Random(f"scene {sim.seed} {index}"))
            solids += [
                dataclasses.replace(
                    part, kind="roof" if part.kind == "roof" else thing.kind, name=name, friction=friction
                )
                for part in parts
                if thing.kind != "posts" or not _in_the_way(part, body)
            ]
        with _naming(source):
            check_count(len(solids))
    return solids


def _in_the_way(post: Solid, body: Body) -> bool:
    lengths_m, (x, y, _) = body.link_lengths_m, post.centre_m.tolist()
    nose_m = float(link_centres_m(body)[0] + lengths_m[0] / 2)
    nearest_m = min(max(x, nose_m - float(lengths_m.sum())), nose_m)
    return abs(complex(x - nearest_m, y)) < post.sizes_m[0] + body.link_width_m / 2 + ROOM_M


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}.") from None
