"""`calibrate imu --turns 5 --warm-up 1` on the simulated clock, from power-on. It needs only the mock's IMU."""

import math
from collections.abc import Callable
from typing import Any

from control.body import GRAVITY_M_S2
from drivers.imu.sampler import PERIOD_S, ImuSampler
from drivers.mock.clock import SimulatedClock
from drivers.mock.i2c import MockSmbus, SteppedSampler
from robot.settings.configuration import Configuration
from tools.bringup.imu_access import Imu
from tools.bringup.imu_dialogue import guided
from tools.bringup.owner import Gestures, Owner
from tools.sim.hands import HeadHold
from tools.sim.imu_part import build_i2c
from tools.sim.requests import HoldHead, MockState, TurnRound

TURNS, WARM_UP_S = 5, 60.0

_READING_S = 2.0  # that an owner takes over each request
# The gestures of the head do not look at the robot.
_UNSEEN = MockState(0.0, (0.0, 0.0), 0.0, (0.0, 0.0, 0.0), [], (0.0, 0.0, 0.0), [], False)


class HeldImu(Owner):
    """The mock's head alone on a level floor, with an owner who does what is asked and says nothing."""

    def __init__(self, configuration: Configuration) -> None:
        super().__init__(None)
        settings, clock, own_clock = configuration.settings, SimulatedClock(), SimulatedClock()
        self._time_s = clock.now_s
        self._head = HeadHold(configuration.sim.seed)
        self._wires = build_i2c(settings, configuration.sim, clock.now_s)
        bus = MockSmbus(self._wires, own_clock)
        sampler = ImuSampler(
            lambda: bus, own_clock, settings.imu.model, settings.imu.address, (0.0, 0.0, 0.0)
        )
        self._sampler = SteppedSampler(sampler, own_clock, clock, self._catch_up)
        self.imu = Imu(self._sampler.collect, clock)

    def tell(self, text: str) -> None:
        """Nobody is reading."""

    def ask(self, text: str, gestures: Gestures | None, meanwhile: Callable[[], None]) -> str:
        clock = self.imu.clock
        read_s = clock.monotonic() + _READING_S
        while clock.monotonic() < read_s:
            meanwhile()
        self._catch_up(clock.monotonic())
        for gesture in gestures(_UNSEEN) if gestures else []:
            match gesture:
                case HoldHead((roll, pitch, yaw)):
                    self._head.take_to((math.radians(roll), math.radians(pitch), math.radians(yaw)))
                case TurnRound(turns):
                    self._head.carry_round(turns)
            while self._head.is_moving:
                meanwhile()
                self._catch_up(clock.monotonic())
        return ""

    def _catch_up(self, time_s: float) -> None:
        assert self._wires.chip
        while self._time_s + PERIOD_S <= time_s:
            self._time_s += PERIOD_S
            self._sampler.run_until(self._time_s)
            felt = self._head.felt(PERIOD_S, (0.0, 0.0, 0.0), (0.0, 0.0, GRAVITY_M_S2))
            self._wires.chip.sensor.feel(PERIOD_S, *felt)


def calibrate_imu_simulation(configuration: Configuration) -> dict[str, Any]:
    """The settings that it finds, by dotted key. Raises RunError where the command would refuse."""
    if configuration.settings.imu.model == "none":
        return {}
    held = HeldImu(configuration)
    return guided(held.imu, held, configuration.settings.imu, TURNS, WARM_UP_S).changes()
