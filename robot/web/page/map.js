// The view from above: body, track, goal and waypoints. x (heading 0) points up the screen, and y left.

import { $, clamp, colour, figure, isPressed, radians, setText } from "./common.js";
import { onGesture } from "./gesture.js";
import { Sheet } from "./sheet.js";

const TRACK_STEP_M = 0.01;
const MOST_TRACK_POINTS = 6000;
const GRID_STEPS_M = [0.1, 0.25, 0.5, 1, 2, 5, 10, 20];
const SOURCES = { none: "by odometry", live: "with outside fixes", lost: "outside fixes lost" };

export class MapView {
  #sheet = new Sheet($("map"));
  #link;
  #shape;
  #route;
  #target;
  #track = []; // with a null wherever part of it was not seen
  #panned = null; // the middle of the view, when it does not follow the robot
  #zoom = 1;

  constructor(link, shape, route, target) {
    [this.#link, this.#shape, this.#route, this.#target] = [link, shape, route, target];
    link.on("status", (status) => this.#follow(status));
    link.on("lost", () => this.#track.at(-1) && this.#track.push(null));
    link.on("rebased", () => this.#forget());
    $("plan").onclick = () => this.plan(!isPressed($("plan")));
    $("clear").onclick = () => (route.points.length ? route.clear() : (this.#track = []));
    $("centre").onclick = () => (this.#panned = null);
    $("zoom-in").onclick = () => this.#zoomBy(1.5);
    $("zoom-out").onclick = () => this.#zoomBy(1 / 1.5);
    $("map").onwheel = (event) => {
      if (!event.ctrlKey && document.documentElement.scrollHeight > innerHeight) return; // the page's, to scroll
      event.preventDefault();
      this.#zoomBy(Math.exp(-clamp(event.deltaY, -100, 100) / 500));
    };
    onGesture($("map"), {
      tap: ({ offsetX, offsetY }) => isPressed($("plan")) && route.add(this.#toWorld([offsetX, offsetY])),
      drag: (down) => {
        const [x, y] = this.#middle;
        return ({ clientX, clientY }) =>
          (this.#panned = [x + (clientY - down.clientY) / this.#scale, y + (clientX - down.clientX) / this.#scale]);
      },
    });
  }

  allowWaypoints(allowed) {
    $("plan").disabled = !(allowed && this.#route.editable);
    if ($("plan").disabled && isPressed($("plan"))) this.plan(false);
  }

  plan(planning) {
    $("plan").setAttribute("aria-pressed", planning);
    $("map").classList.toggle("planning", planning);
    if (planning) this.#zoom = Math.min(this.#zoom, 0.45); // room for a path longer than the robot
  }

  show() {
    const status = this.#link.status;
    if (!status) return;
    // A robot that has lost its place, or is moving unmeasured, is drawn alone: a grid or a track would place it.
    const placed = Boolean(status.position_m) || !(status.no_position || status.drive || !this.#track.length);
    const gridStep = GRID_STEPS_M.find((metres) => metres * this.#scale > 40) ?? GRID_STEPS_M.at(-1);
    const scale = placed
      ? `Grid ${gridStep} m, x up, y left`
      : status.attitude
        ? "Heading 0 is up"
        : "Its direction is unknown too";
    setText($("map-note"), `${whereabouts(status, placed)}\n${isPressed($("plan")) ? "Tap to add a waypoint" : scale}`);
    $("undo").hidden = !this.#route.points.length;
    $("undo").disabled = $("clear").disabled = !this.#route.editable;
    setText($("clear"), this.#route.points.length ? "Clear" : "Clear track");
    $("centre").hidden = !this.#panned;
    if (!this.#sheet.begin()) return;

    const [x, y] = this.#route.robot;
    const besideRobot = (point) => this.#toScreen([x + point[0], y + point[1]]);
    if (placed) {
      this.#drawGrid(gridStep);
      this.#stroke(this.#track, colour("track"), 2);
    }
    this.#drawGoal(status.drive);
    this.#drawBody(status, this.#shape.points.map(besideRobot));
    this.#drawWaypoints();
    this.#target.draw(this.#sheet, besideRobot);
  }

  get #middle() {
    return this.#panned ?? this.#route.robot;
  }

  /** Pixels a metre. */
  get #scale() {
    return (this.#zoom * Math.min(...this.#sheet.size)) / (1.5 * this.#shape.length);
  }

  #follow({ position_m, no_position }) {
    if (no_position && this.#track.length) this.#forget();
    const last = this.#track.at(-1);
    if (!position_m || (last && Math.hypot(last[0] - position_m[0], last[1] - position_m[1]) < TRACK_STEP_M)) return;
    if (this.#track.push(position_m) > MOST_TRACK_POINTS) this.#track.shift();
  }

  #forget() {
    [this.#track, this.#panned] = [[], null];
  }

  #zoomBy(factor) {
    this.#zoom = clamp(this.#zoom * factor, 0.02, 4);
  }

  #toScreen([x, y]) {
    const [[middleX, middleY], [width, height], scale] = [this.#middle, this.#sheet.size, this.#scale];
    return [width / 2 - (y - middleY) * scale, height / 2 - (x - middleX) * scale];
  }

  #toWorld([across, down]) {
    const [[middleX, middleY], [width, height], scale] = [this.#middle, this.#sheet.size, this.#scale];
    return [middleX + (height / 2 - down) / scale, middleY + (width / 2 - across) / scale];
  }

  #stroke(points, ...look) {
    this.#sheet.stroke(
      points.map((point) => point && this.#toScreen(point)),
      ...look,
    );
  }

  #drawGrid(step) {
    const [[top, left], [bottom, right]] = [this.#toWorld([0, 0]), this.#toWorld(this.#sheet.size)];
    const look = (index) => (index ? [colour("raised"), 1] : [colour("line"), 2]);
    for (let index = Math.ceil(bottom / step); index * step < top; index++) {
      this.#stroke(
        [
          [index * step, left],
          [index * step, right],
        ],
        ...look(index),
      );
    }
    for (let index = Math.ceil(right / step); index * step < left; index++) {
      this.#stroke(
        [
          [top, index * step],
          [bottom, index * step],
        ],
        ...look(index),
      );
    }
  }

  #drawGoal(drive) {
    if (drive?.heading_deg == null || drive.path_m) return;
    const [x, y] = this.#route.robot;
    const [direction, far] = [radians(drive.heading_deg), Math.max(...this.#sheet.size) / this.#scale];
    this.#stroke(
      [
        [x, y],
        [x + far * Math.cos(direction), y + far * Math.sin(direction)],
      ],
      colour("goal"),
      1.5,
      [5, 7],
    );
  }

  #drawBody({ torque, lying, joints }, points) {
    const width = clamp(0.05 * this.#scale, 4, 26);
    const paint = { side: "flank", back: "belly" }[lying] ?? (torque ? "good" : "quiet");
    this.#sheet.stroke(points, colour(paint), width);
    joints.angles_deg.forEach((angle, joint) => {
      this.#sheet.dot(points[joint + 1], colour(angle == null ? "bad" : "card"), (angle == null ? 0.6 : 0.2) * width);
    });
    this.#sheet.dot(points[0], colour("text"), 0.72 * width);
  }

  #drawWaypoints() {
    const { robot, points, passed } = this.#route;
    this.#stroke([robot, ...points], colour("goal"), 1.5, [5, 7]);
    points.forEach((point, index) => {
      this.#sheet.dot(this.#toScreen(point), colour("goal"), 9);
      this.#sheet.write(passed + index + 1, this.#toScreen(point), colour("page"));
    });
  }
}

function whereabouts({ position_m, no_position, fixes }, placed) {
  if (position_m) return `x ${figure(position_m[0], 2)}, y ${figure(position_m[1], 2)} m, ${SOURCES[fixes]}`;
  if (placed) return "Position unknown: drawn where it last was";
  return `Position unknown${no_position ? `: ${no_position}` : ""}`;
}
