"""`snakebot doctor`."""

import sys

import click

from drivers.st3035.protocol import HIGHEST_ID
from robot.errors import RunError
from robot.settings.configuration import Configuration, load
from robot.settings.paths import is_served
from robot.settings.sections import Joint
from robot.text import printable
from tools.bringup.bus_access import mock_option, open_bus
from tools.bringup.doctor.check import Check
from tools.cli.options import configuration_options, json_option
from tools.cli.printing import print_json

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": None}
_NAME_WIDTH = 14


@click.command("doctor")
@click.option("--probe", is_flag=True, help="Instead, try the unconfirmed behaviours on one servo. It MOVES.")
@click.option(
    "--servo",
    "servo_id",
    type=click.IntRange(0, HIGHEST_ID),
    metavar="ID",
    help="With --probe: which servo. Left out: the last of the settings that answers.",
)
@click.option("--no-prompt", is_flag=True, help="With --probe: start without asking.")
@mock_option
@json_option
@configuration_options
def command(
    probe: bool,
    servo_id: int | None,
    no_prompt: bool,
    mock: bool,
    as_json: bool,
    config: str | None,
    sets: tuple[str, ...],
) -> None:
    """Check the computer, the bus, every servo, the IMU and the camera, and say how to mend what is wrong.

    Nothing moves. It exits with 1 if any check fails. While the service runs, the devices are judged by its
    status; stop it for the full examination.

    --probe restarts one unloaded servo and turns it gently by 10°, and saves nothing in it. It prints the mock's
    settings that match, for a bug report or for --config.

    \b
    Examples:
      snakebot doctor
      snakebot doctor --json
      snakebot doctor --probe --servo 1 > st3035.yaml
    """
    if probe:
        _probe(load(config, sets), servo_id, no_prompt, mock, as_json)
        return
    if servo_id is not None or no_prompt:
        raise click.UsageError("--servo and --no-prompt go with --probe.")
    from tools.bringup.doctor.examination import examine

    checks = []
    for check in examine(config, sets, mock):
        checks.append(check)
        if not as_json:
            _show(check)
    failed, warned = (sum(check.result == result for check in checks) for result in ("failed", "warning"))
    if as_json:
        print_json({"ok": not failed, "checks": checks})
    else:
        click.echo(f"\n{failed} failed, {warned} warned.")
    sys.exit(1 if failed else 0)


def _probe(
    configuration: Configuration, servo_id: int | None, no_prompt: bool, mock: bool, as_json: bool
) -> None:
    from tools.bringup.doctor.probe import TURN_DEG, Probe
    from tools.bringup.imu_access import FREE_THE_DEVICES
    from tools.bringup.nudge import refuse_if_latched
    from tools.bringup.owner import refuse_unless_at_terminal

    paths, joints = configuration.paths, {joint.id: joint for joint in configuration.settings.body.joints}
    refuse_if_latched(paths.state)
    if is_served(paths.socket):
        raise RunError(f"The service is running. {FREE_THE_DEVICES}.")
    if not no_prompt:
        refuse_unless_at_terminal()
    with open_bus(configuration, mock) as bus:
        if servo_id is None:
            servo_id = next((each for each in reversed(joints) if bus.ping(each) is not None), None)
        if servo_id is None:
            raise RunError(
                "No joint's servo answers. Check the power, or give --servo an id from `snakebot servo scan`."
            )
        probe = Probe(bus, joints.get(servo_id) or Joint(servo_id), lambda: refuse_if_latched(paths.state))
        click.echo(
            f"This makes every servo limp, restarts servo {servo_id}, which drops what is unsaved in it, and turns "
            f"it gently by {TURN_DEG:g}°. Nothing is saved. Ctrl-C lets go.",
            err=True,
        )
        if not no_prompt:
            click.confirm("Is it unloaded, and free to turn?", abort=True, err=True)
        report = probe.run()
    if as_json:
        print_json(report)
        return
    click.echo(f"# snakebot doctor --probe: {'mock ' * mock}servo {servo_id}, firmware {report.firmware}")
    click.echo(report.as_settings())
    click.echo("Torque is off.", err=True)


def _show(check: Check) -> None:
    result = click.style(f"{check.result:<8}", fg=_COLOURS[check.result])
    click.echo(f"{result} {check.name:<{_NAME_WIDTH}} {printable(check.seen)}")
    if check.remedy:
        click.echo(f"{'':<{9 + _NAME_WIDTH}} -> {printable(check.remedy)}.")
