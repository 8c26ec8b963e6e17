// Stills, recording and the lamp.

import { $, now, setText, showText } from "./common.js";
import { onSlide } from "./gesture.js";
import { tell } from "./notices.js";

const LAMP_SETTLES_S = 2;
const DOUBLE_PRESS_S = 0.7; // the second of two presses on Finish must not begin a recording

const fileName = (path) => path.split("/").at(-1);

export class Head {
  #link;
  #captures;
  #video = null; // the one being recorded
  #stalled = false;
  #pressed = -Infinity;
  #lampBusy = false;
  #lampTouched = -Infinity;
  #lampOn = 1; // the level that switching it on goes to

  constructor(link, captures) {
    [this.#link, this.#captures] = [link, captures];
    link.on("status", ({ parts }) => this.#follow(parts.camera ?? {}));
    $("still").onclick = () => this.takeStill();
    $("record").onclick = (event) => event.detail < 2 && this.#record();
    onSlide($("lamp"), () => this.#dim());
  }

  show() {
    const { responsive, status } = this.#link;
    const { camera, lamp } = status?.parts ?? {};
    const running = camera?.state === "running";
    showText($("recording"), camera?.recording && (running ? "● REC" : "● REC, no picture"));
    setText($("record"), camera?.recording ? "Finish" : "Record");
    $("still").disabled = !(responsive && running);
    $("record").disabled = !(responsive && (running || camera?.recording));
    $("lamp").disabled = !responsive || lamp?.level == null;
    if (now() - this.#lampTouched > LAMP_SETTLES_S) $("lamp").value = lamp?.level ?? 0;
  }

  async takeStill() {
    const reply = await this.#link.order({ type: "camera", action: "still" });
    if (!reply) return;
    this.#say(`The still ${fileName(reply.data.file)} is under Captures.`);
    this.#captures.load();
  }

  switchLamp() {
    const level = $("lamp").valueAsNumber;
    [$("lamp").value, this.#lampOn] = level ? [0, level] : [this.#lampOn, this.#lampOn];
    this.#dim();
  }

  async #record() {
    if (now() - this.#pressed < DOUBLE_PRESS_S) return;
    const finishing = $("record").textContent === "Finish";
    this.#pressed = Infinity;
    await this.#link.order({ type: "camera", action: finishing ? "stop" : "record" });
    this.#pressed = now();
  }

  /** By the status and not by replies, since a recording also ends when the camera, the disk or the service fails. */
  #follow({ recording, state }) {
    const stalled = state !== "running";
    if (this.#video && recording !== this.#video) this.#confirm(this.#video);
    if (recording && (recording !== this.#video || stalled !== this.#stalled)) {
      this.#say(
        stalled
          ? `The camera has stalled. The video so far is ${recording}, under Captures.`
          : `Recording ${recording}.`,
      );
    }
    [this.#video, this.#stalled] = [recording, stalled];
  }

  async #confirm(video) {
    const listed = (await this.#captures.load())?.find(({ name }) => name === video);
    if (listed?.duration_s != null) this.#say(`The video ${video} is under Captures.`);
    else if (listed) this.#say(`The video ${video} has ended with no picture in it.`);
    else this.#say(`The recording of ${video} has ended. Look for it under Captures.`);
  }

  #say(text) {
    showText($("capture-note"), text);
    tell(text);
  }

  /** One command at a time, ending with wherever the slider was left. */
  async #dim() {
    this.#lampTouched = now();
    if (this.#lampBusy) return;
    this.#lampBusy = true;
    const level = $("lamp").valueAsNumber;
    const done = await this.#link.order({ type: "lamp", level });
    this.#lampBusy = false;
    if (done && level !== $("lamp").valueAsNumber) this.#dim();
  }
}
