"""A simulated world with no robot's firmware in it, moved by ideal motors."""

import math

import numpy as np

from drivers.mock.mechanics import Motors
from robot.core.model import build_model
from robot.settings.configuration import load
from tools.sim.mujoco_world import MujocoWorld


def servos(count, stiffness=18.0, damping=0.73, friction=0.06, play_deg=1.0, inertia=0.028):
    each = (np.full(count, value) for value in (0.0, stiffness, 3.4, damping, friction))
    return Motors(*each, math.radians(play_deg), inertia)


def in_mujoco(*sets, config=None):
    configuration = load(config, sets)
    world = MujocoWorld(build_model(configuration.settings).body, configuration.sim)
    return world, servos(world.body.joint_count)


def run(world, motors, seconds, each_step=lambda time_s: None):
    for step in range(round(seconds / world.step_s)):
        each_step(step * world.step_s)
        world.advance(motors)
    return world.truth()
