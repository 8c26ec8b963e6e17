// What is said once: for a moment over the page, and for good under Events.

import { $, element } from "./common.js";
import { plain } from "./words.js";

const MOST_EVENTS = 300;
const AS_GIVEN = ["state", "accepted", "began", "tuned"]; // names and labels, which are no sentences

let toastTimer;

/** `kind` is the word that it is listed under. */
export function tell(text, kind = "note") {
  toast(text, kind !== "note");
  list(kind, text);
}

export function toast(text, bad) {
  Object.assign($("toast"), { textContent: text, hidden: false, className: bad ? "alert bad" : "alert" });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), bad ? 7000 : 3500);
}

export const refuse = (text) => tell(plain(text), "refused");

export function listEvent({ kind, text, name, part }) {
  if (kind === "cleared") list(kind, plain(`${part}: “${name.replaceAll("_", " ")}” is no longer reported`));
  else list(kind, AS_GIVEN.includes(kind) ? text.replace(/^estop$/, "emergency stop") : plain(text));
}

function list(kind, text) {
  const item = element("li", element("time", new Date().toTimeString().slice(0, 8)), element("b", kind), text);
  item.dataset.kind = kind;
  $("events").prepend(item);
  $("events").children[MOST_EVENTS]?.remove();
}
