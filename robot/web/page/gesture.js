// Taps and drags on a control that a finger may also land on to scroll the page.

const MOUSE_TAP_PX = 8;
const FINGER_TAP_PX = 16;

const isMouse = (event) => event.pointerType === "mouse";
const apart = (down, move) => [Math.abs(move.clientX - down.clientX), Math.abs(move.clientY - down.clientY)];
const hasMoved = (down, move) => Math.hypot(...apart(down, move)) > (isMouse(down) ? MOUSE_TAP_PX : FINGER_TAP_PX);

/** A mouse drags in any direction. A finger must set off sideways, since up and down belong to the page. */
function isDrag(down, move) {
  const [across, along] = apart(down, move);
  return hasMoved(down, move) && (isMouse(down) || across > 1.5 * along);
}

/** `drag` gets the event that began it, and returns what to call on each move. Nothing happens on touching. */
export function onGesture(node, { tap, drag }) {
  let moved = false;
  node.classList.add("gestures");
  node.onclick = (event) => moved || tap?.(event);
  node.onpointerdown = (down) => {
    if (!down.isPrimary || down.button) return;
    let follow = null;
    moved = false;
    node.setPointerCapture(down.pointerId);
    node.onpointermove = (move) => {
      if (move.pointerId !== down.pointerId) return;
      moved ||= hasMoved(down, move);
      if (isDrag(down, move)) follow ??= drag?.(down);
      follow?.(move);
    };
    node.onlostpointercapture = () => (node.onpointermove = null);
  };
}

/** A browser moves a slider to a finger as it lands. `slide` hears of that only once it is a tap or a drag. */
export function onSlide(slider, slide) {
  let touch = null;
  const confirm = () => {
    const value = touch?.value;
    touch = null;
    if (value != null) slide((slider.valueAsNumber = value));
  };
  slider.onpointerdown = (down) => (touch = isMouse(down) ? null : { down });
  slider.oninput = () => (touch ? (touch.value = slider.valueAsNumber) : slide(slider.valueAsNumber));
  slider.onpointermove = (move) => touch && isDrag(touch.down, move) && confirm();
  slider.onpointerup = () => {
    confirm();
    slider.blur(); // hands the arrow keys back to steering
  };
  for (const type of ["touchend", "touchcancel"]) slider.addEventListener(type, () => setTimeout(() => (touch = null)));
}
