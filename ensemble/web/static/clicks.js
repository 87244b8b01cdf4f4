// The second half of a double click must not press whatever has come under the pointer meanwhile.

// A phone may count no taps, so they are compared in time and place.
const DOUBLE_TAP_MS = 500;
const DOUBLE_TAP_PX = 30;

let lastTap;
let isDoubleTap = false;

function noteTouch({ pointerType, timeStamp, x, y }) {
  const isNear = lastTap && timeStamp - lastTap.timeStamp < DOUBLE_TAP_MS && Math.hypot(x - lastTap.x, y - lastTap.y) < DOUBLE_TAP_PX;
  isDoubleTap = Boolean(isNear) && pointerType === "touch";
  lastTap = pointerType === "touch" ? { timeStamp, x, y } : null;
}

function dropRepeat(event) {
  // A key's click has no count. In text, a double click selects a word.
  const isRepeat = event.detail > 1 || (event.detail === 1 && isDoubleTap);
  if (!isRepeat || !(event.target.matches("dialog") || event.target.closest("button, [role=button], a"))) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

export function watchClicks() {
  addEventListener("pointerdown", noteTouch, { capture: true });
  for (const name of ["mousedown", "click"]) addEventListener(name, dropRepeat, { capture: true });
}
