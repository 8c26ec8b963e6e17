"""All that a script needs. A gait or a law imports from `snakebot.plugin`.

Each name is loaded when it is first used, so that a plugin brings none of the tools into the real loop.
"""

import pkgutil
from typing import TYPE_CHECKING, Any

from snakebot._registration import register

if TYPE_CHECKING:
    from tools.client import CutShort, InputError, Robot, RunError
    from tools.logs.arrays import load as load_log
    from tools.sim.client import simulate

__all__ = ["CutShort", "InputError", "Robot", "RunError", "load_log", "simulate"]

_PLACES = {"load_log": "tools.logs.arrays:load", "simulate": "tools.sim.client:simulate"}

register()


def __getattr__(name: str) -> Any:
    if name == "plugin":
        return pkgutil.resolve_name("snakebot.plugin:")
    if name not in __all__:
        raise AttributeError(f"module 'snakebot' has no attribute {name!r}")
    return pkgutil.resolve_name(_PLACES.get(name, f"tools.client:{name}"))


def __dir__() -> list[str]:
    return [*__all__, "plugin"]
