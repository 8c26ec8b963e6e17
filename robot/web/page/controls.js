// The drive panel: the goals that the person has chosen, and Go. A goal that they have not chosen is the robot's own.

import { $, clamp, counted, figure, setText, wrapDegrees } from "./common.js";
import { Dial } from "./dial.js";
import { onSlide } from "./gesture.js";
import { isOwn } from "./pilot.js";

export const TURN_STEP_DEG = 5;
const BUTTON_TURN_DEG = 15;
const USUAL_SPEEDS_M_S = [-0.15, 0.15]; // the slider's ends, unless a goal lies beyond
const SPEED_STEP_M_S = 0.005;

export class Controls {
  #link;
  #pilot;
  #gaits;
  #target;
  #route;
  #map;
  #dial = new Dial((degrees) => this.#setHeading(degrees));
  #heading = null; // null: that of the drive under way, or else straight on
  #speed = null; // null: that of the drive under way, or else the gait's own
  #watched = null; // the holder of someone else's drive, whose choices this page has taken up

  constructor({ link, pilot, gaits, target, route, map }) {
    [this.#link, this.#pilot, this.#gaits] = [link, pilot, gaits];
    [this.#target, this.#route, this.#map] = [target, route, map];
    link.on("status", ({ drive }) => this.#watch(drive));
    link.on("rebased", () => (this.#heading = null));
    link.on("restart", () => gaits.onChoice());
    gaits.onChoice = () => {
      target.reset();
      const onlyAims = Boolean(target.aim) && !gaits.accepts("heading") && !gaits.accepts("speed");
      $("drive-card").classList.toggle("aiming", onlyAims);
      this.#speed = null;
      if (link.status?.drive) this.#heading = null;
    };
    target.onChange = () => {
      const fields = target.fields;
      if (fields && pilot.purpose?.aim === target.aim) this.#steer(fields);
    };
    $("go").onclick = () => this.go();
    $("limp").onclick = () => this.go({ without: link.status.can_drive_without });
    $("left").onclick = () => this.turn(BUTTON_TURN_DEG);
    $("right").onclick = () => this.turn(-BUTTON_TURN_DEG);
    onSlide($("pace"), (speed) => this.#setSpeed(speed));
  }

  /** The speed that Go would drive at. Null for a gait that sets its own pace. */
  get speed() {
    const driven = this.#pilot.purpose?.gamepad ? null : this.#sameGaitDrive?.speed_m_s; // that is the stick's
    return this.#speed ?? driven ?? this.#gaits.chosen?.settings.speed_m_s ?? null;
  }

  show() {
    const { status, ready } = this.#link;
    const heading = (this.#turns ? this.#heading : null) ?? status?.drive?.heading_deg ?? status?.heading_deg;
    this.#dial.show(status?.heading_deg, heading == null ? null : wrapDegrees(heading), this.#turns);
    $("left").disabled = $("right").disabled = !this.#turns;
    const speed = this.#gaits.accepts("speed") ? this.speed : null;
    const [min, max] = [Math.min(USUAL_SPEEDS_M_S[0], onStep(speed)), Math.max(USUAL_SPEEDS_M_S[1], onStep(speed))];
    if (Number($("pace").min) !== min || Number($("pace").max) !== max) Object.assign($("pace"), { min, max });
    Object.assign($("pace"), { value: speed ?? 0, disabled: !this.#gaits.accepts("speed") });
    setText($("pace-title"), this.#pilot.purpose?.gamepad ? "Full stick" : "Speed goal");
    setText($("pace-value"), speed == null ? "gait's own" : figure(speed, 3, " m/s"));
    $("go").disabled = !ready || !this.#gaits.chosen || this.#underWay;
    $("go").classList.toggle("under-way", this.#underWay);
    setText($("go"), this.#goLabel(status?.drive));
    this.#map.allowWaypoints(this.#gaits.accepts("path"));
  }

  /** `more` are further fields of the drive. */
  async go(more = {}) {
    const drive = this.#link.status?.drive;
    const target = this.#target.fields;
    if (!target || !this.#gaits.chosen || (!more.without && (!this.#link.ready || this.#underWay))) return;
    if (drive?.retrace_m != null && !isOwn(drive.holder) && this.#sameGaitDrive) {
      // Going on by its gait would lead back in.
      return this.#pilot.start({ retrace: true, without: drive.without }, {});
    }
    const fields = { ...this.#gaits.fields, ...target, without: drive?.without ?? [], ...more };
    if (this.#gaits.accepts("speed")) fields.speed_m_s = this.#speed ?? this.#sameGaitDrive?.speed_m_s;
    if (this.#waypoints) fields.path_m = this.#route.fromRobot;
    else if (this.#gaits.accepts("heading")) fields.heading_deg = this.#heading ?? drive?.heading_deg;
    const purpose = { ...this.#choice, onRefused: () => this.#takeUpGoals() };
    if ((await this.#pilot.start(fields, purpose)) && fields.path_m) this.#map.plan(false);
  }

  /** The gamepad's drive, which takes `goals` from its sticks in place of the dial's and the slider's. */
  goByGamepad(goals) {
    const [target, drive] = [this.#target.fields, this.#link.status.drive];
    if (!target || !this.#gaits.chosen) return;
    [this.#heading, this.#speed] = [null, this.speed];
    const fields = { ...this.#gaits.fields, ...target, without: drive?.without ?? [], ...goals };
    this.#pilot.start(fields, { ...this.#choice, path: false, gamepad: true, onRefused: () => this.#takeUpTarget() });
  }

  /** Faces along `direction`, if this page's drive can do that as it goes. Returns whether it can. */
  look(direction) {
    const { purpose } = this.#pilot;
    const able = this.#steering && this.#gaits.chosen.aiming && this.#gaits.accepts("look");
    if (!able || purpose.aim === "reach") return false;
    this.#target.set("look", this.#target.towards(direction, this.#gaits.chosen));
    purpose.aim = "look";
    this.#pilot.steer(this.#target.fields);
    return true;
  }

  turn(degrees) {
    if (!this.#turns) return;
    const status = this.#link.status;
    const from = this.#heading ?? status?.drive?.heading_deg ?? status?.heading_deg ?? 0;
    this.#setHeading(TURN_STEP_DEG * Math.round((from + degrees) / TURN_STEP_DEG));
  }

  /** `steps` is 1 or −1. A gait that sets its own pace is stepped from what it is making. */
  stepSpeed(steps) {
    const from = this.speed ?? (this.#sameGaitDrive && this.#link.status.speed_m_s) ?? 0;
    this.#setSpeed(onStep(from + steps * SPEED_STEP_M_S));
  }

  get #sameGaitDrive() {
    const drive = this.#link.status?.drive;
    return drive?.gait === this.#gaits.chosen?.name ? drive : null;
  }

  /** Goals chosen for another gait than the one under way wait for the next Go. */
  get #steering() {
    return Boolean(this.#pilot.purpose?.gait) && this.#pilot.purpose.gait === this.#gaits.chosen?.name;
  }

  get #waypoints() {
    return this.#gaits.accepts("path") ? this.#route.points.length : 0;
  }

  get #turns() {
    const { purpose } = this.#pilot;
    return this.#gaits.accepts("heading") && !purpose?.gamepad && !(this.#steering ? purpose.path : this.#waypoints);
  }

  /** All that only a new drive can change. */
  get #choice() {
    return { ...this.#gaits.fields, aim: this.#target.aim, path: this.#waypoints > 0 };
  }

  get #underWay() {
    const { purpose } = this.#pilot;
    return Boolean(purpose?.gamepad) || Object.entries(this.#choice).every(([key, value]) => purpose?.[key] === value);
  }

  #goLabel(drive) {
    if (this.#underWay) return "Under way";
    if (drive && !isOwn(drive.holder)) return "Take over";
    if (this.#waypoints) return `Follow ${counted(this.#waypoints, "point")}`;
    return this.#pilot.purpose ? "Switch" : "Go";
  }

  /** When someone else begins to drive, what was chosen here no longer stands. */
  #watch(drive) {
    if (!drive || isOwn(drive.holder) || !this.#gaits.chosen) return;
    const seen = JSON.stringify([drive.holder, drive.gait, drive.reach_m, drive.look_m]);
    if (seen === this.#watched) return;
    this.#watched = seen;
    this.#gaits.choose(drive.gait, drive.law);
    if (!drive.path_m) this.#route.clear();
    this.#takeUpGoals();
  }

  /** Show those of the drive under way, in place of any that were chosen here. */
  #takeUpGoals() {
    [this.#heading, this.#speed] = [null, null];
    this.#takeUpTarget();
  }

  #takeUpTarget() {
    const drive = this.#sameGaitDrive;
    if (!drive) return;
    const aim = ["reach", "look"].find((each) => drive[`${each}_m`]) ?? "";
    this.#target.set(aim, drive[`${aim}_m`]);
    if (isOwn(drive.holder) && this.#steering) this.#pilot.purpose.aim = aim;
  }

  #steer(changes) {
    if (this.#steering) this.#pilot.steer(changes);
  }

  #setHeading(degrees) {
    if (wrapDegrees(degrees) === this.#heading) return;
    this.#heading = wrapDegrees(degrees);
    this.#steer({ heading_deg: this.#heading });
  }

  #setSpeed(speed) {
    if (!this.#gaits.accepts("speed")) return;
    this.#speed = clamp(speed, Number($("pace").min), Number($("pace").max));
    if (!this.#pilot.purpose?.gamepad) this.#steer({ speed_m_s: this.#speed });
  }
}

const onStep = (speed) => Number((SPEED_STEP_M_S * Math.round(speed / SPEED_STEP_M_S)).toFixed(3));
