// Wiring: the stream to the panels, and the keys to their commands.

import { follow } from "./api.js";
import { find } from "./dom.js";
import { showFeed } from "./feed.js";
import { openCompose } from "./forms.js";
import { showPanels } from "./panels.js";
import { formatCount, hueOf, refreshAges, setClock, setPeople } from "./parts.js";
import { openSearch } from "./search.js";
import { refreshThread } from "./thread.js";
import { showTimeline } from "./timeline.js";

const AGE_REFRESH_MS = 5000;

let stopFollowing;

function showLink(state, problem = "") {
  find("#link").textContent = find("#link").dataset.state = state;
  find("#problem").textContent = problem;
  find("#problem").hidden = !problem;
  if (problem) document.title = `(${state.toLowerCase()}) ${find("#project").textContent} · ensemble`;
}

function showGlance(glance) {
  const { project, counts, feed, agents } = glance;
  setClock(glance.now);
  setPeople(glance.people);
  // In order of arrival, so that an agent has the same colour after a reload.
  for (const agent of agents.toSorted((a, b) => a.firstSeq - b.firstSeq)) hueOf(agent.name);
  showLink("Live");
  document.title = `${counts.needs ? `(${formatCount(counts.needs)}) ` : ""}${project} · ensemble`;
  const icon = counts.needs ? "icon-needs.svg" : "icon.svg";
  if (find("#icon").getAttribute("href") !== icon) find("#icon").href = icon;
  find("#project").textContent = project;
  const isBlank = !counts.needs && !counts.handoffs && !counts.claims && feed.every(({ kind }) => kind === "init");
  find("#board").hidden = false;
  find("#begin").hidden = !isBlank;
  for (const part of ["#needs", ".pair", "#timeline"]) find(part).hidden = isBlank;
  showPanels(glance);
  showFeed(feed);
  showTimeline(glance);
  refreshThread();
}

function connect() {
  stopFollowing?.();
  stopFollowing = follow({ routine: find("#routine").checked, onGlance: showGlance, onTrouble: showLink });
}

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
const DIALOG_KEYS = { ...MOVES, ArrowDown: MOVES.j, ArrowUp: MOVES.k };
const BOARD_KEYS = { ...MOVES, "/": openSearch, n: () => openCompose(), a: () => find("#routine").click() };

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const focus = findFocus();
  if (focus.matches("textarea, input:not([type=checkbox])")) {
    if (event.key === "Escape" && !find("dialog[open]")) focus.closest("li")?.querySelector("button")?.focus();
    return;
  }
  const keys = focus.closest("#search") ? DIALOG_KEYS : find("dialog[open]") ? {} : BOARD_KEYS;
  if (!Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
});

for (const dialog of document.querySelectorAll("dialog")) {
  find("[data-close]", dialog).addEventListener("click", () => dialog.close());
  dialog.addEventListener("mousedown", (event) => event.target === dialog && dialog.close());
}
find("#open-search").addEventListener("click", openSearch);
find("#open-compose").addEventListener("click", () => openCompose());
find("#routine").addEventListener("change", connect);
setInterval(refreshAges, AGE_REFRESH_MS);
connect();
