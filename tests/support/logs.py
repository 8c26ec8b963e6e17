"""Simulated runs that the log tests share, each made once, and ways to write and read them."""

import cmath
import functools
import json
import math
import tempfile
from types import SimpleNamespace

import numpy as np
from click.testing import CliRunner

from control.model.kinematics import link_frames
from robot.core.records import Tick
from robot.link.messages import Fix, Relax, Reset, Steer, Tune
from robot.settings.configuration import load
from tests.support.simulated import STATED_GROUND
from tests.support.stepped import SteppedSimulation
from tools.analysis.figures import Orders, Track, judge
from tools.cli import snakebot
from tools.sim.log_writer import LogWriter

RATE_HZ = 50
ODD_LABEL = '=1+1 <script>"$x_'
MARKER_LINK = 2
# Where the robot's origin and heading 0 lie for the observer. It takes the headings across ±180°.
OBSERVER_ORIGIN, OBSERVER_TURN_DEG = complex(3, -2), 165


def simulate(*sets):
    with tempfile.TemporaryDirectory() as state:
        configuration = load(None, [f"paths.state={state}", f"loop.rate_hz={RATE_HZ}", *sets])
    records = []
    return SteppedSimulation(configuration, records.append), records


@functools.cache
def eventful():
    """Idle, a drive that is retuned, another gait that ends in a fault, idle, and a third drive."""
    simulation, records = simulate()
    simulation.run(5)
    simulation.rig.inject("drop:rate=0.02")
    simulation.drive(heading_deg=30, speed_m_s=0.05, label=ODD_LABEL)
    simulation.run(3)
    assert not simulation.send(Tune(settings={"servo.lag_s": 0.07})).refusal
    simulation.run(2)
    simulation.drive(gait="open-loop", label="wave", settings={"gaits.open-loop.amplitude_deg": 20})
    simulation.run(2)
    simulation.rig.inject("mute:servo=3,for=1")
    simulation.run(3)
    simulation.send(Reset())
    simulation.send(Relax())
    simulation.run(4)
    assert simulation.send(Steer(holder="nobody")).refusal
    simulation.run(2.5)
    assert not simulation.drive(gait="open-loop", label="wave", duration_s=2).refusal
    simulation.run(2.5)
    return SimpleNamespace(configuration=simulation.configuration, records=records)


@functools.cache
def watched():
    """A drive on ground that the robot misjudges, with a drifting gyro, seen by an observer at 10 Hz.

    `sightings` are the marker's time, x, y and heading in the observer's frame; they are also sent as late fixes.
    """
    simulation, records = simulate(
        STATED_GROUND, "sim.across=0.5", "sim.gyro_drift_deg_s=0.3", "sim.zero_error_deg=0"
    )
    simulation.run(4)
    simulation.drive(heading_deg=30, speed_m_s=0.05, duration_s=24, label="watched")
    while not simulation.last_tick.outputs.aims:
        simulation.tick()
    truths, sightings = [], []
    while simulation.core.motion.state.lease:
        truth, time_s = simulation.rig.truth(), simulation.rig.time_s
        phase_rad = simulation.last_tick.outputs.aims.phase_rad
        truths.append((time_s, phase_rad, truth.heading_rad, truth.head_yaw_rad, *truth.centre_m))
        _, x_m, y_m, heading_deg = sighting = (time_s, *_marker(truth))
        sightings.append(sighting)
        simulation.run(0.08)
        fix = Fix(time_s=time_s, position_m=(x_m, y_m), heading_deg=heading_deg, link=MARKER_LINK, use=False)
        simulation.send(fix)
    times_s, phases_rad, headings_rad, head_yaws_rad, *centre = np.array(truths).T
    figures = judge(
        Track(times_s, phases_rad, headings_rad, head_yaws_rad, np.column_stack(centre)),
        Orders(math.radians(30)),
    )
    return SimpleNamespace(
        configuration=simulation.configuration, records=records, sightings=sightings, figures=figures
    )


def _marker(truth):
    frames = link_frames(np.full(10, 0.14), ["yaw"] * 9, truth.angles_rad)
    x_m, y_m, _ = frames.centres_m[MARKER_LINK] - frames.centres_m.mean(axis=0)
    place = complex(*truth.centre_m) + complex(x_m, y_m) * cmath.exp(1j * truth.head_yaw_rad)
    place = OBSERVER_ORIGIN + place * cmath.exp(1j * math.radians(OBSERVER_TURN_DEG))
    heading_deg = math.degrees(truth.head_yaw_rad - truth.angles_rad[:MARKER_LINK].sum()) + OBSERVER_TURN_DEG
    return place.real, place.imag, math.remainder(heading_deg, 360)


def ticks_of(records):
    return [record for record in records if isinstance(record, Tick)]


def write_log(path, run, records=None):
    with LogWriter(path, run.configuration) as log:
        for record in run.records if records is None else records:
            log.write(record)
    return path


def log_command(*arguments):
    """Run `snakebot log` in this process. Its errors are raised."""
    return CliRunner().invoke(snakebot, ["log", *map(str, arguments)], catch_exceptions=False)


def log_json(*arguments):
    return json.loads(log_command(*arguments, "--json").stdout)
