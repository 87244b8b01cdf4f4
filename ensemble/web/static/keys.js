// The keyboard's shortcuts.

import { openCompose } from "./compose.js";
import { find, isField } from "./dom.js";
import { openSearch } from "./search.js";

// Focus lingers for a moment in a dialog that has just closed.
const findFocus = () => (document.activeElement.closest("dialog:not([open])") ? document.body : document.activeElement);

function moveFocus(by) {
  const focus = findFocus();
  const stops = [...(focus.closest("dialog") ?? find("#board")).querySelectorAll("button[data-stop]")];
  const side = by > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const ahead = stops.filter((stop) => focus.compareDocumentPosition(stop) & side);
  ahead.at(by > 0 ? 0 : -1)?.focus();
}

const MOVES = { j: () => moveFocus(1), k: () => moveFocus(-1) };
const SEARCH_KEYS = { ...MOVES, ArrowDown: MOVES.j, ArrowUp: MOVES.k };
const BOARD_KEYS = { ...MOVES, "/": openSearch, n: () => openCompose(), a: () => find("#routine").click() };

export function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const focus = findFocus();
  if (isField(focus)) {
    if (event.key === "Escape" && !find("dialog[open]")) focus.closest("li")?.querySelector("button")?.focus();
    return;
  }
  const keys = focus.closest("#search") ? SEARCH_KEYS : find("dialog[open]") ? {} : BOARD_KEYS;
  if (!Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
}
