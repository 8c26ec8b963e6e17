// The gallery of stills and video, and the logs, with their downloads.

import { $, counted, element, figure, showText } from "./common.js";
import { address } from "./link.js";
import { refuse } from "./notices.js";
import { axesOf, rollOf } from "./space.js";

const PATIENCE_MS = 20_000;
const CLOCKS_AGREE_S = 120;
const UNREACHABLE = "The robot is not answering, so its files cannot be had.";

export class Captures {
  #entries = new Map(); // by name: each file's facts as last listed, and its node

  constructor(link) {
    $("open-captures").onclick = () => this.#open(true);
    $("close-captures").onclick = () => this.#open(false);
    link.on("open", () => $("captures").hidden || this.load());
    for (const [id, list] of [
      ["older-captures", "gallery"],
      ["older-logs", "logs"],
    ]) {
      $(id).onclick = () => this.load({ [list]: $(list).lastElementChild.dataset.number });
    }
  }

  /** The newest, or with `before`, by list, those older than a number. Resolves with the captures, or null. */
  async load(before = null) {
    const url = address("files");
    if (before) url.searchParams.set("before", Object.values(before)[0]);
    const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => null);
    const listing = response?.ok && (await response.json().catch(() => null));
    showText($("captures-note"), listing ? clockNote(listing.unix_s) : await refusalOf(response));
    if (!listing) return null;
    for (const [list, kind] of [
      ["gallery", "captures"],
      ["logs", "logs"],
    ]) {
      if (before && !before[list]) continue;
      const nodes = listing[kind].map((file) => this.#node(file));
      if (before) $(list).append(...nodes);
      else $(list).replaceChildren(...nodes);
      showText($(`older-${kind}`), listing[`older_${kind}`] && `Show older (${listing[`older_${kind}`]})`);
      $(`no-${kind}`).hidden = $(list).children.length > 0;
    }
    return listing.captures;
  }

  #open(open) {
    $("captures").hidden = !open;
    document.body.classList.toggle("browsing", open);
    $(open ? "close-captures" : "open-captures").focus({ preventScroll: true });
    if (open) this.load();
    else
      $("gallery")
        .querySelectorAll(".large button.picture")
        .forEach((button) => button.click());
  }

  /** A file that has not changed keeps its node, or its picture would be fetched again. */
  #node(file) {
    const facts = JSON.stringify(file);
    if (this.#entries.get(file.name)?.facts !== facts) {
      const node = file.kind === "log" ? logEntry(file) : captureEntry(file);
      node.dataset.number = file.number;
      this.#entries.set(file.name, { facts, node });
    }
    return this.#entries.get(file.name).node;
  }
}

function captureEntry(file) {
  const { name, kind, caption, duration_s, companions } = file;
  const image = Object.assign(element("img"), {
    loading: "lazy",
    alt: "No picture",
    src: address(`files/${name}/picture`),
  });
  if (caption.attitude) image.style.rotate = `${rollOf(axesOf(caption.attitude)) ?? 0}rad`;
  const hint = element("span", kind === "video" ? "▶ Play" : "Enlarge");
  const picture = Object.assign(element("button", image, hint), { className: "picture" });
  const what = kind === "video" ? `Video, ${figure(duration_s ?? 0, 0, " s")}` : "Still";
  const entry = element(
    "li",
    picture,
    element("b", `${what} · ${dateOf(caption.unix_s ?? file.modified_unix_s)}`),
    element("p", placeOf(caption)),
    element("p", headingOf(caption)),
    quiet(`${name} · ${sizeOf(file)}`),
    element("div", download(name, "Download"), ...companions.map((each) => download(each, "Frame times"))),
  );
  picture.onclick = () => {
    const large = entry.classList.toggle("large");
    hint.textContent = large ? "Close" : kind === "video" ? "▶ Play" : "Enlarge";
    if (kind === "video")
      image.src = large ? `${address(`files/${name}/play`)}&at=${Date.now()}` : address(`files/${name}/picture`);
    if (large) entry.scrollIntoView({ block: "nearest" });
  };
  return entry;
}

function logEntry(file) {
  const report = element("button", "Report");
  report.onclick = async () => {
    Object.assign(report, { disabled: true, textContent: "Making it…" });
    await saveReport(file.name);
    Object.assign(report, { disabled: false, textContent: "Report" });
  };
  const words = element(
    "div",
    element("b", file.name),
    quiet(`Until ${dateOf(file.modified_unix_s)} · ${sizeOf(file)}`),
  );
  return element("li", words, download(file.name, "Download"), report);
}

/** Fetched here, and not by a link, so that a refusal is told in words. */
async function saveReport(name) {
  const response = await fetch(address(`files/${name}/report`)).catch(() => null);
  const page = response?.ok && (await response.blob().catch(() => null));
  if (!page) return refuse(await refusalOf(response));
  const href = URL.createObjectURL(page);
  Object.assign(element("a"), { href, download: name.replace(/\.\w+$/, ".html") }).click();
  setTimeout(() => URL.revokeObjectURL(href), PATIENCE_MS);
}

const refusalOf = async (response) =>
  (response && !response.ok && (await response.text().catch(() => ""))) || UNREACHABLE;
const download = (name, words) =>
  Object.assign(element("a", words), { href: address(`files/${name}`), download: name });
const quiet = (text) => Object.assign(element("p", text), { className: "quiet" });
const dateOf = (unix_s) => new Date(1000 * unix_s).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });

function sizeOf({ size_bytes, recording }) {
  const size = size_bytes < 1e6 ? figure(size_bytes / 1e3, 0, " kB") : figure(size_bytes / 1e6, 1, " MB");
  return recording ? `${size}, still being written` : size;
}

function placeOf({ position_m, way_m }) {
  const position = position_m
    ? `At x ${figure(position_m[0], 2)}, y ${figure(position_m[1], 2)} m`
    : "Position unknown";
  return way_m == null ? position : `${position}; ${figure(way_m, 1, " m")} along its way`;
}

function headingOf({ heading_deg, head_yaw_deg }) {
  const heading = heading_deg == null ? "Heading unknown" : `Heading ${figure(heading_deg, 0, "°")}`;
  return head_yaw_deg == null ? heading : `${heading}; the camera faced ${figure(head_yaw_deg, 0, "°")}`;
}

function clockNote(robot_s) {
  const ahead = robot_s - Date.now() / 1000;
  if (Math.abs(ahead) < CLOCKS_AGREE_S) return "";
  const [unit, seconds] = [
    ["day", 86_400],
    ["hour", 3600],
    ["minute", 60],
  ].find(([, each]) => Math.abs(ahead) >= 2 * each);
  const by = counted(Math.round(Math.abs(ahead) / seconds), unit);
  return `Times are by the robot's clock, which is ${by} ${ahead > 0 ? "ahead of" : "behind"} this device's.`;
}
