"""The top of a log's report: what happened and when, and the joints, of which one can be picked out."""

import math
from collections import Counter
from collections.abc import Mapping
from html import escape

import numpy as np

from tools.logs.charts import Envelope
from tools.logs.markup import prose
from tools.logs.summary import Summary
from tools.logs.timeline import Happening, Timeline

MOST_SHOWN = 40  # of a longer list, only the grave lines show at first
GRAVE = ("fault", "cleared", "stop", "shutdown", "end")
COUNTED = {"fault": "fault", "warning": "warning", "refused": "refusal"}
# Each column's heading, and the signal whose extreme it gives, with the scale and the form.
COLUMNS = {
    "Error (°)": ("tracking_error_rad", np.degrees(1), ".1f"),
    "Load (%)": ("load", 100, ".0f"),
    "Heat (°C)": ("temperature_c", 1, ".0f"),
    "Least V": ("voltage_v", 1, ".1f"),
}


def what_happened(timeline: Timeline, summary: Summary) -> str:
    start_s, happenings = summary.start_s or 0.0, timeline.happenings
    counts: Counter[str] = Counter(one.kind for one in happenings for _ in range(one.count))
    counted = [(len(summary.drives), "drive"), *((counts[kind], word) for kind, word in COUNTED.items())]
    headline = ", ".join(
        f"{count or 'no'}\N{NO-BREAK SPACE}{word}{'s' * (count != 1)}" for count, word in counted
    )
    lines = [_line(one.time_s - start_s, one.kind, _words(one, start_s)) for one in happenings]
    if not (happenings and happenings[-1].kind == "shutdown"):
        cause = "" if summary.complete else " It was cut off, as by a power cut, or is still being written."
        lines.append(_line(summary.duration_s, "end", f"The log ends.{cause * (not summary.damaged)}"))
    is_long = len(lines) > MOST_SHOWN
    return (
        f"<h2>What happened</h2><p>In {_clock(summary.duration_s)}: {headline}. "
        '<span class="quiet">Times count from the start of the log.</span></p>'
        + f'<input type="checkbox" id="all"> <label for="all">Show all {len(lines)} lines</label>' * is_long
        + f'<ol class="timeline">{"".join(lines)}</ol>'
        + f"<p>{timeline.left_out} more are left out; <code>log export --table events</code> lists the events.</p>"
        * bool(timeline.left_out)
    )


def joints_table(timeline: Timeline, envelopes: Mapping[str, Envelope]) -> str:
    """The first joint that had a fault is picked to begin with."""
    extremes = {}
    for title, (name, scale, form) in COLUMNS.items():
        low, high = envelopes[name].extremes()
        values = low if name == "voltage_v" else np.fmax(np.abs(low), np.abs(high))
        extremes[title] = [f"{value * scale:{form}}" if np.isfinite(value) else "–" for value in values]
    faulty, rows = faulty_joints(timeline), []
    for joint, cells in enumerate(zip(timeline.servo_ids, *extremes.values(), strict=False), start=1):
        button = _pick(joint, f"{joint}, faulty" if joint in faulty else str(joint))
        row = "".join(f"<td>{escape(str(cell))}</td>" for cell in cells)
        rows.append(f'<tr class="{"faulty" * (joint in faulty)}"><td>{button}</td>{row}</tr>')
    if not rows:
        return ""
    heads = "".join(f"<th>{title}</th>" for title in ("Joint", "Servo", *COLUMNS))
    return (
        '<h2>Joints</h2><p class="quiet">The worst of each over the whole log. Press a joint to pick it out in '
        "the charts, and again to see them all.</p>"
        f'<table class="joints" data-picked="{faulty[0] if faulty else ""}"><tr>{heads}</tr>{"".join(rows)}</table>'
    )


def faulty_joints(timeline: Timeline, from_s: float = 0.0, to_s: float = math.inf) -> list[int]:
    faults = [one for one in timeline.happenings if one.kind == "fault" and from_s <= one.time_s <= to_s]
    return list(dict.fromkeys(one.joint for one in faults if one.joint))


def _words(happening: Happening, start_s: float) -> str:
    words = prose(happening.text)
    if happening.count > 1:
        several = "the last of {} changes" if happening.kind == "goal" else "{} times"
        until = _clock(happening.until_s - start_s)
        words += f' <span class="quiet">({several.format(happening.count)}, until {until})</span>'
    if happening.joint and happening.kind != "cleared":
        words += " " + _pick(happening.joint, f"Joint {happening.joint}")
    return words


def _line(time_s: float, kind: str, markup: str) -> str:
    classes = f"{kind} {'grave' * (kind in GRAVE)}"
    return f'<li class="{classes}"><time>{_clock(time_s)}</time> <b>{kind.title()}</b> <span>{markup}</span></li>\n'


def _pick(joint: int, words: str) -> str:
    return f'<button type="button" data-joint="{joint}">{words}</button>'


def _clock(time_s: float) -> str:
    return f"{max(time_s, 0):.1f}\N{NO-BREAK SPACE}s"
