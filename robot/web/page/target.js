// The point that the head is to reach or look at: its boxes, its frame, and how it is drawn.

import { $, colour, radians, setText } from "./common.js";
import { refuse } from "./notices.js";
import { LEVEL, intoFrame, moved, outOfFrame, swung } from "./space.js";

const AIMS = { reach: "Reach to", look: "Look at" };
const FARTHEST_M = 1000;
const AXIS_SHARE = 0.14; // of the body's length
const USUAL = { anchor_link: 0, lifts: true, look_m: [2, 0, 0], reach_m: [0.3, 0, 0] }; // for a plugin that says nothing

const boxes = [...$("target").querySelectorAll("input")];

export class Target {
  onChange = () => {};

  #link;
  #shape;
  #gaits;

  constructor(link, shape, gaits) {
    [this.#link, this.#shape, this.#gaits] = [link, shape, gaits];
    $("aim").onchange = () => {
      this.set($("aim").value);
      $("aim").blur();
    };
    for (const box of boxes) box.onchange = () => this.onChange();
  }

  /** reach, look, or nothing while the head is free. */
  get aim() {
    return $("aim").value;
  }

  /** As a command takes it. Null, once that has been said, if the boxes hold no point. */
  get fields() {
    if (!this.aim) return {};
    if (this.#point) return { [`${this.aim}_m`]: this.#point };
    refuse(`Give the target's x, y and z as numbers of metres, up to ${FARTHEST_M}.`);
    return null;
  }

  /** For a gait that has just been chosen. */
  reset() {
    const aims = Object.keys(AIMS).filter((aim) => this.#gaits.accepts(aim));
    const options = aims.map((aim) => new Option(AIMS[aim], aim));
    if (this.#gaits.accepts("heading")) options.unshift(new Option("Head free", ""));
    $("aim").replaceChildren(...options);
    $("target").hidden = !aims.length;
    this.set(this.aim);
  }

  /** With no `point`, one that works on this body. */
  set(aim, point = null) {
    const aiming = this.#gaits.chosen?.aiming ?? USUAL;
    $("aim").value = aim;
    (point ?? aiming[`${aim}_m`] ?? aiming.look_m).forEach((metres, axis) => (boxes[axis].value = metres));
    boxes.forEach((box, axis) => (box.disabled = !aim || (axis === 2 && !aiming.lifts)));
    $("target").classList.toggle("free", !aim);
    const axes = aiming.travels ? "x along the heading goal, y left, z up" : "x towards the head, y left, z up";
    const origin = `the middle of link ${aiming.anchor_link + 1}`;
    setText(
      $("frame-note"),
      this.#gaits.chosen?.aiming ? `Metres from ${origin}: ${axes}. The map shows it.` : "In metres.",
    );
  }

  /** The point for `gait` to look at, so that the head faces along `direction`. The floor is in the way of any lower. */
  towards(direction, { aiming }) {
    const { axes, centre } = this.#frame(aiming);
    const far = moved(this.#shape.points[0], direction, aiming.look_m[0] / Math.hypot(...direction));
    const [x, y, z] = intoFrame(axes, moved(far, centre, -1)).map((metres) => Number(metres.toFixed(2)));
    return [x, y, aiming.lifts ? Math.max(z, 0) : 0];
  }

  /** Draws the drive's own target, or else the one in the boxes. `onScreen` takes points from the body's middle. */
  draw(sheet, onScreen) {
    const drive = this.#link.status.drive;
    const driven = drive?.reach_m ?? drive?.look_m;
    const aiming = (driven ? this.#gaits.usable(drive.gait) : this.#gaits.chosen)?.aiming;
    const point = driven ?? (this.aim && this.#point);
    if (!aiming || !point) return;
    const { axes, centre } = this.#frame(aiming);
    ["x", "y"].forEach((name, axis) => {
      const along = (share) => onScreen(moved(centre, axes[axis], share * AXIS_SHARE * this.#shape.length));
      sheet.stroke([along(0), along(1)], colour("track"), 2);
      sheet.write(name, along(1.3), colour("text"));
    });
    const place = onScreen(moved(centre, outOfFrame(axes, point)));
    sheet.stroke([onScreen(this.#shape.points[0]), place], colour("aim"), 1.5, [2, 4]);
    sheet.dot(place, colour("aim"), 5);
  }

  get #point() {
    const point = boxes.map((box) => box.valueAsNumber);
    return point.every((metres) => Math.abs(metres) <= FARTHEST_M) ? point : null;
  }

  #frame({ anchor_link, travels }) {
    const { links, direction } = this.#shape;
    const anchor = links[Math.min(anchor_link, links.length - 1)];
    if (!travels) return anchor;
    const goal = this.#link.status.drive?.heading_deg;
    const axes = swung(LEVEL, 1, goal == null ? direction : radians(goal));
    const behindNose = links.slice(0, anchor_link).reduce((sum, { length }) => sum + length, anchor.length / 2);
    return { axes, centre: outOfFrame(axes, [this.#shape.length / 2 - behindNose, 0, 0]) };
  }
}
