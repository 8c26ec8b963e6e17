"""The monitor's map and charts. Each fills whatever room it is given."""

import cmath
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from robot.link.messages import Status
from tools.monitor.braille import Canvas, Dot
from tools.monitor.history import WINDOW_S

LABEL_COLUMNS = 7


def body_points(status: Status) -> list[Dot]:
    """The ends of the links from above, nose first, in metres from the middle of the body."""

    def directions(axis: str) -> list[float]:
        joints = zip(status.joints.axes, status.joints.angles_deg, strict=True)
        bends = [-math.radians(angle or 0.0) if own == axis else 0.0 for own, angle in joints]
        turns = list(accumulate(bends, initial=0.0))
        return [turn - sum(turns) / len(turns) for turn in turns]

    heading, lengths = math.radians(status.heading_deg or 0.0), status.link_lengths_m
    points = [0j]
    for length, yaw, pitch in zip(lengths, directions("yaw"), directions("pitch"), strict=True):
        points.append(points[-1] - cmath.rect(length * math.cos(pitch), heading + yaw))
    middle = sum(
        length * (a + b) / 2 for length, (a, b) in zip(lengths, pairwise(points), strict=True)
    ) / sum(lengths)
    return [((point - middle).real, (point - middle).imag) for point in points]


@dataclass
class Map:
    """x points right and y up, since a terminal is wide."""

    status: Status
    track: Sequence[Dot]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        canvas = Canvas(options.max_width, options.height or 10)
        scale = min(canvas.width, canvas.height) / (1.1 * sum(self.status.link_lengths_m))
        robot_x, robot_y = self.status.position_m or (self.track[-1] if self.track else (0.0, 0.0))

        def place(x: float, y: float) -> Dot:
            return canvas.width / 2 + scale * x, canvas.height / 2 + scale * y

        canvas.line([place(x - robot_x, y - robot_y) for x, y in self.track], "blue")
        body = [place(*point) for point in body_points(self.status)]
        canvas.line(body, "green")
        for across in (-1, 0, 1):
            canvas.line([(body[0][0] + across, body[0][1] + up) for up in (-1, 1)], "bold")
        yield from canvas.rows()


@dataclass
class Chart:
    """A value and its goal against time. `least_span` keeps noise from filling the height."""

    times_s: Sequence[float]
    values: Sequence[float | None]
    goals: Sequence[float | None]
    least_span: float
    label: Callable[[float], str]
    window_s: float = WINDOW_S

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        known = [value for value in (*self.values, *self.goals) if value is not None]
        if not known:
            yield Text("not measured", "dim")
            return
        canvas = Canvas(max(options.max_width - LABEL_COLUMNS, 1), options.height or 4)
        span = max(max(known) - min(known), self.least_span)
        low = (max(known) + min(known) - span) / 2
        xs = [
            (canvas.width - 1) * (1 - (self.times_s[-1] - time_s) / self.window_s) for time_s in self.times_s
        ]
        for series, style in ((self.goals, "yellow"), (self.values, "green")):
            ys = [None if value is None else (canvas.height - 1) * (value - low) / span for value in series]
            canvas.line([None if y is None else (x, y) for x, y in zip(xs, ys, strict=True)], style)
        rows = canvas.rows()
        labels = {0: self.label(low + span), len(rows) - 1: self.label(low)}
        for number, row in enumerate(rows):
            yield Text.assemble((f"{labels.get(number, ''):>{LABEL_COLUMNS - 1}} ", "dim"), row, no_wrap=True)
