// The waypoints that are yet to be visited. While a path is followed they are the robot's own, so the map tells the truth.

import { $ } from "./common.js";
import { refuse } from "./notices.js";
import { isOwn } from "./pilot.js";

const MOST_WAYPOINTS = 200;

export class Route {
  points = [];
  passed = 0; // since the list was last empty, so that each point keeps its number
  robot = [0, 0]; // where it was last known to be

  #link;
  #pilot;
  #follower = null; // the holder of the last drive that followed them

  constructor(link, pilot) {
    [this.#link, this.#pilot] = [link, pilot];
    link.on("status", (status) => this.#follow(status));
    link.on("rebased", () => {
      this.#forget();
      this.robot = [0, 0];
    });
    link.on("event", ({ kind, holder, outcome }) => {
      if (kind === "ended" && outcome === "done" && holder === this.#follower) this.#forget();
    });
    $("undo").onclick = () => this.#edit(this.points.slice(0, -1));
  }

  /** Someone else's path is theirs to change. */
  get editable() {
    const drive = this.#link.status?.drive;
    return !drive?.path_m || isOwn(drive.holder);
  }

  /** As a command takes them. */
  get fromRobot() {
    return this.points.map(([x, y]) => [x - this.robot[0], y - this.robot[1]]);
  }

  add(point) {
    if (this.points.length < MOST_WAYPOINTS) this.#edit([...this.points, point]);
    else refuse(`The map takes ${MOST_WAYPOINTS} waypoints at most.`);
  }

  clear() {
    this.#edit([]);
  }

  #edit(points) {
    if (points.length) this.points = points;
    else this.#forget();
    if (!this.#pilot.purpose?.path) return;
    if (points.length) this.#pilot.steer({ path_m: this.fromRobot });
    else this.#pilot.release();
  }

  #forget() {
    [this.points, this.passed] = [[], 0];
  }

  #follow(status) {
    const { drive, position_m, no_position } = status;
    this.robot = position_m ?? this.robot;
    if (!drive?.path_m) {
      if (drive && no_position && !this.#pilot.purpose?.path) this.#forget(); // it is moving off, who knows where
      return;
    }
    if (isOwn(drive.holder) && !this.#pilot.isSettled(status)) return;
    if (drive.holder === this.#follower) this.passed += Math.max(this.points.length - drive.path_m.length, 0);
    this.#follower = drive.holder;
    this.points = drive.path_m.map(([x, y]) => [x + this.robot[0], y + this.robot[1]]);
  }
}
