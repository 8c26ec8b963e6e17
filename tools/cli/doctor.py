"""`snakebot doctor`."""

import sys

import click

from robot.text import printable
from tools.bringup.bus_access import mock_option
from tools.bringup.doctor.check import Check
from tools.cli.options import configuration_options, json_option, print_json

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": None}
_NAME_WIDTH = 14


@click.command("doctor")
@mock_option
@json_option
@configuration_options
def command(mock: bool, as_json: bool, config: str | None, sets: tuple[str, ...]) -> None:
    """Check the computer, the bus, every servo, the IMU and the camera, and say how to mend what is wrong.

    Nothing moves. It exits with 1 if any check fails. While the service runs, the devices are judged by its
    status; stop it for the full examination.

    \b
    Examples:
      snakebot doctor
      snakebot doctor --json
    """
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


def _show(check: Check) -> None:
    result = click.style(f"{check.result:<8}", fg=_COLOURS[check.result])
    click.echo(f"{result} {check.name:<{_NAME_WIDTH}} {printable(check.seen)}")
    if check.remedy:
        click.echo(f"{'':<{9 + _NAME_WIDTH}} -> {printable(check.remedy)}.")
