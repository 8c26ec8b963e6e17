// The keyboard.

import { TURN_STEP_DEG } from "./controls.js";

export function bindKeys(pilot, controls) {
  const actions = {
    g: (event) => event.repeat || controls.go(), // a key left down must not undo someone's stop
    arrowleft: () => controls.turn(TURN_STEP_DEG),
    arrowright: () => controls.turn(-TURN_STEP_DEG),
    arrowup: () => controls.stepSpeed(1),
    arrowdown: () => controls.stepSpeed(-1),
  };
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" || event.key === " ") {
      event.preventDefault(); // or Space would press whichever button has the focus, Go included
      if (!event.repeat) pilot.halt(event.key === " " ? "stop" : "estop");
      return;
    }
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches("select, input[type=number]")) return;
    if (event.key.startsWith("Arrow") && event.target.matches("input:focus-visible")) return; // a slider, by Tab
    const action = actions[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action(event);
  });
}
