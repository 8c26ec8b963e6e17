"""A drive of one of the fleet's robots in MuJoCo: its log, and where each link really was."""

import functools
import math
from random import Random
from types import SimpleNamespace

import numpy as np

from robot.link.messages import Steer
from tests.support.stepped import SteppedSimulation
from tools.lab.fleet.robots import fleet_configuration


@functools.cache
def fleet_drive(seed, straight_s=22.0, turned_s=10.0):
    """It rests, goes straight, turns, stops and rests. `attitudes` and `centres_m` are by time and link."""
    draws, records, poses = Random(f"filmed {seed}"), [], []
    simulation = SteppedSimulation(fleet_configuration(seed), records.append)

    def look(_):
        poses.append((simulation.rig.time_s, *simulation.rig.world.link_poses()))

    simulation.run(5, look)
    began_s = simulation.rig.time_s
    speed_m_s = draws.uniform(0.04, 0.09)
    reply = simulation.drive(holder="filmed", speed_m_s=speed_m_s, duration_s=straight_s + turned_s)
    assert not reply.refusal, reply.refusal
    simulation.run(straight_s, look)
    simulation.send(Steer(holder="filmed", heading_deg=draws.choice((-1, 1)) * draws.uniform(20, 60)))
    simulation.run(turned_s + 3, look)
    times_s, centres_m, attitudes = map(np.array, zip(*poses, strict=True))
    return SimpleNamespace(
        configuration=simulation.configuration,
        records=records,
        began_s=began_s,
        times_s=times_s,
        centres_m=centres_m,
        attitudes=attitudes,
    )


def link_pose(drive, link, time_s):
    """The link's centre and its 3 × 3 attitude, between ticks."""
    at = float(np.interp(time_s, drive.times_s, np.arange(len(drive.times_s))))
    pair, share = [math.floor(at), math.ceil(at)], np.array([1 - at % 1, at % 1])
    return share @ drive.centres_m[pair, link], np.tensordot(share, drive.attitudes[pair, link], 1)
