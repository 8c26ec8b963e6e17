"""The concertina gait in a MuJoCo channel, through the whole firmware, judged on the world's truth."""

import math
from dataclasses import dataclass

import numpy as np

from tests.support.simulated import ready


def in_channel(width=0.16, slope=0, *sets, config=None):
    channel = [f"sim.channel_width_m={width}"] if width else []
    return ready("sim.world=mujoco", f"sim.slope_deg={slope}", *channel, *sets, config=config)


def start(simulation, **fields):
    assert simulation.drive(gait="concertina", **fields).refusal is None
    return simulation


def run_until(simulation, condition, most_s=60):
    end_s = simulation.clock.now_s + most_s
    while not condition():
        assert simulation.clock.now_s < end_s, simulation.events[-3:]
        simulation.tick()


def along_m(simulation):
    return simulation.rig.truth().centre_m[0]


def signals(simulation):
    return simulation.last_tick.outputs.aims.signals


def cycles(simulation):
    aims = simulation.last_tick.outputs.aims
    return aims.phase_rad / math.tau if aims else 0.0


def wall_force_weights(simulation):
    world = simulation.rig.world
    return sum(world.wall_forces_n()) / (9.81 * world.body.link_masses_kg.sum())


def ideal_advance_m(width, flat_cells=2):
    """For legs of 0.14 m on a body 0.06 m wide, from the true width."""
    return flat_cells * 2 * (0.14 - math.sqrt(0.14**2 - (width - 0.06) ** 2))


@dataclass
class Measured:
    advance_m: float  # in a cycle
    speed_m_s: float
    peak_nm: float  # since measuring was asked for, the probe included
    rms_nm: float  # of the hardest-worked joint


def measure(simulation, count=1):
    """Over whole cycles, from the first that begins with the slope fully risen."""
    world, torques = simulation.rig.world, []

    def reached(mark):
        assert simulation.core.motion.state.lease, simulation.events[-3:]
        torques.append(world.truth().torques_nm)
        return cycles(simulation) >= mark - 1e-6

    run_until(simulation, lambda: reached(1) and world.slope_rad == math.radians(world.sim.slope_deg))
    first = math.ceil(cycles(simulation) - 1e-6)
    run_until(simulation, lambda: reached(first))
    began_s, began_m, skipped = simulation.clock.now_s, along_m(simulation), len(torques)
    run_until(simulation, lambda: reached(first + count), 60 * count)
    moved_m = along_m(simulation) - began_m
    return Measured(
        moved_m / count,
        moved_m / (simulation.clock.now_s - began_s),
        np.abs(torques).max(),
        np.sqrt(np.mean(np.square(torques[skipped:]), axis=0)).max(),
    )


def slip_m(simulation, seconds=10):
    """The furthest that the robot strays in this time, once the step under way has had a second to end."""
    simulation.run(1)
    began_m, strayed = along_m(simulation), []
    simulation.run(seconds, lambda _tick: strayed.append(abs(along_m(simulation) - began_m)))
    return max(strayed)
