"""Drives that are watched by the simulated camera, and judged by the world's truth."""

import math
from typing import NamedTuple

import numpy as np

from tests.support.stepped import SteppedSimulation

WALL = [{"kind": "wall", "points_m": [[1.1, -3], [1.1, 3]], "height_m": 0.3}]
# A black square of 0.16 m fills an A4 sheet. Each hangs 1 m beyond the end of one side of the square.
ROOM = """size_m: 0.16
walls: {10: [5, 0, 0.15, 180], 11: [4, 5, 0.15, -90], 12: [-1, 4, 0.15, 0], 13: [0, -1, 0.15, 90]}
"""
SQUARE_M = [(4, 0), (4, 4), (0, 4), (0, 0)]


class Moment(NamedTuple):
    cycles: float
    progress: str
    true_m: complex
    believed_m: complex
    heading_error_deg: float


def watched(configuration, seconds, **fields):
    """Drives until the time is up or the drive ends. Gives the simulation, and five `Moment`s a second."""
    simulation = SteppedSimulation(configuration.changed({"sim.camera.enabled": True}))
    simulation.start()
    simulation.run(5)
    assert simulation.drive(**fields).refusal is None
    moments, end_s = [], simulation.clock.now_s + seconds
    while simulation.clock.now_s < end_s and simulation.last_tick.outputs.state == "driving":
        simulation.run(0.2)
        outputs, truth = simulation.last_tick.outputs, simulation.rig.truth()
        if outputs.aims:
            error_rad = math.remainder(outputs.estimates.heading_rad - truth.heading_rad, math.tau)
            moments.append(
                Moment(
                    outputs.aims.phase_rad / math.tau,
                    simulation.status().progress,
                    complex(*truth.centre_m),
                    complex(*outputs.estimates.position_m or (math.nan, math.nan)),
                    math.degrees(error_rad),
                )
            )
    return simulation, moments


def rms(values):
    return float(np.sqrt(np.mean(np.abs(values) ** 2)))
