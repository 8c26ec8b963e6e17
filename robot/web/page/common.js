// Small helpers. Whatever the robot says goes into the page as text, never as markup.

const palette = {};

export const colour = (name) => (palette[name] ??= getComputedStyle(document.body).getPropertyValue(`--${name}`));
export const $ = (id) => document.getElementById(id);
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
export const radians = (degrees) => (degrees * Math.PI) / 180;
export const wrapDegrees = (degrees) => degrees - 360 * Math.round(degrees / 360);

/** A figure, or a dash where nothing was measured. */
export function figure(value, digits = 0, unit = "") {
  if (value == null) return "–";
  return (Number(value.toFixed(digits)) + 0).toFixed(digits).replace("-", "−") + unit;
}

/** Leaves equal text alone, so that it can be selected and is not read aloud again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

let toastTimer;

export function toast(text, bad = false) {
  Object.assign($("toast"), { textContent: text, hidden: false, className: bad ? "bad" : "" });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), bad ? 7000 : 3500);
}
