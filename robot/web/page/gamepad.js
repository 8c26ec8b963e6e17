// A gamepad in the browsers' standard layout. The robot moves by it only while a shoulder button is held.

import { $, clamp, figure, showText } from "./common.js";
import { toast } from "./notices.js";

const POLL_MS = 25;
const DEAD_ZONE = 0.15;
const FULL_TURN_DEG_S = 30;
const USUAL_SPEED_M_S = 0.05; // at full stick, for a gait that sets its own pace
const [SPEED_AXIS, TURN_AXIS] = [1, 2]; // the left stick up and down, and the right one from side to side
const BUTTONS = { still: 0, stop: 1, lamp: 2, gait: 3, hold: 5, estop: 8, faster: 12, slower: 13 };

export class Pad {
  #pilot;
  #gaits;
  #controls;
  #actions;
  #pad = null;
  #unknown = false; // one is plugged in whose layout the browser does not know
  #down = null; // the buttons at the last look. Null until there is one, so a button found held does nothing
  #sent = {};

  constructor({ link, pilot, gaits, controls, head }) {
    [this.#pilot, this.#gaits, this.#controls] = [pilot, gaits, controls];
    this.#actions = {
      hold: () => link.status && controls.goByGamepad((this.#sent = this.#goals(gaits.chosen))),
      still: () => head.takeStill(),
      lamp: () => head.switchLamp(),
      gait: () => {
        gaits.chooseNext();
        toast(`Gait: ${gaits.chosen?.name}${this.#holding ? ", once you let go and hold again" : ""}`);
      },
      faster: () => controls.stepSpeed(1),
      slower: () => controls.stepSpeed(-1),
      stop: () => pilot.halt("stop"), // these come last, so that they win over a press at the same moment
      estop: () => pilot.halt("estop"),
    };
    setInterval(() => this.#poll(), POLL_MS);
    link.on("status", () => this.#poll()); // a busy browser may starve the timer, and go on renewing
    addEventListener("gamepaddisconnected", () => this.#poll());
    addEventListener("blur", () => this.#lose("this window lost the focus"));
  }

  show() {
    const { turn_deg_s, speed_m_s } = this.#sent;
    const sticks = [
      speed_m_s != null && figure(speed_m_s, 3, " m/s"),
      turn_deg_s != null && `turning ${figure(turn_deg_s, 0, "°/s")}`,
    ];
    let words = this.#unknown && "This browser does not know the gamepad's layout, so it is not used.";
    if (this.#holding) words = `Gamepad: ${sticks.filter(Boolean).join(", ") || "held"}. Let go to stop.`;
    else if (this.#pad && !this.#down) words = "Gamepad: click on this page to use it.";
    else if (this.#pad) words = "Gamepad: hold the right shoulder button to drive.";
    showText($("gamepad"), words);
  }

  get #holding() {
    return Boolean(this.#pilot.purpose?.gamepad);
  }

  #poll() {
    const pads = [...(navigator.getGamepads?.() ?? [])].filter((pad) => pad?.connected);
    const known = pads.filter((pad) => pad.mapping === "standard");
    const same = known.find((pad) => pad.index === this.#pad?.index);
    if (!same) this.#lose("the gamepad was unplugged");
    [this.#pad, this.#unknown] = [same ?? known[0] ?? null, pads.length > known.length];
    if (!this.#pad) return;
    if (!document.hasFocus() || document.hidden) return this.#lose("this window lost the focus");

    const before = this.#down;
    this.#down = Object.keys(BUTTONS).filter((name) => this.#pad.buttons[BUTTONS[name]]?.pressed);
    for (const [name, action] of Object.entries(this.#actions)) {
      if (this.#down.includes(name) && before && !before.includes(name)) action();
    }
    if (!this.#holding) return;
    if (!this.#down.includes("hold")) return this.#pilot.release();
    const goals = this.#goals(this.#gaits.usable(this.#pilot.purpose.gait));
    if (JSON.stringify(goals) !== JSON.stringify(this.#sent)) this.#pilot.steer((this.#sent = goals));
  }

  #lose(why) {
    this.#down = null;
    if (this.#holding) this.#pilot.release(why);
  }

  #goals(gait) {
    const [push, turn] = [SPEED_AXIS, TURN_AXIS].map((axis) => -deflection(this.#pad.axes[axis] ?? 0));
    const chosen = gait === this.#gaits.chosen ? this.#controls.speed : gait?.settings.speed_m_s;
    const full = Math.abs(chosen ?? USUAL_SPEED_M_S);
    const goals = {};
    if (gait?.accepts.includes("heading")) goals.turn_deg_s = Math.round(FULL_TURN_DEG_S * turn);
    // A gait that turns on the spot has no use for the other stick.
    const pace = "turn_deg_s" in goals && !gait.goes_straight ? Math.abs(turn) : push;
    if (gait?.accepts.includes("speed")) goals.speed_m_s = Number((full * pace).toFixed(3));
    return goals;
  }
}

/** From −1 to 1, and 0 for a stick that rests a little off its centre. */
const deflection = (axis) => Math.sign(axis) * clamp((Math.abs(axis) - DEAD_ZONE) / (1 - DEAD_ZONE), 0, 1);
