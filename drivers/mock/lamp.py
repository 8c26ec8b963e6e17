"""gpiozero itself, on mock pins that belong to one of several GPIO chips."""

import errno
import importlib
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

BROKEN = "lamp-broken"


class MockLamp:
    """Hand `import_module` to the driver. While `broken()`, the import fails as lgpio's does in a service.

    The chips are numbered as on a Pi 5 with a recent kernel, so gpiozero's own guess misses `pins`.
    """

    def __init__(self, broken: Callable[[], bool] = lambda: False) -> None:
        mock = importlib.import_module("gpiozero.pins.mock")
        self.pins, self._other_pins = (mock.MockFactory(pin_class=mock.MockPWMPin) for _ in range(2))
        self.labels = {0: "gpio-brcmstb@107d508500", 15: "pinctrl-rp1"}
        self.heeds_chip = True  # as gpiozero does after version 2.0.1
        self._broken = broken

    def import_module(self, name: str) -> Any:
        if self._broken():
            raise FileNotFoundError(errno.ENOENT, "No such file or directory", ".lgd-nfy-3")
        return {
            "gpiozero": SimpleNamespace(PWMLED=self._led),
            "gpiozero.pins.lgpio": SimpleNamespace(LGPIOFactory=self._factory),
            "lgpio": SimpleNamespace(
                error=LookupError,
                gpiochip_open=self._open_chip,
                gpio_get_chip_info=lambda chip: [0, 54, f"gpiochip{chip}", self.labels[chip]],
                gpiochip_close=lambda _: 0,
            ),
        }[name]

    def _open_chip(self, chip: int) -> int:
        if chip not in self.labels:
            raise LookupError("can not open gpiochip")
        return chip

    def _factory(self, chip: int = 0) -> Any:
        chip = self._open_chip(chip if self.heeds_chip else 0)
        pins = self.pins if self.labels[chip].startswith("pinctrl") else self._other_pins
        pins.chip = chip
        return pins

    def _led(self, pin: int, frequency: int | None, pin_factory: Any = None) -> Any:
        gpiozero = importlib.import_module("gpiozero")
        return gpiozero.PWMLED(pin, frequency=frequency, pin_factory=pin_factory or self._factory())
