"""A simulation that a test steps and commands tick by tick, with no client in between."""

import itertools

from robot.link.messages import Drive
from tools.sim.simulation import Simulation


class SteppedSimulation(Simulation):
    def __init__(self, configuration, on_record=None):
        self.events = []
        self._holders = itertools.count(1)
        super().__init__(configuration, on_record)

    def tick(self):
        tick = super().tick()
        self.events += tick.outputs.events
        return tick

    def run(self, seconds, each_tick=None):
        end_s = self.last_tick.inputs.time_s + seconds - 1e-9
        while self.last_tick.inputs.time_s < end_s:
            tick = self.tick()
            if each_tick:
                each_tick(tick)

    def send(self, command):
        """Takes one tick, and gives the reply."""
        self.post(command)
        return self.tick().outputs.replies[-1]

    def drive(self, **fields):
        """Send a `Drive` once the robot has started. Unless `fields` say otherwise, it needs no renewing."""
        self.start()
        usual = {"holder": f"sim {next(self._holders)}", "issued_s": self.clock.now_s, "detach": True}
        return self.send(Drive(**usual | fields))
