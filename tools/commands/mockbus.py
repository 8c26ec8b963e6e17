"""`snakebot mockbus`: the mock robot on its own."""

import contextlib
import signal

import click

from tools.commands.options import configuration_options
from tools.configuration import load


@click.command()
@click.option("--port", "device", metavar="DEVICE", help="Serve on this serial port, not a pseudo-terminal.")
@click.option("--world", type=click.Choice(["planar", "mujoco"]), help="The physics that the servos move in.")
@click.option(
    "--inject", multiple=True, metavar="FAULT", help="A fault, as `mock inject` takes it; repeatable."
)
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

    configuration = load(config, sets, serving=True)
    if world:
        configuration = configuration.changed({"sim.world": world}, "--world")
    if inject:
        configuration = configuration.changed(
            {"sim.faults": [*configuration.sim.faults, *inject]}, "--inject"
        )
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)

    def announce(port: str) -> None:
        click.echo(port)
        click.echo(f"Serving {len(configuration.settings.body.joints)} mock servos. Ctrl-C ends.", err=True)

    with contextlib.suppress(KeyboardInterrupt):
        play_robot(configuration, device, announce)
