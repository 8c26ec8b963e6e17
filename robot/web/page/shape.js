// The body from above, worked out from the joint angles. Pitch joints only shorten the links as seen.

import { radians } from "./common.js";

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** Each link's direction about one axis, from the mean of all. A positive angle turns the link ahead. */
function directions({ axes, angles_deg }, axis) {
  const turns = [0];
  angles_deg.forEach((angle, joint) => turns.push(turns[joint] - (axes[joint] === axis ? radians(angle ?? 0) : 0)));
  const mean = sum(turns) / turns.length;
  return turns.map((turn) => turn - mean);
}

/** The ends of the links from nose to tail, in metres, with the middle of the body at `centre`. */
export function bodyPoints(status, centre) {
  const lengths = status.link_lengths_m;
  const yaws = directions(status.joints, "yaw");
  const pitches = directions(status.joints, "pitch");
  const heading = radians(status.heading_deg ?? 0);
  const points = [[0, 0]];
  lengths.forEach((length, link) => {
    const seen = length * Math.cos(pitches[link]);
    const [x, y] = points[link];
    points.push([x - seen * Math.cos(heading + yaws[link]), y - seen * Math.sin(heading + yaws[link])]);
  });
  const middle = [0, 1].map(
    (axis) => sum(lengths.map((length, link) => length * (points[link][axis] + points[link + 1][axis]))) / sum(lengths) / 2,
  );
  return points.map(([x, y]) => [x - middle[0] + centre[0], y - middle[1] + centre[1]]);
}

export const bodyLength = (status) => sum(status.link_lengths_m);
