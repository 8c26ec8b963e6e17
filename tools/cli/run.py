"""`snakebot run`: the service."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from robot.errors import InputError, RunError
from robot.link.listener import listening
from robot.service.launch import Launch, spawn
from robot.service.side_processes import end_processes
from robot.service.supervisor import Supervisor
from robot.settings.configuration import load
from robot.settings.last_run import remember
from tools.cli.options import configuration_options, world_options, world_settings
from tools.sim.remote import is_serving

MOCK_START_S = 60.0


@click.command("run")
@configuration_options
@click.option("--mock", is_flag=True, help="Put simulated devices behind the drivers, in real time.")
@world_options
def command(
    config: str | None, sets: tuple[str, ...], mock: bool, world: str | None, inject: tuple[str, ...]
) -> None:
    """Run the service in the foreground. It starts idle, with torque off.

    \b
    Examples:
      snakebot run --config robot.yaml
      snakebot run --mock --world mujoco
      snakebot run --mock --inject 20:mute:servo=3,for=2
    """
    if (world or inject) and not mock:
        raise InputError("--world and --inject describe the mock robot; add --mock.")
    configuration = world_settings(load(config, sets, serving=True), world, inject)
    launch = Launch(configuration, mock)
    with listening(configuration.paths.socket) as listener, _mock_robot(launch) as processes:
        supervisor = Supervisor(launch, listener)
        supervisor.other_processes = processes
        remember(configuration)
        for sentence in configuration.overridden():
            supervisor.say(f"note: {sentence}")
        supervisor.say(f"Servos on {launch.port}, commands on {configuration.paths.socket}. Ctrl-C ends it.")
        status = supervisor.run()
    sys.exit(status)


@contextmanager
def _mock_robot(launch: Launch) -> Iterator[dict[str, int]]:
    """Start the mock robot's process, unless none is wanted or a `mockbus` is already serving."""
    paths = launch.configuration.paths
    if not launch.mock or is_serving(paths):
        yield {}
        return
    process = spawn("tools.sim.server", launch)
    try:
        give_up_s = time.monotonic() + MOCK_START_S
        while not is_serving(paths):
            if process.poll() is not None:
                sys.exit(process.returncode or 1)  # it has said why
            if time.monotonic() > give_up_s:
                raise RunError("The mock robot did not start.")
            time.sleep(0.02)
        yield {"mock": process.pid}
    finally:
        end_processes([process], 0.5)
