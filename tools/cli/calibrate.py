"""`snakebot calibrate`."""

import click

from tools.cli.lazy import LazyGroup

PARTS = {name: f"calibrate_{name}:command" for name in ("joints", "imu", "servos", "ground", "camera")}


@click.group("calibrate", cls=LazyGroup, places=PARTS)
def command() -> None:
    """Measure the joints, the IMU, the servos, the ground or the lens, and save the result."""
