"""`snakebot mock`: look at a running mock robot, break it, and handle it."""

import functools
from typing import Any

import click

from robot.settings.configuration import load
from robot.settings.sections import MOST_JOINTS
from tools.cli.options import Decorated, Number, configuration_options, json_option
from tools.cli.printing import print_json, print_table
from tools.sim.injection import KINDS, parse_injection
from tools.sim.remote import RemoteRobot
from tools.sim.requests import BendJoints, HoldHead, Release, TurnRound

ANGLE = Number(-180, 180)
JOINT = click.IntRange(1, MOST_JOINTS)


def _with_robot(function: Decorated) -> Decorated:
    """Add `--config` and `--set`, and pass the `robot` that a service started by hand would use."""

    @functools.wraps(function)
    def connected(config: str | None, sets: tuple[str, ...], **options: Any) -> None:
        with RemoteRobot(load(config, sets, serving=True).paths) as robot:
            function(robot=robot, **options)

    return configuration_options(connected)


def _list_of_faults() -> str:
    lines = ["\b", "Faults, with their keys and defaults (* takes servo=ID, and strikes all without it):"]
    for name, kind in KINDS.items():
        keys = ",".join(f"{key}={'?' if value is None else value}" for key, value in kind.keys.items())
        lines.append(f"  {name + '*' * kind.of_servos:<15}{keys:<23}{kind.meaning}")
    return "\n".join(lines)


@click.group()
def command() -> None:
    """Look at, break or handle the robot of `run --mock` or `mockbus`.

    \b
    Examples:
      snakebot mock truth
      snakebot mock inject mute:servo=3,for=2
      snakebot mock hand straight
    """


@command.command(epilog=_list_of_faults())
@click.argument("faults", nargs=-1, required=True, metavar="FAULT...")
@_with_robot
def inject(robot: RemoteRobot, faults: tuple[str, ...]) -> None:
    """Inject faults, each written as [TIME:]KIND[:KEY=VALUE,...].

    TIME is in seconds from now. A lasting fault stays for `for=` seconds, or until `clear`.

    \b
    Examples:
      snakebot mock inject drop:rate=0.05 5:jam:servo=4,for=2
      snakebot mock inject clear
    """
    for fault in list(map(parse_injection, faults)):  # a typing error in one stops them all
        robot.inject(fault.text)


@command.command()
@json_option
@_with_robot
def truth(robot: RemoteRobot, as_json: bool) -> None:
    """Show how the mock robot really is, whatever the firmware believes.

    \b
    Examples:
      snakebot mock truth --json
    """
    state = robot.truth()
    if as_json:
        print_json(state)
        return
    print_table(
        [
            ("heading", f"{state.heading_deg:z.1f}°"),
            ("position", "{:z.3f}, {:z.3f} m".format(*state.centre_m)),
            ("head", "roll {:z.1f}°, pitch {:z.1f}°, yaw {:z.1f}°".format(*state.head_deg)),
            ("IMU mounting", "{:g}°, {:g}°, {:g}°".format(*state.imu_mounting_deg)),
            ("faults", ", ".join(state.faults) or "none"),
            ("time", f"{state.time_s:.1f} s, of which {state.skipped_s:.1f} s left out under load"),
        ]
    )
    click.echo()
    print_table(
        [
            (
                joint,
                servo.id,
                ("on" if servo.torque_on else "off") if servo.plugged else "unplugged",
                f"{servo.angle_deg:z.1f}°",
                f"{servo.temperature_c:.0f} °C",
                servo.goal_writes,
                f"{servo.sign:+d}",
                f"{servo.zero:.0f}",
            )
            for joint, servo in enumerate(state.servos, 1)
        ],
        ("joint", "id", "torque", "angle", "heat", "goals", "sign", "zero"),
    )


@command.group()
def hand() -> None:
    """Do what an owner's hands do during bring-up. Joints count from 1 at the head.

    \b
    Examples:
      snakebot mock hand plug 3
      snakebot mock hand bend 3 30
    """


@hand.command()
@click.argument("joints", nargs=-1, type=JOINT)
@click.option("--none", is_flag=True, help="Unplug them all.")
@_with_robot
def plug(robot: RemoteRobot, joints: tuple[int, ...], none: bool) -> None:
    """Leave only these joints' servos on the bus; with no joint, plug them all in.

    \b
    Examples:
      snakebot mock hand plug 3
      snakebot mock hand plug
    """
    if none and joints:
        raise click.UsageError("Give joints or --none, not both.")
    robot.plug(joints if joints or none else None)


@hand.command(context_settings={"ignore_unknown_options": True})  # or -30 would be an option
@click.argument("joint", type=JOINT)
@click.argument("degrees", type=ANGLE)
@_with_robot
def bend(robot: RemoteRobot, joint: int, degrees: float) -> None:
    """Bend a limp joint to an angle, and hold the shape until `release` or torque-on.

    \b
    Examples:
      snakebot mock hand bend 3 -30
    """
    robot.handle(BendJoints({joint: degrees}))


@hand.command()
@_with_robot
def straight(robot: RemoteRobot) -> None:
    """Lay the limp robot straight, and on its belly.

    \b
    Examples:
      snakebot mock hand straight
    """
    robot.handle(BendJoints(None))


@hand.command()
@click.option("--roll", type=ANGLE, default=0.0, metavar="DEG", help="Positive lifts the left side.")
@click.option("--pitch", type=ANGLE, default=0.0, metavar="DEG", help="Positive dips the nose.")
@click.option("--yaw", type=ANGLE, default=0.0, metavar="DEG", help="Positive turns the nose left.")
@_with_robot
def hold(robot: RemoteRobot, roll: float, pitch: float, yaw: float) -> None:
    """Hold the head in a pose, until `release`. Only the IMU and the camera notice.

    \b
    Examples:
      snakebot mock hand hold --pitch -90      # nose up
    """
    robot.handle(HoldHead((roll, pitch, yaw)))


@hand.command(context_settings={"ignore_unknown_options": True})
@click.argument("turns", type=Number(-20, 20))
@_with_robot
def turn(robot: RemoteRobot, turns: float) -> None:
    """Carry the robot round to the left, unevenly and ending a degree or two off. The world does not notice.

    \b
    Examples:
      snakebot mock hand turn 0.25
      snakebot mock hand turn -3
    """
    robot.handle(TurnRound(turns))


@hand.command()
@_with_robot
def release(robot: RemoteRobot) -> None:
    """Let go of the joints and put the head down.

    \b
    Examples:
      snakebot mock hand release
    """
    robot.handle(Release())
