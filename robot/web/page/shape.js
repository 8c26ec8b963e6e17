// The body in three dimensions, from the head's attitude and the joints. x is heading 0, and 0 the body's middle.

import { radians } from "./common.js";
import { LEVEL, axesOf, moved, swung } from "./space.js";

export class Shape {
  links = []; // head to tail, each with its `axes`, `centre` and `length`
  points = []; // the nose, each joint and the tail
  length = 0;
  direction = 0; // from tail to nose, in radians

  #angles = [];

  constructor(link) {
    link.on("restart", () => ([this.#angles, this.direction] = [[], 0]));
    link.on("status", (status) => this.#follow(status));
  }

  /** A silent joint stays as it last was. With no attitude, the body is level and points as it last did. */
  #follow({ attitude, joints, link_lengths_m }) {
    this.#angles = joints.angles_deg.map((angle, joint) => angle ?? this.#angles[joint] ?? 0);
    const lay = (head) => this.#lay(head, joints.axes, link_lengths_m);
    if (attitude) this.direction = lay(axesOf(attitude));
    else lay(swung(LEVEL, 1, this.direction - lay(LEVEL)));
  }

  /** Returns the direction. A positive angle turns the link ahead of its joint to the left, or upwards. */
  #lay(head, jointAxes, lengths) {
    const [points, frames] = [[[0, 0, 0]], [head]];
    jointAxes.forEach((axis, joint) =>
      frames.push(swung(frames[joint], axis === "yaw" ? 1 : 2, -radians(this.#angles[joint]))),
    );
    lengths.forEach((length, link) => points.push(moved(points[link], frames[link][0], -length)));
    const centre = (link) => moved(points[link], frames[link][0], -lengths[link] / 2);
    this.length = lengths.reduce((sum, length) => sum + length);
    const middle = lengths.reduce((sum, length, link) => moved(sum, centre(link), length / this.length), [0, 0, 0]);
    this.links = lengths.map((length, link) => ({
      axes: frames[link],
      centre: moved(centre(link), middle, -1),
      length,
    }));
    this.points = points.map((point) => moved(point, middle, -1));
    return Math.atan2(-points.at(-1)[1], -points.at(-1)[0]);
  }
}
