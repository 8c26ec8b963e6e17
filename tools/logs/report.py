"""One self-contained HTML page about a log: it loads nothing from elsewhere, and runs only its own script."""

import base64
import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files

import numpy as np

from control.body import Floats
from robot.settings.dotted_keys import flatten
from tools.logs.arrays import TickBlock
from tools.logs.charts import BINS, Curve, Envelope, chart, joint_colour
from tools.logs.drive_summary import DriveSummary
from tools.logs.markup import prose
from tools.logs.reader import Log
from tools.logs.report_opening import faulty_joints, joints_table, what_happened
from tools.logs.runs import SOURCES, STEERING, LoggedDrive
from tools.logs.summary import LogSurvey
from tools.logs.timeline import Timeline

MOST_DRAWN_DRIVES, MOST_FAULTY_DRAWN = 30, 3
LAST_TICK_S = 0.15  # the fault that ends a drive comes on the tick after its last
DEGREES = math.degrees(1)
ESTIMATED, MEASURED, GOAL = "--estimated", "--measured", "--quiet"
COLOURS = {"estimated": ESTIMATED, "measured": MEASURED, "truth": "--truth"}
DASHED = (5, 5)
SINCE_START = "time from the start of the log (s)"
EACH_JOINT = {  # the title, the scale and the least span of each one's chart
    "tracking_error_rad": ("Error of each joint (°)", DEGREES, 2.0),
    "load": ("Load (% of full duty)", 100.0, 10.0),
    "voltage_v": ("Voltage at each servo (V)", 1.0, 1.5),
    "temperature_c": ("Temperature (°C)", 1.0, 10.0),
}
TIMING = {"lateness_s": ("late", MEASURED), "busy_s": ("busy", ESTIMATED)}
ERRORS = {
    "lost_frames": "lost",
    "corrupt_frames": "corrupt",
    "late_frames": "late",
    "rejected_samples": "IMU",
}


def report(log: Log) -> str:
    envelopes: defaultdict[str, Envelope] = defaultdict(Envelope)

    def take(block: TickBlock) -> None:
        for name in (*EACH_JOINT, *TIMING, *ERRORS, "power_w"):
            envelopes[name].add(block.signals["time_s"], block.signals[name])

    survey, timeline = LogSurvey(log, take), Timeline(log)
    summary = survey.summary
    drives = [
        _drive(run, figures, summary.start_s or 0.0, timeline)
        for run, figures in survey.drives(("goal_rad", "tracking_error_rad"))
    ]
    software = ", ".join(f"{name} {version}" for name, version in log.context.software.items())
    sections = [
        f"<h1>{escape(log.path.name)}</h1>",
        f'<p class="flaw">{escape(log.flaw)}</p>' if log.flaw else "",
        what_happened(timeline, summary),
        '<noscript><p class="flaw">The charts need JavaScript.</p></noscript>',
        joints_table(timeline, envelopes),
        "<h2>The whole log</h2>",
        _whole_log(
            envelopes,
            summary.start_s or 0.0,
            [one.time_s for one in timeline.happenings if one.kind == "fault"],
        ),
        *(drives or ["<h2>Drives</h2><p>None, so there is no path, heading, speed or joint tracking.</p>"]),
        "<h2>The recording</h2>",
        _table([*summary.rows(), ("software", software)]),
        "<details><summary>Settings at start-up</summary>",
        _table(flatten({**log.context.settings, "sim": log.context.sim or {}}).items()),
        "</details>",
    ]
    return page(log.path.name, sections)


def page(title: str, sections: list[str]) -> str:
    style = _read("robot.web", "page/vendor/uPlot.min.css") + _read("tools.logs", "report.css")
    licence, library = (_read("robot.web", f"page/vendor/uPlot.{end}") for end in ("LICENSE", "iife.min.js"))
    script = f"/* uPlot's licence:\n{licence}*/\n{library}\n{_read('tools.logs', 'report.js')}"
    policy = f"default-src 'none'; base-uri 'none'; style-src {_digest(style)}; script-src {_digest(script)}"
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f"<title>{escape(title)}</title><style>{style}</style></head>\n<body>\n"
        + "\n".join(sections)
        + f"\n<script>{script}</script></body></html>\n"
    )


