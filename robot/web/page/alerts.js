// What the operator must not miss: a lost link, a stop that is not confirmed, faults, and how the last drive ended.

import { $, counted, element, figure, now, setText, showText } from "./common.js";
import { tell, toast } from "./notices.js";
import { driverOf, isOwn } from "./pilot.js";
import { plain, troubleWords } from "./words.js";

const ANSWER_S = 0.3; // a stop that is confirmed sooner needs no word
const RESTARTED = "The robot's service has restarted. The track, the waypoints and the goals are cleared.";
const STUCK = "The robot is stuck: its body moves, but it gets nowhere. Try backwards, another gait or Retrace.";

export class Alerts {
  #link;
  #gaits;
  #ending = null; // the last drive's

  constructor(link, pilot, gaits) {
    [this.#link, this.#gaits] = [link, gaits];
    link.on("restart", () => {
      tell(RESTARTED, "restart");
      setText($("restarted").firstElementChild, RESTARTED);
      [$("restarted").hidden, this.#ending] = [false, null];
    });
    $("restarted").lastElementChild.onclick = () => ($("restarted").hidden = true);
    link.on("lost", () => pilot.abandoned && (this.#ending = { text: pilot.abandoned, bad: true }));
    link.on("event", (event) => {
      if (event.kind === "accepted") [$("restarted").hidden, this.#ending] = [true, null];
      if (event.kind !== "ended") return;
      const own = isOwn(event.holder);
      this.#ending = endingOf(event, own && pilot.abandoned);
      const takenOver = event.outcome === "displaced" && !pilot.purpose;
      // A fault has its own alert, and a stop is no news.
      if (own && (takenOver || ["done", "failed", "expired"].includes(event.outcome)))
        toast(this.#ending.text, this.#ending.bad);
    });
  }

  show() {
    this.#showLink();
    const status = this.#link.status;
    if (!status) return;
    showText($("stuck"), status.progress === "stuck" && STUCK);
    this.#showTipping(status);
    showFaults(status);
    showWarnings(status);
    showText($("result"), status.drive ? !isOwn(status.drive.holder) && goalsOf(status.drive) : this.#ending?.text);
    $("result").className = !status.drive && this.#ending?.bad ? "wrong" : "";
  }

  #showLink() {
    const { fresh, connected, status, age, problem, owed } = this.#link;
    document.body.classList.toggle("stale", !fresh);
    setText($("link"), fresh ? "live" : connected ? "stale" : "no link");
    const unconfirmed = (type) => owed.has(type) && (!fresh || now() - owed.get(type) > ANSWER_S);
    const lines = [];
    if (unconfirmed("estop"))
      lines.push("The emergency stop has NOT been confirmed. Still trying; cut the power if you can.");
    else if (unconfirmed("stop")) lines.push("The stop has NOT been confirmed. Still trying.");
    if (!fresh && problem) lines.push(plain(`No link: ${problem}`));
    if (!fresh && status) lines.push(`The robot is not answering: what is shown is ${figure(age)} s old.`);
    showText($("offline"), lines.join(" "));
  }

  /** Some gaits roll on purpose, and between walls that it grips it may lie any way up. */
  #showTipping({ lying, drive, anchored }) {
    const able = Boolean(this.#gaits.usable("upright"));
    $("tipped").hidden = !["side", "back"].includes(lying) || Boolean(drive) || anchored;
    $("right-it").hidden = !able;
    setText(
      $("tipped").firstElementChild,
      `The robot lies on its ${lying}.${able ? "" : " This body cannot roll over: turn it by hand."}`,
    );
  }
}

function endingOf({ outcome, text }, abandoned) {
  if (abandoned) return { text: abandoned, bad: true };
  if (outcome === "displaced") return { text: "Someone else took over.", bad: true };
  if (outcome === "fault") return { text: "The last drive was stopped by a fault.", bad: true };
  const bad = ["failed", "expired"].includes(outcome);
  return { text: outcome === "expired" ? `Stopped. ${plain(text)}` : plain(text), bad };
}

function goalsOf(drive) {
  const { gait, heading_deg, speed_m_s, path_m, retrace_m } = drive;
  const way = path_m
    ? `${counted(path_m.length, "waypoint")} left`
    : heading_deg != null && `heading ${figure(heading_deg, 0, "°")}`;
  const goals = [retrace_m == null ? gait : "retracing", way, speed_m_s != null && figure(speed_m_s, 3, " m/s")];
  return `${driverOf(drive)} drives: ${goals.filter(Boolean).join(", ")}.`;
}

function showFaults({ state, drive, troubles, can_reset, can_drive_without, way_m }) {
  const leftOut = ({ servos }) => servos.length && servos.every((id) => drive?.without.includes(id)); // a warning says so
  const texts = troubles
    .filter((trouble) => trouble.severity === "fault" && !leftOut(trouble))
    .map((trouble) => (trouble.name === "tipped_over" ? "It stopped because it tipped over." : troubleWords(trouble)));
  if (state === "estop") texts.unshift("The emergency stop is latched.");
  if (texts.length && can_reset) texts.push("Reset will now work.");
  showList($("faults"), texts);
  const servos = `without servo ${can_drive_without.join(", ")}`;
  showText($("limp"), can_drive_without.length && `Go ${servos}`);
  showText($("limp-back"), can_drive_without.length && way_m && `Retrace ${servos}`);
}

function showWarnings({ warnings }) {
  showList($("warnings"), warnings.map(plain));
  setText(
    $("warnings").querySelector("summary"),
    `${counted(warnings.length, "warning")}: ${plain(warnings[0] ?? "")}`,
  );
}

function showList(box, texts) {
  box.hidden = !texts.length;
  const list = box.querySelector("ul");
  if (list.textContent !== texts.join("")) list.replaceChildren(...texts.map((text) => element("li", text)));
}
