"""How well a crawling robot keeps its camera on a point, by the world's truth."""

import numpy as np

from robot.settings.configuration import load
from tests.support.stepped import SteppedSimulation
from tools.lab.trial import run_trial


def nose_m(world):
    """The front end of the head link's axis, in the MuJoCo world."""
    centres, attitudes = world.link_poses()
    return centres[0] + attitudes[0, :, 0] * world.body.link_lengths_m[0] / 2


def crawl_and_look(config, look_m, *sets, heading_deg=0.0, duration_s=45.0, **fields):
    """The trial, and the gaze's errors in degrees (across, up) over its last third."""
    simulation = SteppedSimulation(load(config, sets))
    body, world = simulation.configuration.settings.body, simulation.rig.world
    length, links = body.link_length_m, len(body.joints) + 1
    # The frame's origin: link 4 of a straight body, laid along the heading through the centre of mass.
    ahead = look_m[0] + length * ((links - 1) / 2 - 4)
    point = (ahead + 1j * look_m[1]) * np.exp(1j * np.radians(heading_deg))
    is_yaw = np.array([joint.axis == "yaw" for joint in body.joints])
    errors = []

    def watch(tick):
        if hasattr(world, "link_poses"):
            centres, attitudes = world.link_poses()
            gaze, nose = attitudes[0][:, 0], nose_m(world) - [*centres.mean(axis=0)[:2], centres[4, 2]]
            yaw, elevation, place, height = (
                np.arctan2(gaze[1], gaze[0]),
                np.arcsin(gaze[2]),
                complex(*nose[:2]),
                nose[2],
            )
        else:
            truth = world.truth()
            yaw, elevation, height = truth.head_yaw_rad, 0.0, 0.0
            steps = length * np.exp(1j * (yaw - np.cumsum([0.0, *(truth.angles_rad * is_yaw)])))
            place = np.mean(np.cumsum(steps) - steps / 2)
        sight = point - place
        errors.append(
            (np.angle(np.exp(1j * yaw) / sight), elevation - np.arctan2(look_m[2] - height, abs(sight)))
        )

    trial = run_trial(
        simulation, watch, look_m=look_m, heading_deg=heading_deg, duration_s=duration_s, **fields
    )
    return trial, np.degrees(errors[2 * len(errors) // 3 :])
