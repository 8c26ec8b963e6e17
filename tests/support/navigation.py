"""Grounds, an outside observer, and the truth about a path, for the tests of navigation."""

import cmath
import math
import random

import numpy as np

from robot.link.messages import Fix
from tests.support.folders import ROOT
from tests.support.simulated import ready
from tools.analysis.path_figures import distances_from_path
from tools.lab.ground.fit import calibrate_simulation
from tools.tables.waypoints import read_waypoints

EXAMPLES = ROOT / "docs" / "examples"
PATHS = {
    path.stem: read_waypoints(path)
    for path in map(EXAMPLES.joinpath, ("square.csv", "circle.csv", "s_curve.yaml"))
}


def dry(along, across, world="planar"):
    return ("sim.friction=coulomb", f"sim.along={along}", f"sim.across={across}", f"sim.world={world}")


def calibrated(*sets, config=None):
    simulation = ready(*sets, config=config)
    return simulation, calibrate_simulation(simulation)


def errors(simulation):
    """How far the robot's own place and heading are from the truth, in metres and degrees."""
    status, truth = simulation.status(), simulation.rig.truth()
    turned = math.remainder(status.heading_deg - math.degrees(truth.heading_rad), 360)
    return math.dist(status.position_m, truth.centre_m), abs(turned)


def rms_off_path(waypoints, positions_m, corners_m=0.0):
    """Leaving out whatever is within `corners_m` of a waypoint."""
    positions_m = positions_m[::5]
    apart_m = np.linalg.norm(positions_m[:, None] - np.array(waypoints), axis=2).min(axis=1)
    return math.sqrt(np.mean(distances_from_path(waypoints, positions_m[apart_m >= corners_m]) ** 2))


class Observer:
    """Call it on each tick. It sees the planar world's truth in a frame of its own, and reports late."""

    def __init__(
        self, simulation, *, rate_hz=5, late_s=(0.2, 0.2), noise=(0.02, 2.0), frame=(0, 0, 0), link=None,
        gives=("position_m", "heading_deg"), wild=0.0, use=True,
    ):  # fmt: skip
        self.simulation, self.rate_hz, self.late_s, self.noise = simulation, rate_hz, late_s, noise
        self.frame, self.link, self.gives, self.wild, self.use = frame, link, gives, wild, use
        self.random = random.Random(simulation.configuration.sim.seed)
        self.due_s, self.on_the_way = 0.0, []

    def __call__(self, tick):
        now_s = tick.inputs.time_s
        if now_s >= self.due_s - 1e-6:
            self.due_s = now_s + 1 / self.rate_hz
            self.on_the_way.append((now_s + self.random.uniform(*self.late_s), self.see(now_s)))
        for arrives_s, fix in list(self.on_the_way):
            if arrives_s <= now_s:
                self.on_the_way.remove((arrives_s, fix))
                self.simulation.post(fix)

    def see(self, now_s):
        place, direction = self.marker()
        gauss, (noise_m, noise_deg), (x, y, turn_deg) = self.random.gauss, self.noise, self.frame
        if self.random.random() < self.wild:
            noise_m, noise_deg = 2.0, 90.0
        place = complex(gauss(x, noise_m), gauss(y, noise_m)) + place * cmath.rect(1, math.radians(turn_deg))
        seen = {
            "position_m": (place.real, place.imag),
            "heading_deg": math.remainder(gauss(math.degrees(direction) + turn_deg, noise_deg), 360),
        }
        return Fix(time_s=now_s, link=self.link, use=self.use, **{name: seen[name] for name in self.gives})

    def marker(self):
        """For a body of equal links and yaw joints."""
        truth = self.simulation.rig.truth()
        if self.link is None:
            return complex(*truth.centre_m), truth.heading_rad
        directions = truth.head_yaw_rad - np.concatenate([[0], np.cumsum(truth.angles_rad)])
        links = self.simulation.core.settings.body.link_length_m * np.exp(1j * directions)
        centres = links / 2 - np.cumsum(links)
        return complex(*truth.centre_m) + complex(centres[self.link] - centres.mean()), float(
            directions[self.link]
        )
