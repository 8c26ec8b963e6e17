// The buttons that each do one whole thing, whatever gait is chosen: stop, straighten, right, retrace and reset.

import { $ } from "./common.js";

export class Chores {
  #link;
  #pilot;

  constructor(link, pilot) {
    [this.#link, this.#pilot] = [link, pilot];
    for (const type of ["stop", "estop"]) {
      // On touching, since a finger that slips makes no click. A click without a pointer has no detail.
      $(type).onpointerdown = () => pilot.halt(type);
      $(type).onclick = (event) => event.detail === 0 && pilot.halt(type);
    }
    for (const type of ["relax", "reset", "zero"]) $(type).onclick = () => link.order({ type });
    const straight = () => ({ gait: "pose", angles_deg: link.status.joints.ids.map(() => 0) });
    $("straighten").onclick = () => pilot.start(straight(), {});
    $("afresh").onclick = () => pilot.start({ ...straight(), fresh: true }, {});
    $("retrace").onclick = () => pilot.start({ retrace: true, without: link.status.drive?.without ?? [] }, {});
    $("limp-back").onclick = () => pilot.start({ retrace: true, without: link.status.can_drive_without }, {});
    $("right-it").onclick = () => this.#right();
  }

  show() {
    const { status, ready, responsive } = this.#link;
    $("straighten").disabled = !ready;
    $("retrace").disabled = !ready || (this.#pilot.purpose !== null && status.drive?.retrace_m != null);
    $("zero").disabled = $("afresh").disabled = !ready || status.state === "driving";
    $("right-it").disabled = !ready && !(responsive && this.#onlyTipped);
    for (const id of ["relax", "reset", "limp", "limp-back"]) $(id).disabled = !responsive;
  }

  get #onlyTipped() {
    const { state, troubles } = this.#link.status;
    return state === "fault" && troubles.every(({ severity, name }) => severity !== "fault" || name === "tipped_over");
  }

  /** Tipping over latches a fault, which this clears. Any stop that comes meanwhile still holds. */
  async #right() {
    const stops = () => this.#pilot.halts + this.#link.estops;
    const before = stops();
    const reset = this.#onlyTipped && (await this.#link.order({ type: "reset" }));
    if (reset === null || stops() !== before) return;
    this.#pilot.start({ gait: "upright", ...(reset ? { issued_s: reset.time_s } : {}) }, {});
  }
}
