// The camera's live picture, turned so that up is up. A tap on it chooses where to look, and starts nothing.

import { $, degrees, isPressed, radians, setText, toggle } from "./common.js";
import { onGesture } from "./gesture.js";
import { address } from "./link.js";
import { toast } from "./notices.js";
import { intoFrame, outOfFrame, rollOf } from "./space.js";

const RETRY_MS = 2000;
const STEADY_RAD = radians(1); // a smaller change is not worth painting the picture again
const LOOKING_GAIT = "cosserat";
const NOTES = { starting: "The camera is starting", failed: "The camera has failed", running: "The video is off" };

export class Picture {
  #link;
  #shape;
  #gaits;
  #resting = false; // after the stream was refused or broke
  #streams = 0;
  #roll = 0; // by which the picture is turned
  #mark = null; // the direction that was tapped

  constructor({ link, shape, pilot, gaits, target, controls }) {
    [this.#link, this.#shape, this.#gaits] = [link, shape, gaits];
    onGesture($("view"), {
      tap: (event) => {
        const direction = this.#directionAt(event);
        if (!direction) return;
        this.#mark = direction;
        if (controls.look(direction)) return;
        if (!gaits.usable(LOOKING_GAIT)) toast("This body cannot turn its head by itself.");
        else
          toast(
            `${link.status.drive ? "This drive cannot look aside. Stop, then press" : "To turn the head, press"} Look there.`,
          );
      },
    });
    $("look").onclick = () =>
      pilot.start({ gait: LOOKING_GAIT, look_m: target.towards(this.#mark, gaits.usable(LOOKING_GAIT)) }, {});
    for (const id of ["watch", "level"]) $(id).onclick = () => toggle($(id));
    $("camera").onerror = () => {
      this.#resting = true;
      setTimeout(() => (this.#resting = false), RETRY_MS);
    };
    link.on("status", () => this.#level());
    link.on("lost", () => this.#stream(false));
    link.on("rebased", () => (this.#mark = null));
    // The robot has moved on from where the tap was made.
    link.on("event", ({ kind, text }) => kind === "began" && text !== LOOKING_GAIT && (this.#mark = null));
    document.addEventListener("visibilitychange", () => this.show());
  }

  show() {
    const { connected, ready, status } = this.#link;
    const state = status?.parts.camera?.state;
    // The camera encodes only while someone watches, so let go when nobody can see.
    const wanted = isPressed($("watch")) && $("captures").hidden && !document.hidden;
    this.#stream(state === "running" && connected && wanted && !this.#resting);
    const waiting = $("camera").hidden || !$("camera").naturalWidth ? "Waiting for the picture" : "";
    setText($("camera-note"), state === "running" && wanted ? waiting : (NOTES[state] ?? "No camera"));
    $("watch").disabled = $("level").disabled = state !== "running";
    $("look").disabled = !(this.#mark && ready && !status.drive && this.#gaits.usable(LOOKING_GAIT));
    const turned = Math.round(degrees(Math.abs(this.#roll)));
    const note = status?.attitude
      ? turned >= 5 && `Turned ${turned}° to be level`
      : "Not levelled: the attitude is unknown";
    setText($("level-note"), (!$("camera").hidden && isPressed($("level")) && note) || "");
    this.#showMark();
  }

  #stream(on) {
    const image = $("camera");
    if (on === !image.hidden) return;
    image.hidden = !on;
    // A new address each time, or the browser would show the last picture of the old stream.
    if (on) image.src = `${address("camera.mjpg")}&stream=${++this.#streams}`;
    else image.src = "icon.svg"; // only another source makes every browser hang up
  }

  #level() {
    const roll = isPressed($("level")) ? (rollOf(this.#shape.links[0].axes) ?? this.#roll) : 0;
    if (roll && Math.abs(roll - this.#roll) < STEADY_RAD) return;
    this.#roll = roll;
    $("camera").style.rotate = `${roll}rad`;
  }

  /** The lens, in the page's pixels: its focal length, the picture's half sizes, and the axes of the turned picture. */
  get #lens() {
    const { width_px, height_px, field_deg } = this.#link.status.parts.camera;
    const scale = Math.min($("view").clientWidth / width_px, $("view").clientHeight / height_px) / 2;
    const [cosine, sine] = [Math.cos(this.#roll), Math.sin(this.#roll)];
    return {
      focal: (scale * width_px) / Math.tan(radians(field_deg) / 2),
      halves: [scale * width_px, scale * height_px],
      axes: [
        [1, 0, 0],
        [0, cosine, sine],
        [0, -sine, cosine],
      ],
    };
  }

  /** Null beside the picture. */
  #directionAt({ clientX, clientY }) {
    if ($("camera").hidden) return null;
    const box = $("view").getBoundingClientRect();
    const { focal, halves, axes } = this.#lens;
    const inHead = intoFrame(axes, [focal, box.x + box.width / 2 - clientX, box.y + box.height / 2 - clientY]);
    if (Math.abs(inHead[1]) > halves[0] || Math.abs(inHead[2]) > halves[1]) return null;
    return outOfFrame(this.#shape.links[0].axes, inHead);
  }

  #showMark() {
    const inHead = this.#mark && !$("camera").hidden && intoFrame(this.#shape.links[0].axes, this.#mark);
    $("mark").hidden = !(inHead && inHead[0] > 0);
    if ($("mark").hidden) return;
    const { focal, axes } = this.#lens;
    const [ahead, left, up] = outOfFrame(axes, inHead);
    $("mark").style.translate = `${(-focal * left) / ahead}px ${(-focal * up) / ahead}px`;
  }
}
