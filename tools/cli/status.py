"""`snakebot status`."""

import os
import sys
from urllib.parse import urlsplit

import click

from robot.link.connection import Connection
from robot.link.messages import Status
from robot.settings.configuration import Configuration
from tools.cli.options import configured, json_option
from tools.cli.printing import print_json, print_table
from tools.cli.qr_code import qr_code


@click.command("status")
@click.option("--qr/--no-qr", default=None, help="Show the link as a QR code too.  [default: in a terminal]")
@configured
@json_option
def command(configuration: Configuration, as_json: bool, qr: bool | None) -> None:
    """Show the robot's state, faults, heading and speed, and the link to its page.

    The heading is the body's mean direction at this instant, which swings by some 5° with each wave.

    \b
    Examples:
      snakebot status
      snakebot status --json
    """
    with Connection(configuration.paths.socket) as connection:
        status = connection.status()
    if as_json:
        print_json(status)
        return
    print_table(_rows(status))
    link = status.parts.get("web", {}).get("link")
    if link and (sys.stdout.isatty() and os.environ.get("TERM") != "dumb" if qr is None else qr):
        click.echo(
            qr_code(link) or "This terminal is too narrow for the QR code, or lacks UTF-8.", color=True
        )
        if urlsplit(link).hostname in ("127.0.0.1", "::1"):
            click.echo("Only this computer can open that link. For a phone, set web.host to 0.0.0.0.")


def _rows(status: Status) -> list[tuple[str, str]]:
    torque = "anchored" if status.anchored else "torque on" if status.torque else "torque off"
    rows = [("State", f"{status.state} ({torque})")]
    rows += [("Fault", text) for text in status.faults] + [("Warning", text) for text in status.warnings]
    if status.can_drive_without:
        rows.append(
            ("To limp home", f"snakebot drive --without {','.join(map(str, status.can_drive_without))}")
        )
    drive = status.drive
    if drive:
        stage = f"{drive.elapsed_s:.1f} s" if drive.stage == "moving" else drive.stage
        rows.append(("Drive", f"{drive.gait}, {stage} {drive.label}"))
    heading, speed = _shown(status.heading_deg, "{:z.1f}°"), _shown(status.speed_m_s, "{:z.3f} m/s")
    if status.head_yaw_deg is not None:
        heading += f" (head {status.head_yaw_deg:z.1f}°)"
    if drive and drive.heading_deg is not None:
        heading += f", goal {drive.heading_deg:z.1f}°"
    if drive and drive.speed_m_s is not None:
        speed += f", goal {drive.speed_m_s:g} m/s"
    known = f", known to ±{100 * status.speed_uncertainty:.0f} %" if status.speed_uncertainty else ""
    rows += [("Heading", heading), ("Speed", f"{speed} ({status.speed_source} ground{known})")]
    if drive or status.progress != "unknown":
        rows.append(("Progress", status.progress))
    if status.position_m:
        rows.append(("Position", "{:z.2f}, {:z.2f} m".format(*status.position_m)))
    elif status.no_position:
        rows.append(("Position", f"not known: {status.no_position}; `drive --fresh` starts it anew"))
    if status.fixes != "none":
        rows.append(("Outside fixes", status.fixes))
    hottest = max((heat for heat in status.joints.temperatures_c if heat is not None), default=None)
    loop = status.loop
    rows += [
        (
            "Joints",
            " ".join("?" if angle is None else f"{round(angle)}°" for angle in status.joints.angles_deg),
        ),
        ("Battery", _shown(status.battery_v, "{:.1f} V")),
        ("Hottest servo", _shown(hottest, "{:.0f} °C")),
        (
            "Loop",
            f"{loop.rate_hz:g} Hz, {loop.missed_ticks} of {loop.ticks + loop.missed_ticks} ticks missed",
        ),
    ]
    for title, values in (("Counted", status.counters), ("Signals", status.signals)):
        if listed := ", ".join(f"{name} {value:.4g}" for name, value in values.items() if value):
            rows.append((title, listed))
    for title, part, key in (("Log", "recorder", "file"), ("Page", "web", "link")):
        if value := status.parts.get(part, {}).get(key):
            rows.append((title, value))
    return rows


def _shown(value: float | None, form: str) -> str:
    return "not measured" if value is None else form.format(value)
