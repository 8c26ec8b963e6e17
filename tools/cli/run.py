"""`snakebot run`: the service."""

import sys
from contextlib import ExitStack

import click

from robot.errors import InputError
from robot.link.listener import listening
from robot.service.devices import Devices
from robot.service.launch import Launch
from robot.service.supervisor import Supervisor
from robot.settings.configuration import load
from robot.settings.last_run import remember
from tools.cli.options import configuration_options, world_options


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
    configuration, devices, processes = load(config, sets, serving=True), Devices(), {}
    with ExitStack() as stack:
        listener = stack.enter_context(listening(configuration.paths.socket))
        if mock:  # a real robot loads nothing of the simulator
            from tools.sim.devices import MockDevices
            from tools.sim.startup import mock_robot
            from tools.sim.world_choice import with_world

            configuration, devices = with_world(configuration, world, inject), MockDevices()
            processes = stack.enter_context(mock_robot(configuration))
        remember(configuration)
        status = Supervisor(Launch(configuration, devices), listener, processes).run()
    sys.exit(status)
