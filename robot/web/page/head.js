// The camera's picture, stills and recording, and the lamp.

import { $, setText, toast } from "./common.js";
import { address } from "./link.js";

const RETRY_MS = 2000;
const NOTES = { starting: "The camera is starting", failed: "The camera has failed", off: "The camera is off" };

export class Head {
  #link;
  #wanted = true;
  #resting = false; // after the stream was refused or broke
  #streams = 0;
  #lampBusy = false;
  #lampTouched = -Infinity;

  constructor(link) {
    this.#link = link;
    $("watch").onclick = () => $("watch").setAttribute("aria-pressed", (this.#wanted = !this.#wanted));
    $("picture").onclick = () => $("picture").classList.toggle("large");
    $("still").onclick = () => this.#film("still", "Saved");
    $("record").onclick = () =>
      $("recording").hidden ? this.#film("record", "Recording to") : this.#film("stop", "Saved");
    $("lamp").oninput = () => this.#dim();
    $("camera").onerror = () => {
      this.#resting = true;
      setTimeout(() => (this.#resting = false), RETRY_MS);
    };
    link.on("lost", () => this.#stream(false));
    document.addEventListener("visibilitychange", () => this.show());
  }

  show() {
    const { fresh, connected, status } = this.#link;
    const { camera, lamp } = status?.parts ?? {};
    const running = camera?.state === "running";
    // The camera encodes only while someone watches, so let go when nobody can see.
    this.#stream(running && connected && this.#wanted && !this.#resting && !document.hidden);
    setText($("camera-note"), NOTES[camera?.state] ?? (running ? "No video" : "No camera"));
    $("picture").classList.toggle("blank", $("camera").hidden && !camera?.recording);
    $("recording").hidden = !camera?.recording;
    setText($("record"), camera?.recording ? "Finish" : "Record");
    $("still").disabled = $("record").disabled = !(fresh && running);
    $("watch").disabled = !running;
    $("lamp").disabled = !fresh || lamp?.level == null;
    if (performance.now() - this.#lampTouched > RETRY_MS) $("lamp").value = lamp?.level ?? 0;
  }

  #stream(on) {
    const image = $("camera");
    if (on === !image.hidden) return;
    image.hidden = !on;
    // A new address each time, or the browser would show the last picture of the old stream.
    if (on) image.src = `${address("camera.mjpg")}&stream=${++this.#streams}`;
    else image.src = "icon.svg"; // only another source makes every browser hang up
  }

  async #film(action, verb) {
    const reply = await this.#link.order({ type: "camera", action });
    if (reply) toast(`${verb} ${reply.data.file} on the robot`);
  }

  /** One command at a time, ending with wherever the slider was left. */
  async #dim() {
    this.#lampTouched = performance.now();
    if (this.#lampBusy) return;
    this.#lampBusy = true;
    const level = $("lamp").valueAsNumber;
    const done = await this.#link.order({ type: "lamp", level });
    this.#lampBusy = false;
    if (done && level !== $("lamp").valueAsNumber) this.#dim();
  }
}
