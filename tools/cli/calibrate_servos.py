"""`snakebot calibrate servos`."""

from collections.abc import Sequence
from statistics import mean

import click
import msgspec

from drivers.st3035.release import broadcast_torque_off
from robot.errors import InputError, RunError, SettingError
from robot.settings.calibration import ServoCalibration
from robot.settings.configuration import Configuration
from robot.settings.dotted_keys import flatten, with_changes
from robot.settings.sections import Joint
from tools.bringup.bus_access import mock_option, open_bus
from tools.bringup.nudge import refuse_if_latched
from tools.bringup.owner import refuse_unless_at_terminal
from tools.bringup.saving import save_part, saved_note
from tools.bringup.servo_survey import SWING_DEG, measure_servo, refuse_unless_on_belly
from tools.cli.options import configured, json_option
from tools.cli.printing import print_json, print_table


@click.command("servos")
@click.option(
    "--joint",
    "numbers",
    type=click.IntRange(1),
    multiple=True,
    help="The joint to move, from 1 at the head; repeatable. Left out: the last yaw joint.",
)
@click.option(
    "--no-prompt", is_flag=True, help="Start moving without asking. With no terminal, this is needed."
)
@mock_option
@json_option
@configured
def command(
    configuration: Configuration, numbers: tuple[int, ...], no_prompt: bool, mock: bool, as_json: bool
) -> None:
    """Measure the servos' lag, play, top speed and acceleration. This MOVES a joint, by 20° to either side.

    Lay the robot straight on its belly, with room around it. Each joint takes about 15 s, and the others stay
    limp. Of several joints, the mean lag and play are saved, and the lowest speed and acceleration, as
    at 12 V.

    \b
    Examples:
      snakebot calibrate servos
      snakebot calibrate servos --joint 1 --joint 9 --no-prompt --json
    """
    joints = _choose(configuration.settings.body.joints, numbers)
    refuse_if_latched(configuration.paths.state)
    if not no_prompt:
        refuse_unless_at_terminal()
    with open_bus(configuration, mock) as bus:
        names = ", ".join(f"joint {number} (servo {joint.id})" for number, joint in joints.items())
        click.echo(f"This moves {names} by {SWING_DEG:g}° to either side. Ctrl-C lets go.", err=True)
        if not no_prompt:
            click.confirm("Is it clear?", default=True, abort=True, err=True)
        broadcast_torque_off(bus.port, bus.clock)
        refuse_unless_on_belly(configuration, mock)
        each = {number: measure_servo(bus, configuration, joint) for number, joint in joints.items()}
    found = ServoCalibration(
        lag_s=round(mean(one.lag_s for one in each.values()), 4),
        play_deg=round(mean(one.play_deg for one in each.values()), 2),
        top_speed_deg_s=round(min(one.top_speed_deg_s for one in each.values()), 0),
        acceleration_deg_s2=round(min(one.acceleration_deg_s2 for one in each.values()), 0),
    )
    try:
        with_changes(configuration.settings, flatten(found, "servo."))
    except SettingError as error:
        raise RunError(f"The result cannot be right, so nothing was saved: {error}") from None
    path = save_part(configuration, servo=found)

    if as_json:
        print_json(msgspec.structs.asdict(found) | {"joints": each, "file": path})
        return
    rows = {f"joint {number}": one for number, one in each.items()} if len(each) > 1 else {}
    print_table(
        (_row(name, one) for name, one in (rows | {"saved": found}).items()),
        ("", "lag", "play", "top speed", "acceleration"),
    )
    click.echo(f"Torque is off. {saved_note(path)}")


def _choose(joints: Sequence[Joint], numbers: Sequence[int]) -> dict[int, Joint]:
    """The last yaw joint swings the least mass, and lifts none."""
    if max(numbers, default=0) > len(joints):
        raise InputError(f"--joint is {max(numbers)}, but the settings list {len(joints)} joints.")
    yaw = [number for number, joint in enumerate(joints, 1) if joint.axis == "yaw"]
    return {number: joints[number - 1] for number in numbers or yaw[-1:] or [len(joints)]}


def _row(name: str, found: ServoCalibration) -> list[str]:
    lag, play = f"{found.lag_s * 1000:.0f} ms", f"{found.play_deg:.2f}°"
    return [name, lag, play, f"{found.top_speed_deg_s:.0f}°/s", f"{found.acceleration_deg_s2:.0f}°/s²"]
