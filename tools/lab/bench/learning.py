"""The learning environment's speed, beside MuJoCo's alone."""

import math
import time
from collections.abc import Iterator

import numpy as np

from control.body import Floats
from robot.settings.configuration import Configuration
from tools.common.extras import missing_extra
from tools.describe.mjcf import mjcf
from tools.lab.bench.rows import Row

EPISODE_S = 10.0
LEAST_SHARE = 0.5


def learning_rows(configuration: Configuration, episodes: int) -> Iterator[Row]:
    """Both crawl with one wave, in turns. The environment's time includes its resets."""
    try:
        import mujoco

        from tools.lab.learning.environment import SnakeEnvironment
    except ImportError as error:
        raise missing_extra("This", "learn", error) from None

    environment = SnakeEnvironment(configuration.name, configuration.assigned, randomise=False)
    model = mujoco.MjModel.from_xml_string(mjcf(configuration.settings, configuration.sim))
    joints = configuration.settings.body.joints
    yawing = np.array([joint.axis == "yaw" for joint in joints])

    def wave(time_s: float) -> Floats:
        shares: Floats = 0.4 * min(time_s, 1) * yawing * np.sin(math.tau * 0.4 * time_s - np.cumsum(yawing))
        return shares

    steps, own_s, bare_s = 0, 0.0, 0.0
    for seed in range(episodes):
        began_s, times_s = time.process_time(), [0.0]
        environment.reset(seed=seed)
        while times_s[-1] < EPISODE_S:
            times_s.append(environment.step(wave(times_s[-1]).astype(np.float32))[-1]["time_s"])
        own_s += time.process_time() - began_s

        began_s, data = time.process_time(), mujoco.MjData(model)
        for time_s in times_s[:-1]:
            data.ctrl = wave(time_s) * model.actuator_ctrlrange[:, 1]
            mujoco.mj_step(model, data, round(times_s[1] / model.opt.timestep))
        bare_s += time.process_time() - began_s
        steps += len(times_s) - 1
    row = Row(
        "learning_speed",
        f"Snake-v0, {len(joints)} joints, {configuration.sim.belly}",
        steps / own_s,
        "steps/s",
    )
    yield row.times(steps / bare_s, "bare MuJoCo").at_least(LEAST_SHARE * steps / bare_s)
