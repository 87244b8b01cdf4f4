// Whatever changes on the page, the focus stays on something that is there, and in view.

// The control that has the focus, and the places to go if it vanishes, the nearest first.
let held, havens;
let wasInView = false;

const isThere = (node) => node.isConnected && node.checkVisibility() && !node.disabled && !node.closest("dialog:not([open])");

function isInView(node) {
  const { top, bottom } = node.getBoundingClientRect();
  const covered = node.closest("dialog, .top") ? 0 : document.querySelector(".top").offsetHeight;
  return bottom > covered && top < innerHeight;
}

/** A haven is never a control, so that a key meant for the vanished one presses nothing. */
export function land(node, options) {
  if (!node.hasAttribute("tabindex")) node.tabIndex = -1;
  node.focus({ preventScroll: true, ...options });
  if (node.matches(":focus-visible") && !isInView(node)) node.scrollIntoView({ block: "nearest" });
}

function listHavens(node) {
  const found = [];
  for (let one = node; one; one = one.parentElement) {
    if (one.matches("li")) found.push(one, one.nextElementSibling, one.previousElementSibling);
    else if (one.matches("section, main, .scroll")) found.push(one);
    // What opened a dialog may be gone by the time that it closes.
    else if (one.matches("dialog")) found.push(one.querySelector(".scroll"), ...(one.havens ??= havens ?? []));
  }
  return [...found.filter(Boolean), document.querySelector("#board")];
}

function keep() {
  if (!held) return;
  if (!isThere(held)) {
    const active = document.activeElement;
    const top = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
    const haven = havens.find((one) => isThere(one) && top.contains(one)) ?? top.querySelector(".scroll") ?? top;
    if (active === document.body || !isThere(active)) land(haven);
  } else if (wasInView && held.matches(":focus-visible") && !isInView(held)) held.scrollIntoView({ block: "nearest" });
}

export function watchFocus() {
  addEventListener("focusin", ({ target }) => {
    [held, havens, wasInView] = [target, listHavens(target), isInView(target)];
  });
  // The person may put the focus down, with a click on nothing.
  addEventListener("click", () => document.activeElement === document.body && held && isThere(held) && (held = null), { capture: true });
  addEventListener("scroll", () => (wasInView = Boolean(held) && isInView(held)), { capture: true, passive: true });
  addEventListener("close", ({ target }) => target.open || delete target.havens, { capture: true });
  new MutationObserver(keep).observe(document.body, { subtree: true, childList: true, attributeFilter: ["hidden", "open", "disabled"] });
}

/** Run `change`, which unfolds or folds `list`. Go on at its first new row, or else stay at `control`. */
export async function refold(list, control, change) {
  const before = new Set(list.children);
  await change();
  const first = [...list.children].find((row) => !before.has(row));
  if (first && (document.activeElement === control || !isThere(control))) land(first);
  else if (!first) (isThere(control) ? control : (list.lastElementChild ?? list)).scrollIntoView({ block: "nearest" });
}
