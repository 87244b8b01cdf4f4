// What the drawer shows is in the address, as `#thread=ID`, so it can be kept and Back leaves it.

import { button, make } from "./dom.js";

const BOARD = location.pathname;
let depth = 0;
let onMove;

function arrive() {
  const [[view, id] = []] = new URLSearchParams(location.hash.slice(1));
  // An address that was typed has no state yet.
  depth = view ? (history.state?.depth ?? depth + 1) : 0;
  history.replaceState({ depth }, "");
  onMove(view, id);
}

export function watchAddress(listener) {
  onMove = listener;
  const { hash } = location;
  if (hash && !history.state) {
    // Back from a link that was followed must lead to the board too.
    history.replaceState(null, "", BOARD);
    history.pushState(null, "", hash);
  }
  addEventListener("popstate", arrive);
  arrive();
}

export function go(view, id) {
  const hash = `#${view}=${encodeURIComponent(id)}`;
  if (hash !== location.hash) history.pushState(null, "", hash);
  arrive();
}

export function leave() {
  if (depth) history.go(-depth);
  depth = 0;
}

/** Make content open a view. */
export const opener = (view, id, ...content) =>
  make("button.opens", { click: () => go(view, id), "data-stop": true }, content);

export const viewButton = (label, view, id) => button(label, () => go(view, id));
