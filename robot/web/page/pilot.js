// Holds the lease while this page drives. Only a person's press starts a drive; nothing here resumes one.

import { toast } from "./common.js";

const RENEW_MS = 200;
const NAME = `page-${crypto.getRandomValues(new Uint32Array(1))}-`;

export class Pilot {
  #link;
  #drive = null;
  #drives = 0;
  #onRefused;

  /** `onRefused` is called when the robot turns down new goals. */
  constructor(link, onRefused) {
    this.#link = link;
    this.#onRefused = onRefused;
    setInterval(() => this.#renew(), RENEW_MS);
    link.on("event", (event) => this.#notice(event));
    link.on("lost", () => this.#abandon("the link was lost"));
    document.addEventListener("visibilitychange", () => document.hidden && this.#abandon("the page was hidden"));
    addEventListener("pagehide", () => this.#abandon("the page was left"));
  }

  get driving() {
    return this.#drive !== null;
  }

  owns(drive) {
    return drive.holder.startsWith(NAME);
  }

  /** Resolves with whether the robot took it. */
  async start(fields) {
    const holder = `${NAME}${++this.#drives}`;
    const drive = { holder, changes: {}, busy: true };
    const previous = this.#drive;
    this.#drive = drive;
    const reply = await this.#link.order({ type: "drive", holder, issued_s: this.#link.robotTime, ...fields });
    drive.busy = false;
    if (!reply && this.#drive === drive) this.#drive = previous;
    return reply !== null;
  }

  steer(changes) {
    if (!this.#drive) return;
    Object.assign(this.#drive.changes, changes);
    this.#renew();
  }

  /** `type` is stop or estop. Renewals end first, so the robot stops even if this is never delivered. */
  halt(type) {
    this.#drive = null;
    this.#link.insist(type);
  }

  /** One renewal at a time: if the link stalls either way, none follows, and none piles up to arrive late. */
  async #renew() {
    const drive = this.#drive;
    if (!drive) return;
    if (!this.#link.fresh) return this.#abandon("the robot's data went stale");
    if (drive.busy) return;
    const changes = drive.changes;
    Object.assign(drive, { changes: {}, busy: true });
    const reply = await this.#link.request({ type: "steer", holder: drive.holder, ...changes });
    drive.busy = false;
    if (this.#drive !== drive) return;
    if (reply.refusal) {
      toast(reply.refusal, true);
      if (Object.keys(changes).length) this.#onRefused();
      else this.#drive = null;
    } else if (Object.keys(drive.changes).length) {
      this.#renew();
    }
  }

  #abandon(why) {
    if (!this.#drive) return;
    this.#link.request({ type: "stop", holder: this.#drive.holder });
    this.#drive = null;
    toast(`Stopped driving: ${why}.`, true);
  }

  #notice(event) {
    if (event.kind !== "ended" || event.holder !== this.#drive?.holder) return;
    this.#drive = null;
    if (event.outcome === "expired") toast("Stopped driving: the robot stopped hearing from this page.", true);
    else toast(event.text, event.outcome !== "done");
  }
}
