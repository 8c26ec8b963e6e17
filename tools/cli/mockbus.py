"""`snakebot mockbus`: the mock robot on its own."""

import contextlib

import click

from robot.settings.configuration import load
from tools.cli.options import configuration_options, world_options
from tools.sim.world_choice import with_world


@click.command()
@click.option("--port", "device", metavar="DEVICE", help="Serve on this serial port, not a pseudo-terminal.")
@world_options
@configuration_options
def command(
    device: str | None, world: str | None, inject: tuple[str, ...], config: str | None, sets: tuple[str, ...]
) -> None:
    """Play the robot's servos on a port, until Ctrl-C.

    Prints the port's name. Any Feetech client can open it, `run --mock` drives this robot instead of
    starting its own, and `snakebot mock` looks at it and handles it.

    \b
    Examples:
      snakebot mockbus
      snakebot mockbus --set sim.from_shop=true      # to rehearse bring-up
      snakebot mockbus --port /dev/ttyUSB0 --inject drop:rate=0.05
    """
    from tools.sim.server import play_robot

    configuration = with_world(load(config, sets, serving=True), world, inject)

    def announce(port: str) -> None:
        click.echo(port)
        click.echo(f"Serving {len(configuration.settings.body.joints)} mock servos. Ctrl-C ends.", err=True)

    with contextlib.suppress(KeyboardInterrupt):
        play_robot(configuration, device, announce)
