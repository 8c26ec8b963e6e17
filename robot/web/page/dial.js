// The compass: tap it or drag the knob to set the heading goal. Like the map, it has 0 up and turns left for positive.

import { $, figure, radians, setText } from "./common.js";
import { onGesture } from "./gesture.js";

const STEP_DEG = 5;
const DEAD_CENTRE = 0.15; // of the width; a touch here points nowhere in particular

function addMark(tag, attributes) {
  const mark = document.createElementNS($("dial").namespaceURI, tag);
  Object.entries(attributes).forEach(([name, value]) => mark.setAttribute(name, value));
  return $("ticks").appendChild(mark);
}

export class Dial {
  #enabled = false;

  constructor(onTurn) {
    for (let degrees = -165; degrees <= 180; degrees += 15) {
      if (degrees % 90) {
        addMark("line", { y1: -77, y2: degrees % 45 ? -73 : -68, transform: `rotate(${degrees})` });
      } else {
        const [x, y] = [-59 * Math.sin(radians(degrees)), 4 - 61 * Math.cos(radians(degrees))];
        addMark("text", { x, y }).textContent = figure(degrees);
      }
    }
    const turn = ({ clientX, clientY }) => {
      const box = $("dial").getBoundingClientRect();
      const [left, up] = [box.x + box.width / 2 - clientX, box.y + box.height / 2 - clientY];
      if (!this.#enabled || Math.hypot(left, up) < DEAD_CENTRE * box.width) return;
      onTurn(STEP_DEG * Math.round(Math.atan2(left, up) / radians(STEP_DEG)));
    };
    onGesture($("dial"), { tap: turn, drag: () => turn });
  }

  show(heading, goal, enabled) {
    this.#enabled = enabled;
    $("dial").setAttribute("aria-disabled", !enabled);
    $("dial").setAttribute("aria-valuenow", Math.round(goal ?? 0));
    setText($("dial-value"), figure(goal, 0, "°"));
    for (const [id, degrees] of [
      ["needle", heading],
      ["knob", goal],
    ]) {
      $(id).setAttribute("visibility", degrees == null ? "hidden" : "visible");
      $(id).setAttribute("transform", `rotate(${-(degrees ?? 0)})`);
    }
  }
}
