"""`snakebot calibrate imu`."""

import click
import msgspec

from robot.errors import InputError, RunError
from robot.settings.calibration import ImuCalibration
from robot.settings.configuration import Configuration
from robot.settings.paths import is_served
from tools.bringup.bus_access import mock_option, require_mock
from tools.bringup.imu_access import FREE_THE_DEVICES, open_imu
from tools.bringup.imu_dialogue import guided, unguided, with_earlier
from tools.bringup.imu_turns import FEWEST_TURNS, MOST_TURNS
from tools.bringup.owner import attending
from tools.bringup.saving import save_part, saved_note
from tools.cli.options import Number, configured, json_option
from tools.cli.printing import print_json, print_table

_AXES = {
    "x": (1, 0, 0),
    "-x": (-1, 0, 0),
    "y": (0, 1, 0),
    "-y": (0, -1, 0),
    "z": (0, 0, 1),
    "-z": (0, 0, -1),
}
_OPTIONAL_ROWS = (
    ("Gyro scale", "gyro_scale", "× {:.4f}", "add --turns 5"),
    (
        "Bias with heat",
        "gyro_bias_deg_s_per_c",
        "{0[0]:.3f}, {0[1]:.3f}, {0[2]:.3f}°/s for each °C on the chip's axes",
        "begin cold, and add --warm-up 5",
    ),
    (
        "Accelerometer",
        "accelerometer_offset_mg",
        "off by {0[0]:z.0f}, {0[1]:z.0f}, {0[2]:z.0f} mg on the chip's axes",
        "hold the guided poses steadily",
    ),
)


@click.command("imu")
@click.option("--no-prompt", is_flag=True, help="It lies still on a level floor now: use that pose alone.")
@click.option(
    "--forward",
    type=click.Choice(list(_AXES), case_sensitive=False),
    help="With --no-prompt: the axis printed on the board that points to the nose.",
)
@click.option(
    "--turns",
    type=click.IntRange(FEWEST_TURNS, MOST_TURNS),
    help="Also measure the gyro's scale, while you turn the robot round this many times.",
)
@click.option(
    "--warm-up",
    "warm_up_min",
    type=Number(0.1, 60),
    metavar="MINUTES",
    help="Also measure how the bias follows heat, while the robot lies still for this long. Begin cold.",
)
@mock_option
@json_option
@configured
def command(
    configuration: Configuration,
    no_prompt: bool,
    forward: str | None,
    turns: int | None,
    warm_up_min: float | None,
    mock: bool,
    as_json: bool,
) -> None:
    """Measure the gyro's bias, and find how the IMU is mounted while you tilt the head. Nothing is driven.

    A mounting within 3° of square is taken as square. With --no-prompt that is 8.5°, since one pose cannot
    tell a tilt from the accelerometer's offset. What is not measured this time is kept from the last. With
    --mock, the mock robot is tilted and turned for you.

    \b
    Examples:
      snakebot calibrate imu
      snakebot calibrate imu --turns 5 --warm-up 5
      snakebot calibrate imu --no-prompt --forward -y
    """
    settings, warm_up_s = configuration.settings.imu, 60 * (warm_up_min or 0.0)
    if forward and not no_prompt:
        raise click.UsageError("--forward goes with --no-prompt; the guided poses find it.")
    if turns and no_prompt:
        raise click.UsageError("--turns needs you to turn the robot when asked; leave out --no-prompt.")
    if settings.model == "none":
        raise InputError("`imu.model` is none, so there is no IMU to calibrate.")
    if is_served(configuration.paths.socket):
        raise RunError(f"The service is using the IMU. {FREE_THE_DEVICES}.")
    if mock:
        require_mock(configuration)
    with open_imu(configuration, mock, (0.0, 0.0, 0.0)) as imu:
        if no_prompt:
            found = unguided(imu, settings, _AXES[forward] if forward else None, warm_up_s)
        else:
            with attending(configuration, mock) as owner:
                found = guided(imu, owner, settings, turns or 0, warm_up_s)
    saved = with_earlier(found, configuration.calibration.imu)
    path = save_part(configuration, imu=saved)
    if warm_up_s and found.gyro_bias_deg_s_per_c is None:
        raise RunError(
            "The chip's temperature changed too little to show how its bias follows heat. Let the robot cool, "
            f"switch it on, and run this at once, or with a longer --warm-up. All else was saved in {path}."
        )

    assumed = no_prompt and not forward
    if as_json:
        print_json(msgspec.structs.asdict(saved) | {"forward_assumed": assumed, "file": path})
        return
    print_table(_rows(found, saved))
    if assumed:
        click.echo("Which way the nose points was assumed. Heading needs no more; 3-D gaits need --forward.")
    click.echo(saved_note(path))


def _rows(found: ImuCalibration, saved: ImuCalibration) -> list[tuple[str, str]]:
    rows = [
        ("Mounting", "roll {:g}°, pitch {:g}°, yaw {:g}°".format(*saved.mounting_deg)),
        ("Gyro bias", "{:.2f}, {:.2f}, {:.2f}°/s about forward, left and up".format(*saved.gyro_bias_deg_s)),
    ]
    for title, field, form, how in _OPTIONAL_ROWS:
        if (value := getattr(saved, field)) is None:
            rows.append((title, f"not measured: {how}"))
        else:
            rows.append((title, form.format(value) + ("" if getattr(found, field) else ", kept from before")))
    return rows
