// Everything that is only read: state, figures, joints, loop timing and events.

import { $, clamp, element, figure, setText } from "./common.js";
import { listEvent } from "./notices.js";
import { driverOf } from "./pilot.js";

const FIGURES_EVERY_S = 0.2; // any faster cannot be read, and drains a phone
const BAR_DEG = 90;
const MOST_IN_A_COLUMN = 10; // joints, on a laptop
const TIMING_WINDOW_S = 5;

export class Panels {
  #link;
  #timings = [];
  #shownTime = -Infinity;

  constructor(link) {
    this.#link = link;
    link.on("event", listEvent);
    link.on("status", ({ time_s, loop }) => {
      this.#timings = this.#timings.filter((old) => Math.abs(time_s - old.time_s) < TIMING_WINDOW_S);
      this.#timings.push({ time_s, ...loop });
    });
  }

  show() {
    const status = this.#link.status;
    if (!status) return;
    showState(status);
    if (Math.abs(status.time_s - this.#shownTime) < FIGURES_EVERY_S) return;
    this.#shownTime = status.time_s;
    showReadouts(status);
    showJoints(status.joints);
    const worst = (key) => figure(1000 * Math.max(...this.#timings.map((loop) => loop[key])), 1, " ms");
    showFacts($("timing"), [
      ["Rate", figure(status.loop.rate_hz, 0, " Hz")],
      ["Missed ticks", figure(status.loop.missed_ticks)],
      ["Lateness, peak", worst("lateness_s")],
      ["Busy, peak", worst("busy_s")],
    ]);
    if (!$("signals").parentElement.open) return;
    const details = Object.entries({ ...status.counters, ...status.signals });
    showFacts(
      $("signals"),
      details.map(([name, value]) => [name.replaceAll("_", " "), figure(value, Number.isInteger(value) ? 0 : 3)]),
    );
  }
}

function showState({ state, drive, torque, anchored }) {
  $("state").dataset.state = state;
  setText($("state"), state === "estop" ? "emergency stop" : state);
  setText($("driver"), drive ? `${driverOf(drive)} drives` : "");
  const doing = drive ? [...driveWords(drive), drive.label] : [torque ? "torque on" : "torque off"];
  setText($("doing"), [anchored && "anchored", ...doing].filter(Boolean).join(" · "));
}

function driveWords({ gait, stage, elapsed_s, retrace_m }) {
  if (stage !== "moving") return [stage === "resting" ? "measuring the gyro: keep still" : stage];
  if (retrace_m != null) return [`${figure(retrace_m, 1, " m")} to retrace`];
  return [figure(elapsed_s, 0, " s"), gait];
}

function showReadouts(status) {
  const temperatures = status.joints.temperatures_c.filter((celsius) => celsius != null);
  for (const [id, value, digits, unit] of [
    ["heading", status.heading_deg, 1, "°"],
    ["speed", status.speed_m_s, 3, " m/s"],
    ["battery", status.battery_v, 1, " V"],
    ["hottest", temperatures.length ? Math.max(...temperatures) : null, 0, " °C"],
  ]) {
    setText($(id), figure(value, digits));
    $(id).dataset.unit = value == null ? "" : unit;
  }
  const known = status.speed_uncertainty ? ` ±${Math.round(100 * status.speed_uncertainty)} %` : "";
  setText($("speed-note"), `${status.speed_source}${known}`);
  setText($("progress"), status.progress);
  $("progress").classList.toggle("wrong", status.progress === "stuck");
  setText($("way"), figure(status.way_m, 1, " m"));
}

function showJoints({ ids, axes, angles_deg, goals_deg, loads, temperatures_c }) {
  const body = $("joints");
  if (body.rows.length !== ids.length) {
    body.replaceChildren(...ids.map(() => $("joint-row").content.cloneNode(true)));
    body.style.setProperty("--rows", ids.length > MOST_IN_A_COLUMN ? Math.ceil(ids.length / 2) : ids.length);
  }
  const along = (degrees) => 50 - 50 * clamp(degrees / BAR_DEG, -1, 1); // positive is left, as on the map
  ids.forEach((id, joint) => {
    const [name, angleBar, angle, loadBar, load, heat] = body.rows[joint].cells;
    const [measured, goal] = angleBar.firstElementChild.children;
    const end = along(angles_deg[joint] ?? 0);
    const percent = loads[joint] == null ? null : 100 * Math.min(Math.abs(loads[joint]), 1);
    setText(name, `${id} ${axes[joint]}`);
    Object.assign(measured.style, { left: `${Math.min(end, 50)}%`, width: `${Math.abs(end - 50)}%` });
    goal.hidden = !goals_deg;
    goal.style.left = `${along(goals_deg?.[joint] ?? 0)}%`;
    loadBar.querySelector("i").style.width = `${percent ?? 0}%`;
    setText(angle, figure(angles_deg[joint], 0, "°"));
    setText(load, figure(percent, 0, " %"));
    setText(heat, figure(temperatures_c[joint], 0, " °C"));
  });
}

function showFacts(list, facts) {
  if (list.children.length !== facts.length) {
    list.replaceChildren(...facts.map(() => element("div", element("dt"), element("dd"))));
  }
  facts.forEach((fact, row) => fact.forEach((text, column) => setText(list.children[row].children[column], text)));
}
