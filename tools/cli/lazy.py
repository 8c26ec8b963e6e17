"""A group whose subcommands load only when called, so that `estop` does not wait for numpy."""

import importlib
from collections.abc import Mapping
from typing import Any

import click


class LazyGroup(click.Group):
    def __init__(self, *arguments: Any, places: Mapping[str, str], **options: Any) -> None:
        """`places` gives each subcommand's `module:name` in tools.cli, in the order of the help."""
        super().__init__(*arguments, **options)
        self._places = places

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._places)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._places:
            return None
        module, _, name = self._places[cmd_name].partition(":")
        command: click.Command = getattr(importlib.import_module(f"tools.cli.{module}"), name)
        return command
