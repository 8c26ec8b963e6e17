// The body in three dimensions over a level floor, seen from behind and above. Dragging sideways walks round it.

import { $, clamp, colour, figure, radians, setText } from "./common.js";
import { onGesture } from "./gesture.js";
import { Sheet } from "./sheet.js";
import { LEVEL, dot, intoFrame, moved, outOfFrame, scaled, swung } from "./space.js";

const LOOK_DOWN_RAD = radians(24);
const HALF_WIDTH_M = 0.028;
const FLOOR_SQUARES = 4; // along the body
const FOLLOWING = 0.15; // of the way to the body's direction in each picture, so that the wave does not shake the view
const SUN = [0.3, 0.3, 0.9];
const LYING = { belly: "On its belly", side: "On its side", back: "On its back" };
// A link's faces: the axis that each looks along, its sign, and its colour.
const FACES = [
  [2, 1, "good"],
  [2, -1, "belly"],
  [1, 1, "flank"],
  [1, -1, "flank"],
  [0, 1, "flank"],
  [0, -1, "flank"],
];
const CORNERS = [
  [1, 1],
  [1, -1],
  [-1, -1],
  [-1, 1],
];

export class BodyView {
  #sheet = new Sheet($("body"));
  #link;
  #shape;
  #target;
  #following = null;
  #walked = radians(-55); // round from straight behind

  constructor(link, shape, target) {
    [this.#link, this.#shape, this.#target] = [link, shape, target];
    onGesture($("body"), {
      drag: (down) => {
        const from = this.#walked;
        return (move) => (this.#walked = from - (move.clientX - down.clientX) / 80);
      },
    });
  }

  show() {
    const status = this.#link.status;
    if (!status) return;
    setText($("lying"), LYING[status.lying] ?? (status.attitude ? "On end" : "Attitude unknown"));
    $("lying").classList.toggle("wrong", ["side", "back"].includes(status.lying));
    setText($("roll"), figure(status.roll_deg, 0, "°"));
    setText($("pitch"), figure(status.pitch_deg, 0, "°"));
    if (!this.#sheet.begin()) return;

    const { direction, length, points } = this.#shape;
    this.#following ??= direction;
    this.#following += FOLLOWING * Math.sin(direction - this.#following + 1e-3);
    const eye = swung(swung(LEVEL, 1, this.#following + this.#walked), 2, -LOOK_DOWN_RAD);
    const [width, height] = this.#sheet.size;
    const tallest = Math.max(...points.map((point) => Math.abs(dot(point, eye[2])))) + 2 * HALF_WIDTH_M;
    const scale = Math.min(width / (1.1 * length), height / (2 * Math.max(tallest, 0.2 * length)));
    const onScreen = (point) => {
      const [, left, up] = intoFrame(eye, point);
      return [width / 2 - scale * left, height / 2 - scale * up];
    };
    this.#drawFloor(onScreen);
    this.#drawLinks(eye[0], onScreen, status.joints.angles_deg);
    this.#target.draw(this.#sheet, onScreen);
  }

  #drawFloor(onScreen) {
    const { length, points } = this.#shape;
    const floor = Math.min(...points.map((point) => point[2])) - HALF_WIDTH_M;
    const axes = swung(LEVEL, 1, this.#following);
    const at = (along, across) => onScreen(outOfFrame(axes, [along * length, across * length, floor]));
    for (let line = 0; line <= FLOOR_SQUARES; line++) {
      const place = line / FLOOR_SQUARES - 0.5;
      this.#sheet.stroke([at(place, -0.5), at(place, 0.5), null, at(-0.5, place), at(0.5, place)], colour("line"), 1);
    }
    this.#sheet.stroke(
      points.map(([x, y]) => onScreen([x, y, floor])),
      colour("page"),
      9,
    ); // its shadow
  }

  #drawLinks(ahead, onScreen, angles) {
    const farthestFirst = [...this.#shape.links.entries()].sort(
      ([, a], [, b]) => dot(b.centre, ahead) - dot(a.centre, ahead),
    );
    for (const [number, { axes, centre, length }] of farthestFirst) {
      const halves = [0.45 * length, HALF_WIDTH_M, HALF_WIDTH_M];
      for (const [axis, sign, paint] of FACES) {
        const outwards = scaled(axes[axis], sign);
        if (dot(outwards, ahead) >= 0) continue;
        const [one, other] = [(axis + 1) % 3, (axis + 2) % 3];
        const middle = moved(centre, outwards, halves[axis]);
        const corners = CORNERS.map(([a, b]) =>
          onScreen(moved(moved(middle, axes[one], a * halves[one]), axes[other], b * halves[other])),
        );
        const special = number === 0 ? "text" : angles[number - 1] == null && "bad";
        this.#sheet.fill(corners, colour(special && paint !== "belly" ? special : paint));
        this.#sheet.fill(corners, `rgb(0 0 0 / ${clamp(0.35 - 0.4 * dot(outwards, SUN), 0, 0.55)})`);
      }
    }
  }
}
