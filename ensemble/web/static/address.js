// What the drawer shows is in the address, as `#thread=ID`, so it can be kept and Back leaves it.
// Any other dialog gets an entry in the history too, a "cover", so that Back closes it.

import { button, find, make } from "./dom.js";

const BOARD = location.pathname;
// How many entries lie above the board's, and whether this one is a cover.
let depth = 0;
let isCover = false;
let isLeaving = false;
let shownHash, onMove;

const findCovering = () => find("dialog.asks[open]") ?? (find("#thread[open]") ? null : find("#search[open]"));

function arrive() {
  const [[view, id] = []] = new URLSearchParams(location.hash.slice(1));
  // An address that was typed has no state yet.
  depth = view ? (history.state?.depth ?? depth + 1) : 0;
  isCover = Boolean(history.state?.isCover);
  shownHash = location.hash;
  history.replaceState({ depth, isCover }, "");
  onMove(view, id);
}

// Going back takes a moment, in which another dialog may open. So closing leaves its cover to the next.
function cover() {
  if (isCover || isLeaving) return;
  [depth, isCover] = [depth && depth + 1, true];
  history.pushState({ depth, isCover }, "");
}

function onTravel() {
  const isUncovered = isCover && !isLeaving && !history.state?.isCover && location.hash === shownHash;
  isLeaving = false;
  if (isUncovered) {
    [depth, isCover] = [history.state?.depth ?? 0, false];
    if (findCovering()) findCovering().close();
    else history.back();
  } else arrive();
  if (findCovering()) cover();
}

export function watchAddress(listener) {
  onMove = listener;
  const { hash } = location;
  if (hash && !history.state) {
    // Back from a link that was followed must lead to the board too.
    history.replaceState(null, "", BOARD);
    history.pushState(null, "", hash);
  }
  addEventListener("popstate", onTravel);
  arrive();
}

export function go(view, id) {
  const hash = `#${view}=${encodeURIComponent(id)}`;
  // The search stays open below the drawer, and keeps its cover.
  const isSpare = isCover && (depth > 0 || !find("#search[open]"));
  if (hash !== location.hash && isSpare) history.replaceState({ depth: depth || 1 }, "", hash);
  else if (hash !== location.hash) history.pushState(null, "", hash);
  arrive();
}

export function leave() {
  if (depth) history.go(-depth);
  isLeaving ||= depth > 0;
  depth = 0;
}

export function openDialog(dialog) {
  cover();
  dialog.showModal();
}

/** Make content open a view. */
export const opener = (view, id, ...content) =>
  make("button.opens", { click: () => go(view, id), "data-stop": true }, content);

export const viewButton = (label, view, id) => button(label, () => go(view, id));
