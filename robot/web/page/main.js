// Joins the parts of the cockpit, and redraws them.

import { drawCharts } from "./charts.js";
import { Controls } from "./controls.js";
import { Head } from "./head.js";
import { Link } from "./link.js";
import { MapView } from "./map.js";
import { Panels } from "./panels.js";

const REDRAW_MS = 100;

const link = new Link();
const map = new MapView(link);
const views = [new Controls(link, map), new Panels(link), new Head(link)];
drawCharts(link);

// On a timer, and not on each status, so that silence shows too.
setInterval(() => {
  if (document.hidden) return;
  views.forEach((view) => view.show());
  if (link.status) map.show(link.status);
}, REDRAW_MS);
