"""`snakebot calibrate`."""

import click

from tools.cli.lazy import LazyGroup

PARTS = {name: f"calibrate_{name}:command" for name in ("joints", "imu", "servos", "ground")}


@click.group("calibrate", cls=LazyGroup, places=PARTS)
def command() -> None:
    """Measure the joints, the IMU, the servos or the ground, and save the result."""
