// The drive panel and the keys: the goals that the person has chosen, and the buttons that act on them.

import { $, clamp, figure, setText, toast, wrapDegrees } from "./common.js";
import { Dial } from "./dial.js";
import { Pilot } from "./pilot.js";

const BUTTON_TURN_DEG = 15;
const KEY_TURN_DEG = 5;
const AIMS = { reach: "Reach to, m", look: "Look at, m" };

export class Controls {
  #link;
  #map;
  #pilot;
  #dial = new Dial((degrees) => this.#setHeading(degrees));
  #gaits = [];
  #heading = null; // null: straight on
  #speed = null; // null: left to the gait
  #started = null; // what this page's drive can be steered by

  constructor(link, map) {
    this.#link = link;
    this.#map = map;
    this.#pilot = new Pilot(link, () => this.#adoptGoals());
    link.on("open", () => this.#loadGaits());
    link.on("event", (event) => event.kind === "zeroed" && (this.#heading = null));
    this.#bindButtons();
    addEventListener("keydown", (event) => this.#press(event));
  }

  show() {
    const { fresh, status } = this.#link;
    const ready = fresh && ["idle", "holding", "driving"].includes(status.state);
    const underWay = this.#steering && this.#started.choice === this.#choice;
    const turns = this.#accepts("heading") && !(this.#steering ? this.#started.path : this.#waypoints);
    const heading = (turns ? this.#heading : null) ?? status?.drive?.heading_deg ?? status?.heading_deg;
    const speed = this.#speed ?? status?.drive?.speed_m_s;
    this.#dial.show(status?.heading_deg, heading == null ? null : wrapDegrees(heading), turns);
    $("left").disabled = $("right").disabled = !turns;
    $("pace").disabled = !this.#accepts("speed");
    if (speed != null) $("pace").value = speed;
    setText($("pace-value"), speed == null ? "gait's own" : figure(speed, 3, " m/s"));
    $("go").disabled = !ready || !this.#gait || underWay;
    $("go").classList.toggle("under-way", underWay);
    setText($("go"), underWay ? "Under way" : this.#goLabel(status));
    const without = (fresh && status.can_drive_without) || [];
    $("limp").hidden = !without.length;
    setText($("limp"), `Go without servo ${without.join(", ")}`);
    $("straighten").disabled = !ready;
    $("zero").disabled = !ready || status.state === "driving";
    $("relax").disabled = $("reset").disabled = !fresh;
    $("target").querySelectorAll("input").forEach((input) => (input.disabled = !$("aim").value));
    this.#map.allowWaypoints(this.#accepts("path"));
  }

  get #gait() {
    return this.#gaits.find((gait) => gait.name === $("gait").value);
  }

  get #steering() {
    return this.#pilot.driving && this.#started !== null;
  }

  get #waypoints() {
    return this.#accepts("path") ? this.#map.waypoints.length : 0;
  }

  /** All that only a new drive can change. */
  get #choice() {
    return JSON.stringify([$("gait").value, $("law").value, $("aim").value, this.#map.waypoints]);
  }

  #accepts(goal) {
    return this.#gait?.accepts.includes(goal) ?? false;
  }

  #goLabel(status) {
    if (this.#waypoints) return `Follow ${this.#waypoints} point${this.#waypoints > 1 ? "s" : ""}`;
    if (this.#pilot.driving) return "Switch";
    return status?.drive && !this.#pilot.owns(status.drive) ? "Take over" : "Go";
  }

  async #loadGaits() {
    const reply = await this.#link.request({ type: "gaits" });
    if (reply.refusal) {
      if (!reply.lost) setTimeout(() => this.#loadGaits(), 1000); // the loop is still starting
      return;
    }
    const chosen = $("gait").value;
    this.#gaits = reply.data.gaits.filter((gait) => !gait.accepts.includes("angles")); // those are for scripts
    const options = this.#gaits.map(({ name, summary, obstacle, caveat }) =>
      Object.assign(new Option(obstacle ? `${name} (not on this body)` : name, name), {
        disabled: Boolean(obstacle),
        title: obstacle ?? (caveat ? `${summary} But ${caveat}.` : summary),
      }),
    );
    $("gait").replaceChildren(...options.sort((a, b) => a.disabled - b.disabled));
    const usable = options.filter((option) => !option.disabled).map((option) => option.value);
    $("gait").value = [chosen, "serpentine", ...usable].find((name) => usable.includes(name));
    if ($("gait").value !== chosen) this.#chooseGait();
  }

  #chooseGait() {
    const laws = this.#accepts("law") ? (this.#gait.laws ?? []) : [];
    $("law").replaceChildren(...laws.map((law) => new Option(`${law} law`, law, false, law === "default")));
    $("law").hidden = laws.length < 2;
    const aims = Object.keys(AIMS).filter((aim) => this.#accepts(aim));
    const options = aims.map((aim) => new Option(AIMS[aim], aim));
    if (this.#accepts("heading")) options.unshift(new Option("Head free", ""));
    $("aim").replaceChildren(...options);
    $("target").hidden = !aims.length;
    $("drive-card").classList.toggle("aiming", aims.length > 0 && !this.#accepts("heading") && !this.#accepts("speed"));
    $("gait").title = this.#gait?.summary ?? "";
    this.#speed = null;
  }

  #target() {
    if (!$("aim").value) return {};
    const point = [...$("target").querySelectorAll("input")].map((input) => input.valueAsNumber);
    if (point.every(Number.isFinite)) return { [`${$("aim").value}_m`]: point };
    toast("Give the target's x, y and z as numbers, in metres.", true);
    return null;
  }

  async #go(without = null) {
    this.show();
    const target = this.#target();
    if ((without ? $("limp").hidden : $("go").disabled) || !target) return;
    const drive = { gait: $("gait").value, ...target };
    if (without ?? this.#link.status.drive?.without?.length) drive.without = without ?? this.#link.status.drive.without;
    if (!$("law").hidden) drive.law = $("law").value;
    const before = this.#link.status.drive; // its goals are the ones shown, until the person sets others
    if (this.#accepts("speed")) drive.speed_m_s = this.#speed ?? before?.speed_m_s;
    if (this.#waypoints) drive.path_m = this.#map.pathFromRobot();
    else if (this.#accepts("heading")) drive.heading_deg = this.#heading ?? before?.heading_deg;
    this.#start(drive, { gait: drive.gait, aim: $("aim").value, path: "path_m" in drive, choice: this.#choice });
  }

  async #start(drive, started) {
    const previous = this.#started;
    this.#started = started;
    if (!(await this.#pilot.start(drive))) this.#started = previous;
    else if (drive.path_m) this.#map.setOff();
  }

  /** Goals chosen for another gait than the one under way wait for the next Go. */
  #steer(changes) {
    if (this.#steering && this.#started.gait === $("gait").value) this.#pilot.steer(changes);
  }

  #setHeading(degrees) {
    if (wrapDegrees(degrees) === this.#heading) return;
    this.#heading = wrapDegrees(degrees);
    this.#steer({ heading_deg: this.#heading });
  }

  #turn(degrees) {
    if ($("left").disabled) return;
    const status = this.#link.status;
    const from = this.#heading ?? status?.drive?.heading_deg ?? status?.heading_deg ?? 0;
    this.#setHeading(KEY_TURN_DEG * Math.round((from + degrees) / KEY_TURN_DEG));
  }

  #setSpeed(speed) {
    if ($("pace").disabled) return;
    this.#speed = Number(clamp(speed, $("pace").min, $("pace").max).toFixed(3));
    $("pace").value = this.#speed;
    this.#steer({ speed_m_s: this.#speed });
  }

  #adoptGoals() {
    this.#heading = this.#link.status.drive?.heading_deg ?? null;
    this.#speed = this.#link.status.drive?.speed_m_s ?? null;
  }

  #bindButtons() {
    for (const type of ["stop", "estop"]) {
      // On touching, since a finger that slips makes no click. A click without a pointer has no detail.
      $(type).onpointerdown = () => this.#pilot.halt(type);
      $(type).onclick = (event) => event.detail === 0 && this.#pilot.halt(type);
    }
    for (const type of ["relax", "reset", "zero"]) $(type).onclick = () => this.#link.order({ type });
    $("go").onclick = () => this.#go();
    $("limp").onclick = () => this.#go(this.#link.status.can_drive_without);
    $("straighten").onclick = () =>
      this.#start({ gait: "pose", angles_deg: this.#link.status.joints.ids.map(() => 0) }, null);
    $("left").onclick = () => this.#turn(BUTTON_TURN_DEG);
    $("right").onclick = () => this.#turn(-BUTTON_TURN_DEG);
    $("pace").oninput = () => this.#setSpeed($("pace").valueAsNumber);
    $("gait").addEventListener("change", () => this.#chooseGait());
    // Hand the arrow keys back to steering.
    for (const id of ["gait", "law", "aim"]) $(id).addEventListener("change", () => $(id).blur());
    for (const id of ["pace", "lamp"]) $(id).onpointerup = () => $(id).blur();
    $("target").onchange = () => {
      const target = this.#target();
      if (target && this.#started?.aim === $("aim").value) this.#steer(target);
    };
  }

  #press(event) {
    if (event.key === "Escape" || event.key === " ") {
      event.preventDefault(); // or Space would press whichever button has the focus, Go included
      if (!event.repeat) this.#pilot.halt(event.key === " " ? "stop" : "estop");
      return;
    }
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches("select, input[type=number]")) return;
    if (event.key.startsWith("Arrow") && event.target.matches("input:focus-visible")) return; // a slider, by Tab
    const pace = $("pace");
    const action = {
      g: () => event.repeat || this.#go(), // a key left down must not undo someone's stop
      arrowleft: () => this.#turn(KEY_TURN_DEG),
      arrowright: () => this.#turn(-KEY_TURN_DEG),
      arrowup: () => this.#setSpeed(pace.valueAsNumber + Number(pace.step)),
      arrowdown: () => this.#setSpeed(pace.valueAsNumber - Number(pace.step)),
    }[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
