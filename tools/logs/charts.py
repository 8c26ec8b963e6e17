"""Line charts as inline SVG, so that a report needs no plotting library."""

import colorsys
import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import numpy as np

from control.body import Floats

WIDTH, HEIGHT = 560, 250
LEFT, RIGHT, TOP, BOTTOM = 52, 14, 10, 38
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


@dataclass
class Curve:
    label: str  # empty keeps it out of the legend
    x: Floats
    y: Floats
    colour: str
    dashed: bool = False


@dataclass
class _Axis:
    low: float
    high: float
    start_px: float
    end_px: float

    def pixels(self, values: Floats) -> Floats:
        return self.start_px + (values - self.low) / (self.high - self.low) * (self.end_px - self.start_px)

    def marks(self, least_px: float) -> list[tuple[float, str]]:
        rough = (self.high - self.low) / (abs(self.end_px - self.start_px) / least_px)
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        values = step * np.arange(math.ceil(self.low / step), self.high / step + 1e-9, dtype=np.float64)
        return [(at, f"{value:.8g}") for at, value in zip(self.pixels(values), values, strict=True)]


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
    caption = f"<figcaption><b>{escape(title)}</b>{''.join(_key(line) for line in lines if line.label)}</figcaption>"
    if not lines:
        return f'<figure>{caption}<p class="quiet">Not known for this stretch.</p></figure>'
    x = _Axis(*_range([line.x for line in lines], 0.05 if to_scale else 0.0), LEFT, WIDTH - RIGHT)
    y = _Axis(*_range([line.y for line in lines], 0.05), HEIGHT - BOTTOM, TOP)
    widening = max(0.0, least_span - (y.high - y.low)) / 2
    y.low, y.high = y.low - widening, y.high + widening
    if to_scale:
        per_px = max((axis.high - axis.low) / abs(axis.end_px - axis.start_px) for axis in (x, y))
        for axis in (x, y):
            middle, half = (axis.low + axis.high) / 2, per_px * abs(axis.end_px - axis.start_px) / 2
            axis.low, axis.high = middle - half, middle + half
    parts = [f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{escape(title)}">']
    for at, text in x.marks(48):
        parts.append(f'<path class="grid" d="M{at:.1f} {TOP}V{y.start_px}"/>')
        parts.append(f'<text x="{at:.1f}" y="{y.start_px + 15}" text-anchor="middle">{text}</text>')
    for at, text in y.marks(24):
        parts.append(f'<path class="grid" d="M{LEFT} {at:.1f}H{x.end_px}"/>')
        parts.append(f'<text x="{LEFT - 6}" y="{at + 4:.1f}" text-anchor="end">{text}</text>')
    parts.append(
        f'<text x="{(LEFT + x.end_px) / 2}" y="{HEIGHT - 5}" text-anchor="middle">{escape(x_name)}</text>'
    )
    parts += [_stroke(line, x, y) for line in lines]
    for at in np.unique(x.pixels(np.array(alarms, dtype=float)).round()):
        if LEFT - 2 <= at <= x.end_px + 2:
            parts.append(f'<path class="alarm" d="M{at:.0f} {TOP}V{y.start_px}"/>')
    return f"<figure>{caption}{''.join(parts)}</svg></figure>"


def _range(columns: list[Floats], margin: float) -> tuple[float, float]:
    values = np.concatenate(columns)
    values = values[np.isfinite(values)]
    low, high = float(values.min()), float(values.max())
    room = (high - low) * margin if high - low > 1e-9 * max(1.0, abs(high)) else max(abs(high) * 0.05, 0.01)
    return low - room, high + room


def _key(line: Curve) -> str:
    style = f"border-color:{line.colour};border-top-style:{'dashed' if line.dashed else 'solid'}"
    return f' <span><i style="{style}"></i>{escape(line.label)}</span>'


def _stroke(line: Curve, x: _Axis, y: _Axis) -> str:
    steps = []
    pen = "M"
    for across, up in zip(x.pixels(line.x).tolist(), y.pixels(line.y).tolist(), strict=True):
        known = math.isfinite(across + up)
        if known:
            steps.append(f"{pen}{across:.1f} {up:.1f}")
        pen = " " if known else "M"
    dashes = ' stroke-dasharray="5 4"' if line.dashed else ""
    return f'<path class="line" style="stroke:{line.colour}"{dashes} d="{"".join(steps)}"/>'
