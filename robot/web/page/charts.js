// Heading and speed against their goals, over the last minute.

import { $, colour, drawingDue, figure, wrapDegrees } from "./common.js";

const WINDOW_S = 60;
const SAMPLE_S = 0.25;
const GAP_S = 1.5;
const DEGREE_STEPS = [5, 10, 15, 30, 45, 90, 180, 360, 720]; // each exact in its label
const SPEED_STEPS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 5, 10];

class Chart {
  #columns = [[], [], []];
  #plot;
  #due;

  /** `leastSpan` keeps noise from filling the height. */
  constructor(box, leastSpan, steps, label) {
    const axis = { stroke: colour("quiet"), grid: { stroke: colour("raised"), width: 1 }, ticks: { show: false } };
    const line = { width: 2, points: { show: false } };
    const range = (_, low, high) => {
      const margin = Math.max(leastSpan - (high - low), 0.2 * (high - low)) / 2;
      return [low - margin, high + margin];
    };
    const options = {
      width: 100,
      height: 100,
      padding: [8, 14, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: { x: { time: false, range: [-WINDOW_S, 0] }, y: { range } },
      axes: [
        {
          ...axis,
          size: 22,
          space: 44,
          incrs: [10, 20, 30, 60],
          values: (_, ticks) => ticks.map((s) => (s ? figure(s, 0, " s") : "now")),
        },
        { ...axis, size: 46, space: 24, incrs: steps, values: (_, ticks) => ticks.map(label) },
      ],
      series: [{}, { ...line, stroke: colour("good") }, { ...line, stroke: colour("goal"), dash: [6, 6] }],
    };
    this.#plot = new uPlot(options, this.#columns, box);
    new ResizeObserver(() => this.#plot.setSize({ width: box.clientWidth, height: box.clientHeight })).observe(box);
    this.#due = drawingDue(box);
  }

  clear() {
    this.#columns.forEach((column) => column.splice(0));
  }

  add(time, value, goal) {
    const [times, values, goals] = this.#columns;
    if (time - times.at(-1) > GAP_S) this.#push(time - SAMPLE_S, null, null);
    this.#push(time, value, goal);
    while (times[0] < time - WINDOW_S) this.#columns.forEach((column) => column.shift());
    if (!document.hidden && this.#due()) this.#plot.setData([times.map((earlier) => earlier - time), values, goals]);
  }

  #push(...row) {
    row.forEach((value, index) => this.#columns[index].push(value));
  }
}

export function drawCharts(link) {
  const headings = new Chart($("heading-chart"), 20, DEGREE_STEPS, (degrees) => figure(wrapDegrees(degrees)));
  const speeds = new Chart($("speed-chart"), 0.06, SPEED_STEPS, (speed) => figure(speed, 2));
  let [sampled, unwrapped] = [-Infinity, 0];
  // The line runs on past ±180°, so that it does not jump; only its labels wrap.
  const nearest = (degrees) => (degrees == null ? null : unwrapped + wrapDegrees(degrees - unwrapped));
  link.on("rebased", () => headings.clear());
  link.on("restart", () => speeds.clear());
  link.on("status", ({ time_s, heading_deg, speed_m_s, drive }) => {
    if (Math.abs(time_s - sampled) < SAMPLE_S) return;
    sampled = time_s;
    unwrapped = nearest(heading_deg) ?? unwrapped;
    headings.add(time_s, nearest(heading_deg), nearest(drive?.heading_deg));
    speeds.add(time_s, speed_m_s, drive?.speed_m_s ?? null);
  });
}
