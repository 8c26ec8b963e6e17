"""`snakebot drive` and `snakebot pose`."""

import sys
import time
from contextlib import suppress
from typing import Any

import click

from robot.errors import RunError
from robot.link.messages import Event, Status
from robot.settings.configuration import Configuration
from robot.text import printable
from tools.cli.drive_options import Numbers, drive_options
from tools.cli.options import configured, json_option
from tools.cli.printing import print_json
from tools.client import CutShort
from tools.client.drive_settings import settings_for_drive
from tools.client.guarded import GuardedRobot
from tools.client.terminal_guard import SILENCE_S

START_PATIENCE_S = 30.0
DETACHED = Event(
    time_s=0, kind="note", text="Detached, with no dead man guard: `snakebot stop` ends the drive"
)


@click.command("drive")
@configured
@drive_options()
@click.option("--detach", is_flag=True, help="Return at once. The robot goes on until --for ends, or a stop.")
@json_option
def command(configuration: Configuration, fields: dict[str, Any], detach: bool, as_json: bool) -> None:
    """Move the running robot, and leave it holding its shape. Ctrl-C stops it.

    Settings that differ from the service's apply to this drive alone. It exits with 1 if the robot had time to
    reach its heading and, by its own estimate, did not.

    \b
    Examples:
      snakebot drive --heading 45 --speed 0.05 --for 30
      snakebot drive --gait open-loop --set gaits.open-loop.amplitude_deg=20 --for 5
      snakebot drive --gait cosserat --reach 0.45,0.3,0
      snakebot drive --path square.csv --fresh --label "carpet, trial 1"
      snakebot drive --without 4 --speed -0.05
      snakebot drive --gait compliant --heading 90 --for 60
      snakebot drive --retrace
    """
    _drive(configuration, fields | {"detach": detach}, as_json)


@click.command(context_settings={"ignore_unknown_options": True})  # a shape may begin with a minus
@click.argument("shape")
@configured
def pose(configuration: Configuration, shape: str) -> None:
    """Ease to a shape and hold it. SHAPE is `straight`, or degrees for each joint from head to tail.

    \b
    Examples:
      snakebot pose straight
      snakebot pose 20,-20,20,-20,20,-20,20,-20,20
    """
    angles = None if shape == "straight" else Numbers().convert(shape, None, None)
    _drive(configuration, {"gait": "pose", "angles_deg": angles}, as_json=False)


def _drive(configuration: Configuration, fields: dict[str, Any], as_json: bool) -> None:
    issued_s = time.monotonic()  # the robot's clock, since the socket is on this machine
    with GuardedRobot(socket=configuration.paths.socket, rate_hz=4) as robot:
        give_up_s = issued_s + START_PATIENCE_S
        while (status := robot.status()).state == "starting":
            issued_s = max(issued_s, time.monotonic() - 1)
            if time.monotonic() > give_up_s:
                raise RunError("The service is still starting.")
            time.sleep(0.05)
        if fields["gait"] == "pose" and not fields.get("angles_deg"):
            fields["angles_deg"] = [0.0] * len(status.joints.ids)
        fields |= {"issued_s": issued_s, "settings": settings_for_drive(configuration)}
        if fields.get("detach"):
            robot.drive(**fields)
            ended = DETACHED
        else:
            ended = _drive_guarded(robot, fields)
        status = robot.status()
    if as_json:
        outcome = {"outcome": ended.outcome or "detached", "reason": ended.text, "state": status.state}
        print_json(
            outcome
            | {name: getattr(status, name) for name in ("heading_deg", "position_m", "faults", "signals")}
        )
    if ended.outcome not in ("done", None):
        raise RunError(f"{ended.text.rstrip('.')}.")
    if not as_json:
        click.echo(f"{ended.text.rstrip('.')}.")


def _drive_guarded(robot: GuardedRobot, fields: dict[str, Any]) -> Event:
    """Returns the event that ends the drive."""
    with robot.guarding() as has_terminal:
        robot.drive(**fields)
        silent = f", or if this terminal is silent for {SILENCE_S:g} s"
        also = silent if has_terminal else "; a lost SSH link would go unnoticed"
        _tell(f"Dead man guard: the robot stops if this command ends{also}.")
        try:
            while True:
                for status in robot.telemetry(0.05):
                    if status.drive and sys.stderr.isatty():
                        _tell(_progress(status), newline=False)
                for event in robot.events():
                    if event.kind in ("warning", "note", "tuned"):
                        _tell(f"Warning: {event.text}" if event.kind == "warning" else event.text)
                if ended := robot.wait(0):
                    return ended
        except CutShort as error:
            return error.ending
        finally:
            _tell("")


def _progress(status: Status) -> str:
    assert status.drive
    words = [f"{status.drive.elapsed_s:5.1f} s" if status.drive.stage == "moving" else status.drive.stage]
    if status.heading_deg is not None:
        words.append(f"heading {status.heading_deg:6.1f}°")
    if status.speed_m_s is not None:
        words.append(f"speed {status.speed_m_s:.3f} m/s")
    if status.drive.retrace_m is not None:
        words.append(f"{status.drive.retrace_m:.1f} m to go")
    return "   ".join(words)


def _tell(text: str, *, newline: bool = True) -> None:
    """On standard error, in place of the progress line."""
    with suppress(OSError):  # a terminal that has hung up must not get in the way of the stop
        clear = "\r\x1b[K" if sys.stderr.isatty() else ""
        click.echo(clear + printable(text), err=True, nl=newline and bool(text))
