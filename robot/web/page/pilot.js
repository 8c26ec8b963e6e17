// Holds the lease while this page drives. Only a person's press starts a drive; nothing here resumes one.

import { now } from "./common.js";
import { refuse, tell } from "./notices.js";

const RENEW_S = 0.18; // every fourth status
const MOST_UNANSWERED = 3; // renewals, so a link whose round trip passes about a second still stops the robot
const NAME = `page-${crypto.getRandomValues(new Uint32Array(1))}-`;

export const isOwn = (holder) => holder.startsWith(NAME);

export function driverOf({ holder }) {
  if (isOwn(holder)) return "This page";
  return holder.startsWith("page-") ? "Another page" : "A program";
}

export class Pilot {
  halts = 0; // how often this page has stopped the robot, so that a start in several steps can give up
  abandoned = null; // why this page gave up its last drive, if it did

  #link;
  #drive = null;
  #drives = 0;

  constructor(link) {
    this.#link = link;
    // Not on a timer: a busy browser runs those last, and a link that brings no news must renew nothing.
    link.on("status", () => this.#renew());
    link.on("event", ({ kind, holder }) => kind === "ended" && holder === this.#drive?.holder && (this.#drive = null));
    link.on("lost", () => this.release("the link to the robot was lost"));
    document.addEventListener("visibilitychange", () => document.hidden && this.release("this page was hidden"));
    addEventListener("pagehide", () => this.release("this page was left"));
  }

  /** What `start` was told to keep about the drive under way, or null. */
  get purpose() {
    return this.#drive?.purpose ?? null;
  }

  /** Whether the status shows this page's drive with every change that was asked for, or refused. */
  isSettled(status) {
    const drive = this.#drive;
    if (!drive || status.drive?.holder !== drive.holder) return false;
    return !drive.changing && !Object.keys(drive.changes).length && status.time_s >= drive.changed_s;
  }

  /** Resolves with whether the robot took it. `purpose.onRefused` is called if it turns down new goals. */
  async start(fields, purpose) {
    const holder = `${NAME}${++this.#drives}`;
    const drive = { holder, purpose, changes: {}, changing: true, changed_s: 0, unanswered: 0, sent: now() };
    const previous = this.#drive;
    [this.#drive, this.abandoned] = [drive, null];
    const reply = await this.#link.order({ type: "drive", holder, issued_s: this.#link.robotTime, ...fields });
    drive.changing = false;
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
    this.halts++;
    this.#link.insist(type);
  }

  /** Ends this page's own drive, and nobody else's. `why` is for an ending that the person did not ask for. */
  release(why = null) {
    if (!this.#drive) return;
    this.#link.request({ type: "stop", holder: this.#drive.holder });
    [this.#drive, this.abandoned] = [null, why && `Stopped driving: ${why}.`];
    if (why) tell(this.abandoned, "stopped");
  }

  /** A renewal does not wait for the last one's answer, or a slow round trip would use up the lease. Goals do. */
  async #renew() {
    const drive = this.#drive;
    if (!drive || !this.#link.fresh || drive.unanswered >= MOST_UNANSWERED) return;
    const changes = !drive.changing && Object.keys(drive.changes).length ? drive.changes : null;
    if (!changes && now() - drive.sent < RENEW_S) return;
    if (changes) Object.assign(drive, { changes: {}, changing: true });
    drive.sent = now();
    drive.unanswered++;
    const reply = await this.#link.request({ type: "steer", holder: drive.holder, ...changes });
    drive.unanswered--;
    if (changes) Object.assign(drive, { changing: false, changed_s: reply.time_s });
    if (!reply.refusal || this.#drive !== drive) return;
    if (!changes)
      this.#drive = null; // the drive is over, and the word of that was lost
    else if (this.#link.status.drive?.holder === drive.holder) {
      refuse(reply.refusal);
      drive.purpose.onRefused?.();
    }
  }
}
