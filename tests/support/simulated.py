"""A simulated robot that is ready to be driven, and a record of what its ticks did."""

import math

import numpy as np

from robot.core.core import Core
from robot.settings.configuration import load
from tests.support.folders import ROOT
from tests.support.stepped import SteppedSimulation

# This chip starts at once, and a short rest is enough where heading is not judged.
QUICK = ("imu.model=mpu6050", "imu.rest_s=0.5")
COARSE = "loop.rate_hz=50"  # at half the cost
STATED_GROUND = "ground.friction=viscous"  # the simulator's own, so that the speed need not be learnt
LEARNT_GROUND = "ground.learn=true"  # the default, which undoes that
WHEELS = ("sim.world=mujoco", "sim.belly=wheels", "sim.along=0.03", "sim.across=0.7", LEARNT_GROUND)
WITH_STUBBORN_LAW = ("loop.rate_hz=25", f"plugins={ROOT}/tests/support/stubborn_law.py")


def joints(count, *axes):
    """A body whose joints take these axes in turn, or else all yaw."""
    axes = axes or ("yaw",)
    listed = (f"{{id: {joint + 1}, axis: {axes[joint % len(axes)]}}}" for joint in range(count))
    return f"body.joints=[{', '.join(listed)}]"


def ready(*sets, config=None, on_record=None):
    simulation = SteppedSimulation(load(config, [*QUICK, STATED_GROUND, *sets]), on_record)
    simulation.start()
    simulation.run(0.8)
    return simulation


def driving(*sets, seconds=2.0, config=None, **fields):
    simulation = ready(*sets, config=config)
    assert simulation.drive(**fields).refusal is None
    simulation.run(seconds)
    assert simulation.status().state == "driving", simulation.status().faults
    return simulation


def goals_deg(simulation, seconds):
    """Run, and give the goals of the last tick before and of each tick during, one row a tick."""
    ticks = [simulation.last_tick]
    simulation.run(seconds, ticks.append)
    return np.degrees([tick.outputs.goals_rad for tick in ticks if tick.outputs.goals_rad])


def run_beside_a_twin(simulation, seconds):
    """Run a moving robot, check that a core restored from its snapshot does exactly the same, and give the ticks."""
    twin, ticks = Core.restore(simulation.core.snapshot()), []
    simulation.run(seconds, ticks.append)
    assert ticks[0].outputs.aims
    for tick in ticks:
        assert twin.step(tick.inputs) == tick.outputs
    return ticks


def true_heading_deg(simulation):
    return math.degrees(simulation.rig.truth().heading_rad)


def said(simulation, kind):
    return [event.text for event in simulation.events if event.kind == kind]


def outcomes(simulation):
    return [event.outcome for event in simulation.events if event.kind == "ended"]


def fault_names(simulation):
    return [each.name for each in simulation.status().troubles if each.severity == "fault"]


def torque_on(simulation):
    return simulation.rig.servos.any_torque_on
