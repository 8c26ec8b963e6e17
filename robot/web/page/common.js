// Small helpers. Whatever the robot says goes into the page as text, never as markup.

const UNSEEN_EVERY_S = 2;
const palette = {};

export const colour = (name) => (palette[name] ??= getComputedStyle(document.body).getPropertyValue(`--${name}`));
export const $ = (id) => document.getElementById(id);
export const now = () => performance.now() / 1000;
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
export const radians = (degrees) => (degrees * Math.PI) / 180;
export const degrees = (radians) => (radians * 180) / Math.PI;
export const wrapDegrees = (degrees) => degrees - 360 * Math.round(degrees / 360);
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** A figure, or a dash where nothing was measured. */
export function figure(value, digits = 0, unit = "") {
  if (value == null) return "–";
  return (Number(value.toFixed(digits)) + 0).toFixed(digits).replace("-", "−") + unit;
}

/** Leaves equal text alone, so that it can be selected and is not read aloud again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Hidden while it has nothing to say. */
export function showText(node, text) {
  node.hidden = !text;
  setText(node, text || "");
}

export function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

/** Returns a function that tells whether to draw `node` now: always while it is in view, and otherwise seldom. */
export function drawingDue(node) {
  let [inView, drawn] = [true, 0];
  new IntersectionObserver((changes) => (inView = changes.at(-1).isIntersecting)).observe(node);
  return () => {
    const due = inView || now() - drawn > UNSEEN_EVERY_S;
    if (due) drawn = now();
    return due;
  };
}

export const isPressed = (button) => button.getAttribute("aria-pressed") === "true";
export const toggle = (button) => button.setAttribute("aria-pressed", !isPressed(button));
