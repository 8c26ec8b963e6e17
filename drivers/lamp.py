"""The head lamp, dimmed through gpiozero. A lamp that fails is a warning, and is tried again."""

import importlib
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from drivers.clock import Clock
from drivers.retry import Retry
from drivers.trouble import Fault, Trouble


class LampDriver:
    def __init__(
        self,
        pin: int,
        pwm_hz: int,
        import_module: Callable[[str], Any] = importlib.import_module,
        clock: Clock = time,
    ) -> None:
        self.trouble: Trouble | None = None
        self._pin = pin
        self._pwm_hz = pwm_hz
        self._import = import_module
        self._retry = Retry(clock)
        self._led: Any = None

    @property
    def level(self) -> float | None:
        """From 0 to 1, or None while the pin is not ours."""
        return None if self._led is None else float(self._led.value)

    def tend(self) -> None:
        """Take the pin, with the lamp off, if that has not been done and a try is due."""
        if self._led is not None or not self._retry.due():
            return
        # gpiozero turns the failure of its best back end into a warning, and then fails on a worse one.
        with warnings.catch_warnings(record=True) as fallbacks:
            warnings.simplefilter("always")
            try:
                self._led = self._import("gpiozero").PWMLED(self._pin, frequency=self._pwm_hz)
            except Exception as error:  # each back end raises kinds of its own
                causes = [str(w.message) for w in fallbacks if w.category.__name__ == "PinFactoryFallback"]
                self._fail(causes[0] if causes else str(error))
            else:
                self.trouble = None
                self._retry.succeed()

    def dim(self, level: float) -> None:
        """Set the level, or leave the reason in `trouble`."""
        if self._led is not None:
            try:
                self._led.value = level
            except Exception as error:
                self._fail(str(error))
                self.close()

    def close(self) -> None:
        led, self._led = self._led, None
        if led is not None:
            for step in (led.off, led.close):
                with suppress(Exception):  # the pin has failed, and the pull-down keeps the lamp off
                    step()

    def _fail(self, seen: str) -> None:
        if "No module named" in seen:
            remedy = (
                "Run install-pi.sh, which takes gpiozero and lgpio from apt, or set light.enabled to false"
            )
        elif ".lgd-nfy" in seen:
            remedy = "lgpio makes a pipe in the working directory, so start in one that is writable"
        else:
            remedy = (
                "Check light.pin, that no other program holds the pin, and that the user is in group gpio"
            )
        self.trouble = Trouble(Fault.LAMP_FAILED, f"lamp on GPIO {self._pin}", seen.rstrip("."), remedy)
        self._retry.fail()
