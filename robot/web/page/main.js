// Joins the parts of the cockpit, and redraws them.

import { Alerts } from "./alerts.js";
import { BodyView } from "./body.js";
import { Captures } from "./captures.js";
import { drawCharts } from "./charts.js";
import { Chores } from "./chores.js";
import { $, clamp, now } from "./common.js";
import { Controls } from "./controls.js";
import { Gaits } from "./gaits.js";
import { Pad } from "./gamepad.js";
import { Head } from "./head.js";
import { bindKeys } from "./keys.js";
import { Link } from "./link.js";
import { MapView } from "./map.js";
import { Panels } from "./panels.js";
import { Picture } from "./picture.js";
import { Pilot } from "./pilot.js";
import { Route } from "./route.js";
import { Shape } from "./shape.js";
import { Target } from "./target.js";

const REDRAW_S = [0.1, 0.5]; // the shortest wait and the longest
const REST_SHARE = 3; // of the time that drawing took: a slow device must keep most of its time for the lease

// Each hears a status in this order, so the lease is renewed first.
const link = new Link();
const pilot = new Pilot(link);
const shape = new Shape(link);
const gaits = new Gaits(link);
const route = new Route(link, pilot);
const target = new Target(link, shape, gaits);
const map = new MapView(link, shape, route, target);
const controls = new Controls({ link, pilot, gaits, target, route, map });
const head = new Head(link, new Captures(link));
const views = [
  new Alerts(link, pilot, gaits),
  new Panels(link),
  controls,
  new Chores(link, pilot),
  new Pad({ link, pilot, gaits, controls, head }),
  new Picture({ link, shape, pilot, gaits, target, controls }),
  head,
  map,
  new BodyView(link, shape, target),
];
bindKeys(pilot, controls);
drawCharts(link);

function swapViews() {
  const [first, second] = [$("first"), $("second")].map((place) => place.lastElementChild);
  $("first").append(second);
  $("second").append(first);
}
for (const button of document.querySelectorAll(".swap")) button.onclick = swapViews;
// A robot without a camera is driven by the map.
link.on("open", async () => {
  const { data } = await link.request({ type: "ask" });
  if (data && !data.processes.camera && $("first").contains($("picture"))) swapViews();
});

// On a timer, and not on each status, so that silence shows too.
function redraw() {
  const began = now();
  try {
    if (!document.hidden) views.forEach((view) => view.show());
  } finally {
    // The first of these runs once the browser has painted, which is most of the cost.
    setTimeout(() => setTimeout(redraw, 1000 * clamp(REST_SHARE * (now() - began), ...REDRAW_S)));
  }
}
redraw();
