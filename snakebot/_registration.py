"""Offers `Snake-v0` to Gymnasium without importing it, since a plugin brings this package into the real loop."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any


def register() -> None:
    """`gymnasium.make("snakebot:…")` only imports this package, which does nothing the second time."""
    if gymnasium := sys.modules.get("gymnasium"):
        gymnasium.register("Snake-v0", "tools.lab.learning.environment:SnakeEnvironment")
    else:
        sys.meta_path.insert(0, _AfterGymnasium())


class _AfterGymnasium:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name != "gymnasium" or not (found := PathFinder.find_spec(name, path)):
            return None
        loader: Any = found.loader
        execute = loader.exec_module

        def execute_and_register(module: ModuleType) -> None:
            execute(module)
            register()

        loader.exec_module = execute_and_register
        return found
