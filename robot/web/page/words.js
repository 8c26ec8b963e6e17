// The robot words its messages for a terminal. These put them in the page's own words.

import { capital } from "./common.js";

const TOOLS = {
  doctor: "the self-check",
  "calibrate imu": "the IMU's calibration",
  "calibrate joints": "the joints' calibration",
  "calibrate servos": "the servos' calibration",
  "calibrate camera": "the camera's calibration",
  "servo scan": "a servo scan",
  "servo set-id": "the servo numbering",
};
const BUTTONS = {
  reset: "Reset",
  relax: "Relax",
  stop: "Stop",
  estop: "EMERGENCY STOP",
  zero: "Zero",
  fresh: "Start afresh",
};
const tool = (command) => Object.entries(TOOLS).find(([name]) => command.startsWith(name))?.[1] ?? "a set-up tool";
const setting = (key) => `the setting “${key.replace(/[._]/g, " ")}”`;

// In order. The first few stand for a whole message.
const REWORDINGS = [
  [
    /^this drive was issued .*/s,
    "Not started: the command was too long on its way. The robot's computer or the Wi-Fi is busy. Press again.",
  ],
  [/^(not a command|This is no message of version).*/s, "The robot could not take that value: it is out of range."],
  [
    /^Its holder was silent.*/,
    "Its driver was not heard for too long. The robot's computer, the Wi-Fi or the driver's device is too busy.",
  ],
  [/^This holder has no drive.*/, "The drive had already ended."],
  [/^[a-z]+(_[a-z]+)*: (?=.*: )/, ""], // a fault's name, ahead of its part
  [/([Rr])un `snakebot (reset|relax|stop|estop)`/g, (_, r, name) => `${r === "R" ? "P" : "p"}ress ${BUTTONS[name]}`],
  [/`(?:snakebot )?(reset|relax|stop|estop|zero|fresh)`/g, (_, name) => BUTTONS[name]],
  [
    /`snakebot drive (--retrace )?--without ([\d,]+)`/g,
    (_, back, ids) => `“${back ? "Retrace" : "Go"} without servo ${ids}”`,
  ],
  [/`snakebot drive --gait upright`/g, "“Right it”"],
  [
    /`snakebot drive --gait (\S+)( --speed -\S+)?`/g,
    (_, gait, back) => `the ${gait} gait${back ? ", at a speed below 0," : ""}`,
  ],
  [/`(?:sudo )?snakebot ([^`]*)`/g, (_, command) => `${tool(command)} on the robot's computer`],
  [/`(?:sudo|pip|rpicam)[^`]*`/g, "a system tool on the robot's computer"],
  [/`([a-z][\w-]*(?:[._][\w-]+)+)(?:: ([^`]*))?`/g, (_, key, value) => setting(key) + (value ? ` to ${value}` : "")],
  [/\b(?:gaits|camera|light|log)(?:\.[a-z][\w-]*)+/g, setting],
  [/`/g, ""],
  [/\. the /g, ". The "],
];

export function plain(text) {
  const sentence = REWORDINGS.reduce((words, [from, to]) => words.replace(from, to), text).trim();
  return capital(/[\w)°%”]$/.test(sentence) ? `${sentence}.` : sentence);
}

/** A fault or a warning. One that is only latched is told as past. */
export function troubleWords({ name, part, seen, remedy, present }) {
  if (present) return plain(`${name}: ${part}: ${seen}. ${capital(remedy)}`);
  if (name === "servo_silent")
    return `${part.startsWith("servo") ? capital(part) : "The servo bus"} fell silent, and answers again.`;
  return plain(`Earlier, ${part}: ${seen}. ${capital(remedy)}`);
}
