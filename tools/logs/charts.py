"""A report's line charts, as data of a bounded size for report.js to draw."""

import colorsys
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import msgspec
import numpy as np

from control.body import Floats

BINS = 800
BRIDGED_S = 1.0  # a line is broken across a longer hole


class Envelope:
    """The lowest and highest values in each slice of time. It keeps every peak of any length of log."""

    def __init__(self) -> None:
        self._start_s: float | None = None
        self._width_s = 0.005
        self._low = self._high = np.empty((BINS, 0))

    def add(self, times_s: Floats, values: Floats) -> "Envelope":
        values = values.reshape(len(times_s), -1)
        if self._start_s is None:
            self._start_s = float(times_s[0])
            self._low, self._high = np.full((2, BINS, values.shape[1]), np.nan)
        while times_s.max() - self._start_s >= (BINS - 1) * self._width_s:
            empty = np.full((BINS // 2, values.shape[1]), np.nan)
            self._low = np.concatenate([np.fmin(self._low[::2], self._low[1::2]), empty])
            self._high = np.concatenate([np.fmax(self._high[::2], self._high[1::2]), empty])
            self._width_s *= 2
        bins = np.maximum((times_s - self._start_s) / self._width_s, 0).astype(int)
        starts = np.flatnonzero(np.diff(bins, prepend=-1))
        bins = bins[starts]
        self._low[bins] = np.fmin(self._low[bins], np.fmin.reduceat(values, starts))
        self._high[bins] = np.fmax(self._high[bins], np.fmax.reduceat(values, starts))
        return self

    def extremes(self) -> tuple[Floats, Floats]:
        """The lowest and the highest of each column."""
        return np.fmin.reduce(self._low), np.fmax.reduce(self._high)

    def traces(self) -> list[tuple[Floats, Floats]]:
        """Times and values for each column: a line through both extremes of each slice, NaN where it breaks."""
        traces = []
        for low, high in zip(self._low.T, self._high.T, strict=True):
            filled = np.flatnonzero(np.isfinite(low))
            low, high = low[filled], high[filled]
            times_s = (self._start_s or 0.0) + (filled + 0.5) * self._width_s
            falling = np.diff(low + high, prepend=np.inf) < 0
            values = np.column_stack([np.where(falling, high, low), np.where(falling, low, high)]).ravel()
            breaks = 2 * (np.flatnonzero(np.diff(times_s) > max(BRIDGED_S, 1.5 * self._width_s)) + 1)
            slant_s = np.tile([-0.25 * self._width_s, 0.25 * self._width_s], len(filled))
            traces.append(
                (np.insert(times_s.repeat(2) + slant_s, breaks, np.nan), np.insert(values, breaks, np.nan))
            )
        return traces


class Curve(NamedTuple):
    label: str
    x: Floats
    y: Floats
    colour: str  # as CSS gives one, or the name of a variable in report.css
    dash: tuple[int, ...] = ()
    joint: int | None = None  # from 1, if the reader can pick it out


def joint_colour(joint: int, joints: int) -> str:
    """From blue at the head to orange at the tail."""
    red, green, blue = colorsys.hls_to_rgb(0.62 - 0.55 * joint / max(joints - 1, 1), 0.45, 0.7)
    return f"rgb({red * 255:.0f},{green * 255:.0f},{blue * 255:.0f})"


def chart(
    title: str,
    x_name: str,
    lines: Sequence[Curve],
    *,
    alarms: Sequence[float] = (),
    to_scale: bool = False,
    least_span: float = 0.0,
) -> str:
    """A `<figure>`. `alarms` are places along x to mark; `to_scale` makes a unit the same on both axes.

    The y axis covers `least_span` at least, so that a sensor's last digit does not fill the chart.
    """
    lines = [line for line in lines if np.isfinite(line.x + line.y).any()]
    caption = f"<figcaption>{escape(title)}</figcaption>"
    if not lines:
        return f'<figure>{caption}<p class="quiet">Not known for this stretch.</p></figure>'
    x, y = np.hstack([alarms, *(line.x for line in lines)]), np.hstack([line.y for line in lines])
    low, high = np.array([(np.nanmin(values), np.nanmax(values)) for values in (x, y)]).T
    middles = (low + high) / 2
    spans = np.maximum((high - low) * (1.1 if to_scale else 1.0, 1.1), (0.01, max(least_span, 0.01)))
    if alarms:
        stroke = middles[1] + spans[1] * np.array([-0.5, 0.5, np.nan])
        lines.append(Curve("fault", np.repeat(alarms, 3), np.tile(stroke, len(alarms)), "--alarm", (2, 4)))
    curves = [line._replace(x=line.x.round(4), y=line.y.round(5))._asdict() for line in lines]
    described = {"x_name": x_name, "middles": middles, "spans": spans, "to_scale": to_scale, "curves": curves}
    text = msgspec.json.encode(described, enc_hook=np.ndarray.tolist).decode()  # NaN becomes null
    return f'<figure>{caption}<div data-chart="{escape(text)}"></div></figure>'