def _read(package: str, name: str) -> str:
    return files(package).joinpath(name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _drive(run: LoggedDrive, figures: DriveSummary, start_s: float, timeline: Timeline) -> str:
    text = f'<h2>{prose(figures.title)}</h2><p class="quiet">{prose(figures.story(start_s))}</p>'
    text += "".join(f'<p class="flaw">{prose(flaw)}</p>' for flaw in (figures.doubt, figures.verdict) if flaw)
    text += _table(figures.rows())
    if figures.number > MOST_DRAWN_DRIVES:
        return (
            text
            + f'<p class="quiet">Only {MOST_DRAWN_DRIVES} drives are drawn; try <code>log plot</code>.</p>'
        )
    track = run.track
    times_s = track["time_s"] - start_s
    alarms = [times_s[-1]] if figures.outcome == "fault" else []

    def line(label: str, values: Floats, colour: str) -> Curve:
        return Curve(
            label, *Envelope().add(times_s, values).traces()[0], colour, DASHED if colour == GOAL else ()
        )

    def against_goal(title: str, name: str, goal: str, scale: float) -> str:
        choices = [("goal", goal, GOAL)]
        choices += [(source, prefix + name, COLOURS[source]) for source, prefix in reversed(SOURCES.items())]
        lines = [line(label, track[key] * scale, colour) for label, key, colour in choices if key in track]
        return chart(title, SINCE_START, lines, alarms=alarms)

    def one_joint(joint: int, why: str) -> str:
        goal, angle = (track[name][:, joint - 1] * DEGREES for name in ("goal_rad", "angle_rad"))
        lines = [line("goal", goal, GOAL), line("measured", angle, MEASURED)]
        return chart(f"Joint {joint}, which {why} (°)", SINCE_START, lines, alarms=alarms)

    faulty = faulty_joints(timeline, track["time_s"][0], track["time_s"][-1] + LAST_TICK_S)
    singled = {int(np.nan_to_num(run.tracking_rms_rad).argmax()) + 1: "tracks worst"}
    singled |= dict.fromkeys(faulty[:MOST_FAULTY_DRAWN], "had a fault")
    errors = _joint_lines(Envelope().add(times_s, track["tracking_error_rad"]), DEGREES)
    return text + _charts(
        chart("Path, y (m)", "x (m)", _paths(run), to_scale=True),
        against_goal("Heading (°)", "heading_rad", "heading_goal_rad", DEGREES),
        against_goal("Speed (m/s)", "speed_m_s", "speed_goal_m_s", 1.0),
        against_goal("Head yaw (°)", "head_yaw_rad", "", DEGREES),
        chart("Steering (°)", SINCE_START, [line("offset", track[STEERING] * DEGREES, ESTIMATED)])
        if STEERING in track
        else "",
        chart("Joint tracking error (°)", SINCE_START, errors, alarms=alarms),
        *(one_joint(joint, why) for joint, why in singled.items()),
    )


def _paths(run: LoggedDrive) -> list[Curve]:
    """From where the drive began, as waypoints are."""
    lines = []
    if waypoints := run.span.command.path_m:
        x_m, y_m = np.array(waypoints).T
        lines.append(Curve("waypoints", x_m, y_m, GOAL, DASHED))
    for source, prefix in reversed(SOURCES.items()):
        if prefix + "x_m" in run.track:
            points = np.column_stack([run.track[prefix + "x_m"], run.track[prefix + "y_m"]])
            known = points[np.isfinite(points).all(axis=1)]
            x_m, y_m = (known[:: len(known) // (2 * BINS) + 1] - known[:1]).T
            lines.append(Curve(source, x_m, y_m, COLOURS[source]))
    return lines


def _whole_log(envelopes: defaultdict[str, Envelope], start_s: float, faults_s: list[float]) -> str:
    def lines(name: str, label: str, colour: str, scale: float = 1.0) -> list[Curve]:
        return [Curve(label, times_s, values * scale, colour) for times_s, values in envelopes[name].traces()]

    def draw(title: str, drawn: list[Curve], least_span: float) -> str:
        drawn = [curve._replace(x=curve.x - start_s) for curve in drawn]
        return chart(
            title, SINCE_START, drawn, alarms=[at_s - start_s for at_s in faults_s], least_span=least_span
        )

    timing = [line for name, style in TIMING.items() for line in lines(name, *style, 1e3)]
    errors = [
        line
        for at, (name, label) in enumerate(ERRORS.items())
        for line in lines(name, label, joint_colour(at, len(ERRORS)))
    ]
    return _charts(
        *(
            draw(title, _joint_lines(envelopes[name], scale), span)
            for name, (title, scale, span) in EACH_JOINT.items()
        ),
        draw("Power of all servos (W)", lines("power_w", "power", ESTIMATED), 1.0),
        draw("Loop timing (ms)", timing, 1.0),
        draw("Bad frames and samples so far", errors, 8.0),
    )


def _joint_lines(envelope: Envelope, scale: float) -> list[Curve]:
    traces = envelope.traces()
    return [
        Curve(
            str(at + 1) if at else "joint 1",
            times_s,
            values * scale,
            joint_colour(at, len(traces)),
            joint=at + 1,
        )
        for at, (times_s, values) in enumerate(traces)
    ]


def _charts(*charts: str) -> str:
    return f'<div class="charts">{"".join(charts)}</div>'


def _table(rows: Iterable[Sequence[object]]) -> str:
    cells = ("".join(f"<td>{prose(str(cell))}</td>" for cell in row) for row in rows)
    return '<table class="facts">' + "".join(f"<tr>{row}</tr>\n" for row in cells) + "</table>"
