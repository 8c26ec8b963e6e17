// The WebSocket: reconnects, knows how old its data is, and keeps trying to deliver a stop.

import { now } from "./common.js";
import { refuse } from "./notices.js";

const STALE_S = 0.7; // the length of a lease
const SILENT_S = 2;
const GIVE_UP_S = 4;
const RETRY_MS = 500;
const RATE_HZ = 20;
const CLOCK_DRIFT = 2e-4;
const NOT_SENT = "Not sent: the robot's news is late. Its computer, the Wi-Fi or this device is busy. Press again.";

/** An address on the robot, with the token that this page was opened with. */
export const address = (path) => new URL(path + location.search, location.href);

export class Link {
  status = null;
  robotTime = 0; // the latest heard
  problem = ""; // why there is no connection, if that is known
  owed = new Map(); // the stops that the robot has yet to answer, and since when
  estops = 0; // how many it has told of

  #socket = null;
  // After `rebased`, earlier headings and positions no longer hold. `restart` brings that too.
  #listeners = { open: [], lost: [], restart: [], rebased: [], status: [], event: [] };
  #run = null; // the last status of a loop that had started
  #waiting = new Map();
  #lastId = 0;
  #heard = 0;
  #clockOffset = -Infinity;
  #statusTime = -Infinity; // on this page's clock

  constructor() {
    this.#connect();
    setInterval(() => this.#socket && now() - this.#heard > GIVE_UP_S && this.#drop(), RETRY_MS);
  }

  on(name, listener) {
    this.#listeners[name].push(listener);
  }

  get connected() {
    return this.#socket?.readyState === WebSocket.OPEN;
  }

  /** Counted from when the robot made the status, so one that was held up on the way is old too. */
  get age() {
    return now() - this.#statusTime;
  }

  get fresh() {
    return this.connected && this.age < STALE_S;
  }

  /** Buttons stay enabled through a moment's staleness, since a tap on a disabled one is lost without a word. */
  get responsive() {
    return this.connected && this.age < SILENT_S;
  }

  /** Whether a drive may be asked for. */
  get ready() {
    return this.responsive && ["idle", "holding", "driving"].includes(this.status.state);
  }

  /** Resolves with the reply, or with a refusal marked `lost` if none can come. */
  request(command) {
    if (!this.connected) return Promise.resolve({ refusal: "There is no link to the robot.", lost: true });
    const id = ++this.#lastId;
    this.#socket.send(JSON.stringify({ ...command, id }));
    return new Promise((resolve) => this.#waiting.set(id, resolve));
  }

  /** For what a person asks: not sent into a stalled link, and a refusal is shown. Null unless it was done. */
  async order(command) {
    const reply = this.fresh ? await this.request(command) : { refusal: NOT_SENT };
    if (!reply.refusal) return reply;
    refuse(reply.refusal);
    return null;
  }

  /** Send `stop` or `estop` now, and again on each new connection until it is answered. */
  async insist(type) {
    if (!this.owed.has(type)) this.owed.set(type, now());
    const reply = await this.request({ type });
    if (reply.lost) return;
    this.owed.delete(type);
    if (reply.refusal) refuse(reply.refusal);
  }

  #connect() {
    const url = address("ws");
    url.protocol = url.protocol.replace("http", "ws");
    this.#heard = now();
    this.#socket = new WebSocket(url);
    this.#socket.onopen = () => this.#begin();
    this.#socket.onmessage = (message) => this.#receive(JSON.parse(message.data));
    this.#socket.onclose = (closing) => {
      if (closing.reason) this.problem = closing.reason;
      else this.#checkToken();
      this.#drop();
    };
  }

  async #begin() {
    this.#clockOffset = -Infinity; // the robot may have rebooted
    this.robotTime = 0;
    this.owed.forEach((_, type) => this.insist(type));
    const reply = await this.request({ type: "subscribe", rate_hz: RATE_HZ });
    if (reply.lost) return;
    this.problem = reply.refusal ?? "";
    if (!reply.refusal) this.#tell("open");
  }

  /** A browser does not say why a handshake failed. */
  async #checkToken() {
    const response = await fetch(address(""), { signal: AbortSignal.timeout(2000) }).catch(() => null);
    this.problem = response?.status === 401 ? "the token has changed; ask the robot's owner for the new link" : "";
  }

  #drop() {
    Object.assign(this.#socket, { onopen: null, onmessage: null, onclose: null }).close();
    this.#socket = null;
    this.#waiting.forEach((resolve) => resolve({ refusal: "The link to the robot was lost.", lost: true }));
    this.#waiting.clear();
    this.#tell("lost");
    setTimeout(() => this.#connect(), RETRY_MS);
  }

  #receive(notice) {
    const arrived = now();
    const drift = CLOCK_DRIFT * (arrived - this.#heard);
    this.#clockOffset = Math.max(this.#clockOffset - drift, notice.time_s - arrived);
    this.#heard = arrived;
    this.robotTime = Math.max(this.robotTime, notice.time_s);
    if (notice.type === "reply") {
      this.#waiting.get(notice.id)?.(notice);
      this.#waiting.delete(notice.id);
    } else if (notice.type === "status") {
      this.status = notice;
      this.#statusTime = notice.time_s - this.#clockOffset;
      this.#compare(notice);
      this.#tell("status", notice);
    } else if (notice.type === "event") {
      if (notice.kind === "state" && notice.text === "estop") this.estops++;
      this.#tell("event", notice);
    }
  }

  /** By the status and not by events, which a page that was out of reach has missed. */
  #compare(status) {
    if (status.started_s == null) return;
    const before = this.#run ?? status;
    this.#run = status;
    if (status.started_s !== before.started_s) this.#tell("restart");
    if (status.started_s !== before.started_s || status.zeroed_s !== before.zeroed_s) this.#tell("rebased");
  }

  #tell(name, notice) {
    this.#listeners[name].forEach((listener) => listener(notice));
  }
}
