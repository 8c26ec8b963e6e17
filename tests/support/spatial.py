"""An orthogonal robot in MuJoCo, and what the 3-D gaits are judged by."""

import cmath
import math

import numpy as np

from tests.support.simulated import ready

# Where a positive speed takes each, in degrees from the heading.
COURSES_DEG = {"sidewinding": 90, "rolling": 90, "linear-progression": 0, "slither": 0}
GAITS = [*COURSES_DEG, "turn-in-place"]


def floor(along, across=None):
    return "sim.world=mujoco", f"sim.along={along}", f"sim.across={across or along}"


def on_level_ground(*sets):
    return ready(*floor(0.5), *sets, config="orthogonal")


def roll_deg(simulation):
    _, left, top = simulation.rig.world.link_poses()[1].sum(axis=0)[2]
    return math.degrees(math.atan2(left, top))


def travel(simulation, seconds):
    """Run, and give the speed, and the course in degrees from the body's mean heading."""
    start, headings = complex(*simulation.rig.truth().centre_m), []
    simulation.run(seconds, lambda _: headings.append(simulation.rig.truth().heading_rad))
    moved = (complex(*simulation.rig.truth().centre_m) - start) * cmath.exp(-1j * np.mean(headings))
    return abs(moved) / seconds, math.degrees(cmath.phase(moved))


def apart_deg(one_deg, other_deg):
    return abs(math.remainder(one_deg - other_deg, 360))


def finish(simulation, patience_s, **fields):
    """Drive until it ends by itself, and give the event that says how."""
    assert simulation.drive(**fields).refusal is None
    end_s = simulation.clock.now_s + patience_s
    while simulation.core.motion.state.lease:
        assert simulation.clock.now_s < end_s, "the drive did not end"
        simulation.tick()
    return next(event for event in reversed(simulation.events) if event.kind == "ended")
