// The view from above: body, track, goal and waypoints. x (heading 0) points up the screen, and y left.

import { $, clamp, colour, figure, radians, setText } from "./common.js";
import { bodyLength, bodyPoints } from "./shape.js";

const TRACK_STEP_M = 0.01;
const MOST_TRACK_POINTS = 6000;
const MOST_WAYPOINTS = 200;
const TAP_PX = 8;
const GRID_STEPS_M = [0.1, 0.25, 0.5, 1, 2, 5, 10, 20];

export class MapView {
  waypoints = [];

  #canvas = $("map");
  #pen = this.#canvas.getContext("2d");
  #track = [];
  #robot = [0, 0];
  #panned = null; // the middle of the view, when it does not follow the robot
  #zoom = 1;
  #scale = 100; // pixels a metre
  #size = [1, 1];
  #planning = false;
  #pathStart = null; // set while the robot follows the waypoints

  constructor(link) {
    link.on("status", (status) => this.#follow(status));
    link.on("event", (event) => {
      if (event.kind === "zeroed") [this.#track, this.waypoints, this.#panned] = [[], [], null];
      if (event.kind !== "ended" || !this.#pathStart) return;
      if (event.outcome === "done") this.waypoints = [];
      this.#pathStart = null;
    });
    $("plan").onclick = () => this.#plan(!this.#planning);
    $("undo").onclick = () => this.waypoints.pop();
    $("clear").onclick = () => (this.waypoints.length ? (this.waypoints = []) : (this.#track = []));
    $("centre").onclick = () => (this.#panned = null);
    $("zoom-in").onclick = () => this.#zoomBy(1.5);
    $("zoom-out").onclick = () => this.#zoomBy(1 / 1.5);
    this.#canvas.onwheel = (event) => {
      event.preventDefault();
      this.#zoomBy(Math.exp(-clamp(event.deltaY, -100, 100) / 500));
    };
    new ResizeObserver(() => (this.#size = [this.#canvas.clientWidth, this.#canvas.clientHeight])).observe(this.#canvas);
    this.#canvas.onpointerdown = (event) => this.#grab(event);
  }

  allowWaypoints(allowed) {
    $("plan").disabled = !allowed;
    if (!allowed && this.#planning) this.#plan(false);
  }

  /** A path starts where the robot is. */
  pathFromRobot() {
    return [this.#robot, ...this.waypoints].map(([x, y]) => [x - this.#robot[0], y - this.#robot[1]]);
  }

  /** The robot has set off along the waypoints. */
  setOff() {
    this.#plan(false);
    this.#pathStart = this.#robot;
  }

  show(status) {
    if (!Math.min(...this.#size)) return;
    const [width, height] = this.#size.map((pixels) => Math.round(pixels * devicePixelRatio));
    if (this.#canvas.width !== width || this.#canvas.height !== height) Object.assign(this.#canvas, { width, height });
    this.#pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.#pen.clearRect(0, 0, ...this.#size);
    this.#pen.lineCap = this.#pen.lineJoin = "round";
    this.#scale = (this.#zoom * Math.min(...this.#size)) / (1.5 * bodyLength(status));

    const gridStep = this.#drawGrid();
    this.#drawGoal(status);
    this.#stroke(this.#track, colour("track"), 2);
    this.#drawBody(status);
    this.#drawWaypoints();

    $("undo").hidden = !this.waypoints.length;
    $("centre").hidden = !this.#panned;
    const place = status.position_m?.map((metres) => figure(metres, 2));
    const source = { none: "by odometry", live: "with outside fixes", lost: "outside fixes lost" }[status.fixes];
    const where = place ? `x ${place[0]}, y ${place[1]} m, ${source}` : `No position estimate${status.no_position ? `: ${status.no_position}` : ""}`;
    setText($("map-note"), `${where}\n${this.#planning ? "Tap to add a waypoint" : `Grid ${gridStep} m, x up, y left`}`);
  }

  get #middle() {
    return this.#panned ?? this.#robot;
  }

  #follow(status) {
    if (!status.position_m) return;
    this.#robot = status.position_m;
    const last = this.#track.at(-1);
    if (last && Math.hypot(last[0] - this.#robot[0], last[1] - this.#robot[1]) < TRACK_STEP_M) return;
    if (this.#track.push(this.#robot) > MOST_TRACK_POINTS) this.#track.shift();
  }

  #plan(planning) {
    this.#planning = planning;
    $("plan").setAttribute("aria-pressed", planning);
    this.#canvas.classList.toggle("planning", planning);
    if (planning) this.#zoom = Math.min(this.#zoom, 0.45); // room for a path longer than the robot
  }

  #zoomBy(factor) {
    this.#zoom = clamp(this.#zoom * factor, 0.02, 4);
  }

  /** A drag pans, and a tap adds a waypoint. */
  #grab(down) {
    const from = this.#middle;
    let dragged = false;
    this.#canvas.setPointerCapture(down.pointerId);
    this.#canvas.onpointermove = (move) => {
      const [right, below] = [move.clientX - down.clientX, move.clientY - down.clientY];
      dragged ||= Math.hypot(right, below) > TAP_PX;
      if (dragged) this.#panned = [from[0] + below / this.#scale, from[1] + right / this.#scale];
    };
    this.#canvas.onpointerup = () => {
      if (dragged || !this.#planning || this.waypoints.length >= MOST_WAYPOINTS) return;
      this.waypoints.push(this.#toWorld([down.offsetX, down.offsetY]));
    };
    this.#canvas.onlostpointercapture = () => (this.#canvas.onpointermove = this.#canvas.onpointerup = null);
  }

  #toScreen([x, y]) {
    const [middleX, middleY] = this.#middle;
    return [this.#size[0] / 2 - (y - middleY) * this.#scale, this.#size[1] / 2 - (x - middleX) * this.#scale];
  }

  #toWorld([across, down]) {
    const [middleX, middleY] = this.#middle;
    return [middleX + (this.#size[1] / 2 - down) / this.#scale, middleY + (this.#size[0] / 2 - across) / this.#scale];
  }

  #stroke(points, style, width, dashes = []) {
    Object.assign(this.#pen, { strokeStyle: style, lineWidth: width });
    this.#pen.setLineDash(dashes);
    this.#pen.beginPath();
    points.forEach((point) => this.#pen.lineTo(...this.#toScreen(point)));
    this.#pen.stroke();
  }

  #dot(point, style, radius) {
    this.#pen.fillStyle = style;
    this.#pen.beginPath();
    this.#pen.arc(...this.#toScreen(point), radius, 0, 2 * Math.PI);
    this.#pen.fill();
  }

  #drawGrid() {
    const step = GRID_STEPS_M.find((metres) => metres * this.#scale > 40) ?? GRID_STEPS_M.at(-1);
    const [[top, left], [bottom, right]] = [this.#toWorld([0, 0]), this.#toWorld(this.#size)];
    const [axis, line] = [colour("line"), colour("raised")];
    for (let index = Math.ceil(bottom / step); index * step < top; index++) {
      this.#stroke([[index * step, left], [index * step, right]], index ? line : axis, index ? 1 : 2);
    }
    for (let index = Math.ceil(right / step); index * step < left; index++) {
      this.#stroke([[top, index * step], [bottom, index * step]], index ? line : axis, index ? 1 : 2);
    }
    return step;
  }

  #drawGoal(status) {
    if (status.drive?.heading_deg == null || this.#pathStart) return;
    const [x, y] = this.#robot;
    const [direction, far] = [radians(status.drive.heading_deg), Math.max(...this.#size) / this.#scale];
    this.#stroke([[x, y], [x + far * Math.cos(direction), y + far * Math.sin(direction)]], colour("goal"), 1.5, [5, 7]);
  }

  #drawBody(status) {
    const points = bodyPoints(status, this.#robot);
    const width = clamp(0.05 * this.#scale, 4, 26);
    const [measured, unknown, gap] = [colour("good"), colour("bad"), colour("card")];
    this.#stroke(points, status.torque ? measured : colour("quiet"), width);
    status.joints.angles_deg.forEach((angle, joint) => {
      this.#dot(points[joint + 1], angle == null ? unknown : gap, angle == null ? 0.6 * width : 0.2 * width);
    });
    this.#dot(points[0], colour("text"), 0.72 * width);
  }

  #drawWaypoints() {
    const goal = colour("goal");
    this.#stroke([this.#pathStart ?? this.#robot, ...this.waypoints], goal, 1.5, [5, 7]);
    Object.assign(this.#pen, { font: "bold 11px system-ui", textAlign: "center", textBaseline: "middle" });
    this.waypoints.forEach((point, index) => {
      this.#dot(point, goal, 9);
      this.#pen.fillStyle = colour("page");
      this.#pen.fillText(index + 1, ...this.#toScreen(point));
    });
  }
}
