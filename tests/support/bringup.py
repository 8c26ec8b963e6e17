"""The bring-up commands against a mock robot inside the process, on the simulated clock."""

import contextlib
import json

from click.testing import CliRunner

from drivers.imu.sampler import ImuSampler
from drivers.mock.clock import SimulatedClock
from drivers.mock.i2c import MockSmbus, SteppedSampler
from robot.settings.configuration import load
from tools.bringup import bus_access, owner, servo_survey
from tools.bringup.doctor import head
from tools.bringup.imu_access import Imu
from tools.cli import calibrate_imu, snakebot
from tools.sim.requests import AskState
from tools.sim.rig import Rig
from tools.sim.server import Server


class Workshop:
    """`sets` say how the robot truly is. Commands get `config` alone, and Enter is always pressed."""

    def __init__(self, monkeypatch, *sets, config=None):
        self.config = config
        truth = load(config, sets)
        self.clock = SimulatedClock()
        self.rig = Rig(truth.settings, truth.sim, self.clock)
        self.servos = self.rig.servos.servos
        self.ask = Server(self.rig, None, None)._obey
        monkeypatch.setattr(bus_access, "open_port", lambda *_: self.rig.open_port())
        monkeypatch.setattr(bus_access, "time", self.clock)
        monkeypatch.setattr(bus_access, "is_serving", lambda _: True)
        monkeypatch.setattr(owner, "RemoteRobot", lambda _: contextlib.nullcontext(self))
        monkeypatch.setattr(owner, "typed_line", lambda: "")
        for module in (calibrate_imu, head, servo_survey):
            monkeypatch.setattr(module, "open_imu", self._open_imu)

    def truth(self):
        self.rig.catch_up(self.clock.now_s)
        return self.ask(AskState()).state

    def wait(self, seconds):
        self.clock.sleep(seconds)
        self.rig.catch_up(self.clock.now_s)

    def each_step(self, action):
        """Call `action` whenever the world takes a step."""
        step = self.rig._step
        self.rig._step = lambda step_s: (step(step_s), action())

    def at(self, time_s, action):
        waiting = [action]
        self.each_step(lambda: waiting and self.rig.time_s >= time_s and waiting.pop()())

    def run(self, words, *more):
        """What the command printed with --json. Its errors are raised."""
        options = ["--json", *(["--config", str(self.config)] if self.config else [])]
        self.result = CliRunner().invoke(
            snakebot, [*words.split(), *more, *options], standalone_mode=False, catch_exceptions=False
        )
        return json.loads(self.result.stdout.splitlines()[-1])

    @contextlib.contextmanager
    def _open_imu(self, configuration, _mock, mounting_deg):
        imu, own_clock = configuration.settings.imu, SimulatedClock(self.clock.now_s)
        bus = MockSmbus(self.rig.i2c, own_clock)
        sampler = ImuSampler(lambda: bus, own_clock, imu.model, imu.address, mounting_deg)
        self.rig._sampler = SteppedSampler(sampler, own_clock, self.clock, self.rig.catch_up)
        yield Imu(self.rig._sampler.collect, self.clock)
        self.rig._sampler = None
