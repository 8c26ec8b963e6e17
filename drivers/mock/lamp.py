"""gpiozero itself, on its mock pins."""

import errno
import importlib
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

BROKEN = "lamp-broken"


class MockLamp:
    """Hand `import_module` to the driver. While `broken()`, the import fails as lgpio's does in a service."""

    def __init__(self, broken: Callable[[], bool] = lambda: False) -> None:
        mock = importlib.import_module("gpiozero.pins.mock")
        self.pins = mock.MockFactory(pin_class=mock.MockPWMPin)
        self._broken = broken

    def import_module(self, name: str) -> Any:
        if self._broken():
            raise FileNotFoundError(errno.ENOENT, "No such file or directory", ".lgd-nfy-3")
        return SimpleNamespace(PWMLED=partial(importlib.import_module(name).PWMLED, pin_factory=self.pins))
