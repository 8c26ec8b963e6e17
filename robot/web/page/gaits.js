// The robot's gaits, and which of them is chosen, with its law.

import { $, element, showText } from "./common.js";
import { plain } from "./words.js";

const RETRY_MS = 1000;

export class Gaits {
  onChoice = () => {};

  #link;
  #all = [];

  constructor(link) {
    this.#link = link;
    link.on("open", () => this.#load());
    link.on("restart", () => this.#load());
    link.on("event", ({ kind, text }) => kind === "tuned" && !text.startsWith("For this drive") && this.#load());
    $("gait").onchange = () => this.#chosen();
    // Hand the arrow keys back to steering.
    for (const id of ["gait", "law"]) $(id).addEventListener("change", () => $(id).blur());
  }

  get chosen() {
    return this.usable($("gait").value);
  }

  /** The gait and its law, as a command takes them. */
  get fields() {
    return { gait: $("gait").value, ...($("law").hidden ? {} : { law: $("law").value }) };
  }

  usable(name) {
    return this.#all.find((gait) => gait.name === name && !gait.obstacle);
  }

  accepts(goal) {
    return this.chosen?.accepts.includes(goal) ?? false;
  }

  choose(name, law = "default") {
    if (!this.usable(name)) return;
    $("gait").value = name;
    this.#chosen(law);
  }

  chooseNext() {
    const names = this.#all.filter((gait) => !gait.obstacle).map((gait) => gait.name);
    this.choose(names[(names.indexOf($("gait").value) + 1) % names.length]);
  }

  async #load() {
    const reply = await this.#link.request({ type: "gaits" });
    if (reply.refusal) {
      if (!reply.lost) setTimeout(() => this.#load(), RETRY_MS); // the loop is still starting
      return;
    }
    const before = $("gait").value;
    this.#all = reply.data.gaits.filter((gait) => !gait.accepts.includes("angles")); // those are for scripts
    const options = this.#all.map(({ name, obstacle }) =>
      Object.assign(new Option(obstacle ? `${name} (not on this body)` : name, name), { disabled: Boolean(obstacle) }),
    );
    $("gait").replaceChildren(...options.sort((a, b) => a.disabled - b.disabled));
    $("gait-help").replaceChildren(
      ...this.#all.map((gait) => element("div", element("dt", gait.name), element("dd", about(gait)))),
    );
    $("gait").value = [before, "serpentine", options[0]?.value].find((name) => this.usable(name));
    if ($("gait").value !== before) this.#chosen();
  }

  #chosen(law = "default") {
    const laws = this.accepts("law") ? this.chosen.laws : [];
    $("law").replaceChildren(...laws.map((name) => new Option(`${name} law`, name, false, name === law)));
    $("law").hidden = laws.length < 2;
    showText($("gait-note"), this.chosen && about(this.chosen));
    this.onChoice();
  }
}

function about({ summary, obstacle, caveat }) {
  if (obstacle) return `${summary} ${plain(`Not on this body: ${obstacle}`)}`;
  return caveat ? `${summary} ${plain(`But ${caveat}`)}` : summary;
}
