"""All the mock servos of one robot, with their supply. It meets a world only through `advance`."""

from collections.abc import Sequence
from random import Random

from drivers.mock.mechanics import Floats, Motors
from drivers.mock.st3035.drives import Drives
from drivers.mock.st3035.figures import Battery, Mounting, Quirks, ServoRatings
from drivers.mock.st3035.instructions import Answer, Listeners, obey
from drivers.mock.st3035.servo import MockServo
from drivers.st3035.protocol import Frame
from drivers.st3035.registers import RATED_V

_SLOW_STEP_S = 0.05
_RESET_V = 3.5  # below this a servo's processor stops


class ServoBank:
    """`servos` runs from head to tail. Set the public attributes to inject faults."""

    def __init__(
        self,
        mountings: Sequence[Mounting],
        ratings: Sequence[ServoRatings] | None = None,
        quirks: Quirks | None = None,
        seed: int = 0,
    ) -> None:
        self.powered = True
        self.reach: int | None = None  # a broken lead: only this many servos have data and power
        self.supply_v = RATED_V  # with no load; a battery takes its place
        self.supply_ohm = 0.05
        self.battery: Battery | None = None

        self.current_a = 0.0
        self.quirks = quirks or Quirks()
        self._drives = Drives(ratings or [ServoRatings()] * len(mountings))
        self.servos = [MockServo(i, each, self._drives, self.quirks) for i, each in enumerate(mountings)]
        self._random = Random(seed)
        self._unaged_s = 0.0

    @property
    def goal_writes(self) -> int:
        return sum(servo.goal_writes for servo in self.servos)

    @property
    def eeprom_saves(self) -> int:
        return sum(servo.eeprom_saves for servo in self.servos)

    @property
    def any_torque_on(self) -> bool:
        return any(servo.torque_on for servo in self.servos)

    def advance(self, step_s: float, angles_rad: Floats, rates_rad_s: Floats) -> Motors:
        """Call before each step of the world. The same `Motors` comes back each time, changed in place."""
        self._unaged_s += step_s
        if self._unaged_s >= _SLOW_STEP_S:
            self._age(self._unaged_s)
            self._unaged_s = 0.0
        return self._drives.advance(step_s, angles_rad, rates_rad_s)

    def hear(self, request: Frame, baud: int | None) -> list[Answer]:
        """Act on a request that was sent at `baud`. None stands for whatever rate each servo is set to."""
        self._switch_power()
        listeners: Listeners = {}
        for servo in self.servos:
            awake = servo.powered and servo.silent_s <= self._unaged_s
            if awake and not servo.deaf and (baud == servo.baud or baud is None):
                twins = listeners.get(servo.id)
                listeners[servo.id] = [*twins, servo] if twins else [servo]
        return obey(request, listeners, self.quirks)

    def _switch_power(self) -> None:
        reach = 0 if not self.powered else len(self.servos) if self.reach is None else self.reach
        for index, servo in enumerate(self.servos):
            powered = index < reach and servo.plugged and servo.volts > _RESET_V
            if powered != servo.powered:
                servo.powered = powered
                servo.restart(self.quirks.start_s + self._unaged_s)

    def _age(self, step_s: float) -> None:
        self._switch_power()
        shafts = self._drives.shafts()
        idle_a = sum(servo.ratings.idle_current_a for servo in self.servos if servo.powered)
        self.current_a = idle_a + sum(shaft[3] for shaft in shafts)
        source_v = self.supply_v
        if self.battery:
            self.battery.charge -= self.current_a * step_s / 3600 / self.battery.capacity_ah
            source_v = self.battery.open_circuit_v()
        volts = max(source_v - self.supply_ohm * self.current_a, 0.0)
        for servo, shaft in zip(self.servos, shafts, strict=True):
            servo.silent_s = max(servo.silent_s - step_s, 0.0)
            servo.age(step_s, shaft, volts if servo.forced_v is None else servo.forced_v, self._random)
