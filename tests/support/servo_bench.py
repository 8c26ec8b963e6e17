"""Mock servos on a bench, each turning nothing but its own rotor, with the real driver in front of them."""

import select
import threading
import time
from contextlib import contextmanager

import numpy as np

from drivers.mock.clock import SimulatedClock
from drivers.mock.st3035.bank import ServoBank
from drivers.mock.st3035.endpoint import TerminalEndpoint
from drivers.mock.st3035.figures import Mounting, Quirks
from drivers.mock.st3035.port import SimulatedPort
from drivers.mock.st3035.wire import Wire
from drivers.st3035.bus import Bus
from drivers.st3035.chain import ServoChain


class Bench:
    def __init__(
        self, servos=4, adapter="waveshare", echo=False, figures=None, seed=0, step_s=0.005, **quirks
    ):
        """`servos` is a number of servos, or their mountings."""
        mountings = [Mounting(i + 1) for i in range(servos)] if isinstance(servos, int) else servos
        self.clock = SimulatedClock()
        self.bank = ServoBank(mountings, figures and [figures] * len(mountings), Quirks(**quirks), seed)
        self.servos = self.bank.servos
        self.wire = Wire(self.bank, adapter, echo, seed)
        self.angles = np.zeros(len(mountings))
        self.rates = np.zeros(len(mountings))
        self.step_s = step_s
        self.time_s = 0.0

    def catch_up(self, time_s):
        step = self.step_s
        while self.time_s + step <= time_s:
            motors = self.bank.advance(step, self.angles, self.rates)
            error = motors.target_rad - self.angles
            beyond = np.copysign(np.maximum(np.abs(error) - motors.play_rad / 2, 0), error)
            drive = np.maximum(
                np.minimum(motors.stiffness_nm_rad * beyond, motors.limit_nm), -motors.limit_nm
            )
            momentum = motors.inertia_kg_m2 * self.rates + step * drive
            momentum = np.copysign(np.maximum(np.abs(momentum) - step * motors.friction_nm, 0), momentum)
            self.rates = momentum / (motors.inertia_kg_m2 + step * motors.damping_nm_s)
            self.angles = self.angles + step * self.rates
            self.time_s += step

    def wait(self, seconds):
        self.clock.sleep(seconds)
        self.catch_up(self.clock.now_s)

    def plug_only(self, index):
        """Leave one servo on the bus, as when numbering them. None plugs them all in."""
        for place, servo in enumerate(self.servos):
            servo.plugged = index in (None, place)

    def open_port(self, baud=1_000_000):
        return SimulatedPort(self.wire, self.clock, self.catch_up, baud)

    def bus(self):
        return Bus(self.open_port(), self.clock)

    @contextmanager
    def on_terminal(self, link):
        """Serve the bench in real time from a thread."""
        endpoint = TerminalEndpoint(self.wire, link)
        stop = threading.Event()

        def serve():
            start_s = time.monotonic() - self.time_s
            while not stop.is_set():
                wait_s = min(endpoint.due_s() - time.monotonic(), 0.02)
                select.select(endpoint.descriptors(), [], [], max(wait_s, 0))
                endpoint.serve(time.monotonic())
                self.catch_up(time.monotonic() - start_s)

        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield str(link)
        finally:
            stop.set()
            thread.join()
            endpoint.close()


class Loop:
    """Ticks a ServoChain as the firmware does, and checks on every tick that it keeps its deadline."""

    def __init__(self, bench, ids=None, rate_hz=100, reads="auto", torque_limit=1.0, baud=1_000_000):
        self.bench = bench
        self.ids = ids or [servo.id for servo in bench.servos]
        self.period_s = 1 / rate_hz
        self.chain = ServoChain(
            lambda: bench.open_port(baud),
            bench.clock,
            self.ids,
            name="bench",
            baud=baud,
            period_s=self.period_s,
            reads=reads,
            speed_steps_s=2730,
            torque_limit=torque_limit,
        )
        self.report = None
        self.seen = set()  # the name of every trouble so far

    def tick(self, goals=None):
        clock = self.bench.clock
        start_s = clock.now_s
        deadline_s = start_s + 0.85 * self.period_s
        self.report = self.chain.read(deadline_s)
        self.chain.write(goals(start_s) if callable(goals) else goals)
        assert clock.now_s <= deadline_s + 1e-9
        self.seen.update(trouble.name for trouble in self.report.troubles)
        self.bench.wait(start_s + self.period_s - clock.now_s)
        return self.report

    def run(self, seconds, goals=None):
        return [self.tick(goals) for _ in range(round(seconds / self.period_s))]

    def until(self, condition, within_s, goals=None):
        for _ in range(round(within_s / self.period_s)):
            if condition(self.tick(goals)):
                return self
        raise AssertionError(f"not within {within_s} s: {self.report}")

    def start(self, within_s=1.0):
        return self.until(lambda report: report.ready, within_s)

    def troubles(self):
        return [(trouble.name, trouble.part) for trouble in self.report.troubles]
