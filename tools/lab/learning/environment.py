"""`Snake-v0`. docs/reference/learning.md describes it."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import gymnasium
import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from control.gait import Goal
from control.policy import LARGEST_RATE_RAD_S, Observation, Policy
from control.section import Section, about, within
from robot.core.tuning import Setup
from robot.errors import InputError
from robot.settings.configuration import Configuration, Layer, load, naming_sources
from robot.settings.dotted_keys import with_changes
from tools.client.robot import plain
from tools.lab.fleet.robots import errors_of_own_robot
from tools.lab.learning.direct import DirectRig
from tools.sim.mujoco_world import MujocoWorld

PICTURE_SIZE = 480, 272


class LearningTask(Section, frozen=True):
    """What `gymnasium.make` takes beside the settings, and `reset` as options for one episode."""

    episode_s: Annotated[float, within(0.1, 3600, "After this an episode is truncated")] = 20.0
    heading_deg: Annotated[float, within(-180, 180, "The goal; left out, it is drawn")] | None = None
    metres_per_joule: Annotated[float, within(0, 10, "What the motors' energy costs in reward")] = 0.005
    randomise: Annotated[bool, about("Draw the fleet's errors for each episode")] = True
    decision_hz: Annotated[float, within(1, 1000, "Steps a second")] = Policy.decision_hz
    clock_hz: Annotated[float, within(0, 5, "Turns of the observed clock a second")] = Policy.clock_hz

    def changed(self, changes: Mapping[str, Any], source: str) -> Self:
        with naming_sources([Layer(source, {})]):
            return with_changes(self, plain(changes))


class _Learner(Policy[Section]):
    def decide(self, observation: Observation) -> ArrayLike:
        raise NotImplementedError("its actions come through `SnakeEnvironment.step`")


class SnakeEnvironment(gymnasium.Env[Any, NDArray[np.float32]]):
    metadata = {"render_modes": ["rgb_array"], "render_fps": Policy.decision_hz}

    def __init__(
        self,
        config: str | Path | None = None,
        settings: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
        **task: Any,
    ) -> None:
        self._task = LearningTask().changed(task, "Snake-v0")
        self._configuration = load(str(config) if config else None, plain(settings or {}))
        _refuse_unsuited(self._configuration)
        with naming_sources(self._configuration.layers):
            # A policy's own plugin may be listed, before its weights exist.
            self._setup = Setup(
                msgspec.structs.replace(self._configuration.settings, plugins=(), gaits={}, laws={})
            )
        self.render_mode = render_mode
        self.metadata = self.metadata | {"render_fps": self._task.decision_hz}
        joints = self._setup.model.body.joint_count
        self.action_space = _box(1, joints)
        self.observation_space = gymnasium.spaces.Dict(
            {
                "angles_rad": _box(math.tau, joints),
                "clock": _box(1, 2),
                "head_yaw_rate_rad_s": _box(LARGEST_RATE_RAD_S, 1),
                "heading_error": _box(1, 2),
                "last_action": _box(1, joints),
                "loads": _box(1, joints),
                "rates_rad_s": _box(LARGEST_RATE_RAD_S, joints),
                "up": _box(1, 3),
            }
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        task = self._episode = self._task.changed(options or {}, "options")
        robot_seed, drawn_deg = int(self.np_random.integers(2**31)), self.np_random.uniform(-45, 45)
        drawn = errors_of_own_robot(self._configuration, robot_seed) if task.randomise else {}
        drawn |= {"sim.world": "mujoco", "sim.seed": robot_seed}
        self._direct = DirectRig(self._setup, self._configuration.changed(drawn).sim)
        self._policy = _Learner(Section(), self._setup.model, {})
        self._policy.decision_hz, self._policy.clock_hz = task.decision_hz, task.clock_hz
        heading_deg = float(drawn_deg if task.heading_deg is None else task.heading_deg)
        self._goal = Goal(heading_rad=math.radians(heading_deg), heading_given=True)
        self._senses = self._direct.sense()
        self._state = self._policy.start(self._senses, self._goal)
        self._began_s, self._score_m = self._senses.time_s, 0.0
        return self._observe(), self._truth() | {"heading_deg": heading_deg, "settings": drawn}

    def step(self, action: NDArray[np.float32]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        policy, direct, task = self._policy, self._direct, self._episode
        policy.take(self._state, self._senses, action)
        while self._state.ticks_left:
            direct.tick(policy.glide(self._state))
        self._senses = direct.sense()
        info, before_m = self._truth(), self._score_m
        self._score_m = info["progress_m"] - task.metres_per_joule * direct.energy_j
        if fault := direct.fault():
            info["fault"] = str(fault)
        truncated = info["time_s"] >= task.episode_s - 1e-6
        return self._observe(), self._score_m - before_m, fault is not None, truncated, info

    def render(self) -> Any:
        if self.render_mode != "rgb_array":
            return None
        from tools.sim.mujoco_picture import picture  # late: only this needs Pillow
        from tools.sim.scenery.tiles import scene_tiles

        world, truth = self._direct.rig.world, self._truth()
        assert isinstance(world, MujocoWorld)
        aim_m = np.array([truth["x_m"], truth["y_m"], 0.0])
        tiles = scene_tiles(world.solids, cut_m=world.body.link_width_m / 2)
        return np.array(picture(world, PICTURE_SIZE, aim_m, f"{truth['time_s']:.1f} s", tiles))

    def _observe(self) -> Observation:
        return self._policy.observe(self._state, self._senses, self._goal)

    def _truth(self) -> dict[str, Any]:
        truth, goal_rad = self._direct.rig.truth(), self._goal.heading_rad
        x_m, y_m = truth.centre_m
        return {
            "time_s": self._senses.time_s - self._began_s,
            "x_m": x_m,
            "y_m": y_m,
            "heading_rad": truth.heading_rad,
            "progress_m": x_m * math.cos(goal_rad) + y_m * math.sin(goal_rad),
            "energy_j": self._direct.energy_j,
        }


def _box(bound: float, size: int) -> gymnasium.spaces.Space[Any]:
    return gymnasium.spaces.Box(-bound, bound, (size,), np.float32)


def _refuse_unsuited(configuration: Configuration) -> None:
    if configuration.settings.imu.model == "none":
        raise InputError("Snake-v0 observes the IMU, and `imu.model` is none.")
    if configuration.sim.faults or configuration.sim.from_shop:
        raise InputError(
            "Snake-v0 has no bus to fail or to set up; leave out `sim.faults` and `sim.from_shop`."
        )
