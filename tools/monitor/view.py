"""Lays the monitor's screen out. What the robot says is shown as plain text, never as markup or escapes."""

import math
from collections.abc import Sequence

from rich.console import Console, Group, RenderableType
from rich.layout import Layout
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from robot.link.messages import JointStatus, Status
from robot.text import printable
from tools.monitor.history import STALE_S, WINDOW_S, History
from tools.monitor.pictures import Chart, Map

STATE_STYLES = {
    "driving": "black on green",
    "holding": "white on blue",
    "fault": "white on red",
    "estop": "white on red",
}
EVENT_STYLES = {"fault": "red", "warning": "yellow"}
TIMING_WINDOW_S = 5.0
JOINT_COLUMNS = 33
KEYS = "space: stop   e: EMERGENCY STOP   q: quit"


def screen(history: History, console: Console) -> Layout:
    status = history.statuses[-1]
    recent = [earlier for earlier in history.statuses if status.time_s - earlier.time_s <= WINDOW_S]
    head = [line for text in summary(history) for line in text.wrap(console, console.width)]
    body_rows = console.height - len(head) - 1
    count = len(status.joints.ids)
    tables = 1 if count + 3 <= body_rows else 2  # side by side, where one would not fit
    joint_rows = math.ceil(count / tables) + 3

    pictures = Layout()
    pictures.split_column(
        Layout(_panel(Map(status, history.track), _place(status)), ratio=2),
        Layout(_panel(_heading_chart(recent), f"Heading and goal, last {WINDOW_S:g} s")),
        Layout(_panel(_speed_chart(recent), "Speed and goal")),
    )
    events = [
        Text(printable(f"{event.kind}: {event.text}"), EVENT_STYLES.get(event.kind, ""))
        for event in reversed(history.events)
    ]
    lists = Layout(size=tables * JOINT_COLUMNS + 4)
    lists.split_column(
        Layout(_panel(joint_table(status.joints, tables), "Joints"), size=joint_rows),
        Layout(_panel(Group(*events), "Events, newest first"), visible=body_rows - joint_rows >= 3),
    )
    pictures.visible = console.width - (lists.size or 0) >= 24
    body = Layout()
    body.split_row(pictures, lists)
    whole = Layout()
    foot = Text.assemble((KEYS, "dim"), "   ", (printable(history.answer or ""), "bold"), no_wrap=True)
    whole.split_column(Layout(Group(*head), size=len(head)), body, Layout(foot, size=1))
    return whole


def summary(history: History) -> list[Text]:
    """The lines at the top: state, figures, loop timing, and whatever is wrong."""
    status = history.statuses[-1]
    drive, loop = status.drive, status.loop
    doing = [f"torque {'on' if status.torque else 'off'}"]
    if drive:
        doing = [
            drive.gait,
            f"{drive.elapsed_s:.0f} s" if drive.stage == "moving" else drive.stage,
            drive.label,
        ]
    camera, lamp = status.parts.get("camera", {}), status.parts.get("lamp", {}).get("level")
    doing += [
        "anchored" if status.anchored else "",
        f"battery {_figure(status.battery_v, 1, ' V')}",
        f"camera {'recording' if camera.get('recording') else camera.get('state', 'off')}",
        "" if lamp is None else f"lamp {lamp:.0%}",
    ]
    loops = [
        earlier.loop for earlier in history.statuses if status.time_s - earlier.time_s <= TIMING_WINDOW_S
    ]
    heading_goal, speed_goal = (drive.heading_deg, drive.speed_m_s) if drive else (None, None)
    lines = [
        Text.assemble(
            (f" {status.state} ", f"bold {STATE_STYLES.get(status.state, 'reverse')}"),
            " " + printable(" · ".join(filter(None, doing))),
        ),
        Text(
            f"Heading {_figure(status.heading_deg, 1, '°')} (goal {_figure(heading_goal, 1, '°')})   "
            f"Speed {_figure(status.speed_m_s, 3, ' m/s')}, {status.speed_source} "
            f"(goal {_figure(speed_goal, 3)})"
        ),
        Text(
            f"Loop {loop.rate_hz:g} Hz, missed ticks {loop.missed_ticks}; worst in {TIMING_WINDOW_S:g} s: "
            f"{1e3 * max(each.lateness_s for each in loops):.1f} ms late, "
            f"{1e3 * max(each.busy_s for each in loops):.1f} ms busy"
        ),
        *(Text(f"Fault: {printable(fault)}", "bold red") for fault in status.faults),
        *(Text(f"Warning: {printable(warning)}", "yellow") for warning in status.warnings),
    ]
    if history.problem or history.age_s > STALE_S:
        text = f"STALE: all this is {history.age_s:.0f} s old. {printable(history.problem or '')}"
        lines.insert(0, Text(text, "bold white on red"))
    return lines


def joint_table(joints: JointStatus, side_by_side: int = 1) -> Table:
    table = Table(box=None, padding=(0, 0, 0, 1), pad_edge=False, header_style="dim")
    for _ in range(side_by_side):
        for title, width in (("Joint", 8), ("Angle", 5), ("Goal", 5), ("Load", 4), ("Heat", 5)):
            table.add_column(title, justify="right", width=width, no_wrap=True)
    rows = [
        [
            f"{servo_id} {printable(joints.axes[joint]):5}",
            _figure(joints.angles_deg[joint], 0, "°"),
            _figure(joints.goals_deg[joint] if joints.goals_deg else None, 0, "°"),
            "–" if (load := joints.loads[joint]) is None else f"{abs(load):.0%}",
            _figure(joints.temperatures_c[joint], 0, "°C"),
        ]
        for joint, servo_id in enumerate(joints.ids)
    ]
    height = math.ceil(len(rows) / side_by_side)
    for number in range(height):
        table.add_row(*(Text(cell) for row in rows[number::height] for cell in row))
    return table


def _heading_chart(statuses: Sequence[Status]) -> Chart:
    """The line runs on past ±180°, so that it does not jump; only its labels wrap."""
    headings: list[float | None] = []
    goals: list[float | None] = []
    last = 0.0
    for status in statuses:
        goal = status.drive.heading_deg if status.drive else None
        for series, degrees in ((headings, status.heading_deg), (goals, goal)):
            series.append(None if degrees is None else last + math.remainder(degrees - last, 360))
        last = last if headings[-1] is None else headings[-1]
    times_s = [status.time_s for status in statuses]
    return Chart(
        times_s, headings, goals, 20.0, lambda degrees: _figure(math.remainder(degrees, 360), 0, "°")
    )


def _speed_chart(statuses: Sequence[Status]) -> Chart:
    return Chart(
        [status.time_s for status in statuses],
        [status.speed_m_s for status in statuses],
        [status.drive.speed_m_s if status.drive else None for status in statuses],
        0.05,
        lambda speed: _figure(speed, 3),
    )


def _place(status: Status) -> str:
    if status.position_m is None:
        return "No position estimate"
    fixes = "" if status.fixes == "none" else f", fixes {status.fixes}"
    return f"→ x {_figure(status.position_m[0], 2)}  ↑ y {_figure(status.position_m[1], 2, ' m')}{fixes}"


def _panel(content: RenderableType, title: str) -> Panel:
    return Panel(content, title=Text(title, "not dim"), title_align="left", border_style="dim")


def _figure(value: float | None, digits: int, unit: str = "") -> str:
    return "–" if value is None else f"{value:z.{digits}f}{unit}"
