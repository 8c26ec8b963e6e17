"""The head lamp, dimmed through gpiozero. A lamp that fails is a warning, and is tried again."""

import importlib
import os
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from drivers.clock import Clock
from drivers.retry import Retry
from drivers.trouble import Fault, Trouble

_HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm")  # of a Pi 5, and of the earlier ones
_MOST_CHIPS = 64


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
        self._pins: Any = None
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
                gpiozero = self._import("gpiozero")
                self._pins = self._pins or self._header_pins()
                self._led = gpiozero.PWMLED(self._pin, frequency=None, pin_factory=self._pins)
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
                # Software PWM wakes a thread at every period, even with nothing to switch.
                self._led.frequency = self._pwm_hz if 0 < level < 1 else None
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

    def _header_pins(self) -> Any:
        """gpiozero guesses the chip's number, which varies with the kernel. None leaves the choice to it."""
        if os.environ.get("GPIOZERO_PIN_FACTORY", "lgpio") != "lgpio":
            return None
        try:
            chips = _header_chips(self._import("lgpio"))
        except ImportError:
            return None
        if not chips:
            return None
        pins = self._import("gpiozero.pins.lgpio").LGPIOFactory(chip=chips[0])
        if pins.chip not in chips:  # up to version 2.0.1, it ignores what it is asked for
            pins.close()
            raise OSError(
                f"this gpiozero insists on gpiochip{pins.chip}, but the header is gpiochip{chips[0]}"
            )
        return pins

    def _fail(self, seen: str) -> None:
        if "No module named" in seen:
            remedy = (
                "Run install-pi.sh, which takes gpiozero and lgpio from apt, or set light.enabled to false"
            )
        elif "insists on gpiochip" in seen or "can not open gpiochip" in seen:
            remedy = "Run `sudo apt install python3-gpiozero` for its newest version, and join the group gpio"
        elif ".lgd-nfy" in seen:
            remedy = "lgpio makes a pipe in the working directory, so start in one that is writable"
        else:
            remedy = (
                "Check light.pin, that no other program holds the pin, and that the user is in group gpio"
            )
        self.trouble = Trouble(Fault.LAMP_FAILED, f"lamp on GPIO {self._pin}", seen.rstrip("."), remedy)
        self._retry.fail()


def _header_chips(lgpio: Any) -> list[int]:
    """Each N for which /dev/gpiochipN has the header's pins. One may be a link to another."""
    numbers = []
    for number in range(_MOST_CHIPS):
        with suppress(lgpio.error):
            handle = lgpio.gpiochip_open(number)
            label = lgpio.gpio_get_chip_info(handle)[3]
            lgpio.gpiochip_close(handle)
            if label.startswith(_HEADER_LABELS):
                numbers.append(number)
    return numbers
