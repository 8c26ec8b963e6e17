"""`snakebot calibrate imu`."""

import click
import msgspec

from robot.errors import InputError, RunError
from robot.settings.configuration import Configuration
from robot.settings.paths import is_served
from tools.bringup.bus_access import mock_option, require_mock
from tools.bringup.imu_access import FREE_THE_DEVICES, open_imu
from tools.bringup.imu_survey import from_lying, guide, measure_lying
from tools.bringup.owner import attending
from tools.bringup.saving import save_part, saved_note
from tools.cli.options import configured, json_option, print_json, print_table

_AXES = {
    "x": (1, 0, 0),
    "-x": (-1, 0, 0),
    "y": (0, 1, 0),
    "-y": (0, -1, 0),
    "z": (0, 0, 1),
    "-z": (0, 0, -1),
}


@click.command("imu")
@click.option("--no-prompt", is_flag=True, help="It lies still on a level floor now: use that pose alone.")
@click.option(
    "--forward",
    type=click.Choice(list(_AXES), case_sensitive=False),
    help="With --no-prompt: the axis printed on the board that points to the nose.",
)
@mock_option
@json_option
@configured
def command(
    configuration: Configuration, no_prompt: bool, forward: str | None, mock: bool, as_json: bool
) -> None:
    """Measure the gyro's bias, and find how the IMU is mounted while you tilt the head. Nothing is driven.

    A mounting within 3° of square is taken as square. With --no-prompt that is 8.5°, since one pose cannot
    tell a tilt from the accelerometer's offset. With --mock, the mock robot's head is tilted for you.

    \b
    Examples:
      snakebot calibrate imu
      snakebot calibrate imu --no-prompt --forward -y
    """
    settings = configuration.settings.imu
    if forward and not no_prompt:
        raise click.UsageError("--forward goes with --no-prompt; the guided poses find it.")
    if settings.model == "none":
        raise InputError("`imu.model` is none, so there is no IMU to calibrate.")
    if is_served(configuration.paths.socket):
        raise RunError(f"The service is using the IMU. {FREE_THE_DEVICES}.")
    if mock:
        require_mock(configuration)
    with open_imu(configuration, mock, (0.0, 0.0, 0.0)) as imu:
        if no_prompt:
            found = from_lying(measure_lying(imu), _AXES[forward] if forward else None, settings.mounting_deg)
        else:
            imu.measure(0.0)  # a missing chip is told before the owner is asked for anything
            with attending(configuration, mock) as owner:
                found = guide(imu, owner)
    path = save_part(configuration, imu=found)

    assumed = no_prompt and not forward
    if as_json:
        print_json(msgspec.structs.asdict(found) | {"forward_assumed": assumed, "file": path})
        return
    print_table(
        [
            ("Mounting", "roll {:g}°, pitch {:g}°, yaw {:g}°".format(*found.mounting_deg)),
            (
                "Gyro bias",
                "{:.2f}, {:.2f}, {:.2f}°/s about forward, left and up".format(*found.gyro_bias_deg_s),
            ),
        ]
    )
    if assumed:
        click.echo("Which way the nose points was assumed. Heading needs no more; 3-D gaits need --forward.")
    click.echo(saved_note(path))
