"""The protections that a servo has of its own. Losing the host is not among them."""

from drivers.mock.st3035.figures import Quirks
from drivers.mock.st3035.memory import Memory
from drivers.st3035 import registers as reg
from drivers.st3035.protocol import CURRENT_FLAG, HEAT_FLAG, OVERLOAD_FLAG, VOLTAGE_FLAG


class Protection:
    def __init__(self, memory: Memory, quirks: Quirks) -> None:
        self.flags = 0
        self._live = memory.live
        self._memory = memory
        self._quirks = quirks
        self._overload_s = self._overcurrent_s = 0.0

    def watch(self, step_s: float, duty: float, current_a: float, volts: float, temperature_c: float) -> None:
        live = self._live
        overloaded = abs(duty) * 100 > live[reg.OVERLOAD_LOAD.address]
        self._overload_s = self._overload_s + step_s if overloaded else 0.0
        if self._overload_s * 100 > live[reg.OVERLOAD_TIME.address]:
            self.flags |= OVERLOAD_FLAG
        overdrawn = current_a > self._memory[reg.MAX_CURRENT] * reg.AMPS_PER_COUNT
        self._overcurrent_s = self._overcurrent_s + step_s if overdrawn else 0.0
        if self._overcurrent_s * 100 > live[reg.OVERCURRENT_TIME.address]:
            self.flags |= CURRENT_FLAG

        hottest_c = live[reg.MAX_TEMPERATURE.address]
        if temperature_c > hottest_c:
            self.flags |= HEAT_FLAG
        elif temperature_c < hottest_c - self._quirks.heat_hysteresis_c:
            self.flags &= ~HEAT_FLAG
        if live[reg.MIN_VOLTAGE.address] <= volts * 10 <= live[reg.MAX_VOLTAGE.address]:
            self.flags &= ~VOLTAGE_FLAG
        else:
            self.flags |= VOLTAGE_FLAG

    def notice(self, event: str) -> None:
        """Clear an overload or over-current, if `event` is what does so on this servo."""
        if event in ("power_cycle", self._quirks.overload_clears_by):
            self.flags &= ~(OVERLOAD_FLAG | CURRENT_FLAG)
            self._overload_s = self._overcurrent_s = 0.0

    @property
    def tripped(self) -> int:
        return self.flags & self._live[reg.PROTECTIONS.address]

    def allowed_share(self) -> float | None:
        """The most duty that the protections leave, or None if they have cut the output."""
        tripped = self.tripped
        if tripped & ~OVERLOAD_FLAG:
            return None
        return self._live[reg.OVERLOAD_DRIVE.address] / 100 if tripped else 1.0
